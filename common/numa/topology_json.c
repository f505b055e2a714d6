/* common/numa/topology_json.c - a topology as the trace header stores it. */
#include "common/numa/topology.h"

static json_t *figure_to_json(uint32_t figure)
{
    return figure ? json_integer(figure) : json_null();
}

static json_t *node_to_json(const struct numa_node *node, size_t nr_nodes)
{
    json_t *cpus = id_list_to_json(node->cpus);
    json_t *distances = json_array();

    for (size_t i = 0; i < nr_nodes; i++)
        json_array_append_new(distances, figure_to_json(node->distances[i]));
    return json_pack("{s:i, s:I, s:o, s:o, s:o, s:o}", "id", node->id, "memory_bytes",
                     (json_int_t)node->memory_bytes, "cpus", cpus, "distances", distances,
                     "latency_ns", figure_to_json(node->latency_ns), "bandwidth_mb_per_s",
                     figure_to_json(node->bandwidth_mb_per_s));
}

json_t *topology_to_json(const struct topology *topology)
{
    json_t *nodes = json_array();

    for (size_t i = 0; i < topology->nr_nodes; i++)
        json_array_append_new(nodes, node_to_json(&topology->nodes[i], topology->nr_nodes));
    return json_pack("{s:o}", "nodes", nodes);
}

static bool is_count(const json_t *json, json_int_t max)
{
    return json_is_integer(json) && json_integer_value(json) >= 0 &&
           json_integer_value(json) <= max;
}

/* json_integer_value() gives 0, which means unknown, for one that is null or absent. */
static bool is_figure(const json_t *json, json_int_t max)
{
    return !json || json_is_null(json) || is_count(json, max);
}

static bool cpus_from_json(struct numa_node *node, const json_t *cpus)
{
    for (size_t i = 0; i < json_array_size(cpus); i++) {
        const json_t *entry = json_array_get(cpus, i);
        const int32_t cpu = (int32_t)json_integer_value(entry);

        if (!is_count(entry, ID_LIMIT - 1))
            return false;
        g_array_append_val(node->cpus, cpu);
    }
    return json_is_array(cpus);
}

static bool distances_from_json(struct numa_node *node, const json_t *distances, size_t nr_nodes)
{
    if (json_array_size(distances) != nr_nodes)
        return false;
    for (size_t i = 0; i < nr_nodes; i++) {
        const json_t *entry = json_array_get(distances, i);

        if (!is_figure(entry, UINT8_MAX))
            return false;
        node->distances[i] = (uint8_t)json_integer_value(entry);
    }
    return true;
}

static bool node_from_json(struct numa_node *node, const json_t *json, size_t nr_nodes)
{
    const json_t *id = json_object_get(json, "id");
    const json_t *memory = json_object_get(json, "memory_bytes");
    const json_t *latency = json_object_get(json, "latency_ns");
    const json_t *bandwidth = json_object_get(json, "bandwidth_mb_per_s");

    if (!is_count(id, NODE_LIMIT - 1) || !is_count(memory, INT64_MAX) ||
        !is_figure(latency, UINT32_MAX) || !is_figure(bandwidth, UINT32_MAX))
        return false;
    node->id = (int32_t)json_integer_value(id);
    node->memory_bytes = (uint64_t)json_integer_value(memory);
    node->latency_ns = (uint32_t)json_integer_value(latency);
    node->bandwidth_mb_per_s = (uint32_t)json_integer_value(bandwidth);
    return cpus_from_json(node, json_object_get(json, "cpus")) &&
           distances_from_json(node, json_object_get(json, "distances"), nr_nodes);
}

void topology_from_json(struct topology *topology, const json_t *json)
{
    const json_t *nodes = json_object_get(json, "nodes");
    const size_t nr_nodes = json_array_size(nodes);

    *topology = (struct topology){ 0 };
    if (!nr_nodes || nr_nodes > NODE_LIMIT)
        return;
    topology_allocate(topology, nr_nodes);
    for (size_t i = 0; i < nr_nodes; i++) {
        if (!node_from_json(&topology->nodes[i], json_array_get(nodes, i), nr_nodes) ||
            (i > 0 && topology->nodes[i].id <= topology->nodes[i - 1].id)) {
            topology_release(topology);
            return;
        }
    }
    topology_derive(topology);
}
