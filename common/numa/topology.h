/* common/numa/topology.h - a machine's NUMA nodes, and which memory is far from which CPU. */
#ifndef COMMON_NUMA_TOPOLOGY_H
#define COMMON_NUMA_TOPOLOGY_H

#include <jansson.h>

#include "common/base/diag.h"
#include "common/numa/id_list.h"

#define TOPOLOGY_NODE_DIR "/sys/devices/system/node"

enum {
    NODE_LIMIT = 1024 /* every node id is below this, as in the kernel */
};

struct numa_node {
    int32_t id;
    uint64_t memory_bytes;
    GArray *cpus; /* int32_t */

    /* HMAT's figures for reads by the CPUs best placed for this node; 0 if unknown. */
    uint32_t latency_ns;
    uint32_t bandwidth_mb_per_s;

    /* To each of topology.nodes, by position and not by id; 10 is local, 0 unknown. */
    uint8_t *distances;

    /* Derived: the distance from the closest node with CPUs; 0 if unknown. */
    uint8_t cpu_distance;
    /* Derived: this node if it has memory, else the closest that has; NULL if unknown. */
    const struct numa_node *nearest_memory;
};

/* A zeroed one is valid and has no nodes. */
struct topology {
    struct numa_node *nodes; /* by rising id */
    size_t nr_nodes;

    /* Derived: each id's or CPU's position in `nodes` plus one, or 0. */
    uint16_t *node_slots; /* NODE_LIMIT entries */
    uint16_t *cpu_slots;  /* ID_LIMIT entries */
};

/*
 * Reads a directory laid out like TOPOLOGY_NODE_DIR. A kernel without NUMA has none, which gives
 * zero nodes. Returns 0, or -errno with diag filled and zero nodes.
 */
int topology_read(struct topology *topology, const char *node_dir, struct diag *diag);

void topology_release(struct topology *topology);

/*
 * Returns {"nodes": [{"id", "memory_bytes", "cpus": [...], "distances": [...], "latency_ns",
 * "bandwidth_mb_per_s"}, ...]}, with null for an unknown figure or distance.
 */
json_t *topology_to_json(const struct topology *topology);

/* The reverse, for untrusted input. NULL or malformed input gives zero nodes. */
void topology_from_json(struct topology *topology, const json_t *json);

/* Returns how many nodes have memory. */
size_t topology_memory_nodes(const struct topology *topology);

/* Returns NULL if there is no such node. */
const struct numa_node *topology_node(const struct topology *topology, int32_t id);

/* Returns 0 if unknown. */
uint8_t topology_distance(const struct topology *topology, const struct numa_node *from,
                          const struct numa_node *to);

/*
 * Returns HMAT's latency for the CPUs of `home`, or 0 if unknown. The kernel publishes only that
 * of a node's best-placed CPUs, so another socket's DRAM shows the same figure as one's own.
 */
uint32_t topology_latency(const struct topology *topology, const struct numa_node *home,
                          const struct numa_node *memory);

/*
 * True if the CPUs of `home` find `memory` over 30% slower than `reference`: by HMAT latency where
 * that tells, else by distance. The margin keeps the sub-nodes of one socket in one tier.
 */
bool topology_is_slower(const struct topology *topology, const struct numa_node *home,
                        const struct numa_node *memory, const struct numa_node *reference);

/* True if `node` has memory slower for `cpu` than its nearest; false if unknown. O(1). */
bool topology_is_far(const struct topology *topology, uint64_t cpu, int32_t node);

/* For whatever builds a topology: allocates blank nodes, to be filled and then derived from. */
void topology_allocate(struct topology *topology, size_t nr_nodes);

/* Computes the derived fields, once. Ids and CPUs must be within their limits. */
void topology_derive(struct topology *topology);

#endif
