#include "common/target/attachment.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/numa/id_list.h"
#include "common/target/process.h"
#include "common/target/supervisor.h"

#define SETTLE_INTERVAL (10 * NS_PER_MS)
#define LOOK_INTERVAL (50 * NS_PER_MS)
/* A child is in the cgroup just before its fork is reported, so a stranger is looked at twice. */
#define SECOND_LOOK_NS (5 * NS_PER_MS)

enum {
    LOOK_REST = 200 /* the pause after listing a cgroup, in multiples of its cost */
};

/* Of a member that is not followed. */
enum sighting {
    NEVER_SEEN,
    SEEN_ONCE,
    TRIED, /* it was leaving, or is the kernel's */
    LEFT_OUT
};

static void note(struct attachment *attachment, uint32_t pid, enum sighting sighting)
{
    g_hash_table_insert(attachment->sightings, GUINT_TO_POINTER(pid), GUINT_TO_POINTER(sighting));
}

static guint count_sightings(const struct attachment *attachment, enum sighting sighting)
{
    g_autoptr(GList) all = g_hash_table_get_values(attachment->sightings);
    guint count = 0;

    for (const GList *entry = all; entry; entry = entry->next)
        count += GPOINTER_TO_UINT(entry->data) == sighting;
    return count;
}

uint32_t attachment_nr_left_out(const struct attachment *attachment)
{
    return count_sightings(attachment, LEFT_OUT);
}

static void watch(const struct attachment *attachment, int fd)
{
    epoll_ctl(attachment->events, EPOLL_CTL_ADD, fd, &(struct epoll_event){ .events = EPOLLIN });
}

static int add_named(struct attachment *attachment, const char *word, struct diag *diag)
{
    guint64 number;

    if (!g_ascii_string_to_unsigned(word, 10, 1, INT32_MAX, &number, NULL))
        return diag_set(diag, -EINVAL, "for example: --pid 4242,4243, or --pid $(pgrep -d, NAME)",
                        "--pid: '%s' is not a process id", word);

    const int32_t pid = (int32_t)number;
    const uint32_t process = process_of_thread((uint32_t)pid);

    for (guint i = 0; i < attachment->pids->len; i++)
        if (g_array_index(attachment->pids, int32_t, i) == pid)
            return 0;
    if (!process || pid == getpid())
        return diag_set(diag, -ESRCH,
                        "check the pid with ps; from outside a container, give the "
                        "pid that is seen outside",
                        "there is no process %d to attach to", pid);
    if (process != (uint32_t)pid)
        return diag_set(diag, -EINVAL, "give the process's id; all its threads are followed",
                        "%d is a thread of process %u", pid, process);

    /* Before Linux 5.3 there are none, and only the exit records tell of its end. */
    const int pidfd = (int)syscall(SYS_pidfd_open, pid, 0);

    watch(attachment, pidfd);
    g_array_append_val(attachment->pids, pid);
    g_array_append_val(attachment->pidfds, pidfd);
    return 0;
}

static void list_members(const struct attachment *attachment, GArray *pids)
{
    cgroup_processes(&attachment->cgroup, pids);
    for (guint i = pids->len; i-- > 0;)
        if (g_array_index(pids, int32_t, i) == getpid())
            g_array_remove_index(pids, i);
}

int attachment_prepare(struct attachment *attachment, const char *pids, const char *cgroup,
                       struct diag *diag)
{
    *attachment = (struct attachment){
        .pids = id_list_new(),
        .events = epoll_create1(EPOLL_CLOEXEC),
        .signals = supervisor_begin(),
        .pidfds = g_array_new(FALSE, FALSE, sizeof(int)),
        .sightings = g_hash_table_new(NULL, NULL),
        .absent = g_hash_table_new(NULL, NULL),
    };
    watch(attachment, attachment->signals);

    g_auto(GStrv) words = pids ? g_strsplit(*pids ? pids : ",", ",", -1) : NULL;
    int err = pids ? 0 : cgroup_open(&attachment->cgroup, "", cgroup, diag);

    for (char **word = words; word && *word && !err; word++)
        err = add_named(attachment, g_strstrip(*word), diag);
    if (!err && !pids)
        list_members(attachment, attachment->pids);
    return err;
}

static bool is_refusal(int err)
{
    return err == -EACCES || err == -EPERM;
}

/* Returns as adoption_add does, but 0 for a member that has gone or is the kernel's. */
static int add_member(struct attachment *attachment, uint32_t pid, struct diag *why)
{
    g_autofree char *sizes = process_read(pid, "statm");
    g_autoptr(GArray) tids = process_threads(pid);

    /* A first thread that has left the others behind shows no memory either. */
    if (!sizes || (g_str_has_prefix(sizes, "0 ") && tids->len < 2))
        return 0;

    const int err = adoption_add(&attachment->adoption, pid, why);

    return err == -ESRCH ? 0 : err;
}

static bool has_exited(int pidfd)
{
    return poll(&(struct pollfd){ pidfd, POLLIN, 0 }, 1, 0) == 1;
}

static int start_named(struct attachment *attachment, struct diag *diag)
{
    for (guint i = 0; i < attachment->pids->len; i++) {
        const uint32_t pid = (uint32_t)g_array_index(attachment->pids, int32_t, i);

        /* Its pid may be another's by now. */
        if (has_exited(g_array_index(attachment->pidfds, int, i)))
            return diag_set(diag, -ESRCH, "check the pid with ps", "process %u has exited", pid);

        const int err = adoption_add(&attachment->adoption, pid, diag);

        if (err)
            return err;
    }
    return 0;
}

/* Other users' members are left out, unless there are only those. */
static int start_members(struct attachment *attachment, struct diag *diag)
{
    struct diag why = { 0 }, refusal = { 0 };

    for (guint i = 0; i < attachment->pids->len; i++) {
        const uint32_t pid = (uint32_t)g_array_index(attachment->pids, int32_t, i);
        const int err = add_member(attachment, pid, &why);

        if (err && !is_refusal(err))
            return diag_set(diag, err, why.remedy, "%s", why.cause);
        if (err) {
            refusal = why;
            note(attachment, pid, LEFT_OUT);
        }
    }
    if (*refusal.cause && !g_hash_table_size(attachment->adoption.follower->spaces.by_pid))
        return diag_set(diag, -EACCES, refusal.remedy, "%s", refusal.cause);
    if (*refusal.cause)
        diag_warn(diag, "members that you may not watch are left out; run under sudo");
    return 0;
}

int attachment_start(struct attachment *attachment, struct follower *follower,
                     struct thread_hook hook, struct diag *diag)
{
    attachment->adoption = (struct adoption){ .follower = follower, .hook = hook };
    return attachment->cgroup.directory ? start_members(attachment, diag)
                                        : start_named(attachment, diag);
}

/* Ends those named processes whose exit records were lost, too. */
static void notice_exits(struct attachment *attachment)
{
    for (guint i = 0; i < attachment->pidfds->len; i++) {
        int *pidfd = &g_array_index(attachment->pidfds, int, i);

        if (!has_exited(*pidfd))
            continue;
        follower_catch_up(attachment->adoption.follower);
        follower_drop_process(attachment->adoption.follower,
                              (uint32_t)g_array_index(attachment->pids, int32_t, i));
        close(*pidfd);
        *pidfd = -1;
    }
}

static enum sighting try_joiner(struct attachment *attachment, uint32_t pid, struct diag *diag)
{
    struct diag why = { 0 };

    if (add_member(attachment, pid, &why) == 0)
        return TRIED;
    diag_warn(diag, "a process that joined is left out: %s; %s", why.cause, why.remedy);
    return LEFT_OUT;
}

static void add_joiners(struct attachment *attachment, const GArray *members, struct diag *diag)
{
    g_autoptr(GHashTable) earlier = attachment->sightings;

    attachment->sightings = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < members->len; i++) {
        const uint32_t pid = (uint32_t)g_array_index(members, int32_t, i);
        const enum sighting last =
            GPOINTER_TO_UINT(g_hash_table_lookup(earlier, GUINT_TO_POINTER(pid)));

        if (spaces_find(&attachment->adoption.follower->spaces, pid))
            continue;
        if (last == SEEN_ONCE)
            note(attachment, pid, try_joiner(attachment, pid, diag));
        else
            note(attachment, pid, last == NEVER_SEEN ? SEEN_ONCE : last);
    }
}

/* A listing can miss a process that is just born, or moving between two cgroups below. */
static void drop_leavers(struct attachment *attachment, const GArray *members)
{
    struct follower *follower = attachment->adoption.follower;
    g_autoptr(GHashTable) earlier = attachment->absent;
    g_autoptr(GList) pids = g_hash_table_get_keys(follower->spaces.by_pid);

    attachment->absent = g_hash_table_new(NULL, NULL);
    for (const GList *pid = pids; pid; pid = pid->next) {
        if (id_list_contains(members, GPOINTER_TO_INT(pid->data)))
            continue;
        if (g_hash_table_contains(earlier, pid->data))
            follower_drop_process(follower, GPOINTER_TO_UINT(pid->data));
        else
            g_hash_table_add(attachment->absent, pid->data);
    }
}

static void look_at_cgroup(struct attachment *attachment, struct diag *diag)
{
    g_autoptr(GArray) members = id_list_new();
    const uint64_t before = clock_spent();

    list_members(attachment, members);

    const uint64_t rest = MAX(LOOK_INTERVAL, LOOK_REST * (clock_spent() - before));

    follower_catch_up(attachment->adoption.follower);
    drop_leavers(attachment, members);
    add_joiners(attachment, members, diag);
    attachment->next_look =
        clock_now() + (count_sightings(attachment, SEEN_ONCE) ? SECOND_LOOK_NS : rest);
}

static bool has_members(const struct attachment *attachment)
{
    return g_hash_table_size(attachment->adoption.follower->spaces.by_pid) ||
           count_sightings(attachment, SEEN_ONCE);
}

static bool cgroup_goes_on(struct attachment *attachment, struct diag *diag)
{
    const bool has_begun = attachment->adoption.follower->spaces.nr_roots > 0;

    if (clock_now() >= attachment->next_look || (has_begun && !has_members(attachment)))
        look_at_cgroup(attachment, diag);
    attachment->next_check = attachment->next_look;
    if (has_begun)
        return has_members(attachment);
    if (g_file_test(attachment->cgroup.directory, G_FILE_TEST_IS_DIR))
        return true;
    diag_warn(diag, "the cgroup was removed before any process joined it");
    return false;
}

bool attachment_check(struct attachment *attachment, struct diag *diag)
{
    const struct spaces *spaces = &attachment->adoption.follower->spaces;
    struct signalfd_siginfo info;

    while (read(attachment->signals, &info, sizeof(info)) == sizeof(info))
        if (info.ssi_signo != SIGCHLD)
            attachment->signal = (int)info.ssi_signo;
    notice_exits(attachment);
    attachment->next_check = UINT64_MAX;

    const bool goes_on = attachment->cgroup.directory ? cgroup_goes_on(attachment, diag)
                                                      : g_hash_table_size(spaces->by_pid) > 0;

    if (adoption_settle(&attachment->adoption, diag))
        attachment->next_check = MIN(attachment->next_check, clock_now() + SETTLE_INTERVAL);
    return goes_on && !attachment->signal;
}

void attachment_release(struct attachment *attachment)
{
    if (!attachment->pids)
        return;
    for (guint i = 0; i < attachment->pidfds->len; i++)
        if (g_array_index(attachment->pidfds, int, i) >= 0)
            close(g_array_index(attachment->pidfds, int, i));
    close(attachment->events);
    close(attachment->signals);
    adoption_release(&attachment->adoption);
    cgroup_release(&attachment->cgroup);
    g_array_unref(attachment->pids);
    g_array_unref(attachment->pidfds);
    g_hash_table_unref(attachment->sightings);
    g_hash_table_unref(attachment->absent);
    *attachment = (struct attachment){ 0 };
}
