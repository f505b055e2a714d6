#include "record/snapshot.h"

#include <unistd.h>

#include "common/memory/stats.h"
#include "common/numa/id_list.h"
#include "common/target/process.h"

enum {
    MAX_UNSEEN_GENERATIONS = 4,
    PLAINLY_SHARED = 8 /* past this many strangers, ancestry is not worth reading */
};

static void add_file(json_t *snapshot, const char *directory, const char *name,
                     json_t *(*parse)(const char *text))
{
    g_autofree char *path = g_build_filename(directory, name, NULL);
    g_autofree char *text = NULL;

    if (g_file_get_contents(path, &text, NULL, NULL))
        json_object_set_new(snapshot, name, parse(text));
}

/* A process forked a moment ago is not among the spaces yet, but one of its ancestors is. */
static bool is_ours(uint32_t pid, const struct spaces *workload)
{
    for (uint32_t depth = 0; depth < MAX_UNSEEN_GENERATIONS && pid > 1; depth++)
        if (pid == (uint32_t)getpid() || spaces_find(workload, pid) || !process_parent(pid, &pid))
            return true;
    return false;
}

static uint32_t count_others(const GArray *members, const struct spaces *workload)
{
    uint32_t others = 0;

    for (guint i = 0; i < members->len; i++) {
        const uint32_t pid = (uint32_t)g_array_index(members, int32_t, i);

        if (pid != (uint32_t)getpid() && !spaces_find(workload, pid))
            others += others >= PLAINLY_SHARED || !is_ours(pid, workload);
    }
    return others;
}

/* A process that is exiting is not listed either. */
static bool has_left(const GArray *members, const struct spaces *workload)
{
    for (guint i = 0; i < members->len; i++)
        if (spaces_find(workload, (uint32_t)g_array_index(members, int32_t, i)))
            return false;

    g_autoptr(GList) live = spaces_live(workload);

    return live && process_is_alive(((const struct space *)live->data)->pid);
}

static void give_up(struct cgroup *cgroup, const char *why, struct diag *diag)
{
    diag_warn(diag, "the trace has no more memory.stat of cgroup %s, which %s", cgroup->path, why);
    cgroup_release(cgroup);
}

static void add_cgroup(json_t *snapshot, struct cgroup *cgroup, const struct attachment *attachment,
                       const struct spaces *workload, struct diag *diag)
{
    /* The members of a named cgroup are the workload, even those that have only just joined. */
    const bool is_named = attachment->cgroup.directory != NULL;
    g_autoptr(GArray) members = id_list_new();

    if (!is_named)
        cgroup_processes(cgroup, members);
    if (!cgroup_has_memory_stat(cgroup)) {
        give_up(cgroup, "was removed", diag);
    } else if (!is_named && has_left(members, workload)) {
        give_up(cgroup, "the workload has left", diag);
    } else {
        add_file(snapshot, cgroup->directory, "memory.stat", memory_stats_parse);
        add_file(snapshot, cgroup->directory, "memory.numa_stat", memory_numa_stats_parse);
        json_object_set_new(snapshot, "other_processes",
                            json_integer(is_named ? attachment_nr_left_out(attachment)
                                                  : count_others(members, workload)));
    }
}

json_t *snapshot_take(struct cgroup *cgroup, const struct target *target,
                      const struct spaces *workload, struct diag *diag)
{
    json_t *snapshot = json_object();

    if (cgroup->directory)
        add_cgroup(snapshot, cgroup, &target->attachment, workload, diag);
    add_file(snapshot, "/proc", "vmstat", memory_stats_parse);
    return snapshot;
}
