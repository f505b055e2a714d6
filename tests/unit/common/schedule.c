/* The schedule's text form: what is written reads back, and what is wrong is named. */
#include <glib/gstdio.h>
#include <math.h>
#include <unistd.h>

#include "common/base/units.h"
#include "common/schedule/schedule.h"
#include "tests/unit/unit.h"

#define HEAD "pact-schedule 1\npage-size 8K\ncapacity 1M\nregion a size=4M\n"

static char *scratch_file(void)
{
    char *path = NULL;

    close(g_file_open_tmp("pact-schedule-XXXXXX", &path, NULL));
    return path;
}

static int load_text(struct schedule *schedule, const char *text, struct diag *diag)
{
    g_autofree char *path = scratch_file();

    assert_true(g_file_set_contents(path, text, -1, NULL));
    schedule_init(schedule);

    const int err = schedule_load(schedule, path, diag);

    g_unlink(path);
    return err;
}

static void save_and_load(const struct schedule *saved, struct schedule *loaded)
{
    g_autofree char *path = scratch_file();
    struct diag diag = { 0 };

    schedule_init(loaded);
    assert_int_equal(schedule_save(saved, path, &diag), 0);
    if (schedule_load(loaded, path, &diag) < 0)
        fail_msg("%s", diag.cause);
    g_unlink(path);
}

static void assert_ranges(const struct schedule *schedule, const struct schedule_range *expected,
                          size_t count)
{
    assert_int_equal(schedule->ranges->len, count);
    for (size_t i = 0; i < count; i++) {
        const struct schedule_range *range =
            &g_array_index(schedule->ranges, struct schedule_range, i);

        assert_int_equal(range->verb, expected[i].verb);
        assert_int_equal(range->region, expected[i].region);
        assert_int_equal(range->offset, expected[i].offset);
        assert_int_equal(range->length, expected[i].length);
    }
}

TEST(every_field_survives_a_round_trip)
{
    const struct schedule_region regions[] = {
        { { REGION_STACK, g_intern_string(""), 132 * KIB, 0, 0 },
          g_intern_string("0"),
          0,
          { 0 },
          0,
          0 },
        { { REGION_FILE, g_intern_string("/a b/#1=100%\n\xc3\xa9"), 8 * GIB, 3, 7 },
          g_intern_string("0.12+1"),
          0.125,
          { 0 },
          0x7f0012345000,
          0 },
        { { REGION_ANON, g_intern_string(""), MIB, 4, 1 },
          g_intern_string("0"),
          0,
          { g_intern_string("a b+0x10"), 2 },
          0x1000,
          16 * KIB },
    };
    const struct schedule_step steps[] = {
        { 0, NOT_STAMPED, NOT_STAMPED, 0 },
        { 5, 0, 1, 2 },
        { INT64_MAX, (UINT64_C(1) << 53) + 1, 9, 2 },
    };
    const struct schedule_anchor anchors[] = {
        { 1, false, 0, 5, NOT_STAMPED },
        { 0, true, -8192, 6, 70 },
    };
    const struct schedule_range ranges[] = {
        { VERB_START, 0, -8192, 8 * KIB },
        { VERB_FAST, 1, INT64_C(1) << 40, 5 * GIB },
        { VERB_SLOW, 1, 0, 4 * KIB },
        { VERB_FREE, 0, -4096, 4 * KIB },
    };
    struct schedule saved, loaded;

    schedule_init(&saved);
    saved.program = g_strdup("./bench --size 1 # \xff");
    saved.policy = g_strdup("topk:decay=0.5");
    saved.page_size = 4 * KIB;
    saved.capacity = 6 * GIB + 1;
    saved.fast_share = 0.875;
    saved.slowdown = 1.25;
    g_array_append_vals(saved.regions, regions, G_N_ELEMENTS(regions));
    g_array_append_vals(saved.steps, steps, G_N_ELEMENTS(steps));
    g_array_append_vals(saved.ranges, ranges, G_N_ELEMENTS(ranges));
    g_array_append_vals(saved.anchors, anchors, G_N_ELEMENTS(anchors));
    saved.from_attach = true;
    save_and_load(&saved, &loaded);

    assert_true(loaded.from_attach);
    assert_int_equal(loaded.anchors->len, G_N_ELEMENTS(anchors));
    for (size_t i = 0; i < G_N_ELEMENTS(anchors); i++) {
        const struct schedule_anchor *anchor =
            &g_array_index(loaded.anchors, struct schedule_anchor, i);

        assert_int_equal(anchor->region, anchors[i].region);
        assert_int_equal(anchor->is_touch, anchors[i].is_touch);
        assert_int_equal(anchor->offset, anchors[i].offset);
        assert_int_equal(anchor->cpu_ns, anchors[i].cpu_ns);
        assert_int_equal(anchor->instructions, anchors[i].instructions);
    }
    assert_string_equal(loaded.program, saved.program);
    assert_string_equal(loaded.policy, saved.policy);
    assert_int_equal(loaded.page_size, saved.page_size);
    assert_int_equal(loaded.capacity, saved.capacity);
    assert_true(loaded.fast_share == 0.875 && loaded.slowdown == 1.25);
    assert_int_equal(loaded.regions->len, G_N_ELEMENTS(regions));
    for (size_t i = 0; i < G_N_ELEMENTS(regions); i++) {
        const struct schedule_region *region =
            &g_array_index(loaded.regions, struct schedule_region, i);

        assert_ptr_equal(region->process, regions[i].process);
        assert_true(region->weight == regions[i].weight);
        assert_int_equal(region->address, regions[i].address);
        assert_int_equal(region->alignment, regions[i].alignment);
        assert_ptr_equal(region->site.name, regions[i].site.name);
        assert_int_equal(region->site.order, regions[i].site.order);
        assert_int_equal(region->identity.kind, regions[i].identity.kind);
        assert_ptr_equal(region->identity.file, regions[i].identity.file);
        assert_int_equal(region->identity.size, regions[i].identity.size);
        assert_int_equal(region->identity.order, regions[i].identity.order);
        assert_int_equal(region->identity.thread, regions[i].identity.thread);
    }
    assert_int_equal(loaded.steps->len, G_N_ELEMENTS(steps));
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++)
        assert_memory_equal(&g_array_index(loaded.steps, struct schedule_step, i), &steps[i],
                            offsetof(struct schedule_step, first_range) + sizeof(uint32_t));
    assert_ranges(&loaded, ranges, G_N_ELEMENTS(ranges));
    schedule_release(&saved);
    schedule_release(&loaded);
}

TEST(what_is_unknown_stays_unknown)
{
    struct schedule saved, loaded;

    schedule_init(&saved);
    saved.page_size = 2 * MIB;
    saved.policy = g_strdup("");
    saved.slowdown = INFINITY;
    save_and_load(&saved, &loaded);
    assert_true(!loaded.program && !loaded.policy);
    assert_true(isnan(loaded.fast_share) && isnan(loaded.slowdown));
    assert_int_equal(loaded.capacity, 0);
    schedule_release(&saved);
    schedule_release(&loaded);
}

TEST(only_a_promotion_is_limited_by_the_capacity)
{
    const struct schedule_range expected[] = {
        { VERB_FAST, 0, -4096, 1048576 },
        { VERB_SLOW, 0, 0x3000, 4194304 },
        { VERB_FREE, 0, 1572864, 2097152 },
    };
    struct schedule schedule;
    struct diag diag = { 0 };

    assert_int_equal(
        load_text(&schedule,
                  HEAD "step wall=1.5s\nfast a -4K 1M\nslow a 0x3000 4MiB\nfree a 1.5M 2m\nend",
                  &diag),
        0);
    assert_int_equal(g_array_index(schedule.steps, struct schedule_step, 0).wall_ns, 1500000000);
    assert_ranges(&schedule, expected, G_N_ELEMENTS(expected));
    schedule_release(&schedule);
}

TEST(a_mistake_is_named_with_its_line)
{
    static const char *const cases[][2] = {
        { HEAD "Capacity 2M\n", "line 5: 'Capacity' is given twice" },
        { HEAD "region a size=8M\n", "line 5: region 'a' is declared twice" },
        { HEAD "region b size=4096K thread=0\n", "line 5: region 'b' describes the same mapping" },
        { HEAD "region b size=1000000\n", "line 5: region 'b' has no valid size" },
        { HEAD "region b kind=file size=4K\n", "line 5: kind=file and file= go together" },
        { HEAD "region b c d e f g h i j k l m n o p q\n", "line 5: too many words" },
        { HEAD "predicted-fast-share 0,5\n", "line 5: '0,5' is not a valid" },
        { HEAD "fast a 0 8K\n", "line 5: expected 'fast REGION OFFSET LENGTH', after a step" },
        { HEAD "step wall=5\n", "line 5: a step cannot have wall=5" },
        { HEAD "step wall=2s\nstep wall=1s\n", "line 6: the step is earlier" },
        { HEAD "step wall=0 cpu=2s\nstep wall=0\nstep wall=0 cpu=1s\n", "line 7: the step is" },
        { HEAD "step wall=0\nfast a 100 8K\n", "line 6: '100' is not a valid offset" },
        { HEAD "step wall=0\nfast a 0 4K\n", "line 6: '4K' is not a valid length" },
        { HEAD "step wall=0\nslow a 0 5T\n", "line 6: '5T' is not a valid length" },
        { HEAD "step wall=0\nstart a 0 2M\n", "line 6: the range of 2 MiB is larger" },
        { HEAD "region b size=8M weight=1.5\n", "line 5: a region cannot have weight=1.5" },
        { HEAD "origin reboot\n", "line 5: 'reboot' is not a valid origin" },
        { HEAD "mapped b cpu=1s\n", "line 5: region 'b' is not declared" },
        { HEAD "touched a cpu=1s\n", "line 5: expected 'touched REGION OFFSET cpu=TIME'" },
        { HEAD "touched a 4K wall=1s\n", "line 5: an anchor cannot have wall=1s" },
        { HEAD "mapped a cpu=2s\ntouched a 0 cpu=1s\n", "line 6: the anchor is earlier" },
        { HEAD "step wall=0 instructions=9\nstep wall=0 instructions=8\n", "line 6: the step is" },
        { HEAD "end\nstep wall=0\n", "line 6: 'step' follows 'end'" },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct schedule schedule;
        struct diag diag = { 0 };

        assert_true(load_text(&schedule, cases[i][0], &diag) < 0);
        assert_contains(diag.cause, cases[i][1]);
        assert_true(diag.remedy[0]);
        schedule_release(&schedule);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_field_survives_a_round_trip),
        cmocka_unit_test(what_is_unknown_stays_unknown),
        cmocka_unit_test(only_a_promotion_is_limited_by_the_capacity),
        cmocka_unit_test(a_mistake_is_named_with_its_line),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
