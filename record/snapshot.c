#include "record/snapshot.h"

#include <unistd.h>

#include "common/memory/stats.h"

static void add_file(json_t *snapshot, const char *directory, const char *name,
                     json_t *(*parse)(const char *text))
{
    g_autofree char *path = g_build_filename(directory, name, NULL);
    g_autofree char *text = NULL;

    if (g_file_get_contents(path, &text, NULL, NULL))
        json_object_set_new(snapshot, name, parse(text));
}

/* A process forked a moment ago is not among the spaces yet, but one of its ancestors is. */
static bool is_ours(uint32_t pid, const char *proc, const struct spaces *workload)
{
    for (uint32_t depth = 0; depth < 4 && pid > 1; depth++) {
        g_autofree char *path = g_strdup_printf("%s/%u/stat", proc, pid);
        g_autofree char *text = NULL;

        if (pid == (uint32_t)getpid() || spaces_find(workload, pid) ||
            !g_file_get_contents(path, &text, NULL, NULL) || !strrchr(text, ')'))
            return true;
        pid = (uint32_t)g_ascii_strtoull(strrchr(text, ')') + strlen(") S "), NULL, 10);
    }
    return false;
}

static json_int_t count_others(const struct cgroup *cgroup, const char *proc,
                               const struct spaces *workload)
{
    /* Past this many it is plain that the cgroup is shared, and ancestry is not worth reading. */
    const json_int_t plainly_shared = 8;
    g_autoptr(GArray) pids = g_array_new(FALSE, FALSE, sizeof(int32_t));
    json_int_t others = 0;

    cgroup_processes(cgroup, pids);
    for (guint i = 0; i < pids->len; i++) {
        const uint32_t pid = (uint32_t)g_array_index(pids, int32_t, i);

        if (pid != (uint32_t)getpid() && !spaces_find(workload, pid))
            others += others >= plainly_shared || !is_ours(pid, proc, workload);
    }
    return others;
}

json_t *snapshot_take(const struct cgroup *cgroup, const char *proc, const struct spaces *workload)
{
    json_t *snapshot = json_object();

    if (cgroup->directory) {
        add_file(snapshot, cgroup->directory, "memory.stat", memory_stats_parse);
        add_file(snapshot, cgroup->directory, "memory.numa_stat", memory_numa_stats_parse);
        json_object_set_new(snapshot, "other_processes",
                            json_integer(count_others(cgroup, proc, workload)));
    }
    add_file(snapshot, proc, "vmstat", memory_stats_parse);
    return snapshot;
}
