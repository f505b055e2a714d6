#include "common/numa/tiers.h"

#include <errno.h>

static const struct numa_node *node_at(const struct topology *topology, const GArray *ids, guint i)
{
    return topology_node(topology, g_array_index(ids, int32_t, i));
}

static char *suggest_memory_nodes(const struct topology *topology)
{
    GString *text = g_string_new("choose among the nodes with memory:");

    for (size_t i = 0; i < topology->nr_nodes; i++) {
        if (topology->nodes[i].memory_bytes)
            g_string_append_printf(text, " %d", topology->nodes[i].id);
    }
    return g_string_free(text, FALSE);
}

static int parse_nodes(GArray *ids, const struct topology *topology, const char *option,
                       const char *list, struct diag *diag)
{
    if (!list)
        return 0;
    if (id_list_parse(list, ids) < 0 || !ids->len)
        return diag_set(diag, -EINVAL, "give node numbers, such as 1 or 0,2-3",
                        "%s: '%s' is not a list of nodes", option, list);

    g_autofree char *remedy = suggest_memory_nodes(topology);

    for (guint i = 0; i < ids->len; i++) {
        const int32_t id = g_array_index(ids, int32_t, i);
        const struct numa_node *node = topology_node(topology, id);

        if (!node)
            return diag_set(diag, -EINVAL, remedy, "%s: this machine has no node %d", option, id);
        if (!node->memory_bytes)
            return diag_set(diag, -EINVAL, remedy, "%s: node %d has no memory", option, id);
    }
    return 0;
}

static int parse_lists(struct tiers *tiers, const struct topology *topology, const char *fast_list,
                       const char *slow_list, struct diag *diag)
{
    int err = parse_nodes(tiers->fast, topology, "--fast-node", fast_list, diag);

    if (!err)
        err = parse_nodes(tiers->slow, topology, "--slow-node", slow_list, diag);
    for (guint i = 0; !err && i < tiers->fast->len; i++) {
        const int32_t id = g_array_index(tiers->fast, int32_t, i);

        if (id_list_contains(tiers->slow, id))
            err = diag_set(diag, -EINVAL, "remove it from --fast-node or from --slow-node",
                           "node %d is listed as both fast and slow", id);
    }
    return err;
}

static int choose_fast(struct tiers *tiers, const struct topology *topology, struct diag *diag)
{
    for (size_t i = 0; i < topology->nr_nodes; i++) {
        const struct numa_node *home = &topology->nodes[i];
        const struct numa_node *memory = home->nearest_memory;

        if (home->cpus->len && memory && !id_list_contains(tiers->slow, memory->id)) {
            g_array_append_val(tiers->fast, memory->id);
            return 0;
        }
    }
    return diag_set(diag, -ENOENT, "name the fast tier with --fast-node",
                    "no memory near a CPU is left for the fast tier");
}

/* Returns the first of the nodes with CPUs that are closest to `memory`; NULL if none has CPUs. */
static const struct numa_node *find_home(const struct topology *topology,
                                         const struct numa_node *memory)
{
    if (memory->cpus->len)
        return memory;
    for (size_t i = 0; i < topology->nr_nodes; i++) {
        const struct numa_node *home = &topology->nodes[i];

        if (home->cpus->len && topology_distance(topology, home, memory) == memory->cpu_distance)
            return home;
    }
    return NULL;
}

/* Lower is better. From the top bit down: having CPUs, latency, distance. */
static uint64_t slow_rank(const struct topology *topology, const struct numa_node *home,
                          const struct numa_node *node)
{
    const uint64_t has_cpus = node->cpus->len > 0;
    const uint64_t latency = topology_latency(topology, home, node);
    const uint64_t distance = topology_distance(topology, home, node);

    return has_cpus << 40 | (latency ? latency : UINT32_MAX) << 8 | distance;
}

static int choose_slow(struct tiers *tiers, const struct topology *topology,
                       const struct numa_node *home, struct diag *diag)
{
    const struct numa_node *fast = node_at(topology, tiers->fast, 0);
    const struct numa_node *best = NULL;

    for (size_t i = 0; i < topology->nr_nodes; i++) {
        const struct numa_node *node = &topology->nodes[i];

        if (node->memory_bytes && !id_list_contains(tiers->fast, node->id) &&
            topology_is_slower(topology, home, node, fast) &&
            (!best || slow_rank(topology, home, node) < slow_rank(topology, home, best)))
            best = node;
    }
    if (!best)
        return diag_set(diag, -ENOENT, "name the tiers with --fast-node and --slow-node",
                        "no memory outside the fast tier is clearly slower than node %d", fast->id);
    g_array_append_val(tiers->slow, best->id);
    return 0;
}

static void warn_unless_slower(const struct tiers *tiers, const struct topology *topology,
                               const struct numa_node *home, struct diag *diag)
{
    const struct numa_node *fast = node_at(topology, tiers->fast, 0);

    for (guint i = 0; i < tiers->slow->len; i++) {
        const struct numa_node *slow = node_at(topology, tiers->slow, i);

        if (!topology_is_slower(topology, home, slow, fast))
            diag_warn(diag, "the firmware does not describe node %d as clearly slower than node %d",
                      slow->id, fast->id);
    }
}

static bool is_near_fast(const struct tiers *tiers, const struct topology *topology,
                         const struct numa_node *home)
{
    const struct numa_node *nearest = home->nearest_memory;

    if (!nearest || id_list_contains(tiers->slow, nearest->id))
        return false;
    for (guint i = 0; i < tiers->fast->len; i++) {
        const struct numa_node *fast = node_at(topology, tiers->fast, i);

        if (fast == nearest || (topology_distance(topology, home, fast) &&
                                !topology_is_slower(topology, home, fast, nearest)))
            return true;
    }
    return false;
}

/* A fast tier that is near to no CPU gets the closest ones, those of `home`. */
static void collect_cpus(struct tiers *tiers, const struct topology *topology,
                         const struct numa_node *home)
{
    for (size_t i = 0; i < topology->nr_nodes; i++) {
        const struct numa_node *node = &topology->nodes[i];

        if (is_near_fast(tiers, topology, node))
            g_array_append_vals(tiers->cpus, node->cpus->data, node->cpus->len);
    }
    if (!tiers->cpus->len)
        g_array_append_vals(tiers->cpus, home->cpus->data, home->cpus->len);
    id_list_sort(tiers->cpus);
}

/* Chooses what the user's lists left open. */
static int complete(struct tiers *tiers, const struct topology *topology, struct diag *diag)
{
    int err = tiers->fast->len ? 0 : choose_fast(tiers, topology, diag);

    if (err)
        return err;

    const struct numa_node *home = find_home(topology, node_at(topology, tiers->fast, 0));

    if (!home)
        return diag_set(diag, -ENOENT, NULL, "no NUMA node of this machine has CPUs");
    if (tiers->slow->len)
        warn_unless_slower(tiers, topology, home, diag);
    else
        err = choose_slow(tiers, topology, home, diag);
    if (!err)
        collect_cpus(tiers, topology, home);
    return err;
}

int tiers_choose(struct tiers *tiers, const struct topology *topology, const char *fast_list,
                 const char *slow_list, struct diag *diag)
{
    *tiers = (struct tiers){ 0 };
    if (topology_memory_nodes(topology) < 2)
        return diag_set(diag, -ENODEV, "use --dry-run to follow the schedule without moving pages",
                        "this machine has one NUMA node%s, so there is no slow tier",
                        topology->nr_nodes > 1 ? " with memory" : "");

    *tiers = (struct tiers){ id_list_new(), id_list_new(), id_list_new() };

    int err = parse_lists(tiers, topology, fast_list, slow_list, diag);

    if (!err)
        err = complete(tiers, topology, diag);
    if (err)
        tiers_release(tiers);
    return err;
}

void tiers_release(struct tiers *tiers)
{
    g_clear_pointer(&tiers->fast, g_array_unref);
    g_clear_pointer(&tiers->slow, g_array_unref);
    g_clear_pointer(&tiers->cpus, g_array_unref);
}
