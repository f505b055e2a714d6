/* Finding a schedule's regions and pages at the addresses of a new run. */
#include "tests/unit/replay/scene.h"

#define SMALL "page-size 4K\ncapacity 1G\n"
#define HUGE "page-size 2M\ncapacity 1G\n"
#define AT UINT64_C(0x7f0000000000)

static struct scene scene;

/* Returns the page's address, or 0. */
static uint64_t locate(uint32_t region, int64_t offset)
{
    struct task task;
    uint64_t address;

    return matcher_locate(&scene.matcher, region, offset, &task, &address) == LOCATION_FOUND
               ? address
               : 0;
}

TEST(a_page_outside_its_region_is_not_a_neighbours)
{
    scene_init(&scene, SMALL "region a size=1M");
    scene_map(&scene, PID, AT, MIB, "");
    scene_map(&scene, PID, AT - 2 * MIB, 3 * MIB, ""); /* a new mapping, merged from below */
    assert_int_equal(locate(0, 0x1000), AT + 0x1000);
    assert_int_equal(locate(0, -0x1000), 0);
    assert_int_equal(locate(0, 0x100000), 0);
    scene_release(&scene);
}

TEST(a_heap_and_a_stack_match_at_any_size)
{
    scene_init(&scene, SMALL "region h kind=heap size=8K\nregion s kind=stack size=8K order=2");
    scene_map(&scene, PID, AT, 132 * KIB, "[stack]");
    scene_map(&scene, PID, 0x500000, 132 * KIB, "");
    assert_int_equal(locate(0, 0), 0);
    scene_map(&scene, PID, 0x500000, MIB, "[heap]");
    assert_int_equal(locate(0, 0x80000), 0x580000);
    assert_int_equal(locate(1, -0x2000), AT + 124 * KIB);
    scene_release(&scene);
}

TEST(a_file_may_change_its_folder_and_shared_memory_its_name)
{
    scene_init(&scene, SMALL "region a kind=file file=/old/bench size=8K\n"
                             "region b kind=file file=/dev/shm/ring.17 size=1M\n"
                             "region c kind=file file=/lib/libx.so size=64K\n"
                             "region d kind=file file=/dev/zero size=2M");
    scene_map(&scene, PID, AT, 8 * KIB, "/new/bench");
    scene_map(&scene, PID, AT + GIB, MIB, "/dev/shm/ring.42");
    scene_map(&scene, PID, AT + 2 * GIB, 64 * KIB, "/lib/liby.so");
    scene_map(&scene, PID, AT + 3 * GIB, 4 * MIB, "/dev/zero");
    assert_int_equal(locate(0, 0), AT);
    assert_int_equal(locate(1, 0), AT + GIB);
    assert_int_equal(scene.matcher.matches[2].quality, MATCH_NONE);
    assert_int_equal(scene.matcher.matches[3].quality, MATCH_NONE);
    scene_release(&scene);
}

TEST(two_look_alikes_are_ambiguous_until_the_exact_one_comes)
{
    scene_init(&scene, SMALL "region a kind=file file=/data size=1M");
    scene_map(&scene, PID, AT, 2 * MIB, "/data");
    scene_map(&scene, PID, AT + GIB, 3 * MIB, "/data");
    assert_int_equal(scene.matcher.matches[0].quality, MATCH_AMBIGUOUS);
    assert_int_equal(locate(0, 0), 0);
    scene_map(&scene, PID, AT + 2 * GIB, MIB, "/data");
    assert_int_equal(locate(0, 0), AT + 2 * GIB);
    scene_release(&scene);
}

TEST(one_mapping_does_not_stand_in_for_two)
{
    scene_init(&scene, SMALL "region a kind=file file=/data size=1M\n"
                             "region b kind=file file=/data size=2M");
    scene_map(&scene, PID, AT, 3 * MIB, "/data");
    assert_int_equal(scene.matcher.matches[0].quality, MATCH_AMBIGUOUS);
    assert_int_equal(scene.matcher.matches[1].quality, MATCH_AMBIGUOUS);
    scene_release(&scene);
}

TEST(huge_pages_go_to_the_nearest_boundary)
{
    scene_init(&scene, HUGE "region a size=8M");
    scene_map(&scene, PID, AT + 0x180000, 8 * MIB, "");
    assert_int_equal(locate(0, 0), AT + 0x200000);
    assert_int_equal(locate(0, 0x200000), AT + 0x400000);
    assert_int_equal(scene.matcher.largest_shift, 0x80000);
    assert_int_equal(locate(0, -0x100000), AT);
    scene_release(&scene);
}

TEST(a_small_region_gets_the_huge_page_that_holds_it)
{
    scene_init(&scene, HUGE "region a size=64K");
    scene_map(&scene, PID, AT + 0x10000, 64 * KIB, "");
    assert_int_equal(locate(0, -0x180000), AT);
    scene_release(&scene);
}

/* Threads 1 and 2 are born in that order, whichever maps first. */
static void map_in_thread(uint32_t thread, uint64_t start, uint64_t end)
{
    const struct mapping merged = { start, end, .name = g_intern_string(""),
                                    .protection = PROT_READ };

    for (uint32_t tid = PID + 1; tid <= PID + 2; tid++)
        scene_observe(&scene, OBSERVED_FORK, PID,
                      (struct observation){ .tid = tid, .parent = PID });
    scene_observe(&scene, OBSERVED_MAP, PID,
                  (struct observation){ .tid = PID + thread, .mapping = merged });
}

TEST(racing_threads_keep_their_own_regions)
{
    scene_init(&scene, SMALL "region a size=1M thread=1\nregion b size=1M thread=2");
    map_in_thread(2, AT, AT + MIB);
    map_in_thread(1, AT - MIB, AT + MIB);
    assert_int_equal(locate(0, 0), AT - MIB);
    assert_int_equal(locate(1, 0), AT);
    scene_release(&scene);
}

TEST(another_thread_may_do_the_job_but_two_are_ambiguous)
{
    scene_init(&scene, SMALL "region a size=1M");
    map_in_thread(2, AT, AT + MIB);
    assert_int_equal(scene.matcher.matches[0].quality, MATCH_SIMILAR);
    map_in_thread(1, AT - MIB, AT + MIB);
    assert_int_equal(scene.matcher.matches[0].quality, MATCH_AMBIGUOUS);
    scene_release(&scene);
}

TEST(a_size_may_differ_by_an_eighth)
{
    scene_init(&scene, SMALL "region a size=8M\nregion b size=80M\nregion bystander size=8200K");
    scene_map(&scene, PID, AT, 8200 * KIB, "");
    assert_int_equal(locate(0, 0), 0);
    scene_map(&scene, PID, AT + GIB, 7 * MIB, "");
    scene_map(&scene, PID, AT + 2 * GIB, 91 * MIB, "");
    assert_int_equal(locate(0, 0), AT + GIB);
    assert_int_equal(scene.matcher.matches[1].quality, MATCH_NONE);
    scene_release(&scene);
}

/*
 * In the recording, `first` and `gone` were mapped and `gone` was freed. No scan came before the
 * next mappings of 1M, so one on its ground was not seen, and the next only below that ground.
 */
#define UNSEEN_FREE                                                                                \
    SMALL                                                                                          \
    "region first size=1M address=0x10900000\n"                                                    \
    "region gone size=1280K address=0x107c0000\n"                                                  \
    "region cut size=768K address=0x10700000\n"                                                    \
    "region last size=1M order=1 address=0x10600000"

TEST(mappings_on_freed_ground_keep_their_pages_and_shift_no_order)
{
    scene_init(&scene, UNSEEN_FREE);
    scene_map(&scene, PID, AT + 9 * MIB, MIB, "");
    scene_map(&scene, PID, AT + 0x7c0000, 0x240000, "");
    scene_scan(&scene, AT + 9 * MIB, MIB);
    for (uint64_t count = 2; count <= 4; count++)
        scene_map(&scene, PID, AT + (10 - count) * MIB, count * MIB, "");
    assert_int_equal(locate(1, 0), AT + 0x7c0000);
    assert_int_equal(locate(1, 0x100000), AT + 0x8c0000);
    assert_int_equal(locate(1, 0x140000), 0);
    assert_int_equal(locate(2, 0), AT + 7 * MIB);
    assert_int_equal(locate(3, 0), AT + 6 * MIB);
    scene_release(&scene);
}

TEST(so_do_they_where_only_the_recording_saw_the_free)
{
    scene_init(&scene, SMALL "region first size=1M address=0x10900000\n"
                             "region gone size=256K address=0x108c0000\n"
                             "region whole size=1M order=1 address=0x10800000\n"
                             "region last size=1M order=2 address=0x10700000");
    scene_map(&scene, PID, AT + 9 * MIB, MIB, "");
    scene_map(&scene, PID, AT + 0x8c0000, 0x140000, "");
    scene_map(&scene, PID, AT + 8 * MIB, 2 * MIB, "");
    scene_map(&scene, PID, AT + 7 * MIB, 3 * MIB, "");
    assert_int_equal(locate(2, 0), AT + 8 * MIB);
    assert_int_equal(locate(2, 0xff000), AT + 0x8ff000);
    assert_int_equal(locate(3, 0), AT + 7 * MIB);
    scene_release(&scene);
}

TEST(another_layout_leaves_it_to_the_order)
{
    scene_init(&scene, UNSEEN_FREE);
    scene_map(&scene, PID, AT, MIB, "");
    scene_map(&scene, PID, AT + GIB, MIB, "");
    assert_int_equal(locate(3, 0), AT + GIB);
    scene_release(&scene);
}

TEST(racing_threads_are_not_matched_by_address)
{
    scene_init(&scene, SMALL "region first size=8K address=0x10200000\n"
                             "region main size=1M address=0x10100000\n"
                             "region other size=1M thread=1 address=0x10000000");
    scene_map(&scene, PID, AT + 2 * MIB, 8 * KIB, "");
    map_in_thread(1, AT + MIB, AT + 2 * MIB);
    map_in_thread(0, AT, AT + 2 * MIB);
    assert_int_equal(locate(1, 0), AT);
    assert_int_equal(locate(2, 0), AT + MIB);
    scene_release(&scene);
}

TEST(aligned_contents_keep_their_distance_from_the_first_boundary)
{
    scene_init(&scene, SMALL "region a size=1M address=0x10001000 alignment=16K");
    scene_map(&scene, PID, AT + 0x3000, MIB, "");
    assert_int_equal(locate(0, 0x3000), AT + 0x4000);
    assert_int_equal(locate(0, 0x8000), AT + 0x9000);
    assert_int_equal(locate(0, 0), 0);
    scene_release(&scene);
}

TEST(a_match_follows_mremap)
{
    scene_init(&scene, SMALL "region a size=1M");
    scene_map(&scene, PID, AT, MIB, "");
    scene_scan(&scene, AT + GIB, 4 * MIB);
    assert_int_equal(locate(0, 0x300000), AT + GIB + 3 * MIB);
    scene_release(&scene);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_page_outside_its_region_is_not_a_neighbours),
        cmocka_unit_test(a_heap_and_a_stack_match_at_any_size),
        cmocka_unit_test(a_file_may_change_its_folder_and_shared_memory_its_name),
        cmocka_unit_test(two_look_alikes_are_ambiguous_until_the_exact_one_comes),
        cmocka_unit_test(one_mapping_does_not_stand_in_for_two),
        cmocka_unit_test(huge_pages_go_to_the_nearest_boundary),
        cmocka_unit_test(a_small_region_gets_the_huge_page_that_holds_it),
        cmocka_unit_test(racing_threads_keep_their_own_regions),
        cmocka_unit_test(another_thread_may_do_the_job_but_two_are_ambiguous),
        cmocka_unit_test(a_size_may_differ_by_an_eighth),
        cmocka_unit_test(mappings_on_freed_ground_keep_their_pages_and_shift_no_order),
        cmocka_unit_test(so_do_they_where_only_the_recording_saw_the_free),
        cmocka_unit_test(another_layout_leaves_it_to_the_order),
        cmocka_unit_test(racing_threads_are_not_matched_by_address),
        cmocka_unit_test(aligned_contents_keep_their_distance_from_the_first_boundary),
        cmocka_unit_test(a_match_follows_mremap),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
