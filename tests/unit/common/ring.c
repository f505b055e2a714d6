#include "common/perf/ring.h"

#include <errno.h>

#include "tests/unit/unit.h"

enum {
    RING_BYTES = 64
};

TEST(takes_any_amount_from_any_place_in_order)
{
    /* The counters run on without bound, and here past 2^64. */
    for (uint64_t tail = UINT64_MAX - RING_BYTES; tail != RING_BYTES; tail++) {
        for (uint32_t waiting = 0; waiting <= RING_BYTES; waiting++) {
            struct perf_event_mmap_page control = { .data_head = tail + waiting,
                                                    .data_tail = tail };
            uint8_t data[RING_BYTES] = { 0 };
            struct ring ring = { &control, data, RING_BYTES };
            g_autoptr(GByteArray) records = g_byte_array_new();

            for (uint32_t i = 0; i < waiting; i++)
                data[(tail + i) % RING_BYTES] = (uint8_t)(i + 1);
            g_byte_array_append(records, &(uint8_t){ 0 }, 1);
            ring_take(&ring, records);
            ring_take(&ring, records);
            assert_int_equal(control.data_tail, tail + waiting);
            assert_int_equal(records->len, 1 + waiting);
            for (guint i = 0; i < records->len; i++)
                assert_int_equal(records->data[i], i);
        }
    }
}

TEST(a_failed_mapping_leaves_nothing_to_unmap)
{
    struct ring ring = { 0 };

    assert_int_equal(ring_map(&ring, -1, 4096), -EBADF);
    assert_null(ring.control);
    ring_unmap(&ring);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(takes_any_amount_from_any_place_in_order),
        cmocka_unit_test(a_failed_mapping_leaves_nothing_to_unmap),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
