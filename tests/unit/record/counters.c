/* The expected codes are those of Intel's perfmon tables, and of perf's for AMD. */
#include "record/pmu/counters.h"

#include "tests/unit/record/fake_kernel.h"

/* Returns what the counters read, with kernel.calls holding how they were opened. */
static json_t *count(uint64_t value, uint64_t enabled_ns, uint64_t running_ns)
{
    json_t *values = json_object();

    memcpy(kernel.reading, (uint64_t[]){ value, enabled_ns, running_ns }, sizeof(kernel.reading));
    kernel.nr_calls = 0;

    struct counters *counters = counters_open(&host, getpid(), &diag);

    counters_read(counters, values);
    counters_audit(counters, &diag);
    counters_close(counters);
    return values;
}

/* `expected` is "NAME=CONFIG ..." for all raw events, in the order in which they are opened. */
static void assert_counters(const char *root, struct machine machine, const char *expected)
{
    g_autoptr(GString) found = g_string_new(NULL);
    const struct call *call = kernel.calls;
    const char *name;
    json_t *reading;

    boot(root, machine);

    json_auto_t *values = count(1, 1, 1);

    assert_int_equal(json_object_size(values), kernel.nr_calls);
    json_object_foreach (values, name, reading) {
        assert_true(call->attr.inherit && call->attr.exclude_kernel && !call->attr.pinned);
        assert_true(!call->leader || !call->leader->leader);
        if (call->attr.type != PERF_TYPE_HARDWARE)
            g_string_append_printf(found, "%s%s=%llx", found->len ? " " : "", name,
                                   call->attr.config);
        call++;
    }
    assert_string_equal(found->str, expected);
    assert_null(diag.warnings);
}

#define OLD_READS "oro_demand_rd=160 oro_cycles_with_demand_rd=1000160 offcore_demand_rd=1b0 "
#define NEW_READS "oro_demand_rd=120 oro_cycles_with_demand_rd=1000120 offcore_demand_rd=121 "
#define MISSES "llc_misses=20d1 llc_misses_local_dram=1d3 llc_misses_remote_dram=2d3 "
#define PMEM "llc_misses_local_pmem=80d1 llc_misses_remote_pmem=10d3 "
#define CXL "llc_misses_local_cxl=80d1 llc_misses_remote_cxl=10d3 "
#define STALLS "stalls_l3_miss=60006a3 stalls_l2_miss=50005a3 stalls_l1d_miss=c000ca3 "
#define ANY_STALL "stalls_mem_any=140014a3 "
#define FILLS "demand_fills_local_dram=843 demand_fills_remote_dram=4043"

ROOT_TEST(each_cpu_counts_its_vendors_events)
{
    assert_counters(root, SKX, OLD_READS MISSES STALLS ANY_STALL "bound_on_stores=40a6");
    assert_counters(root, CLX, OLD_READS MISSES PMEM STALLS ANY_STALL "bound_on_stores=40a6");
    assert_counters(root, ICX, OLD_READS MISSES PMEM STALLS ANY_STALL "bound_on_stores=20040a6");
    assert_counters(root, SPR, NEW_READS MISSES PMEM STALLS "bound_on_stores=20040a6");
    assert_counters(root, EMR, NEW_READS MISSES STALLS "bound_on_stores=20040a6");
    assert_counters(root, GNR, NEW_READS MISSES CXL STALLS "bound_on_stores=20040a6");
    assert_counters(root, ZEN3, FILLS);
    assert_counters(root, ZEN5, FILLS " demand_fills_extension=8043 stalls_load_not_complete=a2d6");
}

ROOT_TEST(a_kernel_older_than_the_cpu_gets_only_generic_events)
{
    struct machine machine = GNR;

    machine.is_new_to_kernel = true;
    assert_counters(root, machine, "");
    assert_int_equal(kernel.nr_calls, 2);
}

ROOT_TEST(skylake_has_every_column_of_the_slowdown_data)
{
    g_autofree char *path = shared_data("slowdown/skx-local-vs-remote.csv");
    g_autofree char *text = NULL;
    size_t nr_found = 0;

    assert_true(g_file_get_contents(path, &text, NULL, NULL));
    text[strcspn(text, "\r\n")] = '\0';
    boot(root, SKX);

    g_auto(GStrv) columns = g_strsplit(text, ",", 0);
    json_auto_t *values = count(1, 1, 1);

    for (size_t i = 0; columns[i]; i++) {
        if (g_str_has_prefix(columns[i], "local_") && !g_str_equal(columns[i], "local_seconds")) {
            assert_non_null(json_object_get(values, columns[i] + strlen("local_")));
            nr_found++;
        }
    }
    assert_int_equal(nr_found, 11);
}

static void assert_reading(const json_t *values, const char *name, const char *expected)
{
    g_autofree char *text = json_dumps(json_object_get(values, name), JSON_COMPACT);

    assert_non_null(text);
    assert_string_equal(text, expected);
}

ROOT_TEST(readings_are_unscaled_and_the_terms_of_mlp_share_their_turns)
{
    boot(root, SKX);

    json_auto_t *values = count(700, 80, 20);

    assert_reading(values, "cycles", "{\"value\":700,\"enabled_ns\":80,\"running_ns\":20}");
    assert_ptr_equal(opened(TYPE_CORE, 0x1000160)->leader, opened(TYPE_CORE, 0x160));
    assert_true(opened(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS)->attr.enable_on_exec);
}

ROOT_TEST(a_hybrids_counters_are_kept_apart_by_kind_of_core)
{
    boot(root, ADL);

    json_auto_t *values = count(0, 5 * NS_PER_S, 0);

    assert_null(json_object_get(values, "cycles"));
    assert_non_null(json_object_get(values, "cpu_core/stalls_l3_miss"));
    assert_non_null(json_object_get(values, "cpu_atom/cycles"));
    assert_null(json_object_get(values, "cpu_atom/stalls_l3_miss"));
    assert_int_equal(
        count_calls(PERF_TYPE_HARDWARE, (uint64_t)TYPE_ATOM << 32 | PERF_COUNT_HW_INSTRUCTIONS), 1);
    assert_null(diag.warnings);
}

ROOT_TEST(chas_are_summed_over_both_sockets_where_permitted)
{
    boot(root, SPR);
    set_paranoia(root, 0);

    json_auto_t *values = count(100, 8, 2);

    assert_reading(values, "cha_occupancy_remote",
                   "{\"value\":600,\"enabled_ns\":48,\"running_ns\":12}");
    assert_int_equal(count_calls(TYPE_FIRST_CHA + 2, 0xc8177e00000136), 2);
    assert_int_equal(count_calls(TYPE_FIRST_CHA, 0xc816fe01000136), 2);
    assert_ptr_equal(opened(TYPE_FIRST_CHA, 0xc816fe00000135)->leader,
                     opened(TYPE_FIRST_CHA, 0xc816fe00000136));

    boot(root, SKX);
    set_paranoia(root, 0);
    json_decref(count(1, 1, 1));
    assert_int_equal(opened(TYPE_FIRST_CHA, 0x2136)->attr.config1, UINT64_C(0x40432) << 32);
}

ROOT_TEST(one_failing_cha_drops_them_all)
{
    boot(root, SPR);
    set_paranoia(root, 0);
    kernel.broken_type = TYPE_FIRST_CHA + 1;

    json_auto_t *values = count(1, 1, 1);

    assert_null(json_object_get(values, "cha_occupancy_local"));
    assert_non_null(json_object_get(values, "cycles"));
    assert_warned("without the CHA counters");
}

ROOT_TEST(a_counter_that_never_ran_is_reported)
{
    boot(root, ZEN3);
    json_decref(count(0, 5 * NS_PER_S, 0));
    assert_warned("no hardware counter was ever free for cycles, instructions");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        root_test(each_cpu_counts_its_vendors_events),
        root_test(a_kernel_older_than_the_cpu_gets_only_generic_events),
        root_test(skylake_has_every_column_of_the_slowdown_data),
        root_test(readings_are_unscaled_and_the_terms_of_mlp_share_their_turns),
        root_test(a_hybrids_counters_are_kept_apart_by_kind_of_core),
        root_test(chas_are_summed_over_both_sockets_where_permitted),
        root_test(one_failing_cha_drops_them_all),
        root_test(a_counter_that_never_ran_is_reported),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
