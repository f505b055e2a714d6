#include "record/sources/workload_memory.h"

#include <sys/uio.h>

#include "common/base/clock.h"

/* After a change, a variable must keep its value this long, and twice as long after each other. */
#define FIRST_PROBATION_NS (100 * NS_PER_MS)
#define LONGEST_PROBATION_NS (3600 * NS_PER_S)

enum {
    MAX_VARIABLES = 65536
};

struct variable {
    uint64_t address; /* with the space and the size, the key */
    uint32_t space_id;
    uint32_t bytes;
    uint64_t value;
    uint64_t believed_from; /* for samples of this time and later */
    uint64_t probation_ns;
};

struct workload_memory {
    GHashTable *variables;
    struct live_memory live;
    const struct space *space;
    uint64_t time;
};

static guint hash_variable(const void *key)
{
    const struct variable *variable = key;

    return g_int64_hash(&variable->address) + variable->space_id;
}

static gboolean same_variable(const void *a, const void *b)
{
    const struct variable *x = a, *y = b;

    return x->address == y->address && x->space_id == y->space_id && x->bytes == y->bytes;
}

static bool read_now(void *context, uint64_t address, unsigned bytes, uint64_t *value)
{
    const struct workload_memory *memory = context;
    const struct iovec here = { value, bytes }, there = { (void *)address, bytes };

    *value = 0;
    return process_vm_readv((pid_t)space_live_thread(memory->space), &here, 1, &there, 1, 0) ==
           (ssize_t)bytes;
}

static bool read_steady(void *context, uint64_t address, unsigned bytes, uint64_t *value)
{
    const struct workload_memory *memory = context;

    if (!read_now(context, address, bytes, value))
        return false;

    const struct variable seen = { address, memory->space->id, bytes,
                                   *value,  clock_now(),       FIRST_PROBATION_NS };
    struct variable *variable = g_hash_table_lookup(memory->variables, &seen);

    if (!variable) {
        if (g_hash_table_size(memory->variables) == MAX_VARIABLES)
            g_hash_table_remove_all(memory->variables);
        g_hash_table_add(memory->variables, g_memdup2(&seen, sizeof(seen)));
        return false;
    }
    if (variable->value != seen.value) {
        variable->value = seen.value;
        variable->believed_from = seen.believed_from + variable->probation_ns;
        variable->probation_ns = MIN(2 * variable->probation_ns, LONGEST_PROBATION_NS);
    }
    return memory->time >= variable->believed_from;
}

struct workload_memory *workload_memory_new(void)
{
    struct workload_memory *memory = g_new0(struct workload_memory, 1);

    memory->variables = g_hash_table_new_full(hash_variable, same_variable, g_free, NULL);
    memory->live = (struct live_memory){ read_now, read_steady, memory };
    return memory;
}

void workload_memory_free(struct workload_memory *memory)
{
    g_hash_table_unref(memory->variables);
    g_free(memory);
}

const struct live_memory *workload_memory_at(struct workload_memory *memory,
                                             const struct space *space, uint64_t time)
{
    memory->space = space;
    memory->time = time;
    return &memory->live;
}
