/* common/memory/stats.h - the kernel's memory counters, across its versions. */
#ifndef COMMON_MEMORY_STATS_H
#define COMMON_MEMORY_STATS_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

/* For a cgroup, each includes its descendants wherever the kernel gives that figure. */
enum memory_quantity {
    MEMORY_ANON,        /* bytes; cgroups only */
    MEMORY_FILE,        /* bytes; cgroups only */
    MEMORY_RECLAIMED,   /* pages, the demoted ones among them: never add the two */
    MEMORY_DEMOTED,     /* pages */
    MEMORY_PROMOTED,    /* pages, by NUMA balancing; move_pages() is not counted */
    MEMORY_FAULTS,      /* the major ones among them */
    MEMORY_MAJOR_FAULTS /* those that had to read */
};

/*
 * Turns memory.stat (v1 or v2) or /proc/vmstat into {KEY: INTEGER}. Values saturate at INT64_MAX;
 * a line that is not a key and a count is left out. Never returns NULL.
 */
json_t *memory_stats_parse(const char *text);

/*
 * The same for memory.numa_stat: {KEY: {"N0": INTEGER, ...}}, with "total" too under v1.
 * Units are the kernel's: v1 gives pages, v2 bytes for sizes and plain counts for events.
 */
json_t *memory_numa_stats_parse(const char *text);

/*
 * Finds a quantity in what memory_stats_parse() gave, which may be NULL or untrusted. Returns
 * false, with *value untouched, if its keys are missing or do not hold counts.
 */
bool memory_stats_total(const json_t *stats, enum memory_quantity quantity, uint64_t *value);

#endif
