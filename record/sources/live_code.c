#include "record/sources/live_code.h"

#include <sys/uio.h>

#include "common/base/clock.h"

/* Code that has changed may change back between two readings, so it must first hold still. */
#define PROBATION_NS (500 * NS_PER_MS)

enum {
    WINDOW_BYTES = 256, /* decoded on each side of the instruction */
    MAX_COPIES = 8192
};

/* A page of code as it was last seen, with a window's length on each side. */
struct copy {
    uint32_t space;
    uint64_t page; /* its address */
    uint64_t trusted_from;
    uint8_t bytes[WINDOW_BYTES + BASE_PAGE_SIZE + WINDOW_BYTES];
};

struct live_code {
    GHashTable *copies;
    struct code *window;
};

static guint hash_copy(const void *key)
{
    const struct copy *copy = key;

    return (guint)(copy->page >> BASE_PAGE_SHIFT) * 31 + copy->space;
}

static gboolean same_copy(const void *a, const void *b)
{
    const struct copy *x = a, *y = b;

    return x->space == y->space && x->page == y->page;
}

struct live_code *live_code_new(void)
{
    struct live_code *live = g_new0(struct live_code, 1);

    live->copies = g_hash_table_new_full(hash_copy, same_copy, g_free, NULL);
    return live;
}

void live_code_free(struct live_code *live)
{
    g_hash_table_unref(live->copies);
    code_free(live->window);
    g_free(live);
}

static bool read_memory(const struct space *space, uint64_t start, uint64_t end, uint8_t *bytes)
{
    const struct iovec here = { bytes, end - start }, there = { (void *)start, end - start };

    return process_vm_readv((pid_t)space_live_thread(space), &here, 1, &there, 1, 0) ==
           (ssize_t)(end - start);
}

static uint8_t *in_copy(struct copy *copy, uint64_t address)
{
    return copy->bytes + (address + WINDOW_BYTES - copy->page);
}

static struct copy *copy_of(struct live_code *live, const struct space *space,
                            const struct mapping *mapping, uint64_t ip)
{
    struct copy key = { .space = space->id, .page = ip & ~(uint64_t)(BASE_PAGE_SIZE - 1) };
    struct copy *copy = g_hash_table_lookup(live->copies, &key);

    if (copy)
        return copy;

    const uint64_t start = key.page - MIN(key.page - mapping->start, WINDOW_BYTES);
    const uint64_t end = MIN(mapping->end, key.page + BASE_PAGE_SIZE + WINDOW_BYTES);

    if (!read_memory(space, start, end, in_copy(&key, start)))
        return NULL;
    if (g_hash_table_size(live->copies) == MAX_COPIES)
        g_hash_table_remove_all(live->copies);
    key.trusted_from = clock_now();
    copy = g_memdup2(&key, sizeof(key));
    g_hash_table_add(live->copies, copy);
    return copy;
}

static bool was_sampled(struct copy *copy, uint64_t start, const uint8_t *bytes, size_t size,
                        uint64_t time)
{
    if (memcmp(in_copy(copy, start), bytes, size) != 0) {
        memcpy(in_copy(copy, start), bytes, size);
        copy->trusted_from = clock_now() + PROBATION_NS;
    }
    return time >= copy->trusted_from;
}

struct code *live_code_at(struct live_code *live, const struct space *space,
                          const struct mapping *mapping, const struct sample *sample,
                          bool may_change, uint64_t *offset)
{
    const uint64_t ip = sample->value[COLUMN_IP];
    const uint64_t start = ip - MIN(ip - mapping->start, WINDOW_BYTES);
    const uint64_t end = MIN(mapping->end, ip + WINDOW_BYTES);
    struct copy *copy = may_change ? copy_of(live, space, mapping, ip) : NULL;
    uint8_t bytes[2 * WINDOW_BYTES];

    if (!read_memory(space, start, end, bytes))
        return NULL;
    if (may_change &&
        !(copy && was_sampled(copy, start, bytes, end - start, sample->value[COLUMN_TIME])))
        return NULL;
    code_free(live->window);
    live->window = code_from_memory(bytes, end - start);
    *offset = ip - start;
    return live->window;
}
