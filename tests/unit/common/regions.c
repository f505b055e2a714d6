/* Addresses and sizes here count pages. */
#include "common/space/regions.h"

#include <sys/mman.h>

#include "tests/unit/unit.h"

#define PAGES(count) ((uint64_t)(count) << BASE_PAGE_SHIFT)
#define SCOPED_REGIONS __attribute__((cleanup(regions_release))) struct regions

enum {
    RW = PROT_READ | PROT_WRITE
};

static struct mapping span(uint64_t start, uint64_t end, const char *name, uint32_t protection)
{
    return (struct mapping){ .start = PAGES(start),
                             .end = PAGES(end),
                             .name = g_intern_string(name),
                             .protection = protection };
}

static void report(struct regions *regions, struct mapping mapping)
{
    regions_map(regions, &mapping, 0, 1);
}

static void report_anon(struct regions *regions, uint64_t start, uint64_t end)
{
    report(regions, span(start, end, "", RW));
}

static void scan(struct regions *regions, const struct mapping *mappings, guint count,
                 uint64_t time)
{
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(struct mapping));

    regions_scan(regions, g_array_append_vals(all, mappings, count), time);
}

static const struct region *region_at(const struct regions *regions, uint64_t page)
{
    const struct extent *extent = regions_find(regions, PAGES(page));

    assert_non_null(extent);
    return extent->region;
}

static void assert_region(const struct region *region, enum region_kind kind, uint64_t base,
                          uint64_t size_at_birth, uint32_t order, uint64_t live)
{
    assert_int_equal(region->identity.kind, kind);
    assert_int_equal(region->base, PAGES(base));
    assert_int_equal(region->identity.size, PAGES(size_at_birth));
    assert_int_equal(region->identity.order, order);
    assert_int_equal(region->live_bytes, PAGES(live));
}

TEST(merged_mappings_stay_apart)
{
    SCOPED_REGIONS regions;

    regions_init(&regions);
    report_anon(&regions, 90, 100);
    report_anon(&regions, 80, 100);
    report_anon(&regions, 75, 100);
    scan(&regions, (struct mapping[]){ span(75, 100, "", RW) }, 1, 2);
    assert_int_equal(regions.all->len, 3);
    assert_region(region_at(&regions, 90), REGION_ANON, 90, 10, 0, 10);
    assert_region(region_at(&regions, 89), REGION_ANON, 80, 10, 1, 10);
    assert_region(region_at(&regions, 79), REGION_ANON, 75, 5, 0, 5);
    assert_null(regions_find(&regions, PAGES(75) - 1));
    assert_null(regions_find(&regions, PAGES(100)));
}

TEST(a_mapping_that_fills_a_hole_is_its_own_region)
{
    SCOPED_REGIONS regions;

    regions_init(&regions);
    report_anon(&regions, 90, 100);
    report_anon(&regions, 70, 80);
    report_anon(&regions, 70, 100);
    assert_region(region_at(&regions, 85), REGION_ANON, 80, 10, 2, 10);
}

TEST(a_heap_grows_up_and_a_stack_down)
{
    SCOPED_REGIONS regions;

    regions_init(&regions);
    report_anon(&regions, 10, 12);
    report(&regions, span(10, 20, "[heap]", RW));
    report(&regions, span(96, 100, "[stack]", RW));
    report(&regions, span(90, 100, "[stack]", RW));
    assert_int_equal(regions.all->len, 2);
    assert_region(region_at(&regions, 19), REGION_HEAP, 10, 2, 0, 10);
    assert_region(region_at(&regions, 90), REGION_STACK, 100, 4, 0, 10);
    assert_int_equal(region_at(&regions, 19)->high, PAGES(20));
    assert_int_equal(region_at(&regions, 90)->low, PAGES(90));
}

TEST(an_arena_grows_into_its_reservation)
{
    SCOPED_REGIONS regions;

    regions_init(&regions);
    report(&regions, span(100, 200, "", PROT_NONE));
    assert_null(regions_find(&regions, PAGES(100)));
    report_anon(&regions, 100, 104);
    report_anon(&regions, 100, 150);
    assert_region(region_at(&regions, 149), REGION_ANON, 100, 4, 0, 50);
}

TEST(a_split_mapping_stays_one_region)
{
    SCOPED_REGIONS regions;

    regions_init(&regions);
    report_anon(&regions, 10, 20);
    report(&regions, span(12, 14, "", PROT_READ));
    report(&regions, span(16, 17, "", PROT_NONE));
    assert_int_equal(regions.all->len, 1);
    assert_region(region_at(&regions, 19), REGION_ANON, 10, 10, 0, 9);
    assert_int_equal(regions_find(&regions, PAGES(13))->mapping.protection, PROT_READ);
    assert_int_equal(regions_find(&regions, PAGES(14))->mapping.protection, RW);
    assert_null(regions_find(&regions, PAGES(16)));
}

TEST(a_file_mapped_over_the_middle_splits_what_was_there)
{
    SCOPED_REGIONS regions;

    regions_init(&regions);
    report(&regions, span(10, 20, "/a", PROT_READ));
    report(&regions, span(12, 15, "/b", PROT_READ));
    assert_region(region_at(&regions, 15), REGION_FILE, 10, 10, 0, 7);
    assert_string_equal(region_at(&regions, 14)->identity.file, "/b");
    assert_int_equal(regions_find(&regions, PAGES(17))->mapping.offset, PAGES(5));
}

TEST(the_same_place_used_again_is_the_same_region)
{
    SCOPED_REGIONS regions;

    regions_init(&regions);
    report_anon(&regions, 10, 20);

    const struct region *first = region_at(&regions, 10);

    scan(&regions, NULL, 0, 7);
    assert_int_equal(first->live_bytes, 0);
    assert_int_equal(first->born, 1);
    assert_int_equal(first->died, 7);
    report_anon(&regions, 10, 20);
    assert_ptr_equal(region_at(&regions, 10), first);
}

TEST(a_smaller_mapping_in_a_known_place_shows_that_it_was_freed)
{
    SCOPED_REGIONS regions;

    regions_init(&regions);
    report_anon(&regions, 10, 20);
    report_anon(&regions, 16, 20);
    assert_region(region_at(&regions, 16), REGION_ANON, 16, 4, 0, 4);
    assert_null(regions_find(&regions, PAGES(15)));
}

TEST(each_thread_numbers_its_own_mappings)
{
    SCOPED_REGIONS regions;

    regions_init(&regions);
    for (uint32_t i = 0; i < 4; i++) {
        const struct mapping merged = span(90 - 10 * i, 100, "", RW);

        regions_map(&regions, &merged, 2 - i % 2, 1);
    }
    assert_region(region_at(&regions, 80), REGION_ANON, 80, 10, 0, 10);
    assert_region(region_at(&regions, 70), REGION_ANON, 70, 10, 1, 10);
    assert_int_equal(region_at(&regions, 70)->identity.thread, 2);
}

TEST(a_region_keeps_its_identity_through_mremap)
{
    SCOPED_REGIONS regions;

    regions_init(&regions);
    report_anon(&regions, 90, 100);
    report_anon(&regions, 88, 100);
    scan(&regions, (struct mapping[]){ span(50, 70, "", RW) }, 1, 2);
    scan(&regions, (struct mapping[]){ span(5, 45, "", RW) }, 1, 3);
    assert_region(region_at(&regions, 5), REGION_ANON, 5, 10, 0, 40);
    assert_int_equal(region_at(&regions, 5)->origin, 0);
    report_anon(&regions, 90, 100);
    assert_region(region_at(&regions, 90), REGION_ANON, 90, 10, 1, 10);
}

TEST(of_two_equal_regions_that_vanish_neither_is_taken_for_remapped)
{
    SCOPED_REGIONS regions;

    regions_init(&regions);
    report_anon(&regions, 90, 100);
    report_anon(&regions, 80, 100);
    scan(&regions, (struct mapping[]){ span(50, 70, "", RW) }, 1, 2);
    assert_region(region_at(&regions, 50), REGION_ANON, 50, 20, 0, 20);
}

/* Each event reports all that has been merged, as the kernel does, in two places by turns. */
TEST(merging_takes_a_few_steps_for_each_mapping)
{
    const uint64_t count = 5000, top = 1000000;
    SCOPED_REGIONS regions;

    regions_init(&regions);
    for (uint64_t i = 1; i <= count; i++) {
        report_anon(&regions, top - 2 * i, top);
        report_anon(&regions, 2 * top - 3 * i, 2 * top);
    }
    assert_in_range(regions.nr_steps, 2 * count, 20 * count);
    for (uint32_t i = 1; i <= count; i++) {
        assert_region(region_at(&regions, top - 2 * i), REGION_ANON, top - 2 * i, 2, i - 1, 2);
        assert_region(region_at(&regions, 2 * top - 3 * i), REGION_ANON, 2 * top - 3 * i, 3, i - 1,
                      3);
    }
}

TEST(a_scan_that_repeats_itself_is_not_applied_again_and_again)
{
    struct mapping mappings[500];
    SCOPED_REGIONS regions;

    regions_init(&regions);
    for (uint64_t i = 0; i < 500; i++) {
        report_anon(&regions, 1000 - i, 1001);
        mappings[i] = span(501, 1001, "", i % 2 ? RW : PROT_READ);
    }
    regions.nr_steps = 0;
    scan(&regions, mappings, 500, 2);
    assert_in_range(regions.nr_steps, 500, 5000);
}

TEST(a_change_within_many_merged_mappings_is_not_skipped)
{
    SCOPED_REGIONS regions;

    regions_init(&regions);
    for (uint64_t i = 1; i <= 100; i++)
        report_anon(&regions, 1000 - 2 * i, 1000);
    report(&regions, span(850, 852, "", PROT_READ));
    report(&regions, span(900, 905, "", PROT_NONE));
    report_anon(&regions, 798, 1000);
    assert_int_equal(regions_find(&regions, PAGES(850))->mapping.protection, RW);
    assert_non_null(regions_find(&regions, PAGES(902)));
    report(&regions, span(798, 1000, "", PROT_READ));
    for (uint64_t page = 798; page < 1000; page++)
        assert_int_equal(regions_find(&regions, PAGES(page))->mapping.protection, PROT_READ);
}

TEST(of_many_that_vanish_each_remap_takes_the_largest_that_fits)
{
    SCOPED_REGIONS regions;

    regions_init(&regions);
    for (uint64_t size = 1; size <= 50; size++)
        report_anon(&regions, 1000 * size, 1000 * size + size);
    scan(&regions, (struct mapping[]){ span(100, 120, "", RW), span(200, 220, "", RW) }, 2, 2);
    assert_region(region_at(&regions, 100), REGION_ANON, 100, 19, 0, 20);
    assert_region(region_at(&regions, 200), REGION_ANON, 200, 18, 0, 20);
}

enum {
    NR_PAGES = 96
};

/* The kernel's side, page by page. An unmapped page has no protection. */
struct page {
    const char *name;
    uint32_t protection;
    uint64_t shift; /* file offset minus address */
};

static bool merges(struct page a, struct page b)
{
    return a.name == b.name && a.protection == b.protection && a.shift == b.shift;
}

static struct mapping merged_around(const struct page *pages, uint64_t page)
{
    uint64_t start = page, end = page;

    while (start > 0 && merges(pages[start - 1], pages[page]))
        start--;
    while (end < NR_PAGES && merges(pages[end], pages[page]))
        end++;

    struct mapping mapping = span(start, end, pages[page].name, pages[page].protection);

    mapping.offset = mapping.name[0] ? mapping.start + pages[page].shift : 0;
    return mapping;
}

static void assert_matches(const struct regions *regions, const struct page *pages, uint64_t start,
                           uint64_t end)
{
    for (uint64_t page = start; page < end; page++) {
        const struct extent *extent = regions_find(regions, PAGES(page) + 5);

        assert_int_equal(extent ? extent->mapping.protection : 0, pages[page].protection);
        if (!extent)
            continue;
        assert_ptr_equal(extent->mapping.name, pages[page].name);
        assert_ptr_equal(extent->region->identity.file, pages[page].name);
        if (mapping_has_file(&extent->mapping))
            assert_int_equal(extent->mapping.offset - extent->mapping.start, pages[page].shift);
    }
}

static void assert_accounts_agree(const struct regions *regions)
{
    g_autofree uint64_t *live = g_new0(uint64_t, regions->all->len + 1);

    for (uint64_t page = 0; page < NR_PAGES; page++) {
        const struct extent *extent = regions_find(regions, PAGES(page));

        if (!extent)
            continue;
        live[extent->region->index] += BASE_PAGE_SIZE;
        assert_in_range(PAGES(page), extent->region->low, extent->region->high - 1);
    }
    for (guint i = 0; i < regions->all->len; i++)
        assert_int_equal(((const struct region *)regions->all->pdata[i])->live_bytes, live[i]);
}

/* A scan makes the map exact, and takes no page from a region of the right file. */
static void scan_and_check(struct regions *regions, const struct page *pages)
{
    const struct extent *extent;
    const struct region *before[NR_PAGES];
    struct mapping mappings[NR_PAGES];
    guint count = 0;

    for (uint64_t page = 0; page < NR_PAGES; page++) {
        extent = regions_find(regions, PAGES(page));
        before[page] = extent ? extent->region : NULL;
        if (pages[page].protection && (page == 0 || !merges(pages[page - 1], pages[page])))
            mappings[count++] = merged_around(pages, page);
    }
    scan(regions, mappings, count, 1);
    assert_matches(regions, pages, 0, NR_PAGES);
    for (uint64_t page = 0; page < NR_PAGES; page++)
        if (pages[page].protection && before[page] &&
            before[page]->identity.file == pages[page].name)
            assert_ptr_equal(region_at(regions, page), before[page]);
}

/* Maps or unmaps at random. Like the kernel, reports only the first, merged with its neighbours. */
static void change_and_check(struct regions *regions, struct page *pages, GRand *random)
{
    static const char *const names[] = { "", "", "/a", "/b" };
    static const uint32_t protections[] = { RW, RW, PROT_READ, PROT_NONE };
    const uint64_t start = g_rand_int(random) % NR_PAGES;
    const uint64_t size = 1 + g_rand_int(random) % 16;
    struct page page = { g_intern_string(names[g_rand_int(random) % 4]), 0, 0 };

    page.protection = protections[g_rand_int(random) % 4];
    page.shift = page.name[0] ? PAGES(g_rand_int(random) % 2) : 0;
    for (uint64_t at = start; at < MIN(start + size, NR_PAGES); at++)
        pages[at] = page;
    if (!page.protection && g_rand_boolean(random))
        return;

    const struct mapping mapping = merged_around(pages, start);

    report(regions, mapping);
    assert_matches(regions, pages, mapping.start / BASE_PAGE_SIZE, mapping.end / BASE_PAGE_SIZE);
}

TEST(random_histories_agree_with_a_page_map)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    for (size_t history = 0; history < 100; history++) {
        struct page pages[NR_PAGES] = { 0 };
        SCOPED_REGIONS regions;

        regions_init(&regions);
        for (size_t step = 0; step < 100; step++) {
            if (g_rand_int(random) % 8)
                change_and_check(&regions, pages, random);
            else
                scan_and_check(&regions, pages);
            assert_accounts_agree(&regions);
        }
    }
}

/* The reference is one space that never forks. Each ancestor goes on mapping, and then ends. */
TEST(a_child_names_its_regions_as_its_parent_would_have)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(5);

    for (int trial = 0; trial < 100; trial++) {
        SCOPED_REGIONS alone, heir;

        regions_init(&alone);
        regions_init(&heir);
        for (int step = 0; step < 100; step++) {
            const uint64_t start = 10 * (uint64_t)g_rand_int_range(random, 1, 8);
            const uint64_t size = (uint64_t)g_rand_int_range(random, 1, 5);
            const struct mapping mapping = span(start, start + size, "", RW);

            if (g_rand_int_range(random, 0, 3)) {
                report(&alone, mapping);
                report(&heir, mapping);
            } else {
                struct regions parent = heir;

                scan(&alone, &mapping, 1, 1);
                scan(&parent, &mapping, 1, 1);
                regions_init(&heir);
                regions_inherit(&heir, &parent, 1);
                assert_in_range(heir.all->len, 1, size);
                report_anon(&parent, 100, 100 + size);
                regions_release(&parent);
            }

            const struct region *expected = region_at(&alone, start);

            assert_region(region_at(&heir, start), REGION_ANON, expected->base >> BASE_PAGE_SHIFT,
                          expected->identity.size >> BASE_PAGE_SHIFT, expected->identity.order,
                          expected->live_bytes >> BASE_PAGE_SHIFT);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(merged_mappings_stay_apart),
        cmocka_unit_test(a_mapping_that_fills_a_hole_is_its_own_region),
        cmocka_unit_test(a_heap_grows_up_and_a_stack_down),
        cmocka_unit_test(an_arena_grows_into_its_reservation),
        cmocka_unit_test(a_split_mapping_stays_one_region),
        cmocka_unit_test(a_file_mapped_over_the_middle_splits_what_was_there),
        cmocka_unit_test(the_same_place_used_again_is_the_same_region),
        cmocka_unit_test(a_smaller_mapping_in_a_known_place_shows_that_it_was_freed),
        cmocka_unit_test(each_thread_numbers_its_own_mappings),
        cmocka_unit_test(a_region_keeps_its_identity_through_mremap),
        cmocka_unit_test(of_two_equal_regions_that_vanish_neither_is_taken_for_remapped),
        cmocka_unit_test(merging_takes_a_few_steps_for_each_mapping),
        cmocka_unit_test(a_scan_that_repeats_itself_is_not_applied_again_and_again),
        cmocka_unit_test(a_change_within_many_merged_mappings_is_not_skipped),
        cmocka_unit_test(of_many_that_vanish_each_remap_takes_the_largest_that_fits),
        cmocka_unit_test(a_child_names_its_regions_as_its_parent_would_have),
        cmocka_unit_test(random_histories_agree_with_a_page_map),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
