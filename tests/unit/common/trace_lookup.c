#include "common/trace/lookup.h"
#include "tests/unit/unit.h"

/* The list is 0x100, 0x305 and 2^64 - 1, so its differences are 0x100, 0x205 and 2^64 - 0x306. */
static const uint64_t values[] = { 0x305, 0x100, UINT64_MAX, 0x305 };
/* clang-format off */
static const uint8_t encoded[] = {
    1, 0, 2, 1,
    0x00, 0x05, 0xfa,  0x01, 0x02, 0xfc,  0, 0, 0xff,  0, 0, 0xff,
    0, 0, 0xff,  0, 0, 0xff,  0, 0, 0xff,  0, 0, 0xff,
};
/* clang-format on */
static const struct block_part its_part = { .encoding = ENCODING_LOOKUP, .width = 1, .base = 3 };

TEST(values_become_indexes_and_a_sorted_list)
{
    uint8_t out[16 * G_N_ELEMENTS(values)];
    uint64_t decoded[G_N_ELEMENTS(values)];
    struct block_part part = { 0 };

    lookup_encode(values, G_N_ELEMENTS(values), &part, out);
    assert_memory_equal(&part, &its_part, sizeof(part));
    assert_int_equal(lookup_size(&part, G_N_ELEMENTS(values)), sizeof(encoded));
    assert_memory_equal(out, encoded, sizeof(encoded));
    assert_true(lookup_decode(&its_part, encoded, G_N_ELEMENTS(values), decoded));
    assert_memory_equal(decoded, values, sizeof(values));
}

TEST(an_index_past_the_list_and_a_list_longer_than_the_column_are_refused)
{
    uint8_t damaged[sizeof(encoded)];
    uint64_t decoded[G_N_ELEMENTS(values)];

    memcpy(damaged, encoded, sizeof(encoded));
    damaged[3] = 3;
    assert_false(lookup_decode(&its_part, damaged, G_N_ELEMENTS(values), decoded));
    assert_int_equal(lookup_size(&its_part, 2), UINT64_MAX);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_become_indexes_and_a_sorted_list),
        cmocka_unit_test(an_index_past_the_list_and_a_list_longer_than_the_column_are_refused),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
