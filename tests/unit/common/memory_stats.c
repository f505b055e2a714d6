#include "common/memory/stats.h"
#include "tests/unit/unit.h"

enum {
    UNKNOWN = -1,
    NR_QUANTITIES = MEMORY_MAJOR_FAULTS + 1
};

static int64_t total(const json_t *stats, enum memory_quantity quantity)
{
    uint64_t value;

    return memory_stats_total(stats, quantity, &value) ? (int64_t)value : UNKNOWN;
}

static int64_t total_in(const char *text, enum memory_quantity quantity)
{
    json_auto_t *stats = memory_stats_parse(text);

    return total(stats, quantity);
}

static void assert_json(json_t *json, const char *expected)
{
    g_autofree char *text = json_dumps(json, JSON_COMPACT);

    json_decref(json);
    assert_string_equal(g_strdelimit(text, "\"", '\''), expected);
}

TEST(large_values_saturate_and_other_lines_are_left_out)
{
    assert_json(memory_stats_parse("a 1\n\nbare\nminus -1\nunit 4 kB\n\xff 1\n"
                                   "limit 18446744073709551615\nlast 0"),
                "{'a':1,'limit':9223372036854775807,'last':0}");
}

TEST(numa_lines_of_both_versions)
{
    assert_json(memory_numa_stats_parse("anon N0=4096 N33=8192\nbare\nbad N0=1 N1=x\n"),
                "{'anon':{'N0':4096,'N33':8192}}");
    assert_json(memory_numa_stats_parse("total=4 N0=1 N1=2\n"),
                "{'total':{'total':4,'N0':1,'N1':2}}");
}

TEST(v1_prefers_the_figures_that_include_descendants)
{
    const char *text = "cache 1\nrss 2\npgfault 3\npgmajfault 4\n"
                       "total_cache 10\ntotal_rss 20\ntotal_pgfault 30\ntotal_pgmajfault 40\n";

    assert_int_equal(total_in(text, MEMORY_FILE), 10);
    assert_int_equal(total_in(text, MEMORY_ANON), 20);
    assert_int_equal(total_in(text, MEMORY_FAULTS), 30);
    assert_int_equal(total_in(text, MEMORY_MAJOR_FAULTS), 40);
    assert_int_equal(total_in("cache 1\nrss 2\n", MEMORY_FILE), 1);
    assert_int_equal(total_in("cache 1\nrss 2\n", MEMORY_ANON), 2);
}

TEST(no_page_is_counted_twice)
{
    const char *text = "pgsteal_kswapd 1\npgsteal_direct 2\npgsteal_khugepaged 4\n"
                       "pgsteal_proactive 8\npgsteal_anon 10\npgsteal_file 5\n"
                       "pgdemote_kswapd 1\npgdemote_direct 1\npgdemote_proactive 3\n"
                       "pgpromote_candidate 90\npgpromote_success 9\n";

    assert_int_equal(total_in(text, MEMORY_RECLAIMED), 15);
    assert_int_equal(total_in(text, MEMORY_DEMOTED), 5);
    assert_int_equal(total_in(text, MEMORY_PROMOTED), 9);
    assert_int_equal(total_in("pgsteal 7\npgsteal_kswapd 6\n", MEMORY_RECLAIMED), 7);
    assert_int_equal(total_in("pgdemote 7\npgdemote_kswapd 6\n", MEMORY_DEMOTED), 7);
}

TEST(a_sum_saturates)
{
    assert_int_equal(
        total_in("pgsteal_kswapd 9223372036854775807\npgsteal_direct 9\n", MEMORY_RECLAIMED),
        INT64_MAX);
}

TEST(unknown_is_not_zero)
{
    json_auto_t *damaged = json_pack("{s:i, s:s, s:i, s:n}", "anon", -4, "file", "9",
                                     "pgsteal_kswapd", 1, "pgsteal_direct");

    assert_int_equal(total_in("pgdemote_kswapd 0\n", MEMORY_DEMOTED), 0);
    assert_int_equal(total_in("pgsteal 3\n", MEMORY_DEMOTED), UNKNOWN);
    assert_int_equal(total(NULL, MEMORY_RECLAIMED), UNKNOWN);
    assert_int_equal(total(damaged, MEMORY_ANON), UNKNOWN);
    assert_int_equal(total(damaged, MEMORY_FILE), UNKNOWN);
    assert_int_equal(total(damaged, MEMORY_RECLAIMED), UNKNOWN);
}

static json_t *parse_real(const char *name, json_t *(*parse)(const char *))
{
    g_autofree char *path = shared_data(name);
    g_autofree char *text = NULL;

    assert_true(g_file_get_contents(path, &text, NULL, NULL));
    return parse(text);
}

/* Line counts and sums (modulo 2^64) come from Python and awk; the rest is read off the files. */
TEST(real_counter_files)
{
    static const struct {
        const char *name;
        uint64_t sum;
        size_t nr_keys;
        int64_t totals[NR_QUANTITIES];
    } files[] = {
        { "cgroup/v1-amzn2/memory.stat",
          10352933802,
          36,
          { 1119465472, 78397440, UNKNOWN, UNKNOWN, UNKNOWN, 116218146, 0 } },
        { "cgroup/v1-docker/memory.stat",
          1566921188,
          32,
          { 230662144, 65101824, UNKNOWN, UNKNOWN, UNKNOWN, 91651, 166 } },
        { "cgroup/v1-ubuntu1804/memory.stat",
          9223372036888329952U,
          33,
          { 8404992, 0, UNKNOWN, UNKNOWN, UNKNOWN, 3267, 0 } },
        { "cgroup/v2-desktop-root/memory.stat",
          22078311598,
          56,
          { 3286069248, 4915474432, 0, UNKNOWN, UNKNOWN, 9216872, 2566 } },
        { "cgroup/v2-docker/memory.stat",
          1456528545,
          40,
          { 411045888, 0, 0, UNKNOWN, UNKNOWN, 580970907, 0 } },
        { "cgroup/v2-session/memory.stat",
          21607501145,
          53,
          { 1411100672, 8621432832, 3655472, UNKNOWN, UNKNOWN, 47908511, 14299 } },
        { "cgroup/v2-slurm/memory.stat",
          11568800,
          51,
          { 2260992, 516096, 0, UNKNOWN, UNKNOWN, 11082, 0 } },
        { "vmstat/node-exporter.vmstat",
          28396069691,
          120,
          { UNKNOWN, UNKNOWN, 339439, UNKNOWN, UNKNOWN, 2320168809, 507162 } },
        { "vmstat/wca.vmstat",
          123104392,
          133,
          { UNKNOWN, UNKNOWN, 0, UNKNOWN, UNKNOWN, 2911936, 881 } },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        json_auto_t *stats = parse_real(files[i].name, memory_stats_parse);
        const char *key;
        const json_t *value;
        uint64_t sum = 0;

        json_object_foreach (stats, key, value)
            sum += (uint64_t)json_integer_value(value);
        assert_int_equal(json_object_size(stats), files[i].nr_keys);
        assert_int_equal(sum, files[i].sum);
        for (size_t q = 0; q < NR_QUANTITIES; q++)
            assert_int_equal(total(stats, (enum memory_quantity)q), files[i].totals[q]);
    }
}

TEST(real_numa_files)
{
    static const struct {
        const char *name;
        size_t nr_keys;
        int64_t node0_sum, anon_node0, anon_total;
    } files[] = {
        { "cgroup/v1-amzn2/memory.numa_stat", 8, 1170480, 273438, 273315 },
        { "cgroup/v1-ubuntu1804/memory.numa_stat", 8, 8172, 2041, 2041 },
        { "cgroup/v2-desktop-root/memory.numa_stat", 27, 21270964632, 3286069248, UNKNOWN },
        { "cgroup/v2-session/memory.numa_stat", 27, 21174122023, 1411100672, UNKNOWN },
        { "cgroup/v2-slurm/memory.numa_stat", 27, 6404816, 2260992, UNKNOWN },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        json_auto_t *stats = parse_real(files[i].name, memory_numa_stats_parse);
        const json_t *anon = json_object_get(stats, "anon");
        const json_t *anon_total = json_object_get(anon, "total");
        const char *key;
        const json_t *nodes;
        int64_t sum = 0;

        json_object_foreach (stats, key, nodes)
            sum += json_integer_value(json_object_get(nodes, "N0"));
        assert_int_equal(json_object_size(stats), files[i].nr_keys);
        assert_int_equal(sum, files[i].node0_sum);
        assert_int_equal(json_integer_value(json_object_get(anon, "N0")), files[i].anon_node0);
        assert_int_equal(anon_total ? json_integer_value(anon_total) : UNKNOWN,
                         files[i].anon_total);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(large_values_saturate_and_other_lines_are_left_out),
        cmocka_unit_test(numa_lines_of_both_versions),
        cmocka_unit_test(v1_prefers_the_figures_that_include_descendants),
        cmocka_unit_test(no_page_is_counted_twice),
        cmocka_unit_test(a_sum_saturates),
        cmocka_unit_test(unknown_is_not_zero),
        cmocka_unit_test(real_counter_files),
        cmocka_unit_test(real_numa_files),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
