#include "common/numa/topology.h"

enum {
    SAME_TIER_PERCENT = 130
};

void topology_allocate(struct topology *topology, size_t nr_nodes)
{
    *topology = (struct topology){
        .nodes = g_new0(struct numa_node, nr_nodes),
        .nr_nodes = nr_nodes,
    };
    for (size_t i = 0; i < nr_nodes; i++) {
        topology->nodes[i].cpus = id_list_new();
        topology->nodes[i].distances = g_new0(uint8_t, nr_nodes);
    }
}

void topology_release(struct topology *topology)
{
    for (size_t i = 0; i < topology->nr_nodes; i++) {
        g_array_unref(topology->nodes[i].cpus);
        g_free(topology->nodes[i].distances);
    }
    g_free(topology->nodes);
    g_free(topology->node_slots);
    g_free(topology->cpu_slots);
    *topology = (struct topology){ 0 };
}

static uint8_t find_cpu_distance(const struct topology *topology, const struct numa_node *memory)
{
    uint8_t least = 0;

    for (size_t i = 0; i < topology->nr_nodes; i++) {
        const struct numa_node *home = &topology->nodes[i];
        const uint8_t distance = topology_distance(topology, home, memory);

        if (home->cpus->len && distance && (!least || distance < least))
            least = distance;
    }
    return least;
}

/* Equal distances go to the lower latency, then to the lower id. */
static const struct numa_node *find_nearest_memory(const struct topology *topology,
                                                   const struct numa_node *home)
{
    const struct numa_node *nearest = NULL;
    uint64_t least = UINT64_MAX;

    if (home->memory_bytes)
        return home;
    for (size_t i = 0; i < topology->nr_nodes; i++) {
        const struct numa_node *node = &topology->nodes[i];
        const uint64_t distance = topology_distance(topology, home, node);
        const uint64_t cost = distance << 32 | (node->latency_ns ? node->latency_ns : UINT32_MAX);

        if (node->memory_bytes && distance && cost < least) {
            nearest = node;
            least = cost;
        }
    }
    return nearest;
}

void topology_derive(struct topology *topology)
{
    topology->node_slots = g_new0(uint16_t, NODE_LIMIT);
    topology->cpu_slots = g_new0(uint16_t, ID_LIMIT);

    /* Backwards, so that a CPU which emulated nodes share belongs to the first. */
    for (size_t slot = topology->nr_nodes; slot > 0; slot--) {
        struct numa_node *node = &topology->nodes[slot - 1];

        node->cpu_distance = find_cpu_distance(topology, node);
        node->nearest_memory = find_nearest_memory(topology, node);
        topology->node_slots[node->id] = (uint16_t)slot;
        for (guint i = 0; i < node->cpus->len; i++)
            topology->cpu_slots[g_array_index(node->cpus, int32_t, i)] = (uint16_t)slot;
    }
}

size_t topology_memory_nodes(const struct topology *topology)
{
    size_t count = 0;

    for (size_t i = 0; i < topology->nr_nodes; i++)
        count += topology->nodes[i].memory_bytes > 0;
    return count;
}

const struct numa_node *topology_node(const struct topology *topology, int32_t id)
{
    if (!topology->nr_nodes || id < 0 || id >= NODE_LIMIT || !topology->node_slots[id])
        return NULL;
    return &topology->nodes[topology->node_slots[id] - 1];
}

uint8_t topology_distance(const struct topology *topology, const struct numa_node *from,
                          const struct numa_node *to)
{
    return from->distances[to - topology->nodes];
}

uint32_t topology_latency(const struct topology *topology, const struct numa_node *home,
                          const struct numa_node *memory)
{
    const uint8_t distance = topology_distance(topology, home, memory);

    return distance == memory->cpu_distance ? memory->latency_ns : 0;
}

static bool clearly_exceeds(uint64_t cost, uint64_t reference)
{
    return reference && cost * 100 > reference * SAME_TIER_PERCENT;
}

bool topology_is_slower(const struct topology *topology, const struct numa_node *home,
                        const struct numa_node *memory, const struct numa_node *reference)
{
    const uint32_t reference_ns = topology_latency(topology, home, reference);

    /* What is slow even for its best-placed CPUs is slow for all. */
    if (clearly_exceeds(memory->latency_ns, reference_ns))
        return true;
    if (reference_ns && topology_latency(topology, home, memory))
        return false;
    return clearly_exceeds(topology_distance(topology, home, memory),
                           topology_distance(topology, home, reference));
}

bool topology_is_far(const struct topology *topology, uint64_t cpu, int32_t node)
{
    const struct numa_node *memory = topology_node(topology, node);

    if (!memory || !memory->memory_bytes || cpu >= ID_LIMIT || !topology->cpu_slots[cpu])
        return false;

    const struct numa_node *home = &topology->nodes[topology->cpu_slots[cpu] - 1];

    return home->nearest_memory && topology_is_slower(topology, home, memory, home->nearest_memory);
}
