/* Which site holds an address, how large a site gets, and which objects are listed. */
#include "analyze/objects/holdings.h"
#include "tests/unit/unit.h"

enum {
    PID = 7,
    CHILD = 8
};

static void allocate(GHashTable *holdings, uint64_t address, uint64_t size, struct object *site)
{
    holdings_allocate(holdings, PID, &(struct allocation){ .address = address, .size = size },
                      site);
}

static void release(GHashTable *holdings, uint64_t address, uint64_t size)
{
    holdings_free(holdings, PID, &(struct allocation){ .address = address, .size = size });
}

static void an_address_belongs_to_its_latest_allocation(void **unused G_GNUC_UNUSED)
{
    struct object first = { 0 }, second = { 0 };
    g_autoptr(GHashTable) holdings = holdings_new();

    allocate(holdings, 0x10000, 0x8000, &first);
    assert_null(holdings_find(holdings, PID, 0xffff));
    assert_ptr_equal(holdings_find(holdings, PID, 0x17fff), &first);
    assert_null(holdings_find(holdings, PID, 0x18000));

    allocate(holdings, 0x12000, 0x1000, &second);
    release(holdings, 0x14000, 1);
    assert_ptr_equal(holdings_find(holdings, PID, 0x11fff), &first);
    assert_ptr_equal(holdings_find(holdings, PID, 0x12000), &second);
    assert_null(holdings_find(holdings, PID, 0x14fff));
    assert_ptr_equal(holdings_find(holdings, PID, 0x15000), &first);
    assert_int_equal(first.live_bytes, 0x6000);

    release(holdings, 0x12000, 0);
    assert_null(holdings_find(holdings, PID, 0x12000));
}

static void a_site_is_as_large_as_its_peak_and_forks_add_nothing(void **unused G_GNUC_UNUSED)
{
    struct object site = { 0 };
    g_autoptr(GHashTable) holdings = holdings_new();

    allocate(holdings, 1000, 100, &site);
    allocate(holdings, 2000, 200, &site);
    holdings_fork(holdings, PID, CHILD);
    release(holdings, 2000, 0);
    allocate(holdings, 3000, 150, &site);
    assert_int_equal(site.bytes, 300);
    assert_ptr_equal(holdings_find(holdings, CHILD, 2000), &site);
    assert_null(holdings_find(holdings, CHILD, 3000));
    holdings_end(holdings, CHILD);
    assert_int_equal(site.live_bytes, 250);
}

/* Line L weighs L. Lines 1 to 10 take a byte, and the others L kilobytes, which ties them. */
static void the_densest_are_listed_besides_the_heaviest(void **unused G_GNUC_UNUSED)
{
    g_autoptr(GHashTable) ranking = ranking_new();

    for (uint32_t line = 1; line <= 100; line++) {
        struct object *object = ranking_get(ranking, (struct object_key){ .line = line });

        tally_add(&object->tally, line);
        object->bytes = line <= 10 ? 1 : line * 1024;
    }

    json_auto_t *list = ranking_json(ranking, 5050);

    assert_int_equal(json_array_size(list), 60);
    for (uint32_t i = 0; i < 60; i++)
        assert_int_equal(json_integer_value(json_object_get(json_array_get(list, i), "line")),
                         i < 50 ? 100 - i : 60 - i);
}

static void pages_count_once_in_each_space(void **unused G_GNUC_UNUSED)
{
    struct distinct pages = { 0 };

    for (uint32_t i = 0; i < 3 * MOST_EXACT_PAGES; i++)
        distinct_add(&pages, i % 2, i % MOST_EXACT_PAGES / 2);
    assert_int_equal(distinct_count(&pages), MOST_EXACT_PAGES);
    for (uint32_t i = 0; i < 2000000; i++)
        distinct_add(&pages, 2, i % 1000000);
    assert_in_range(distinct_count(&pages) - MOST_EXACT_PAGES, 970000, 1030000);
    distinct_release(&pages);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_address_belongs_to_its_latest_allocation),
        cmocka_unit_test(a_site_is_as_large_as_its_peak_and_forks_add_nothing),
        cmocka_unit_test(the_densest_are_listed_besides_the_heaviest),
        cmocka_unit_test(pages_count_once_in_each_space),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
