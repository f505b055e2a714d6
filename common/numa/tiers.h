/* common/numa/tiers.h - decide which nodes are the fast tier and which the slow. */
#ifndef COMMON_NUMA_TIERS_H
#define COMMON_NUMA_TIERS_H

#include "common/numa/topology.h"

struct tiers {
    GArray *fast, *slow; /* int32_t node ids, in the user's order; never empty */
    GArray *cpus;        /* int32_t, rising: those for which `fast` is near; never empty */
};

/*
 * The lists are the values of --fast-node and --slow-node; NULL leaves one node to be chosen.
 *
 * Fast is the nearest memory of the first node with CPUs, passing over nodes listed as slow.
 * Slow is memory that topology_is_slower() than the first fast node for the CPUs nearest to that:
 * CPU-less if possible, then of the lowest HMAT latency for those CPUs, then the nearest.
 * A listed slow node that is not slower is accepted with a warning.
 *
 * Returns 0, or with diag filled and `tiers` zeroed:
 *   -ENODEV  fewer than two nodes have memory
 *   -EINVAL  a list is malformed, or names a missing, memoryless or twice-listed node
 *   -ENOENT  no node qualifies for a tier left to be chosen, or none has CPUs
 */
int tiers_choose(struct tiers *tiers, const struct topology *topology, const char *fast_list,
                 const char *slow_list, struct diag *diag);

void tiers_release(struct tiers *tiers);

#endif
