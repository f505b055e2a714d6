#include "replay/move/rehearsal.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include "common/events/observation.h"
#include "common/target/pagemap.h"

/* Over the set of fast pages, since several workers call at once. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* Reads each address's pagemap entry, a run of neighbours at a time. Returns 0 or -errno. */
static int read_entries(uint32_t tid, size_t count, const uint64_t *addresses, uint64_t *entries)
{
    g_autofree char *path = g_strdup_printf("/proc/%u/pagemap", tid);
    const int pagemap = open(path, O_RDONLY | O_CLOEXEC);
    int err = 0;

    if (pagemap < 0)
        return errno == ENOENT || errno == ESRCH ? -ESRCH : -EPERM;
    for (size_t first = 0, end = 1; first < count && !err; first = end++) {
        while (end < count && addresses[end] == addresses[end - 1] + BASE_PAGE_SIZE)
            end++;

        const size_t size = (end - first) * sizeof(*entries);
        const off_t at = (off_t)(addresses[first] / BASE_PAGE_SIZE * sizeof(*entries));

        if (pread(pagemap, entries + first, size, at) != (ssize_t)size)
            err = -ESRCH;
    }
    close(pagemap);
    return err;
}

static int64_t pretend(void *fast, struct task task, size_t count, const uint64_t *addresses,
                       const int32_t *nodes, int32_t *status)
{
    g_autofree uint64_t *entries = g_new0(uint64_t, count);
    /* Only a real query tells the zero page from a shared one; a container may forbid it. */
    const bool queried = live_kernel.move_pages(NULL, task, count, addresses, NULL, status) == 0;
    const int err = read_entries(task.tid, count, addresses, entries);

    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < count && !err; i++) {
        if (!(entries[i] & PAGEMAP_PRESENT) || (queried && status[i] < 0))
            status[i] = -ENOENT;
        else if (nodes)
            status[i] = entries[i] & PAGEMAP_EXCLUSIVE ? nodes[i] : -EACCES;
        else
            status[i] = page_bits_contains(fast, task.space, addresses[i]) ? REHEARSAL_FAST_NODE
                                                                           : REHEARSAL_SLOW_NODE;
        if (status[i] == REHEARSAL_FAST_NODE)
            page_bits_add(fast, task.space, addresses[i]);
        else if (status[i] != -EACCES)
            page_bits_remove(fast, task.space, addresses[i]);
    }
    pthread_mutex_unlock(&lock);
    /* The real query's answers name real nodes, which the caller must not see. */
    for (size_t i = 0; i < count && err; i++)
        status[i] = err;
    return err;
}

struct kernel rehearsal_kernel(struct page_bits *fast)
{
    return (struct kernel){ pretend, fast };
}
