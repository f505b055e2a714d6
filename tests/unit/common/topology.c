#include <errno.h>

#include "tests/unit/common/machines.h"

static void assert_far_nodes(const struct topology *topology, uint64_t cpu, const char *expected)
{
    g_autoptr(GArray) far = id_list_new();

    for (int32_t id = -1; id <= NODE_LIMIT; id++) {
        if (topology_is_far(topology, cpu, id))
            g_array_append_val(far, id);
    }
    assert_ids(far, expected);
}

/* The sums were taken from the same files with awk. */
static void assert_totals(const struct topology *topology, const char *expected_ids, uint64_t kib,
                          uint64_t nr_cpus, uint64_t distances)
{
    g_autoptr(GArray) ids = id_list_new();
    uint64_t bytes_found = 0, cpus_found = 0, distances_found = 0;

    for (size_t i = 0; i < topology->nr_nodes; i++) {
        g_array_append_val(ids, topology->nodes[i].id);
        bytes_found += topology->nodes[i].memory_bytes;
        cpus_found += topology->nodes[i].cpus->len;
        for (size_t to = 0; to < topology->nr_nodes; to++)
            distances_found += topology->nodes[i].distances[to];
    }
    assert_ids(ids, expected_ids);
    assert_int_equal(bytes_found, kib * 1024);
    assert_int_equal(cpus_found, nr_cpus);
    assert_int_equal(distances_found, distances);
}

ROOT_TEST(a_kernel_without_numa_has_no_nodes)
{
    g_autofree char *absent = g_build_filename(root, "node", NULL);
    MACHINE machine = read_machine(absent);

    assert_int_equal(machine.nr_nodes, 0);
    assert_far_nodes(&machine, 0, "");
}

ROOT_TEST(a_damaged_node_is_an_error)
{
    struct topology machine;
    struct diag diag = { 0 };

    put_node(root, 0, "0-\n", 1024, "10\n", NULL);
    assert_int_equal(topology_read(&machine, root, &diag), -EINVAL);
    assert_contains(diag.cause, "node0 has no valid cpulist");

    put_file(root, "node0/cpulist", "0\n");
    put_file(root, "node0/meminfo", "Node 0 MemTotal: kB\n");
    assert_int_equal(topology_read(&machine, root, &diag), -EINVAL);
    assert_contains(diag.cause, "node0/meminfo");
    assert_int_equal(machine.nr_nodes, 0);
}

ROOT_TEST(another_socket_is_far_although_its_hmat_latency_is_equal)
{
    put_two_sockets_with_expanders(root);
    MACHINE machine = read_machine(root);

    assert_far_nodes(&machine, 1, "1 2 3");
    assert_far_nodes(&machine, 2, "0 2 3");
    assert_far_nodes(&machine, 4, "");
    assert_far_nodes(&machine, UINT64_MAX, "");
}

ROOT_TEST(hmat_overrules_distances_both_ways)
{
    put_node(root, 0, "0\n", 1024, "10 31 11\n", "100\n");
    put_node(root, 1, "\n", 1024, "31 10 41\n", "110\n");
    put_node(root, 2, "\n", 1024, "11 41 10\n", NULL);
    put_file(root, "node2/access0/initiators/read_latency", "300\n");
    MACHINE machine = read_machine(root);

    assert_far_nodes(&machine, 0, "2");
}

ROOT_TEST(a_distance_row_is_matched_to_nodes_or_left_unknown)
{
    put_node(root, 1, "0\n", 1024, "40 10 20\n", NULL);
    put_node(root, 2, "1\n", 1024, "40 20 10 30\n", NULL);
    put_file(root, "possible", "0-2\n");
    MACHINE machine = read_machine(root);

    assert_memory_equal(machine.nodes[0].distances, ((uint8_t[]){ 10, 20 }), 2);
    assert_memory_equal(machine.nodes[1].distances, ((uint8_t[]){ 0, 0 }), 2);
    assert_far_nodes(&machine, 0, "2");
    assert_far_nodes(&machine, 1, "");
}

static const char two_nodes[] =
    "{\"nodes\": [{\"id\": 0, \"memory_bytes\": 1024, \"cpus\": [0, 1], \"distances\": [10, 30], "
    "\"latency_ns\": 100, \"bandwidth_mb_per_s\": 9000}, {\"id\": 4, \"memory_bytes\": 2048, "
    "\"cpus\": [], \"distances\": [null, null], \"latency_ns\": null, \"bandwidth_mb_per_s\": "
    "null}]}";

ROOT_TEST(json_has_null_for_what_is_unknown)
{
    put_node(root, 0, "0-1\n", 1, "10 30\n", "100\n");
    put_file(root, "node0/access1/initiators/read_bandwidth", "9000\n");
    put_node(root, 4, "\n", 2, "", NULL);
    MACHINE machine = read_machine(root);
    json_auto_t *expected = json_loads(two_nodes, 0, NULL);
    json_auto_t *written = topology_to_json(&machine);
    MACHINE copy;

    topology_from_json(&copy, expected);
    json_auto_t *rewritten = topology_to_json(&copy);

    assert_true(json_equal(written, expected));
    assert_true(json_equal(rewritten, expected));
    assert_far_nodes(&copy, 1, "4");
}

TEST(malformed_json_gives_no_nodes)
{
    static const char *const faults[][2] = {
        { "id", "0" },
        { "id", "1024" },
        { "id", "\"4\"" },
        { "memory_bytes", "-1" },
        { "memory_bytes", "null" },
        { "cpus", "[65536]" },
        { "cpus", "[-1]" },
        { "cpus", "3" },
        { "distances", "[10]" },
        { "distances", "[256, 10]" },
        { "latency_ns", "4294967296" },
        { "bandwidth_mb_per_s", "1.5" },
    };
    struct topology machine;

    topology_from_json(&machine, NULL);
    assert_int_equal(machine.nr_nodes, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
        json_auto_t *json = json_loads(two_nodes, 0, NULL);
        json_t *node = json_array_get(json_object_get(json, "nodes"), 1);
        json_t *fault = json_loads(faults[i][1], JSON_DECODE_ANY, NULL);

        assert_int_equal(json_object_set_new(node, faults[i][0], fault), 0);
        topology_from_json(&machine, json);
        assert_int_equal(machine.nr_nodes, 0);
        assert_false(topology_is_far(&machine, 0, 4));
    }
}

TEST(real_sparse_ids)
{
    MACHINE machine = read_real_machine("amd-sparse");

    assert_totals(&machine, "0 1 2 33 34 45 72 73", 100661148, 48, 1096);
    assert_ids(topology_node(&machine, 45)->cpus, "30 31 32 33 34 35");
    assert_memory_equal(topology_node(&machine, 33)->distances,
                        ((uint8_t[]){ 22, 16, 16, 10, 16, 16, 22, 22 }), 8);
    assert_far_nodes(&machine, 18, "0 1 2 34 45 72 73");
}

TEST(real_memoryless_cpus_and_hmat)
{
    MACHINE machine = read_real_machine("fake-initiators");

    assert_totals(&machine, "0 1 2 3 4 5 6 7 8 9 10", 1951314696, 8, 2270);
    assert_int_equal(topology_memory_nodes(&machine), 6);
    assert_ids(topology_node(&machine, 3)->cpus, "6 7");
    assert_int_equal(topology_node(&machine, 7)->latency_ns, 77);
    assert_int_equal(topology_node(&machine, 7)->bandwidth_mb_per_s, 78644);
    assert_far_nodes(&machine, 0, "7 8 9 10");
    assert_far_nodes(&machine, 7, "5 6 7 10");
}

TEST(real_gpu_memory)
{
    MACHINE machine = read_real_machine("gpu-nodes");

    assert_totals(&machine, "0 8 250 251 252 253 254 255", 358162944, 176, 4480);
    assert_far_nodes(&machine, 88, "0 250 251 252 253 254 255");
}

TEST(real_machine_without_node_0)
{
    MACHINE machine = read_real_machine("no-node0");

    /* Its row is "21 10", and has_memory still lists node 0. */
    assert_totals(&machine, "1", 67108864, 12, 10);
    assert_int_equal(topology_memory_nodes(&machine), 1);
    assert_far_nodes(&machine, 1, "");
}

TEST(real_sub_nodes_of_a_socket_are_near_each_other)
{
    MACHINE machine = read_real_machine("server-4cpu-2cpuless");

    assert_totals(&machine, "0 1 2 3 4 5", 391485532, 112, 732);
    assert_far_nodes(&machine, 108, "1 3 4 5");
    assert_far_nodes(&machine, 111, "0 2 4 5");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        root_test(a_kernel_without_numa_has_no_nodes),
        root_test(a_damaged_node_is_an_error),
        root_test(another_socket_is_far_although_its_hmat_latency_is_equal),
        root_test(hmat_overrules_distances_both_ways),
        root_test(a_distance_row_is_matched_to_nodes_or_left_unknown),
        root_test(json_has_null_for_what_is_unknown),
        cmocka_unit_test(malformed_json_gives_no_nodes),
        cmocka_unit_test(real_sparse_ids),
        cmocka_unit_test(real_memoryless_cpus_and_hmat),
        cmocka_unit_test(real_gpu_memory),
        cmocka_unit_test(real_machine_without_node_0),
        cmocka_unit_test(real_sub_nodes_of_a_socket_are_near_each_other),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
