#include <errno.h>

#include "common/numa/tiers.h"
#include "tests/unit/common/machines.h"

struct choice {
    const char *fast_list, *slow_list;
    const char *fast, *slow;
    const char *cpus;    /* NULL: not compared */
    const char *warning; /* a part of it; NULL: there is none */
};

static void assert_choice(const struct topology *machine, struct choice expected)
{
    struct tiers tiers;
    struct diag diag = { 0 };

    assert_int_equal(tiers_choose(&tiers, machine, expected.fast_list, expected.slow_list, &diag),
                     0);
    assert_ids(tiers.fast, expected.fast);
    assert_ids(tiers.slow, expected.slow);
    if (expected.cpus)
        assert_ids(tiers.cpus, expected.cpus);
    assert_int_equal(diag.warnings != NULL, expected.warning != NULL);
    if (diag.warnings && expected.warning)
        assert_contains((const char *)diag.warnings->pdata[0], expected.warning);
    tiers_release(&tiers);
    diag_clear(&diag);
}

static void assert_refused(const struct topology *machine, const char *fast_list,
                           const char *slow_list, int code, const char *cause, const char *remedy)
{
    struct tiers tiers;
    struct diag diag = { 0 };

    assert_int_equal(tiers_choose(&tiers, machine, fast_list, slow_list, &diag), code);
    assert_contains(diag.cause, cause);
    assert_contains(diag.remedy, remedy);
    assert_null(tiers.fast);
}

ROOT_TEST(the_default_is_the_first_socket_and_its_own_expander)
{
    put_two_sockets_with_expanders(root);
    MACHINE machine = read_machine(root);

    assert_choice(&machine, (struct choice){ .fast = "0", .slow = "2", .cpus = "0 1" });
}

ROOT_TEST(one_list_guides_the_other_tier)
{
    put_two_sockets_with_expanders(root);
    MACHINE machine = read_machine(root);

    assert_choice(&machine,
                  (struct choice){ .fast_list = "1", .fast = "1", .slow = "3", .cpus = "2 3" });
    assert_choice(&machine,
                  (struct choice){ .slow_list = "0", .fast = "1", .slow = "0", .cpus = "2 3" });
    assert_choice(&machine,
                  (struct choice){ .slow_list = "3", .fast = "0", .slow = "3", .cpus = "0 1" });
}

ROOT_TEST(both_lists_are_obeyed)
{
    put_two_sockets_with_expanders(root);
    MACHINE machine = read_machine(root);

    assert_choice(&machine, (struct choice){ .fast_list = "1,0",
                                             .slow_list = "2-3",
                                             .fast = "1 0",
                                             .slow = "2 3",
                                             .cpus = "0 1 2 3" });
    assert_choice(&machine, (struct choice){ .fast_list = "3",
                                             .slow_list = "1",
                                             .fast = "3",
                                             .slow = "1",
                                             .cpus = "2 3",
                                             .warning = "node 1" });
}

ROOT_TEST(cpuless_memory_that_is_not_slower_is_passed_over)
{
    put_node(root, 0, "0\n", 1024, "10 21 31\n", "100\n");
    put_node(root, 1, "1\n", 1024, "21 10 41\n", "100\n");
    put_node(root, 2, "\n", 1024, "31 41 10\n", "90\n");
    MACHINE machine = read_machine(root);

    assert_choice(&machine, (struct choice){ .fast = "0", .slow = "1" });
}

ROOT_TEST(latency_ranks_expanders_before_distance)
{
    put_node(root, 0, "0\n", 1024, "10 20 30\n", "100\n");
    put_node(root, 1, "\n", 1024, "20 10 30\n", "400\n");
    put_node(root, 2, "\n", 1024, "30 30 10\n", "200\n");
    MACHINE machine = read_machine(root);

    assert_choice(&machine, (struct choice){ .fast = "0", .slow = "2" });
}

ROOT_TEST(errors_name_cause_and_remedy)
{
    put_node(root, 0, "0\n", 1024, "10 11 20\n", NULL);
    put_node(root, 1, "1\n", 1024, "11 10 20\n", NULL);
    put_node(root, 2, "2\n", 0, "20 20 10\n", NULL);
    MACHINE machine = read_machine(root);

    assert_refused(&machine, "5", NULL, -EINVAL, "--fast-node: this machine has no node 5",
                   ": 0 1");
    assert_refused(&machine, NULL, "2", -EINVAL, "--slow-node: node 2 has no memory", ": 0 1");
    assert_refused(&machine, "0-1", "1", -EINVAL, "node 1 is listed as both", "remove");
    assert_refused(&machine, "one", NULL, -EINVAL, "'one' is not a list", "such as");
    assert_refused(&machine, NULL, "", -EINVAL, "'' is not a list", "such as");
    assert_refused(&machine, NULL, "0-1", -ENOENT, "left for the fast tier", "--fast-node");
    assert_refused(&machine, NULL, NULL, -ENOENT, "slower than node 0", "--slow-node");
}

ROOT_TEST(one_memory_node_points_to_a_dry_run)
{
    put_node(root, 0, "0\n", 1024, "10 20\n", NULL);
    put_node(root, 1, "1\n", 0, "20 10\n", NULL);
    MACHINE machine = read_machine(root);
    const struct topology without_numa = { 0 };

    assert_refused(&machine, NULL, "1", -ENODEV, "this machine has one NUMA node", "--dry-run");
    assert_refused(&without_numa, NULL, NULL, -ENODEV, "has one NUMA node", "--dry-run");
}

TEST(real_machines)
{
    MACHINE amd = read_real_machine("amd-sparse");
    MACHINE initiators = read_real_machine("fake-initiators");
    MACHINE gpu = read_real_machine("gpu-nodes");
    MACHINE single = read_real_machine("no-node0");
    MACHINE server = read_real_machine("server-4cpu-2cpuless");

    assert_choice(&amd, (struct choice){ .fast = "0", .slow = "1", .cpus = "0 1 2 3 4 5" });
    assert_choice(&initiators, (struct choice){ .fast = "5", .slow = "7", .cpus = "0 1 4 5" });
    assert_choice(&gpu, (struct choice){ .fast = "0", .slow = "250" });
    assert_refused(&single, NULL, NULL, -ENODEV, "one NUMA node", "--dry-run");
    assert_choice(&server, (struct choice){ .fast = "0", .slow = "4" });
    assert_choice(&server, (struct choice){ .fast_list = "2", .fast = "2", .slow = "5" });
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        root_test(the_default_is_the_first_socket_and_its_own_expander),
        root_test(one_list_guides_the_other_tier),
        root_test(both_lists_are_obeyed),
        root_test(cpuless_memory_that_is_not_slower_is_passed_over),
        root_test(latency_ranks_expanders_before_distance),
        root_test(errors_name_cause_and_remedy),
        root_test(one_memory_node_points_to_a_dry_run),
        cmocka_unit_test(real_machines),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
