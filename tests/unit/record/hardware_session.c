/* Whole recordings, in which the stand-in's page faults play the hardware's samples. */
#include "common/input/input.h"
#include "record/session.h"
#include "record/sources/page_sizes.h"
#include "tests/unit/record/fake_kernel.h"

#define PLANTED_START UINT64_C(0x200000000000)

enum {
    PLANTED_PAGES = 300
};

/* What the trace holds on the planted pages. */
struct findings {
    struct input_info info;
    size_t nr_loads, nr_stores, nr_touches, nr_sized;
    uint64_t load_time[PLANTED_PAGES], touch_time[PLANTED_PAGES];
    json_t *counters;
};

/* The workload: touches the planted pages, with some CPU time between them. */
static int plant(void)
{
    volatile uint8_t *memory =
        mmap((void *)PLANTED_START, (size_t)PLANTED_PAGES * BASE_PAGE_SIZE, PROT_READ | PROT_WRITE,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);

    for (size_t page = 0; memory != MAP_FAILED && page < PLANTED_PAGES; page++) {
        memory[page * BASE_PAGE_SIZE] = 1;
        while (clock_spent() < page * NS_PER_MS)
            continue;
    }
    return memory == MAP_FAILED;
}

static int note_samples(void *context, const struct samples *samples, size_t from, size_t to)
{
    struct findings *found = context;

    for (size_t i = from; i < to; i++) {
        const uint64_t page = (samples->column[COLUMN_ADDRESS][i] - PLANTED_START) / BASE_PAGE_SIZE;
        const struct stream *stream = &found->info.streams[samples->column[COLUMN_STREAM][i]];
        const uint64_t operation = samples->column[COLUMN_OPERATION][i];

        if (page >= PLANTED_PAGES)
            continue;
        if (stream->role == ROLE_FIRST_TOUCH) {
            found->nr_touches++;
            found->touch_time[page] = samples->column[COLUMN_TIME][i];
        } else if (g_str_equal(stream->unit, "stores")) {
            found->nr_stores += operation == OPERATION_STORE;
        } else {
            found->nr_loads += operation == OPERATION_LOAD;
            found->nr_sized += samples->column[COLUMN_PAGE_SIZE][i] == BASE_PAGE_SIZE;
            found->load_time[page] = samples->column[COLUMN_TIME][i];
        }
    }
    return 0;
}

static int note_counters(void *context, const struct observation *observation)
{
    struct findings *found = context;

    if (observation->kind == OBSERVED_COUNTERS && !found->counters)
        found->counters = json_incref(observation->values);
    return 0;
}

static void keep_warnings(struct diag *unused G_GNUC_UNUSED)
{
}

static void record(const char *root, struct source_request request, struct findings *found)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *path = g_build_filename(root, "trace.zst", NULL);
    char *const command[] = { self, "plant", NULL };
    const struct record_options options = { .output = path,
                                            .source = "auto",
                                            .request = request,
                                            .snapshot_interval = NS_PER_S,
                                            .backlog = DEFAULT_BACKLOG,
                                            .cpu = UINT64_MAX,
                                            .root = root,
                                            .command = command };
    struct workload workload = { 0 };
    struct record_totals totals = { 0 };
    struct input input;

    assert_int_equal(workload_prepare(&workload, command, NULL, NULL, &diag), 0);
    if (session_record(&options, &workload, &totals, keep_warnings, &diag) < 0)
        fail_msg("%s", diag.cause);
    assert_int_equal(workload_finish(&workload), 0);
    assert_int_equal(input_open(&input, path, &diag), 0);
    *found = (struct findings){ .info = input.info };
    assert_int_equal(input_walk(&input, ALL_COLUMNS,
                                &(struct event_visitor){ note_samples, note_counters }, found,
                                &diag),
                     0);
    input_close(&input);
    assert_string_equal(found->info.source, "pebs");
}

static void assert_complete(const struct findings *found)
{
    size_t nr_agreeing = 0;

    assert_int_equal(found->nr_touches, PLANTED_PAGES);
    assert_int_equal(found->nr_loads, PLANTED_PAGES);
    assert_int_equal(found->nr_stores, PLANTED_PAGES);
    /* One fault stamps both, on two clocks; only preemption comes between them. */
    for (size_t page = 0; page < PLANTED_PAGES; page++)
        nr_agreeing +=
            found->load_time[page] - found->touch_time[page] + NS_PER_MS / 4 < NS_PER_MS / 2;
    assert_in_range(nr_agreeing, PLANTED_PAGES / 2, PLANTED_PAGES);
    for (guint i = 0; diag.warnings && i < diag.warnings->len; i++)
        assert_null(strstr(diag.warnings->pdata[i], "had a counter for only"));
}

ROOT_TEST(samples_behind_a_leader_reach_the_trace_with_their_times_and_counters)
{
    struct findings found;

    boot(root, SPR);
    kernel.reading[0] = 4242;
    record(root, REQUEST(.min_latency = 200), &found);
    assert_complete(&found);
    assert_int_equal(found.info.streams[0].threshold, 200);
    /* A batch has no page sizes, so these were looked up while the workload lived. */
    assert_true(found.nr_sized > 0 || !page_sizes_available(root));
    assert_true(json_is_integer(json_object_get(found.counters, "cpu_ns")));
    assert_int_equal(
        json_integer_value(json_object_get(json_object_get(found.counters, "llc_misses"), "value")),
        4242);
    json_decref(found.counters);
}

ROOT_TEST(the_kinds_of_core_together_miss_nothing)
{
    struct findings found;

    boot(root, ADL);
    kernel.hides_clock = true;
    record(root, DEFAULTS, &found);
    assert_complete(&found);
    json_decref(found.counters);
}

ROOT_TEST(a_sampler_without_a_counter_is_reported)
{
    struct findings found;

    boot(root, SKX);
    kernel.starves_stores = true;
    record(root, DEFAULTS, &found);
    assert_int_equal(found.nr_loads, PLANTED_PAGES);
    assert_int_equal(found.nr_stores, 0);
    assert_warned("mem-stores had a counter for only 0");
    json_decref(found.counters);
}

int main(int argc, char **argv G_GNUC_UNUSED)
{
    const struct CMUnitTest tests[] = {
        root_test(samples_behind_a_leader_reach_the_trace_with_their_times_and_counters),
        root_test(the_kinds_of_core_together_miss_nothing),
        root_test(a_sampler_without_a_counter_is_reported),
    };

    return argc > 1 ? plant() : cmocka_run_group_tests(tests, NULL, NULL);
}
