#include "replay/measure/probe.h"

#include <errno.h>
#include <math.h>
#include <numa.h>
#include <numaif.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/units.h"
#include "common/events/observation.h"

#define MOVED_BYTES (32 * MIB)
#define SPELL_NS (200 * NS_PER_MS)

enum {
    NR_SPELLS = 3, /* the best counts: noise only slows */
    LINE_WORDS = 8,
    MOVE_BATCH = 512
};

struct buffer {
    void *mapping;
    uint64_t *words; /* at a huge page's boundary */
    size_t bytes;
};

static void buffer_release(const struct buffer *buffer)
{
    munmap(buffer->mapping, buffer->bytes + HUGE_PAGE_SIZE);
}

/* Bound to the node while it is filled. Each line holds the number of the next in one cycle. */
static int buffer_fill(struct buffer *buffer, size_t bytes, int32_t node, int advice,
                       struct diag *diag)
{
    const uint64_t nr_lines = bytes / (LINE_WORDS * sizeof(uint64_t));
    struct bitmask *nodes = numa_bitmask_setbit(numa_allocate_nodemask(), (unsigned)node);

    buffer->bytes = bytes;
    buffer->mapping = mmap(NULL, bytes + HUGE_PAGE_SIZE, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    buffer->words =
        (void *)(((uintptr_t)buffer->mapping + HUGE_PAGE_SIZE - 1) & ~(HUGE_PAGE_SIZE - 1));

    const int err =
        buffer->mapping == MAP_FAILED ||
                mbind(buffer->words, bytes, MPOL_BIND, nodes->maskp, nodes->size + 1, 0) < 0
            ? diag_errno(diag, "check the cpuset and ulimit -v", "cannot allocate on node %d", node)
            : 0;

    numa_bitmask_free(nodes);
    if (err) {
        buffer_release(buffer);
        return err;
    }
    madvise(buffer->words, bytes, advice);
    for (uint64_t line = 0; line < nr_lines; line++)
        buffer->words[line * LINE_WORDS] =
            (line * 6364136223846793005 + 1442695040888963407) % nr_lines;
    return 0;
}

static double chase(const struct buffer *buffer)
{
    const volatile uint64_t *words = buffer->words;
    double best = INFINITY;
    uint64_t line = 0;

    for (uint32_t spell = 0; spell < NR_SPELLS; spell++) {
        const uint64_t start = clock_spent();
        uint64_t count = 0;

        while (clock_spent() - start < SPELL_NS)
            for (const uint64_t end = count + 16384; count < end; count++)
                line = words[line * LINE_WORDS];
        best = fmin(best, (double)(clock_spent() - start) / (double)count);
    }
    return best;
}

/* Its thread's, until that is joined. */
struct reader {
    const volatile uint64_t *words;
    size_t nr_words;
    uint64_t deadline, nr_lines;
    GThread *thread;
};

static void *read_until(void *context)
{
    struct reader *reader = context;
    uint64_t nr_lines = 0;

    for (; clock_now() < reader->deadline; nr_lines += reader->nr_words / LINE_WORDS)
        for (size_t word = 0; word < reader->nr_words; word += LINE_WORDS)
            (void)reader->words[word];
    reader->nr_lines = nr_lines;
    return NULL;
}

static double stream(const struct buffer *buffer)
{
    struct bitmask *cpus = numa_allocate_cpumask();

    numa_sched_getaffinity(0, cpus);

    const size_t nr_readers = numa_bitmask_weight(cpus);
    const size_t share = buffer->bytes / sizeof(uint64_t) / LINE_WORDS / nr_readers * LINE_WORDS;
    g_autofree struct reader *readers = g_new(struct reader, nr_readers);
    double best = 0;

    numa_bitmask_free(cpus);
    for (uint32_t spell = 0; spell < NR_SPELLS; spell++) {
        const uint64_t start = clock_now();
        uint64_t nr_lines = 0;

        for (size_t i = 0; i < nr_readers; i++) {
            readers[i] =
                (struct reader){ buffer->words + i * share, share, .deadline = start + SPELL_NS };
            readers[i].thread = g_thread_new("reader", read_until, &readers[i]);
        }
        for (size_t i = 0; i < nr_readers; i++) {
            g_thread_join(readers[i].thread);
            nr_lines += readers[i].nr_lines;
        }
        best = fmax(best, (double)(nr_lines * LINE_WORDS * sizeof(uint64_t)) /
                              (double)(clock_now() - start));
    }
    return best;
}

/* Returns the nanoseconds that it took, or NAN if a page stayed. */
static double move_all(const struct buffer *buffer, size_t page_size, int32_t node)
{
    const size_t batch = MIN(MOVE_BATCH, buffer->bytes / page_size);
    const uint64_t start = clock_now();
    void *pages[MOVE_BATCH];
    int nodes[MOVE_BATCH], status[MOVE_BATCH];

    for (size_t at = 0; at < buffer->bytes; at += batch * page_size) {
        for (size_t i = 0; i < batch; i++) {
            pages[i] = (char *)buffer->words + at + i * page_size;
            nodes[i] = node;
        }
        if (move_pages(0, batch, pages, nodes, status, MPOL_MF_MOVE) != 0)
            return NAN;
    }

    const uint64_t end = clock_now();

    /* Its last 4 KiB follow a page's first only if it really is that large. */
    for (size_t at = page_size - BASE_PAGE_SIZE; at < buffer->bytes; at += page_size) {
        pages[0] = (char *)buffer->words + at;
        if (move_pages(0, 1, pages, NULL, status, 0) != 0 || status[0] != node)
            return NAN;
    }
    return (double)(end - start);
}

static int time_moves(double *ns, const struct probe *probe, int32_t home, size_t page_size,
                      struct diag *diag)
{
    struct buffer buffer;
    const int err =
        buffer_fill(&buffer, MIN(MOVED_BYTES, probe->bytes), probe->node,
                    page_size == HUGE_PAGE_SIZE ? MADV_HUGEPAGE : MADV_NOHUGEPAGE, diag);

    if (err)
        return err;

    const size_t nr_pages = buffer.bytes / page_size;

    for (uint32_t spell = 0; spell < NR_SPELLS; spell++) {
        const double there = move_all(&buffer, page_size, home);

        *ns = fmin(*ns, (there + move_all(&buffer, page_size, probe->node)) / 2 / (double)nr_pages);
    }
    buffer_release(&buffer);
    return 0;
}

/* A power of two: eight times the largest cache if the node has that to spare. */
static uint64_t buffer_size(int32_t node, struct diag *diag)
{
    const uint64_t cache = (uint64_t)MAX(sysconf(_SC_LEVEL3_CACHE_SIZE), 16 << 20);
    long long free_bytes = 0;
    uint64_t size = HUGE_PAGE_SIZE;

    numa_node_size64(node, &free_bytes);
    while (size < 8 * cache && 4 * size <= (uint64_t)free_bytes)
        size *= 2;
    if (size < 4 * cache)
        diag_warn(diag,
                  "node %d has too little free memory to outgrow the cache, so it may seem "
                  "faster than it is",
                  node);
    return size;
}

int probe_node(struct probe *probe, int32_t home, struct diag *diag)
{
    struct buffer buffer;

    *probe = (struct probe){ probe->node, buffer_size(probe->node, diag), NAN, NAN, NAN, NAN };

    int err = buffer_fill(&buffer, probe->bytes, probe->node, MADV_HUGEPAGE, diag);

    if (err)
        return err;
    probe->latency_ns = chase(&buffer);
    probe->gb_per_s = stream(&buffer);
    buffer_release(&buffer);
    if (probe->node == home)
        return 0;
    err = time_moves(&probe->small_move_ns, probe, home, BASE_PAGE_SIZE, diag);
    return err ? err : time_moves(&probe->huge_move_ns, probe, home, HUGE_PAGE_SIZE, diag);
}
