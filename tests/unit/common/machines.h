/* tests/unit/common/machines.h - topologies to test on, invented and real. */
#ifndef TESTS_UNIT_COMMON_MACHINES_H
#define TESTS_UNIT_COMMON_MACHINES_H

#include "common/numa/topology.h"
#include "tests/unit/common/fake_root.h"

#define MACHINE __attribute__((cleanup(topology_release))) struct topology

/* `latency` is NULL for a node without HMAT. */
static inline void put_node(const char *root, int32_t id, const char *cpus, uint32_t kib,
                            const char *distances, const char *latency)
{
    g_autofree char *node = g_strdup_printf("%s/node%d", root, id);
    g_autofree char *meminfo = g_strdup_printf("\nNode %d MemTotal:    %u kB\n", id, kib);

    put_file(node, "cpulist", cpus);
    put_file(node, "meminfo", meminfo);
    put_file(node, "distance", distances);
    if (latency)
        put_file(node, "access1/initiators/read_latency", latency);
}

/* Two sockets of equal DRAM, each with an expander; that of socket 1 is the quicker. */
static inline void put_two_sockets_with_expanders(const char *root)
{
    put_node(root, 0, "0-1\n", 1024, "10 21 14 24\n", "90\n");
    put_node(root, 1, "2-3\n", 1024, "21 10 24 14\n", "90\n");
    put_node(root, 2, "\n", 4096, "14 24 10 26\n", "250\n");
    put_node(root, 3, "\n", 4096, "24 14 26 10\n", "200\n");
}

static inline struct topology read_machine(const char *root)
{
    struct topology topology;
    struct diag diag = { 0 };

    assert_int_equal(topology_read(&topology, root, &diag), 0);
    return topology;
}

static inline struct topology read_real_machine(const char *name)
{
    g_autofree char *trees = shared_data("topology");
    g_autofree char *root = g_build_filename(trees, name, NULL);

    return read_machine(root);
}

#endif
