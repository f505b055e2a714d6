/* What is refused, or warned of, in a running process on a made-up machine. */
#include "replay/preflight.h"

#include "common/base/units.h"
#include "common/numa/id_list.h"
#include "tests/unit/common/fake_root.h"

static int check(const char *root, uint64_t page_size, bool force, struct diag *diag)
{
    struct tiers tiers = { .fast = id_list_new(), .slow = id_list_new() };

    id_list_parse("0", tiers.fast);
    id_list_parse("2", tiers.slow);
    diag_clear(diag);

    const int err =
        preflight_system(root, &(struct schedule){ .page_size = page_size },
                         &(struct replay_options){ .pid = 7, .force = force }, &tiers, diag);

    tiers_release(&tiers);
    return err;
}

ROOT_TEST(huge_pages_need_a_schedule_of_huge_pages)
{
    struct diag diag = { 0 };

    put_file(root, "proc/7/smaps_rollup", "Rss:  9000 kB\nAnonHugePages:      4096 kB\n");
    assert_true(check(root, 4 * KIB, false, &diag) < 0);
    assert_contains(diag.cause, "4 MiB in huge pages");
    assert_int_equal(check(root, 4 * KIB, true, &diag), 0);
    assert_int_equal(check(root, 2 * MIB, false, &diag), 0);
}

ROOT_TEST(its_cpuset_must_allow_both_tiers)
{
    struct diag diag = { 0 };

    put_file(root, "proc/7/status", "Mems_allowed:\t3\nMems_allowed_list:\t0-1\n");
    assert_true(check(root, 4 * KIB, false, &diag) < 0);
    assert_contains(diag.cause, "node 2");
}

ROOT_TEST(balancing_matters_only_under_the_default_policy)
{
    struct diag diag = { 0 };

    put_file(root, "proc/sys/kernel/numa_balancing", "1\n");
    put_file(root, "proc/7/numa_maps", "400000 default file=/bin/x\n");
    assert_int_equal(check(root, 4 * KIB, false, &diag), 0);
    assert_contains(diag.warnings->pdata[0], "NUMA balancing");
    put_file(root, "proc/7/numa_maps", "400000 local file=/bin/x\n");
    assert_int_equal(check(root, 4 * KIB, false, &diag), 0);
    assert_null(diag.warnings);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        root_test(huge_pages_need_a_schedule_of_huge_pages),
        root_test(its_cpuset_must_allow_both_tiers),
        root_test(balancing_matters_only_under_the_default_policy),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
