#include "replay/move/guard.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

struct hold {
    uint32_t space, pid;
    int pidfd;     /* -1 if there is none */
    bool was_gone; /* before it could be held */
};

struct guard {
    struct kernel inner;
    GHashTable *by_pid; /* struct hold; the observing thread's */
    pthread_mutex_t lock;
    GHashTable *by_space; /* owns them; under the lock */
};

static void hold_free(void *data)
{
    struct hold *hold = data;

    if (hold->pidfd >= 0)
        close(hold->pidfd);
    g_free(hold);
}

struct guard *guard_new(struct kernel inner)
{
    struct guard *guard = g_new(struct guard, 1);

    *guard = (struct guard){ inner, g_hash_table_new(NULL, NULL), PTHREAD_MUTEX_INITIALIZER,
                             g_hash_table_new_full(NULL, NULL, NULL, hold_free) };
    return guard;
}

void guard_free(struct guard *guard)
{
    g_hash_table_unref(guard->by_pid);
    g_hash_table_unref(guard->by_space);
    g_free(guard);
}

static void take_hold(struct guard *guard, const struct space *space)
{
    struct hold *hold = g_new(struct hold, 1);
    const int pidfd = (int)syscall(SYS_pidfd_open, space->pid, 0);

    *hold = (struct hold){ space->id, space->pid, pidfd, pidfd < 0 && errno == ESRCH };
    /* Half of the descriptors are left for reading /proc. */
    if (pidfd > sysconf(_SC_OPEN_MAX) / 2) {
        close(pidfd);
        hold->pidfd = -1;
    }
    g_hash_table_insert(guard->by_pid, GUINT_TO_POINTER(hold->pid), hold);
    g_hash_table_insert(guard->by_space, GUINT_TO_POINTER(hold->space), hold);
}

void guard_observe(struct guard *guard, const struct spaces *spaces, uint32_t pid)
{
    const struct space *space = spaces_find(spaces, pid);
    const struct hold *old = g_hash_table_lookup(guard->by_pid, GUINT_TO_POINTER(pid));

    if (old && space && old->space == space->id)
        return;
    pthread_mutex_lock(&guard->lock);
    if (old) {
        g_hash_table_remove(guard->by_pid, GUINT_TO_POINTER(pid));
        g_hash_table_remove(guard->by_space, GUINT_TO_POINTER(old->space));
    }
    if (space)
        take_hold(guard, space);
    pthread_mutex_unlock(&guard->lock);
}

static bool holds(const struct hold *hold, uint32_t tid)
{
    if (hold->was_gone || poll(&(struct pollfd){ hold->pidfd, POLLIN, 0 }, 1, 0) == 1)
        return false;
    /* Signal 0 is not sent: it only asks whether the thread is that process's. */
    return tid == hold->pid || syscall(SYS_tgkill, hold->pid, tid, 0) == 0 || errno != ESRCH;
}

static int64_t move_if_held(void *context, struct task task, size_t count,
                            const uint64_t *addresses, const int32_t *nodes, int32_t *status)
{
    struct guard *guard = context;

    pthread_mutex_lock(&guard->lock);

    const struct hold *hold = g_hash_table_lookup(guard->by_space, GUINT_TO_POINTER(task.space));
    const bool is_held = hold && holds(hold, task.tid);

    pthread_mutex_unlock(&guard->lock);
    if (!is_held)
        return -ESRCH;
    return guard->inner.move_pages(guard->inner.context, task, count, addresses, nodes, status);
}

struct kernel guard_kernel(struct guard *guard)
{
    return (struct kernel){ move_if_held, guard };
}
