/* The ledger against a fake kernel, whose own table says where the pages are. */
#include "replay/ledger/ledger.h"
#include "tests/unit/replay/fake_kernel.h"
#include "tests/unit/replay/scene.h"

/* Ten places. */
#define HEAD "page-size 4K\ncapacity 40K\nregion a size=1M\n"
#define STEP "step wall=0\n"

static struct fake_kernel fake;
static struct scene scene;
static struct mover mover;
static struct tally tally;
static struct ledger *ledger;

static void begin(const char *lines)
{
    fake = (struct fake_kernel){ 0 };
    scene_init(&scene, lines);
    mover = fake_mover(&fake, scene.schedule.page_size);
    ledger = ledger_new(&scene.matcher, &mover, &tally);
}

static void begin_resident(const char *lines)
{
    begin(lines);
    scene_map(&scene, PID, FAKE_BASE, MIB, "");
    fake_touch(&fake, 0, 256);
}

static void take(uint32_t step)
{
    ledger_enter(ledger, step);
    ledger_apply(ledger, UINT64_MAX);
}

/* Checks what must hold of every replay. */
static void end(void)
{
    ledger_finish(ledger);
    for (int verb = 0; verb < NR_MOVE_VERBS; verb++) {
        uint64_t sum = 0;

        for (int outcome = 0; outcome < NR_OUTCOMES; outcome++)
            sum += tally.ended[verb][outcome];
        assert_int_equal(sum, tally.planned[verb]);
    }
    assert_in_range(fake.peak_fast, 0, scene.schedule.capacity / BASE_PAGE_SIZE);
    ledger_free(ledger);
    scene_release(&scene);
    mover_release(&mover);
    tiers_release(&fake.tiers);
}

TEST(demotions_go_first_whatever_the_order_of_the_lines)
{
    begin_resident(HEAD STEP "fast a 0 40K\n" STEP "fast a 80K 40K\nslow a 0 40K");
    take(0);
    take(1);
    end();
    assert_int_equal(fake_count(&fake, FAST, 20, 10), 10);
    assert_int_equal(tally.ended[VERB_FAST][OUTCOME_MOVED], 20);
    assert_int_equal(tally.moved_bytes[VERB_SLOW], 40 * KIB);
}

TEST(a_long_step_swaps_batch_by_batch_within_the_capacity)
{
    uint32_t least_fast = UINT32_MAX;

    begin("page-size 4K\ncapacity 8M\nregion a size=16M\n" STEP "fast a 0 8M\n" STEP
          "slow a 0 8M\nfast a 8M 8M");
    scene_map(&scene, PID, FAKE_BASE, 16 * MIB, "");
    fake_touch(&fake, 0, FAKE_PAGES);
    take(0);
    for (ledger_enter(ledger, 1); ledger_has_work(ledger);) {
        ledger_apply(ledger, 0);
        least_fast = MIN(least_fast, fake_count(&fake, FAST, 0, FAKE_PAGES));
    }
    end();
    assert_int_equal(least_fast, 2048 - CALL_PAGES);
    assert_int_equal(fake_count(&fake, FAST, 2048, 2048), 2048);
}

TEST(a_promotion_waits_for_its_region_and_then_for_its_page)
{
    begin(HEAD STEP "start a 0 40K");
    take(0);
    scene_map(&scene, PID, FAKE_BASE, MIB, "");
    ledger_retry(ledger, UINT64_MAX);
    assert_int_equal(fake.nr_move_calls, 0);
    fake_touch(&fake, 0, 7);
    ledger_retry(ledger, UINT64_MAX);
    assert_true(ledger_is_waiting(ledger));
    end();
    assert_int_equal(tally.ended[VERB_START][OUTCOME_MOVED], 7);
    assert_int_equal(tally.ended[VERB_START][OUTCOME_NEVER_RESIDENT], 3);
}

TEST(a_cancelled_promotion_never_happens)
{
    begin(HEAD STEP "start a 0 16K\n" STEP "free a 0 8K\nslow a 8K 8K");
    take(0);
    take(1);
    scene_map(&scene, PID, FAKE_BASE, MIB, "");
    fake_touch(&fake, 0, 4);
    ledger_retry(ledger, UINT64_MAX);
    end();
    assert_int_equal(fake.peak_fast, 0);
    assert_int_equal(tally.ended[VERB_START][OUTCOME_UNMATCHED], 4);
}

TEST(a_region_born_after_the_last_try_is_not_called_unmatched)
{
    begin(HEAD STEP "start a 0 16K\n" STEP "free a 0 4K");
    take(0);
    scene_map(&scene, PID, FAKE_BASE, MIB, "");
    take(1);
    scene_observe(&scene, OBSERVED_EXIT, PID, (struct observation){ 0 });
    end();
    assert_int_equal(tally.ended[VERB_START][OUTCOME_SUPERSEDED], 1);
    assert_int_equal(tally.ended[VERB_START][OUTCOME_EXITED], 3);
}

TEST(overdue_steps_are_merged)
{
    begin_resident(HEAD STEP "fast a 0 40K\n" STEP "slow a 0 24K\n" STEP "fast a 0 4K");
    ledger_enter(ledger, 0);
    take(1);
    end();
    assert_int_equal(fake.peak_fast, 4);
    assert_int_equal(tally.ended[VERB_FAST][OUTCOME_SUPERSEDED], 6);
    assert_int_equal(tally.ended[VERB_SLOW][OUTCOME_ALREADY_THERE], 6);
    assert_int_equal(tally.ended[VERB_FAST][OUTCOME_NOT_REACHED], 1);
}

TEST(a_failed_demotion_makes_no_room_until_it_can_be_made_good)
{
    begin_resident(HEAD STEP "fast a 0 40K\n" STEP "slow a 0 40K\nfast a 80K 40K");
    take(0);
    fake.pages[0].shared = fake.pages[1].shared = true;
    take(1);
    assert_int_equal(fake_count(&fake, FAST, 20, 10), 8);
    fake.pages[0].shared = false;
    ledger_retry(ledger, UINT64_MAX);
    end();
    assert_int_equal(fake_count(&fake, FAST, 20, 10), 9);
    assert_int_equal(tally.ended[VERB_SLOW][OUTCOME_SHARED], 2);
    assert_int_equal(tally.ended[VERB_FAST][OUTCOME_OVER_CAPACITY], 1);
    assert_int_equal(tally.evicted_bytes, 4 * KIB);
}

TEST(a_shared_page_that_was_fast_anyway_does_not_keep_a_place)
{
    begin_resident(HEAD STEP "fast a 0 4K\n" STEP "slow a 0 4K\nfast a 80K 40K");
    fake.pages[0] = (struct fake_page){ .resident = true, .shared = true, .node = SECOND_FAST };
    g_array_append_vals(fake.tiers.fast, &(int32_t){ SECOND_FAST }, 1);
    take(0);
    take(1);
    end();
    assert_int_equal(tally.ended[VERB_FAST][OUTCOME_ALREADY_THERE], 1);
    assert_int_equal(tally.ended[VERB_FAST][OUTCOME_MOVED], 10);
}

TEST(nor_does_a_library_within_a_large_page)
{
    begin("page-size 2M\ncapacity 2M\nregion a size=4M\n" STEP "fast a 0 2M\n" STEP
          "slow a 0 2M\nfast a 2M 2M");
    scene_map(&scene, PID, FAKE_BASE, 4 * MIB, "");
    fake_touch(&fake, 0, 1000);
    fake.pages[7] = (struct fake_page){ .resident = true, .shared = true, .node = FAST };
    take(0);
    take(1);
    end();
    assert_int_equal(fake_count(&fake, FAST, 0, 512), 1);
    assert_int_equal(fake_count(&fake, FAST, 512, 512), 488);
}

TEST(a_freed_page_is_evicted_only_for_a_resident_one)
{
    begin_resident(HEAD STEP "fast a 0 40K\n" STEP "free a 0 40K\nstart a 80K 40K");
    take(0);
    fake.pages[0].resident = false;
    for (int i = 23; i < 30; i++)
        fake.pages[i].resident = false;
    take(1);
    end();
    assert_int_equal(fake_count(&fake, FAST, 20, 10), 3);
    assert_int_equal(fake_count(&fake, FAST, 0, 10), 7);
    assert_int_equal(tally.evicted_bytes, 8 * KIB);
}

TEST(evicting_a_dead_region_spares_the_next_one_at_its_address)
{
    begin_resident(HEAD "region b size=2M\n" STEP "fast a 0 20K\n" STEP
                        "free a 0 20K\nstart b 0 20K\n" STEP "fast b 80K 20K");
    take(0);
    scene_map(&scene, PID, FAKE_BASE, MIB, NULL);
    scene_map(&scene, PID, FAKE_BASE, 2 * MIB, "");
    fake_touch(&fake, 0, 256);
    take(1);
    take(2);
    end();
    assert_int_equal(fake_count(&fake, FAST, 0, 256), 10);
}

TEST(a_process_that_exits_gives_up_its_places)
{
    begin_resident(HEAD "region c process=0.0 size=1M\n" STEP "fast c 0 40K\n" STEP
                        "fast a 80K 40K\nfast c 40K 4K");
    scene_observe(&scene, OBSERVED_FORK, PID + 1, (struct observation){ .parent = PID });
    take(0);
    scene_observe(&scene, OBSERVED_EXIT, PID + 1, (struct observation){ 0 });
    fake_touch(&fake, 0, 10);
    take(1);
    end();
    assert_int_equal(tally.ended[VERB_FAST][OUTCOME_MOVED], 20);
    assert_int_equal(tally.ended[VERB_FAST][OUTCOME_EXITED], 1);
}

TEST(a_large_page_is_refilled_as_it_is_faulted_in)
{
    begin("page-size 2M\ncapacity 2M\nregion a size=4M\n" STEP "start a 0 2M");
    scene_map(&scene, PID, FAKE_BASE, 4 * MIB, "");
    fake_touch(&fake, 0, 12);
    take(0);
    fake_touch(&fake, 12, 1000);
    ledger_refill(ledger, UINT64_MAX);
    end();
    assert_int_equal(fake_count(&fake, FAST, 0, 512), 512);
    assert_int_equal(tally.moved_bytes[VERB_START], 12 * BASE_PAGE_SIZE);
    assert_int_equal(tally.refilled_bytes, 500 * BASE_PAGE_SIZE);
}

static void disturb(GRand *random)
{
    struct fake_page *page = &fake.pages[g_rand_int_range(random, 0, 40)];

    switch (g_rand_int_range(random, 0, 6)) {
    case 0:
        page->resident = false;
        break;
    case 1:
        page->shared = true;
        break;
    case 2:
        page->refusals = 5;
        break;
    case 3:
        fake.limits[SLOW] = g_rand_boolean(random) ? 0 : fake_count(&fake, SLOW, 0, FAKE_PAGES);
        break;
    default:
        *page = (struct fake_page){ .resident = true, .node = SLOW };
    }
}

TEST(random_schedules_on_an_unruly_kernel_keep_the_capacity_and_the_sum)
{
    for (uint32_t seed = 0; seed < 20; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(GString) text = g_string_new(HEAD);

        for (int line = 0; line < 600; line++) {
            const char *verb = verb_names[g_rand_int_range(random, 0, NR_VERBS)];
            const int32_t first = g_rand_int_range(random, -2, 36);

            g_string_append_printf(text, "%s%s a %dK %dK\n", line % 3 ? "" : STEP, verb, 4 * first,
                                   4 * g_rand_int_range(random, 1, 6));
        }
        begin_resident(text->str);
        for (uint32_t step = 0; step < 190; step++) {
            ledger_enter(ledger, step);
            disturb(random);
            if (g_rand_boolean(random))
                continue;
            ledger_apply(ledger, UINT64_MAX);
            disturb(random);
            ledger_retry(ledger, UINT64_MAX);
            ledger_refill(ledger, UINT64_MAX);
            ledger_prepare(ledger, step + 1);
        }
        end();
        assert_int_equal(fake.peak_fast, 10);
    }
}

TEST(places_go_along_with_a_remapped_region)
{
    begin_resident(HEAD STEP "fast a 0 40K\n" STEP "free a 0 40K\nfast a 80K 40K");
    take(0);
    memcpy(&fake.pages[1024], fake.pages, 256 * sizeof(*fake.pages));
    memset(fake.pages, 0, 256 * sizeof(*fake.pages));
    scene_scan(&scene, fake_address(1024), 2 * MIB);
    take(1);
    end();
    assert_int_equal(fake_count(&fake, FAST, 1044, 10), 10);
}

TEST(a_look_alike_gives_its_pages_back_when_the_right_region_comes)
{
    begin(HEAD STEP "fast a 0 40K");
    fake_touch(&fake, 0, 2000);
    scene_map(&scene, PID, FAKE_BASE, 1000 * KIB, "");
    take(0);
    assert_int_equal(fake_count(&fake, FAST, 0, 10), 10);
    scene_map(&scene, PID, fake_address(1024), MIB, "");
    ledger_refill(ledger, UINT64_MAX);
    end();
    assert_int_equal(fake_count(&fake, FAST, 1024, 10), 10);
}

TEST(a_later_step_overtakes_the_rest_of_a_long_one)
{
    begin("page-size 4K\ncapacity 16M\nregion a size=16M\n" STEP "fast a 0 16M\n" STEP
          "slow a 0 16M");
    scene_map(&scene, PID, FAKE_BASE, 16 * MIB, "");
    fake_touch(&fake, 0, FAKE_PAGES);
    mover.governor.call_ns = NS_PER_S;
    ledger_enter(ledger, 0);
    ledger_apply(ledger, 0);
    assert_true(ledger_has_work(ledger));
    take(1);
    end();
    assert_in_range(fake.peak_fast, 1, FAKE_PAGES / 2);
    assert_int_equal(tally.ended[VERB_FAST][OUTCOME_SUPERSEDED], FAKE_PAGES - fake.peak_fast);
}

TEST(only_pages_without_a_place_are_expelled)
{
    struct move moves[8];

    begin_resident(HEAD STEP "fast a 0 12K");
    take(0);
    for (uint32_t i = 0; i < G_N_ELEMENTS(moves); i++) {
        fake.pages[i].node = FAST;
        moves[i] = (struct move){ .address = fake_address(i) };
    }
    ledger_expel(ledger, moves, G_N_ELEMENTS(moves));
    end();
    assert_int_equal(fake_count(&fake, FAST, 0, 3), 3);
    assert_int_equal(fake_count(&fake, SLOW, 3, 5), 5);
    assert_int_equal(tally.expelled_bytes, 20 * KIB);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(demotions_go_first_whatever_the_order_of_the_lines),
        cmocka_unit_test(a_long_step_swaps_batch_by_batch_within_the_capacity),
        cmocka_unit_test(a_promotion_waits_for_its_region_and_then_for_its_page),
        cmocka_unit_test(a_cancelled_promotion_never_happens),
        cmocka_unit_test(a_region_born_after_the_last_try_is_not_called_unmatched),
        cmocka_unit_test(overdue_steps_are_merged),
        cmocka_unit_test(a_failed_demotion_makes_no_room_until_it_can_be_made_good),
        cmocka_unit_test(a_shared_page_that_was_fast_anyway_does_not_keep_a_place),
        cmocka_unit_test(nor_does_a_library_within_a_large_page),
        cmocka_unit_test(a_freed_page_is_evicted_only_for_a_resident_one),
        cmocka_unit_test(evicting_a_dead_region_spares_the_next_one_at_its_address),
        cmocka_unit_test(a_process_that_exits_gives_up_its_places),
        cmocka_unit_test(a_large_page_is_refilled_as_it_is_faulted_in),
        cmocka_unit_test(random_schedules_on_an_unruly_kernel_keep_the_capacity_and_the_sum),
        cmocka_unit_test(places_go_along_with_a_remapped_region),
        cmocka_unit_test(a_look_alike_gives_its_pages_back_when_the_right_region_comes),
        cmocka_unit_test(a_later_step_overtakes_the_rest_of_a_long_one),
        cmocka_unit_test(only_pages_without_a_place_are_expelled),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
