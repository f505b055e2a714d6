/* tests/fuzz/memory_stat.c - memory.stat, memory.numa_stat and /proc/vmstat. */
#include "common/memory/stats.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup((const char *)data, size);
    json_auto_t *stats = memory_stats_parse(text ? text : "");
    json_auto_t *nodes = memory_numa_stats_parse(text ? text : "");
    g_autofree char *stored = json_dumps(stats, JSON_COMPACT);
    g_autofree char *stored_nodes = json_dumps(nodes, JSON_COMPACT);
    json_auto_t *loaded = json_loads(stored, 0, NULL);

    /* A trace must be able to hold both. */
    g_assert(json_equal(stats, loaded) && stored_nodes);
    for (enum memory_quantity quantity = MEMORY_ANON; quantity <= MEMORY_MAJOR_FAULTS; quantity++) {
        uint64_t value = 0;

        memory_stats_total(stats, quantity, &value);
        g_assert(value <= INT64_MAX);
    }
    return 0;
}
