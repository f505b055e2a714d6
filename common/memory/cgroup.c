#include "common/memory/cgroup.h"

#include <errno.h>

#include "common/numa/id_list.h"

/* Positions in a line of mountinfo: before its " - ", and after. */
enum {
    MOUNT_ROOT = 3,
    MOUNT_POINT = 4
};
enum {
    FILESYSTEM_TYPE = 0,
    FILESYSTEM_OPTIONS = 2
};

static int read_lines(const char *path, GStrv *lines, struct diag *diag)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *text = NULL;

    if (!g_file_get_contents(path, &text, NULL, &error))
        return diag_set(diag, error->code == G_FILE_ERROR_NOENT ? -ENOENT : -EIO, NULL,
                        "cannot find the memory cgroup: %s", error->message);
    *lines = g_strsplit(text, "\n", -1);
    return 0;
}

static bool has_item(const char *list, const char *separator, const char *item)
{
    g_auto(GStrv) items = g_strsplit(list, separator, -1);

    return g_strv_contains((const char *const *)items, item);
}

/* Lines are "ID:CONTROLLERS:PATH". A controller that v1 holds is not available to v2. */
static void find_membership(struct cgroup *cgroup, char *const *lines)
{
    for (size_t i = 0; lines[i] && cgroup->version != 1; i++) {
        g_auto(GStrv) fields = g_strsplit(lines[i], ":", 3);

        if (g_strv_length(fields) != 3 || fields[2][0] != '/')
            continue;
        if (has_item(fields[1], ",", "memory"))
            cgroup->version = 1;
        else if (g_str_has_prefix(lines[i], "0::"))
            cgroup->version = 2;
        else
            continue;
        g_free(cgroup->path);
        cgroup->path = g_strdup(fields[2]);
    }
}

static bool is_memory_hierarchy(const char *filesystem, uint32_t version)
{
    g_auto(GStrv) fields = g_strsplit(filesystem, " ", -1);

    if (g_strv_length(fields) <= FILESYSTEM_OPTIONS)
        return false;
    if (version == 2)
        return g_str_equal(fields[FILESYSTEM_TYPE], "cgroup2");
    return g_str_equal(fields[FILESYSTEM_TYPE], "cgroup") &&
           has_item(fields[FILESYSTEM_OPTIONS], ",", "memory");
}

/*
 * Returns what follows `top` in `path`: "" or "/...". NULL if `path` lies elsewhere, as one does
 * that leaves the reader's cgroup namespace by "..".
 */
static char *path_below(const char *path, const char *top)
{
    if (g_str_equal(path, top))
        return g_strdup("");
    if (!g_str_has_prefix(path, top))
        return NULL;

    const char *rest = g_str_equal(top, "/") ? path : path + strlen(top);

    return rest[0] == '/' && !has_item(rest, "/", "..") ? g_strdup(rest) : NULL;
}

static bool holds(const char *directory, const char *name)
{
    g_autofree char *file = g_build_filename(directory, name, NULL);

    return g_file_test(file, G_FILE_TEST_EXISTS);
}

/* Completes `cgroup` from one mount, which shows the hierarchy from `top` down at `mounted`. */
static bool find_directory(struct cgroup *cgroup, const char *top, const char *mounted)
{
    g_autofree char *rest = path_below(cgroup->path, top);

    while (rest) {
        g_autofree char *directory = g_build_filename(mounted, rest, NULL);
        char *last_slash = strrchr(rest, '/');

        if (holds(directory, "memory.stat")) {
            g_free(cgroup->path);
            cgroup->path = g_build_filename(top, rest, NULL);
            cgroup->directory = g_steal_pointer(&directory);
            return true;
        }
        /* An ancestor stands in only for a cgroup that is really there. */
        if (cgroup->version == 1 || !last_slash || !g_file_test(directory, G_FILE_TEST_IS_DIR))
            break;
        *last_slash = '\0';
    }
    return false;
}

static bool try_mount(struct cgroup *cgroup, const char *root, const char *line)
{
    g_auto(GStrv) halves = g_strsplit(line, " - ", 2);

    if (g_strv_length(halves) != 2 || !is_memory_hierarchy(halves[1], cgroup->version))
        return false;

    g_auto(GStrv) fields = g_strsplit(halves[0], " ", -1);

    if (g_strv_length(fields) <= MOUNT_POINT)
        return false;

    /* The kernel writes spaces and backslashes as octal escapes. */
    g_autofree char *top = g_strcompress(fields[MOUNT_ROOT]);
    g_autofree char *point = g_strcompress(fields[MOUNT_POINT]);
    g_autofree char *mounted = g_strconcat(root, point, NULL);

    return find_directory(cgroup, top, mounted);
}

static int locate(struct cgroup *cgroup, const char *root, pid_t pid, struct diag *diag)
{
    g_autofree char *memberships_file = g_strdup_printf("%s/proc/%d/cgroup", root, pid);
    g_autofree char *mounts_file = g_strconcat(root, "/proc/self/mountinfo", NULL);
    g_auto(GStrv) memberships = NULL;
    g_auto(GStrv) mounts = NULL;
    int err = read_lines(memberships_file, &memberships, diag);

    if (!err)
        err = read_lines(mounts_file, &mounts, diag);
    if (!memberships || !mounts)
        return err;

    find_membership(cgroup, memberships);
    if (!cgroup->path)
        return diag_set(diag, -ENOENT, "enable the kernel's memory cgroup controller",
                        "process %d is in no memory cgroup", pid);

    /* Backwards, as a later mount hides an earlier one in the same place. */
    for (guint i = g_strv_length(mounts); i > 0; i--) {
        if (try_mount(cgroup, root, mounts[i - 1]))
            return 0;
    }
    return diag_set(diag, -ENOENT, "mount the cgroup file system with the memory controller",
                    "no mount shows a memory.stat for cgroup %s (v%u) of process %d", cgroup->path,
                    cgroup->version, pid);
}

int cgroup_find(struct cgroup *cgroup, const char *root, pid_t pid, struct diag *diag)
{
    *cgroup = (struct cgroup){ 0 };

    const int err = locate(cgroup, root, pid, diag);

    if (err)
        cgroup_release(cgroup);
    return err;
}

int cgroup_open(struct cgroup *cgroup, const char *root, const char *name, struct diag *diag)
{
    static const char *const mounts[] = { NULL, "/sys/fs/cgroup", "/sys/fs/cgroup/memory",
                                          "/sys/fs/cgroup/unified" };

    *cgroup = (struct cgroup){ 0 };
    for (size_t i = 0; *name && i < G_N_ELEMENTS(mounts); i++) {
        g_autofree char *directory =
            mounts[i] ? g_build_filename(root, mounts[i], name, NULL) : g_strdup(name);

        if (holds(directory, "cgroup.procs")) {
            cgroup->version = holds(directory, "cgroup.controllers") ? 2 : 1;
            cgroup->path = g_strdup(name);
            cgroup->directory = g_steal_pointer(&directory);
            return 0;
        }
    }
    return diag_set(diag, -ENOENT,
                    "give a folder under /sys/fs/cgroup, or a path from /proc/PID/cgroup",
                    "'%s' is not a cgroup", name);
}

bool cgroup_has_memory_stat(const struct cgroup *cgroup)
{
    return holds(cgroup->directory, "memory.stat");
}

void cgroup_release(struct cgroup *cgroup)
{
    g_free(cgroup->directory);
    g_free(cgroup->path);
    *cgroup = (struct cgroup){ 0 };
}

static void add_members(const char *directory, GArray *pids)
{
    g_autofree char *file = g_build_filename(directory, "cgroup.procs", NULL);
    g_autofree char *text = NULL;

    if (!g_file_get_contents(file, &text, NULL, NULL))
        return;

    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);

    for (size_t i = 0; lines[i]; i++) {
        guint64 number;

        if (g_ascii_string_to_unsigned(lines[i], 10, 1, INT32_MAX, &number, NULL)) {
            const int32_t pid = (int32_t)number;

            g_array_append_val(pids, pid);
        }
    }
}

static void add_children(const char *directory, GPtrArray *directories)
{
    g_autoptr(GDir) entries = g_dir_open(directory, 0, NULL);

    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *child = g_build_filename(directory, name, NULL);

        if (g_file_test(child, G_FILE_TEST_IS_DIR))
            g_ptr_array_add(directories, g_steal_pointer(&child));
    }
}

void cgroup_processes(const struct cgroup *cgroup, GArray *pids)
{
    g_autoptr(GPtrArray) directories = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) found = id_list_new();

    g_ptr_array_add(directories, g_strdup(cgroup->directory));
    for (guint i = 0; i < directories->len; i++) {
        add_members(directories->pdata[i], found);
        add_children(directories->pdata[i], directories);
    }
    id_list_sort(found);
    g_array_append_vals(pids, found->data, found->len);
}
