/* common/numa/topology_sysfs.c - read a topology from the kernel's node directory. */
#include "common/numa/topology.h"

#include <errno.h>

/* Returns the text without surrounding space, or NULL if the file cannot be read. */
static char *read_attribute(const char *directory, const char *name)
{
    g_autofree char *path = g_build_filename(directory, name, NULL);
    char *text = NULL;

    return g_file_get_contents(path, &text, NULL, NULL) ? g_strstrip(text) : NULL;
}

/* The nodeN directories decide what exists: the has_* lists beside them can be stale. */
static int list_nodes(const char *node_dir, GArray *ids, struct diag *diag)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GDir) directory = g_dir_open(node_dir, 0, &error);

    if (g_error_matches(error, G_FILE_ERROR, G_FILE_ERROR_NOENT))
        return 0;
    if (!directory)
        return diag_set(diag, -EIO, NULL, "cannot list the NUMA nodes: %s", error->message);
    for (const char *name; (name = g_dir_read_name(directory));) {
        guint64 number;

        if (g_str_has_prefix(name, "node") &&
            g_ascii_string_to_unsigned(name + strlen("node"), 10, 0, NODE_LIMIT - 1, &number,
                                       NULL)) {
            const int32_t id = (int32_t)number;

            g_array_append_val(ids, id);
        }
    }
    id_list_sort(ids);
    return 0;
}

static bool read_cpus(struct numa_node *node, const char *directory)
{
    g_autofree char *list = read_attribute(directory, "cpulist");

    if (list)
        return id_list_parse(list, node->cpus) == 0;

    g_autofree char *mask = read_attribute(directory, "cpumap");

    return mask && id_list_parse_mask(mask, node->cpus) == 0;
}

static bool read_memory(struct numa_node *node, const char *directory)
{
    g_autofree char *text = read_attribute(directory, "meminfo");
    const char *label = text ? strstr(text, "MemTotal:") : NULL;
    char *unit;

    if (!label)
        return false;

    const char *number = label + strlen("MemTotal:");
    const guint64 kib = g_ascii_strtoull(number, &unit, 10);

    node->memory_bytes = kib * 1024;
    return unit != number && kib <= INT64_MAX / 1024 && g_str_has_prefix(unit, " kB");
}

/* Returns 0 if the figure is absent. */
static uint32_t read_figure(const char *directory, const char *name)
{
    g_autofree char *text = read_attribute(directory, name);
    guint64 value;

    if (!text || !g_ascii_string_to_unsigned(text, 10, 0, UINT32_MAX, &value, NULL))
        return 0;
    return (uint32_t)value;
}

/* Class 1 is measured from CPUs. Class 0, all that older kernels have, may be from a device. */
static void read_hmat(struct numa_node *node, const char *directory)
{
    static const char *const classes[] = { "access1", "access0" };

    for (size_t i = 0; i < G_N_ELEMENTS(classes); i++) {
        g_autofree char *figures = g_build_filename(directory, classes[i], "initiators", NULL);

        node->latency_ns = read_figure(figures, "read_latency");
        node->bandwidth_mb_per_s = read_figure(figures, "read_bandwidth");
        if (node->latency_ns || node->bandwidth_mb_per_s)
            return;
    }
}

/*
 * A distance row does not name its nodes. Returns the ids of the first list of the row's length,
 * among the nodes present, online and possible; NULL if there is none.
 */
static GArray *find_columns(const char *node_dir, GArray *present, guint length)
{
    static const char *const lists[] = { "online", "possible" };

    if (present->len == length)
        return g_array_ref(present);
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        g_autofree char *text = read_attribute(node_dir, lists[i]);
        g_autoptr(GArray) ids = id_list_new();

        if (text && id_list_parse(text, ids) == 0 && ids->len == length)
            return g_steal_pointer(&ids);
    }
    return NULL;
}

static void read_distances(struct numa_node *node, const char *directory, const char *node_dir,
                           GArray *present)
{
    g_autofree char *text = read_attribute(directory, "distance");
    g_auto(GStrv) row = g_strsplit(text ? text : "", " ", -1);
    g_autoptr(GArray) columns = find_columns(node_dir, present, g_strv_length(row));
    uint8_t by_id[NODE_LIMIT] = { 0 };

    for (guint i = 0; columns && i < columns->len; i++) {
        const int32_t id = g_array_index(columns, int32_t, i);
        guint64 distance;

        if (id < NODE_LIMIT &&
            g_ascii_string_to_unsigned(row[i], 10, 0, UINT8_MAX, &distance, NULL))
            by_id[id] = (uint8_t)distance;
    }
    for (guint i = 0; i < present->len; i++)
        node->distances[i] = by_id[g_array_index(present, int32_t, i)];
}

static int read_node(struct numa_node *node, const char *node_dir, GArray *present,
                     struct diag *diag)
{
    g_autofree char *directory = g_strdup_printf("%s/node%d", node_dir, node->id);

    if (!read_cpus(node, directory))
        return diag_set(diag, -EINVAL, NULL, "%s has no valid cpulist or cpumap", directory);
    if (!read_memory(node, directory))
        return diag_set(diag, -EINVAL, NULL, "%s/meminfo gives no MemTotal", directory);
    read_hmat(node, directory);
    read_distances(node, directory, node_dir, present);
    return 0;
}

int topology_read(struct topology *topology, const char *node_dir, struct diag *diag)
{
    g_autoptr(GArray) ids = id_list_new();
    int err = list_nodes(node_dir, ids, diag);

    topology_allocate(topology, ids->len);
    for (guint i = 0; !err && i < ids->len; i++) {
        topology->nodes[i].id = g_array_index(ids, int32_t, i);
        err = read_node(&topology->nodes[i], node_dir, ids, diag);
    }
    if (err)
        topology_release(topology);
    else
        topology_derive(topology);
    return err;
}
