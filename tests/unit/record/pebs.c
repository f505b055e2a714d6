/* The expected codes are those of Intel's perfmon tables. */
#include "common/perf/open.h"
#include "record/sources/page_sizes.h"
#include "tests/unit/record/fake_kernel.h"

/* What the kernel lets a batched event ask for, on perf's own clock. */
#define LARGE_PEBS_FIELDS                                                                          \
    (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_PERIOD | \
     PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_WEIGHT)

static size_t nr_cpus(void)
{
    return (size_t)sysconf(_SC_NPROCESSORS_ONLN);
}

static bool kernel_batches(const struct perf_event_attr *attr)
{
    return !attr->freq && attr->watermark && !attr->use_clockid &&
           !(attr->sample_type & ~(uint64_t)LARGE_PEBS_FIELDS);
}

ROOT_TEST(servers_sample_l3_misses_and_stores)
{
    const struct {
        struct machine machine;
        uint64_t stores;
    } servers[] = { { SKX, 0x82d0 }, { CLX, 0x82d0 }, { ICX, 0x82d0 },
                    { SPR, 0x02cd }, { EMR, 0x02cd }, { GNR, 0x02cd } };
    const uint64_t fields =
        PERF_SAMPLE_IP | PERF_SAMPLE_ADDR | PERF_SAMPLE_PERIOD | PERF_SAMPLE_DATA_SRC;

    for (size_t i = 0; i < G_N_ELEMENTS(servers); i++) {
        boot(root, servers[i].machine);
        open_source("auto", DEFAULTS);
        assert_string_equal(choice.ops->name, "pebs");
        assert_units("misses stores");
        assert_int_equal(count_calls(TYPE_CORE, 0x20d1), nr_cpus());
        assert_int_equal(count_calls(TYPE_CORE, servers[i].stores), nr_cpus());
        assert_int_equal(kernel.nr_calls, 2 * nr_cpus());
        for (size_t c = 0; c < kernel.nr_calls; c++) {
            const struct perf_event_attr *attr = &kernel.calls[c].attr;

            assert_int_equal(attr->precise_ip, 2);
            assert_true(attr->pinned && attr->inherit && attr->exclude_kernel && !attr->freq);
            assert_int_equal(attr->sample_type & fields, fields);
            /* Only the latency facility fills in a latency. */
            assert_int_equal(!!(attr->sample_type & PERF_SAMPLE_WEIGHT), attr->config == 0x02cd);
        }
        assert_null(diag.warnings);
    }
}

ROOT_TEST(load_latency_has_a_leader_exactly_where_the_kernel_needs_one)
{
    const struct machine machines[] = { SKX, ICX, SPR, EMR, GNR };

    for (size_t i = 0; i < G_N_ELEMENTS(machines); i++) {
        boot(root, machines[i]);
        open_source("pebs", REQUEST(.min_latency = 300));

        const struct call *loads = opened(TYPE_CORE, 0x01cd);

        assert_units("loads stores");
        assert_int_equal(choice.plan.streams[0].threshold, 300);
        assert_int_equal(loads->attr.config1, 300);
        assert_true(loads->attr.sample_type & PERF_SAMPLE_WEIGHT);
        assert_int_equal(count_calls(TYPE_CORE, 0x8203),
                         machines[i].needs_auxiliary ? nr_cpus() : 0);
        if (loads->leader)
            assert_true(loads->leader->attr.pinned && loads->leader->attr.enable_on_exec &&
                        loads->leader->attr.inherit && !loads->leader->attr.sample_period);
    }
}

ROOT_TEST(the_stand_in_refuses_what_linux_refuses)
{
    struct perf_event_attr attr = { .type = TYPE_CORE,
                                    .config = 0x01cd,
                                    .sample_period = 100,
                                    .sample_type = PERF_SAMPLE_DATA_SRC,
                                    .precise_ip = 2,
                                    .exclude_kernel = 1 };
    struct perf_group group;

    boot(root, SPR);
    assert_int_equal(perf_group_open(&group, &attr, 0, 0, -1), -ENODATA);
    attr.precise_ip = 3;
    assert_int_equal(perf_group_open(&group, &attr, 0x8203, 0, -1), -EINVAL);
    assert_int_equal(group.leader, -1);
}

ROOT_TEST(each_kind_of_core_gets_its_own_event_on_its_own_cpus)
{
    if (nr_cpus() < 2)
        skip();
    boot(root, ADL);
    open_source("auto", DEFAULTS);
    assert_units("misses misses stores stores");
    assert_int_equal(count_calls(TYPE_CORE, 0x20d1), 1);
    assert_int_equal(count_calls(TYPE_CORE, 0x02cd), 1);
    assert_int_equal(count_calls(TYPE_ATOM, 0x80d1), nr_cpus() - 1);
    assert_int_equal(count_calls(TYPE_ATOM, 0x06d0), nr_cpus() - 1);
    assert_string_equal(choice.plan.streams[1].event, "cpu_atom/MEM_LOAD_UOPS_RETIRED.DRAM_HIT/");

    open_source("auto", REQUEST(.min_latency = 50));
    assert_non_null(opened(TYPE_CORE, 0x01cd)->leader);
    assert_null(opened(TYPE_ATOM, 0x05d0)->leader);
}

/* On Crestmont, 0x80d1 counts L2 misses, and no event for L3 misses gives an address. */
ROOT_TEST(cores_without_a_miss_event_put_all_cores_on_load_latency)
{
    if (nr_cpus() < 2)
        skip();
    boot(root, MTL);
    open_source("auto", DEFAULTS);
    assert_units("loads loads stores stores");
    assert_int_equal(opened(TYPE_CORE, 0x01cd)->attr.config1, 128);
    assert_int_equal(opened(TYPE_ATOM, 0x05d0)->attr.config1, 128);
    assert_contains(choice.reason, "cpu_atom/mem-loads/ over 128 cycles");
}

ROOT_TEST(an_unlisted_cpu_uses_the_events_that_its_kernel_names)
{
    boot(root, (struct machine){ INTEL(0x3f) });
    open_source("auto", DEFAULTS);
    assert_units("loads stores");
    assert_int_equal(opened(TYPE_CORE, 0x01cd)->attr.config1, 128);
}

ROOT_TEST(precision_steps_down_but_never_to_none)
{
    struct machine machine = ICX;

    machine.max_precise = 1;
    boot(root, machine);
    open_source("pebs", DEFAULTS);
    assert_int_equal(opened(TYPE_CORE, 0x20d1)->attr.precise_ip, 1);

    machine.max_precise = 0;
    machine.is_virtual = true;
    boot(root, machine);
    assert_refused("pebs", DEFAULTS, "virtual machine's PMU has no PEBS", "bare-metal");
    assert_int_equal(choose("auto", DEFAULTS), 0);
    assert_contains(choice.reason,
                    "timer (task-clock), because this virtual machine's PMU has no PEBS");
}

ROOT_TEST(an_old_kernel_gets_only_the_fields_that_it_knows)
{
    struct machine machine = SKX;

    machine.linux_version = 504;
    boot(root, machine);
    open_source("pebs", REQUEST(.min_latency = 30));
    assert_true(opened(TYPE_CORE, 0x01cd)->attr.sample_type & PERF_SAMPLE_WEIGHT);
    assert_false(choice.plan.columns & COLUMN_BIT(COLUMN_PAGE_SIZE));

    machine.linux_version = 515;
    boot(root, machine);
    open_source("pebs", DEFAULTS);
    assert_true(opened(TYPE_CORE, 0x20d1)->attr.sample_type & PERF_SAMPLE_DATA_PAGE_SIZE);
    assert_true(choice.plan.columns & COLUMN_BIT(COLUMN_PAGE_SIZE));
}

static void assert_not_batched(struct source_request request)
{
    open_source("pebs", request);

    const struct perf_event_attr *attr = &opened(TYPE_CORE, 0x20d1)->attr;

    assert_true(attr->use_clockid && attr->sample_type & PERF_SAMPLE_DATA_PAGE_SIZE);
}

ROOT_TEST(samples_are_batched_only_if_their_times_prove_right)
{
    boot(root, SPR);
    if (!page_sizes_available(root))
        skip();
    open_source("pebs", DEFAULTS);
    assert_true(kernel_batches(&opened(TYPE_CORE, 0x20d1)->attr));
    assert_true(kernel_batches(&opened(TYPE_CORE, 0x02cd)->attr));
    assert_not_batched(REQUEST(.frequency = 1000));
    kernel.clock_error = 100 * NS_PER_S;
    assert_not_batched(DEFAULTS);
    kernel.clock_error = 0;
    kernel.hides_clock = true;
    assert_not_batched(DEFAULTS);
}

ROOT_TEST(loads_and_stores_have_their_own_periods)
{
    boot(root, SKX);
    open_source("pebs", REQUEST(.period = 400, .store_period = 50000));
    assert_int_equal(opened(TYPE_CORE, 0x20d1)->attr.sample_period, 400);
    assert_int_equal(opened(TYPE_CORE, 0x82d0)->attr.sample_period, 50000);
    open_source("pebs", REQUEST(.period = 400));
    assert_true(opened(TYPE_CORE, 0x82d0)->attr.sample_period > 1000000);
    open_source("pebs", REQUEST(.no_stores = true));
    assert_units("misses");
    assert_refused("auto", REQUEST(.frequency = 60000), "50000 samples a second",
                   "perf_event_max_sample_rate=60000");
}

ROOT_TEST(auto_passes_over_a_silent_source_but_a_named_one_stays)
{
    boot(root, SPR);
    kernel.is_silent = true;
    assert_int_equal(choose("auto", DEFAULTS), 0);
    assert_contains(choice.reason, "timer (task-clock), because pebs opens, but a trial gave no");
    assert_refused("auto", REQUEST(.min_latency = 30), "trial gave no", "other profilers");
    assert_int_equal(choose("pebs", DEFAULTS), 0);
    assert_string_equal(choice.ops->name, "pebs");
    assert_warned("the trace may be empty");
}

ROOT_TEST(each_obstacle_has_its_own_remedy)
{
    struct machine machine = GNR;

    boot(root, machine);
    assert_refused("ibs", DEFAULTS, "needs an AMD CPU", "--source auto");
    set_paranoia(root, 4);
    assert_refused("auto", DEFAULTS, "paranoid is 4", "sudo sysctl kernel.perf_event_paranoid=2");
    machine.is_new_to_kernel = true;
    boot(root, machine);
    assert_refused("pebs", DEFAULTS, "does not know this CPU", "newer");
    machine.lacks_pmu = machine.is_virtual = true;
    boot(root, machine);
    assert_refused("pebs", DEFAULTS, "virtual machine has no PMU", "-cpu host,pmu=on");
}

ROOT_TEST(named_events_get_the_unit_of_what_they_count)
{
    boot(root, SPR);
    open_source(
        "auto",
        REQUEST(.events =
                    "cpu/event=0xcd,umask=1,ldlat=90/,r02d3,mem-stores,MEM_LOAD_RETIRED:L2_MISS"));
    assert_units("loads misses stores events");
    assert_int_equal(choice.plan.streams[0].threshold, 90);
    assert_non_null(opened(TYPE_CORE, 0x01cd)->leader);
    assert_int_equal(count_calls(TYPE_CORE, 0x10d1), nr_cpus());
    assert_refused("auto", REQUEST(.events = "r1d3,r2d3,r4d3,r8d3,r20d1"), "5 events", "four");
    assert_refused("auto", REQUEST(.events = "NO_SUCH_EVENT"), "NO_SUCH_EVENT", "perf list");
    assert_refused("auto", REQUEST(.events = "r1d3,"), "--event", "perf list");
}

ROOT_TEST(a_raw_event_on_a_hybrid_must_name_its_pmu)
{
    boot(root, ADL);
    assert_refused("pebs", REQUEST(.events = "r20d1"), "each kind of core", "cpu_core/r20d1/");
    assert_refused("pebs", REQUEST(.events = "cpu_core/nothing=1/"), "no field 'nothing'",
                   "format");
    open_source("pebs", REQUEST(.events = "cpu_core/r20d1/,cpu_atom/r20d1/"));
    assert_units("misses events");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        root_test(servers_sample_l3_misses_and_stores),
        root_test(load_latency_has_a_leader_exactly_where_the_kernel_needs_one),
        root_test(the_stand_in_refuses_what_linux_refuses),
        root_test(each_kind_of_core_gets_its_own_event_on_its_own_cpus),
        root_test(cores_without_a_miss_event_put_all_cores_on_load_latency),
        root_test(an_unlisted_cpu_uses_the_events_that_its_kernel_names),
        root_test(precision_steps_down_but_never_to_none),
        root_test(an_old_kernel_gets_only_the_fields_that_it_knows),
        root_test(samples_are_batched_only_if_their_times_prove_right),
        root_test(loads_and_stores_have_their_own_periods),
        root_test(auto_passes_over_a_silent_source_but_a_named_one_stays),
        root_test(each_obstacle_has_its_own_remedy),
        root_test(named_events_get_the_unit_of_what_they_count),
        root_test(a_raw_event_on_a_hybrid_must_name_its_pmu),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
