#include "common/target/adoption.h"

#include <errno.h>
#include <sys/resource.h>

#include "common/base/clock.h"
#include "common/target/process.h"

/* A fork that began before its parent was opened has shown its child by then. */
#define SETTLING_NS (200 * NS_PER_MS)

static void begin(struct adoption *adoption)
{
    const struct event_request witness = {
        .attr = { .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY,
                  .exclude_kernel = 1, .exclude_hv = 1, .context_switch = 1, },
        .ring_bytes = 64 * KIB,
    };

    adoption->opened = g_hash_table_new(NULL, NULL);
    adoption->first_root = adoption->follower->spaces.nr_roots;
    feed_prune(adoption->follower->feed);
    feed_open(&adoption->witnesses, &witness, 1, ATTACH_LATER, &(struct diag){ 0 });
}

static void ignore(void *context G_GNUC_UNUSED, struct perf_event *event G_GNUC_UNUSED)
{
}

/* Without a witness a newborn is opened twice, which the feed makes up for. */
static bool is_witnessed(struct adoption *adoption, uint32_t tid)
{
    if (!adoption->witnesses)
        return false;
    if (!owners_know(feed_owners(adoption->witnesses), tid))
        feed_deliver(adoption->witnesses, UINT64_MAX, ignore, NULL);
    return owners_know(feed_owners(adoption->witnesses), tid);
}

static int open_thread(struct adoption *adoption, uint32_t pid, uint32_t tid, struct diag *diag)
{
    const int err = follower_add_thread(adoption->follower, pid, tid, diag);

    g_hash_table_add(adoption->opened, GUINT_TO_POINTER(tid));
    if (err)
        return err;
    if (adoption->hook.call)
        adoption->hook.call(adoption->hook.context, tid);
    if (adoption->witnesses) {
        feed_attach(adoption->witnesses, (int32_t)tid, &(struct diag){ 0 });
        feed_deliver(adoption->witnesses, UINT64_MAX, ignore, NULL);
    }
    adoption->last_doubt = clock_now();
    return 0;
}

static int explain(const struct adoption *adoption, uint32_t pid, guint nr_threads, int err,
                   struct diag *diag)
{
    struct rlimit files = { 0 };

    getrlimit(RLIMIT_NOFILE, &files);
    if (err == -EMFILE)
        return diag_set(diag, err,
                        "raise the hard limit on open files (ulimit -Hn, as root), or launch the "
                        "program under pact, which needs files for one thread only",
                        "the %u threads of process %u need over %zu open files each, and the "
                        "limit is %s",
                        nr_threads, pid, feed_files_per_thread(adoption->follower->feed),
                        format_count(files.rlim_cur).text);
    if (err == -EACCES || err == -EPERM)
        return diag_set(diag, err,
                        "run under sudo; without it, a process must be your own and not setuid",
                        "you may not watch process %u", pid);
    if (err == -ESRCH)
        return diag_set(diag, err, "check the pid with ps", "process %u has exited", pid);
    return diag_locate(diag, err, "process %u", pid);
}

int adoption_add(struct adoption *adoption, uint32_t pid, struct diag *diag)
{
    struct follower *follower = adoption->follower;
    g_autofree char *program = process_read(pid, "comm");
    g_autoptr(GArray) tids = process_threads(pid);
    bool has_leader = false;
    int err = 0;

    if (!adoption->opened)
        begin(adoption);
    follower_add_process(follower, pid, program ? g_strchomp(program) : "");
    for (guint i = 0; i < tids->len && (!err || err == -ESRCH); i++) {
        const uint32_t tid = g_array_index(tids, uint32_t, i);

        err = open_thread(adoption, pid, tid, diag);
        has_leader |= !err && tid == pid;
    }
    if (!has_leader)
        follower_drop_thread(follower, pid, pid);
    if (!err || err == -ESRCH)
        err = spaces_find(&follower->spaces, pid) ? 0 : -ESRCH;
    if (err) {
        follower_drop_process(follower, pid);
        return explain(adoption, pid, tids->len, err, diag);
    }
    *diag->cause = '\0'; /* of a thread that had gone */
    follower_scan_added(follower, pid);
    return 0;
}

static void settle_process(struct adoption *adoption, uint32_t pid, struct diag *diag)
{
    g_autoptr(GArray) tids = process_threads(pid);

    for (guint i = 0; i < tids->len; i++) {
        const uint32_t tid = g_array_index(tids, uint32_t, i);
        struct diag why = { 0 };

        if (g_hash_table_contains(adoption->opened, GUINT_TO_POINTER(tid)) ||
            is_witnessed(adoption, tid))
            continue;
        if (!process_thread_has_run(tid) || is_witnessed(adoption, tid))
            continue;

        const int err = open_thread(adoption, pid, tid, &why);

        if (err && err != -ESRCH)
            diag_warn(diag, "a new thread of process %u is not recorded: %s", pid, why.cause);
    }
}

bool adoption_settle(struct adoption *adoption, struct diag *diag)
{
    if (!adoption->opened)
        return false;

    const bool is_last = clock_now() - adoption->last_doubt > SETTLING_NS;
    const uint64_t doubt = adoption->last_doubt;
    g_autoptr(GList) live = spaces_live(&adoption->follower->spaces);

    for (const GList *entry = live; entry; entry = entry->next) {
        const struct space *space = entry->data;

        if (g_ascii_strtoull(space->lineage, NULL, 10) >= adoption->first_root)
            settle_process(adoption, space->pid, diag);
    }
    if (is_last && adoption->last_doubt == doubt)
        adoption_release(adoption);
    return adoption->opened != NULL;
}

void adoption_release(struct adoption *adoption)
{
    g_clear_pointer(&adoption->witnesses, feed_close);
    g_clear_pointer(&adoption->opened, g_hash_table_unref);
}
