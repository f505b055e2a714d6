/* The expected bits are those of IbsOpCtl: 19 counts ops, and 16 keeps only L3 misses. */
#include "tests/unit/record/fake_kernel.h"

enum {
    COUNT_OPS = 1 << 19,
    L3_MISS_ONLY = 1 << 16,
    DROPPED = -1
};

#define USER_IP UINT64_C(0x401000)
#define USER_DATA UINT64_C(0x7f0000001000)
#define IN_KERNEL UINT64_C(0xffffffff81000000)

/* Data sources as the kernel's IBS driver writes them. */
#define L1_HIT (PERF_MEM_S(LVL, L1) | PERF_MEM_S(LVL, HIT) | PERF_MEM_S(LVLNUM, L1))
#define NEAR_CACHE (PERF_MEM_S(LVL, L3) | PERF_MEM_S(LVL, REM_CCE1) | PERF_MEM_S(LVLNUM, ANY_CACHE))
#define NEAR_DRAM (PERF_MEM_S(LVL, LOC_RAM) | PERF_MEM_S(LVL, HIT))
#define FAR_DRAM (PERF_MEM_S(LVL, REM_RAM1) | PERF_MEM_S(LVLNUM, RAM) | PERF_MEM_S(REMOTE, REMOTE))
#define CXL PERF_MEM_S(LVLNUM, CXL)

/* Returns the stream that the source puts such an op in, or DROPPED. */
static int64_t stream_of(enum operation operation, uint64_t ip, uint64_t address, uint64_t source,
                         uint64_t latency)
{
    struct perf_sample sample = { .sample.value = { [COLUMN_OPERATION] = operation,
                                                    [COLUMN_IP] = ip,
                                                    [COLUMN_ADDRESS] = address,
                                                    [COLUMN_DATA_SOURCE] = source,
                                                    [COLUMN_LATENCY] = latency } };

    return choice.ops->finish_sample(choice.state, NULL, &sample)
               ? (int64_t)sample.sample.value[COLUMN_STREAM]
               : DROPPED;
}

static int64_t stream_of_load(uint64_t source, uint64_t latency)
{
    return stream_of(OPERATION_LOAD, USER_IP, USER_DATA, source, latency);
}

ROOT_TEST(zen_5_filters_misses_and_needs_no_privilege)
{
    boot(root, ZEN5);
    open_source("auto", DEFAULTS);

    const struct perf_event_attr *attr = &opened(TYPE_IBS, COUNT_OPS | L3_MISS_ONLY)->attr;
    const uint64_t fields = PERF_SAMPLE_IP | PERF_SAMPLE_ADDR | PERF_SAMPLE_PERIOD |
                            PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_DATA_PAGE_SIZE;

    assert_string_equal(choice.ops->name, "ibs");
    assert_units("ops stores");
    assert_int_equal(kernel.nr_calls, sysconf(_SC_NPROCESSORS_ONLN));
    assert_int_equal(attr->config2, 1);
    assert_true(attr->exclude_kernel && !attr->freq && attr->sample_period % 16 == 0);
    assert_int_equal(attr->sample_type & fields, fields);
    assert_int_equal(stream_of_load(NEAR_CACHE, 90), 0);
    assert_null(diag.warnings);
}

ROOT_TEST(zen_3_without_swfilt_needs_a_lower_paranoia)
{
    boot(root, ZEN3);
    assert_refused("ibs", DEFAULTS, "paranoid is 2", "sudo sysctl kernel.perf_event_paranoid=1");
    assert_int_equal(choose("auto", DEFAULTS), 0);
    assert_string_equal(choice.ops->name, "timer");
    set_paranoia(root, 1);
    open_source("auto", DEFAULTS);

    const struct perf_event_attr *attr = &opened(TYPE_IBS, COUNT_OPS)->attr;

    assert_true(attr->freq && !attr->exclude_kernel && !attr->exclude_hv && !attr->config2);
}

ROOT_TEST(zen_3_keeps_the_workloads_loads_from_memory_and_its_stores)
{
    boot(root, ZEN3);
    set_paranoia(root, 1);
    open_source("ibs", DEFAULTS);
    assert_int_equal(stream_of_load(NEAR_DRAM, 300), 0);
    assert_int_equal(stream_of_load(FAR_DRAM, 500), 0);
    assert_int_equal(stream_of_load(CXL, 700), 0);
    assert_int_equal(stream_of_load(L1_HIT, 0), DROPPED);
    assert_int_equal(stream_of_load(NEAR_CACHE, 50), DROPPED);
    assert_int_equal(stream_of(OPERATION_STORE, USER_IP, USER_DATA, L1_HIT, 0), 1);
    assert_int_equal(stream_of(OPERATION_UNKNOWN, USER_IP, 0, 0, 0), DROPPED);
    assert_int_equal(stream_of(OPERATION_LOAD, IN_KERNEL, USER_DATA, NEAR_DRAM, 300), DROPPED);
    assert_int_equal(stream_of(OPERATION_LOAD, USER_IP, 0, NEAR_DRAM, 300), DROPPED);
    open_source("ibs", REQUEST(.no_stores = true));
    assert_units("ops");
    assert_int_equal(stream_of(OPERATION_STORE, USER_IP, USER_DATA, L1_HIT, 0), DROPPED);
}

ROOT_TEST(a_threshold_goes_to_the_hardware_within_its_range)
{
    const uint64_t asked_and_set[][2] = { { 100, 0 }, { 300, 300 }, { 5000, 2048 } };

    boot(root, ZEN5);
    for (size_t i = 0; i < G_N_ELEMENTS(asked_and_set); i++) {
        const uint64_t asked = asked_and_set[i][0];

        open_source("ibs", REQUEST(.min_latency = asked));
        assert_int_equal(opened(TYPE_IBS, COUNT_OPS)->attr.config1, asked_and_set[i][1]);
        assert_int_equal(choice.plan.streams[0].threshold, asked);
        assert_int_equal(stream_of_load(NEAR_CACHE, asked + 1), 0);
        assert_int_equal(stream_of_load(NEAR_DRAM, asked - 1), DROPPED);
    }
}

ROOT_TEST(a_period_is_made_one_that_every_kernel_takes)
{
    boot(root, ZEN3);
    set_paranoia(root, 1);
    assert_int_equal(
        perf_syscall(&(struct perf_event_attr){ .type = TYPE_IBS, .sample_period = 10007 }, 0, -1,
                     -1),
        -EINVAL);
    assert_int_equal(perf_syscall(&(struct perf_event_attr){ .type = TYPE_IBS,
                                                             .sample_period = 10000,
                                                             .exclude_kernel = 1 },
                                  0, -1, -1),
                     -EINVAL);
    open_source("ibs", REQUEST(.period = 10007));
    assert_int_equal(opened(TYPE_IBS, COUNT_OPS)->attr.sample_period, 10000);
    assert_warned("using 10000");
    boot(root, ZEN5);
    open_source("ibs", REQUEST(.period = 1));
    assert_int_equal(opened(TYPE_IBS, COUNT_OPS | L3_MISS_ONLY)->attr.sample_period, 144);
}

ROOT_TEST(a_kernel_without_per_process_ibs_is_named)
{
    struct machine machine = ZEN3;

    machine.linux_version = 515;
    boot(root, machine);
    set_paranoia(root, -1);
    assert_refused("ibs", DEFAULTS, "cannot limit IBS to one process", "Linux 6.2");
}

ROOT_TEST(a_named_event_sets_the_fields_of_ibs_op)
{
    boot(root, ZEN5);
    open_source("auto", REQUEST(.events = "ibs_op//"));
    assert_int_equal(opened(TYPE_IBS, COUNT_OPS)->attr.config2, 1);
    assert_int_equal(stream_of_load(L1_HIT, 0), 0);
    assert_refused("auto", REQUEST(.events = "r20d1"), "only the one event ibs_op", "ibs_op/");
    assert_refused("auto", REQUEST(.events = "ibs_op/ldlat=5/"), "kernel refuses", "perf-amd-ibs");
    assert_refused("auto", REQUEST(.store_period = 5), "one period", "--period");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        root_test(zen_5_filters_misses_and_needs_no_privilege),
        root_test(zen_3_without_swfilt_needs_a_lower_paranoia),
        root_test(zen_3_keeps_the_workloads_loads_from_memory_and_its_stores),
        root_test(a_threshold_goes_to_the_hardware_within_its_range),
        root_test(a_period_is_made_one_that_every_kernel_takes),
        root_test(a_kernel_without_per_process_ibs_is_named),
        root_test(a_named_event_sets_the_fields_of_ibs_op),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
