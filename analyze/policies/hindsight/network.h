/* analyze/policies/hindsight/network.h - minimum-cost flow: primal-dual, from a warm start. */
#ifndef ANALYZE_POLICIES_HINDSIGHT_NETWORK_H
#define ANALYZE_POLICIES_HINDSIGHT_NETWORK_H

#include <stdbool.h>
#include <stdint.h>

struct arc {
    uint32_t from, to;
    int32_t capacity, flow;
    int64_t cost;
};

struct network {
    struct arc *arcs;
    uint32_t nr_arcs, nr_nodes;
    int64_t *supply;    /* by node; negative for a demand */
    int64_t *potential; /* by node: an arc's reduced cost adds its tail's and takes its head's */
};

/*
 * Makes the flows meet the supplies at the least cost. Any flows within the capacities and any
 * potentials will do as a start; the nearer to the optimum, the faster. Spoils the supplies.
 * Returns false, with the flows as they were, if there is no such flow or `max_steps` do not
 * find it.
 */
bool network_solve(struct network *network, uint64_t max_steps);

#endif
