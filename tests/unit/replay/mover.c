/* The mover must learn what happened to each page, whatever move_pages leaves unsaid. */
#include "tests/unit/replay/fake_kernel.h"

static struct fake_kernel fake;
static struct mover mover;
static struct move moves[FAKE_PAGES];

static int set_up(void **unused G_GNUC_UNUSED)
{
    fake = (struct fake_kernel){ 0 };
    mover = fake_mover(&fake, BASE_PAGE_SIZE);
    return 0;
}

static int tear_down(void **unused G_GNUC_UNUSED)
{
    mover_release(&mover);
    tiers_release(&fake.tiers);
    return 0;
}

static void move_first(size_t count, enum direction direction)
{
    for (size_t i = 0; i < count; i++)
        moves[i] = (struct move){ .address = FAKE_BASE + i * mover.page_size };
    mover_move(&mover, direction, moves, count);
}

static void assert_outcomes(size_t first, size_t count, enum outcome expected)
{
    for (size_t i = first; i < first + count; i++)
        assert_string_equal(outcome_names[moves[i].outcome].key, outcome_names[expected].key);
}

TEST(moves_go_in_batches)
{
    fake_touch(&fake, 0, 2500);
    move_first(2500, TO_FAST);
    assert_outcomes(0, 2500, OUTCOME_MOVED);
    assert_int_equal(fake_count(&fake, FAST, 0, 2500), 2500);
    assert_int_equal(fake.nr_move_calls, 3);
}

TEST(each_page_gets_its_own_outcome)
{
    fake_touch(&fake, 0, 3);
    fake.pages[1].node = FAST;
    fake.pages[2].shared = true;
    move_first(4, TO_FAST);
    assert_outcomes(0, 1, OUTCOME_MOVED);
    assert_outcomes(1, 1, OUTCOME_ALREADY_THERE);
    assert_outcomes(2, 1, OUTCOME_SHARED);
    assert_outcomes(3, 1, OUTCOME_NEVER_RESIDENT);
}

TEST(pages_that_moved_before_the_node_filled_are_counted)
{
    fake_touch(&fake, 0, 100);
    fake.limits[FAST] = 30;
    move_first(100, TO_FAST);
    assert_outcomes(0, 30, OUTCOME_MOVED);
    assert_outcomes(30, 70, OUTCOME_NO_MEMORY);
}

TEST(a_full_node_overflows_into_the_next_of_its_tier)
{
    g_array_append_vals(fake.tiers.fast, &(int32_t){ SECOND_FAST }, 1);
    fake_touch(&fake, 0, 100);
    fake.limits[FAST] = 30;
    move_first(100, TO_FAST);
    assert_outcomes(0, 100, OUTCOME_MOVED);
    assert_int_equal(fake_count(&fake, SECOND_FAST, 0, 100), 70);
    move_first(100, TO_SLOW);
    assert_int_equal(fake_count(&fake, SLOW, 0, 100), 100);
}

TEST(a_busy_page_is_retried_and_holds_up_no_other)
{
    fake_touch(&fake, 0, 10);
    fake.pages[2].refusals = 1;
    fake.pages[5].refusals = UINT32_MAX;
    move_first(10, TO_FAST);
    assert_outcomes(0, 5, OUTCOME_MOVED);
    assert_outcomes(5, 1, OUTCOME_BUSY);
    assert_outcomes(6, 4, OUTCOME_MOVED);
}

TEST(nothing_is_claimed_of_a_call_that_an_exit_cut_short)
{
    fake_touch(&fake, 0, 3000);
    fake.exit_after = CALL_PAGES + 5;
    move_first(3000, TO_FAST);
    assert_outcomes(0, CALL_PAGES, OUTCOME_MOVED);
    assert_outcomes(CALL_PAGES, 3000 - CALL_PAGES, OUTCOME_EXITED);
}

TEST(a_refusal_keeps_its_reason)
{
    fake.failure = -EPERM;
    move_first(2, TO_FAST);
    assert_outcomes(0, 2, OUTCOME_REFUSED);
    assert_int_equal(mover.refusal, EPERM);
}

static int64_t fault_during_call(void *context, struct task task, size_t count,
                                 const uint64_t *addresses, const int32_t *nodes, int32_t *status)
{
    const int64_t result = fake_move_pages(context, task, count, addresses, nodes, status);

    if (!fake.pages[0].resident)
        fake_touch(&fake, 0, 505);
    return result;
}

TEST(a_huge_page_born_during_the_query_counts_whole)
{
    mover.page_size = 2 * MIB;
    mover.kernel.move_pages = fault_during_call;
    fake_touch(&fake, 505, 7);
    move_first(1, TO_FAST);
    assert_int_equal(moves[0].nr_moved, 512);
}

TEST(a_large_page_reports_the_part_that_moved)
{
    mover.page_size = 8 * MIB;
    fake_touch(&fake, 1000, 100);
    fake_touch(&fake, 2048, 100);
    fake.limits[FAST] = 140;
    move_first(2, TO_FAST);
    assert_outcomes(0, 1, OUTCOME_MOVED);
    assert_int_equal(moves[0].nr_moved, 100);
    assert_outcomes(1, 1, OUTCOME_NO_MEMORY);
    assert_int_equal(moves[1].nr_fast, 40);
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(moves_go_in_batches),
        CASE(each_page_gets_its_own_outcome),
        CASE(pages_that_moved_before_the_node_filled_are_counted),
        CASE(a_full_node_overflows_into_the_next_of_its_tier),
        CASE(a_busy_page_is_retried_and_holds_up_no_other),
        CASE(nothing_is_claimed_of_a_call_that_an_exit_cut_short),
        CASE(a_refusal_keeps_its_reason),
        CASE(a_huge_page_born_during_the_query_counts_whole),
        CASE(a_large_page_reports_the_part_that_moved),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
