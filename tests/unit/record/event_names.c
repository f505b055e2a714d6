/* The expected codes are those of Intel's perfmon tables. */
#include "record/pmu/event_names.h"
#include "record/pmu/libpfm.h"
#include "tests/unit/record/fake_machines.h"

static struct host host;

static const struct pmu *core_of(const char *root, struct machine machine)
{
    host_release(&host);
    put_machine(root, &machine);
    host_read(&host, root);
    return host.cores->pdata[0];
}

static void assert_encoding(const struct pmu *pmu, const char *name, uint64_t config,
                            uint64_t config1)
{
    struct encoding encoding;
    struct diag diag = { 0 };

    if (event_names_encode(pmu, name, &encoding, &diag) < 0)
        fail_msg("%s", diag.cause);
    assert_int_equal(encoding.config[0], config);
    assert_int_equal(encoding.config[1], config1);
}

static void assert_no_encoding(const struct pmu *pmu, const char *name, const char *cause)
{
    struct encoding encoding;
    struct diag diag = { 0 };

    assert_true(event_names_encode(pmu, name, &encoding, &diag) < 0);
    assert_contains(diag.cause, cause);
    assert_true(diag.remedy[0]);
}

ROOT_TEST(raw_codes_fields_and_aliases_need_no_table)
{
    const struct pmu *pmu = core_of(root, GNR);

    assert_encoding(pmu, "r20d1", 0x20d1, 0);
    assert_encoding(pmu, "0x02d3", 0x02d3, 0);
    assert_encoding(pmu, "mem-loads", 0x01cd, 3);
    assert_encoding(pmu, "cpu/mem-loads,ldlat=250/", 0x01cd, 250);
    assert_encoding(pmu, "cpu/event=0xa3,umask=6,cmask=6,inv/", 0x068006a3, 0);
    assert_encoding(pmu, "cpu/config=0x1cd,config1=9/", 0x01cd, 9);
    assert_encoding(pmu, "mem_load_retired.local_cxl_mem", 0x80d1, 0);
}

ROOT_TEST(a_field_may_lie_in_two_ranges_of_bits)
{
    assert_encoding(core_of(root, ZEN3), "cpu/event=0x28f/", 0x20000008f, 0);
}

ROOT_TEST(malformed_events_are_refused)
{
    const struct pmu *pmu = core_of(root, SKX);

    assert_no_encoding(pmu, "cpu/event=0x1d1/", "does not fit");
    assert_no_encoding(pmu, "cpu/event=d1/", "not a number");
    assert_no_encoding(pmu, "cpu/colour=1/", "no field 'colour'");
    assert_no_encoding(pmu, "cpu/event=0xd1", "cannot read");
    assert_no_encoding(pmu, "cpu/event=0xd1/pp", "cannot read");
    assert_no_encoding(pmu, "cpu_atom/r1/", "not an event of the PMU cpu");
    assert_no_encoding(pmu, "20d1", "no event");
    assert_no_encoding(pmu, "MEM_LOAD_RETIRED:L2_MISS:k", "user mode");
    assert_no_encoding(pmu, "spr::MEM_LOAD_RETIRED:L2_MISS", "no event");
    assert_no_encoding(pmu, "MEM_LOAD_RETIRED.LOCAL_PMM", "no event");
}

ROOT_TEST(libpfm_names_follow_the_hosts_cpu)
{
    assert_encoding(core_of(root, SKX), "MEM_TRANS_RETIRED:LOAD_LATENCY:ldlat=64", 0x01cd, 64);
    assert_encoding(core_of(root, ICX), "MEM_LOAD_L3_MISS_RETIRED.REMOTE_HITM", 0x04d3, 0);
    assert_encoding(core_of(root, EMR), "cpu/MEM_INST_RETIRED:STLB_MISS_LOADS/", 0x11d0, 0);
    assert_encoding(core_of(root, SPR), "MEM_TRANS_RETIRED:STORE_SAMPLE:u", 0x02cd, 0);
    assert_null(g_getenv("LIBPFM_ENCODE_INACTIVE"));
}

ROOT_TEST(the_table_agrees_with_libpfm)
{
    const struct machine machines[] = { SKX, CLX, ICX, SPR };
    static const char *const names[] = {
        "MEM_LOAD_RETIRED.L3_MISS",
        "MEM_LOAD_L3_MISS_RETIRED.LOCAL_DRAM",
        "MEM_LOAD_L3_MISS_RETIRED.REMOTE_DRAM",
        "MEM_INST_RETIRED.ALL_LOADS",
        "MEM_INST_RETIRED.ALL_STORES",
        "CYCLE_ACTIVITY.STALLS_L3_MISS",
        "CYCLE_ACTIVITY.STALLS_L2_MISS",
        "CYCLE_ACTIVITY.STALLS_L1D_MISS",
        "EXE_ACTIVITY.BOUND_ON_STORES",
        "OFFCORE_REQUESTS.DEMAND_DATA_RD",
    };

    for (size_t m = 0; m < G_N_ELEMENTS(machines); m++) {
        const struct pmu *pmu = core_of(root, machines[m]);

        for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
            struct encoding theirs;
            struct diag diag = { 0 };

            assert_int_equal(libpfm_encode(pmu, names[i], &theirs, &diag), 0);
            assert_int_equal(model_event(pmu->design, names[i])->encoding.config[0],
                             theirs.config[0]);
        }
    }
}

TEST(a_list_splits_only_between_events)
{
    g_auto(GStrv) names = event_names_split("a,cpu/x=1,y=2/,b:c=3");
    g_autofree char *joined = g_strjoinv(" ", names);

    assert_string_equal(joined, "a cpu/x=1,y=2/ b:c=3");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        root_test(raw_codes_fields_and_aliases_need_no_table),
        root_test(a_field_may_lie_in_two_ranges_of_bits),
        root_test(malformed_events_are_refused),
        root_test(libpfm_names_follow_the_hosts_cpu),
        root_test(the_table_agrees_with_libpfm),
        cmocka_unit_test(a_list_splits_only_between_events),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
