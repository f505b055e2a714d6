/* The pool, the governor of its calls, and the phases that time them. */
#include "replay/move/mover.h"
#include "tests/unit/unit.h"

enum {
    NR_CHUNKS = 12
};

struct counts {
    atomic_uint runs[NR_CHUNKS];
    atomic_uint nr_done;
};

/* Chunk 0 lasts until all the others are done, so its worker's share must be stolen. */
static uint64_t run_chunk(void *context, uint32_t chunk, uint32_t worker G_GNUC_UNUSED)
{
    struct counts *counts = context;

    while (chunk == 0 && counts->nr_done < NR_CHUNKS - 1)
        g_usleep(1000);
    counts->runs[chunk]++;
    counts->nr_done++;
    return 10;
}

TEST(each_chunk_runs_once_and_a_held_up_worker_loses_its_share)
{
    struct pool *pool = pool_new(3);
    struct counts counts = { 0 };
    struct worker_stats sum = { 0 };

    pool_run(pool, &(struct pool_job){ run_chunk, &counts, .nr_chunks = NR_CHUNKS });
    for (uint32_t i = 0; i < NR_CHUNKS; i++)
        assert_int_equal(counts.runs[i], 1);
    for (uint32_t i = 0; i < pool_size(pool); i++) {
        sum.steals += pool_stats(pool, i).steals;
        sum.pages += pool_stats(pool, i).pages;
    }
    assert_int_equal(pool_stats(pool, 0).chunks, 1);
    assert_in_range(sum.steals, 3, 7);
    assert_int_equal(sum.pages, 10 * NR_CHUNKS);
    pool_free(pool);
}

TEST(calls_settle_at_the_size_that_takes_the_wanted_time)
{
    struct governor governor = { .call_ns = 16 * NS_PER_MS };

    for (int i = 0; i < 20; i++) {
        const uint64_t pages = governor_pages(&governor, 1);

        governor_note(&governor, pages, pages, pages * 40000, 0);
    }
    assert_in_range(governor_pages(&governor, 1), 399, 400);
    assert_int_equal(governor_pages(&governor, 512), 512);
    governor_note(&governor, 400, 3, NS_PER_S, 0);
    assert_in_range(governor_pages(&governor, 1), 399, 400);
}

TEST(the_bandwidth_spaces_the_calls_and_only_moved_pages_use_it)
{
    struct governor governor = { .bandwidth = UINT64_C(1000) * BASE_PAGE_SIZE };

    assert_int_equal(governor_pages(&governor, 1), 20);
    assert_int_equal(governor_book(&governor, 20, NS_PER_S), 0);
    assert_int_equal(governor_book(&governor, 20, NS_PER_S), 20 * NS_PER_MS);
    governor_note(&governor, 20, 5, 0, 0);
    assert_int_equal(governor_book(&governor, 20, NS_PER_S), 25 * NS_PER_MS);
    assert_int_equal(governor_book(&governor, 20, 9 * NS_PER_S), 0);
}

TEST(a_phase_counts_once_in_a_step_and_not_between_steps)
{
    struct phases phases = { .since = 100 };
    const struct moments *promote = &phases.of_steps[PHASE_PROMOTE];

    phases_open(&phases, 110);
    phases_switch(&phases, PHASE_PROMOTE, 111);
    phases_open(&phases, 114);
    phases_switch(&phases, PHASE_PROMOTE, 115);
    phases_close(&phases, 120);
    phases_switch(&phases, PHASE_PROMOTE, 130);
    phases_open(&phases, 150);
    phases_switch(&phases, PHASE_PROMOTE, 151);
    phases_close(&phases, 153);
    assert_int_equal(phases.of_steps[PHASE_WAIT].total, 40);
    assert_int_equal(phases.of_steps[PHASE_DEMOTE].count, 0);
    assert_int_equal(promote->count, 2);
    assert_int_equal(promote->max, 8);
    assert_true(promote->mean == 5 && moments_deviation(promote) == 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_chunk_runs_once_and_a_held_up_worker_loses_its_share),
        cmocka_unit_test(calls_settle_at_the_size_that_takes_the_wanted_time),
        cmocka_unit_test(the_bandwidth_spaces_the_calls_and_only_moved_pages_use_it),
        cmocka_unit_test(a_phase_counts_once_in_a_step_and_not_between_steps),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
