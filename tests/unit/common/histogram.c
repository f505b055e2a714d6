#include <math.h>
#include <stdlib.h>

#include "common/stats/histogram.h"
#include "tests/unit/unit.h"

enum {
    NR_VALUES = 2000
};

/* Every magnitude up to 2^bits is as likely. */
static uint64_t random_value(GRand *random, int32_t bits)
{
    const uint64_t high = g_rand_int(random);

    return (high << 32 | g_rand_int(random)) >> g_rand_int_range(random, 64 - bits, 64);
}

static int ascending(const void *a, const void *b)
{
    const uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;

    return (x > y) - (x < y);
}

static void assert_same(const struct histogram *a, const struct histogram *b)
{
    json_auto_t *x = histogram_to_json(a), *y = histogram_to_json(b);

    assert_true(json_equal(x, y));
}

static void assert_json(const struct histogram *histogram, const char *text)
{
    json_auto_t *json = histogram_to_json(histogram);
    g_autofree char *expected = g_strdelimit(g_strdup(text), "'", '"');
    char *dumped = json_dumps(json, JSON_COMPACT);

    assert_string_equal(dumped, expected);
    free(dumped);
}

TEST(every_percentile_is_within_the_stated_error_of_sorting)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    uint64_t values[NR_VALUES];

    for (int32_t bits = 1; bits <= 64; bits++) {
        struct histogram histogram = { 0 };

        for (size_t i = 0; i < NR_VALUES; i++) {
            values[i] = random_value(random, bits);
            histogram_add(&histogram, values[i], 1);
        }
        qsort(values, NR_VALUES, sizeof(*values), ascending);
        for (size_t i = 0; i < NR_VALUES; i++) {
            const double found = histogram_percentile(&histogram, (double)(i + 1) / NR_VALUES);
            const double exact = (double)values[i];

            assert_true(fabs(found - exact) <= (exact < 64 ? 0 : exact * HISTOGRAM_RELATIVE_ERROR));
        }
        assert_int_equal(histogram.min, values[0]);
        assert_int_equal(histogram.max, values[NR_VALUES - 1]);
        histogram_release(&histogram);
    }
}

TEST(merging_parts_equals_adding)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    struct histogram whole = { 0 }, merged = { 0 };

    for (int32_t bits = 0; bits <= 64; bits += 8) {
        struct histogram part = { 0 };

        for (int32_t i = 0; i < 10 * bits; i++) {
            const uint64_t value = i == 639 ? UINT64_MAX : random_value(random, bits);
            const uint64_t count = (uint64_t)g_rand_int_range(random, 0, 4);

            histogram_add(&part, value, count);
            for (uint64_t n = 0; n < count; n++)
                histogram_add(&whole, value, 1);
        }

        histogram_merge(&merged, &part);
        assert_same(&merged, &whole);
        histogram_release(&part);
    }
    histogram_release(&whole);
    histogram_release(&merged);
}

TEST(json_by_hand)
{
    struct histogram histogram = { 0 };

    histogram_add(&histogram, 7, 0);
    assert_null(histogram.buckets);
    assert_true(isnan(histogram_percentile(&histogram, 0.5)));
    assert_json(&histogram, "{'count':0,'min':null,'max':null,'relative_error':0.015625,"
                            "'percentiles':{'p50':null,'p90':null,'p99':null,'p99_9':null},"
                            "'buckets':[],'powers_of_two':[]}");
    histogram_add(&histogram, 0, 10);
    histogram_add(&histogram, 5, 40);
    histogram_add(&histogram, 600, 49);
    histogram_add(&histogram, 1000, 1);
    assert_json(&histogram, "{'count':100,'min':0,'max':1000,'relative_error':0.015625,"
                            "'percentiles':{'p50':5,'p90':599,'p99':599,'p99_9':1000},"
                            "'buckets':[[0,0,10],[5,5,40],[592,607,49],[992,1007,1]],"
                            "'powers_of_two':[[0,0,10],[4,7,40],[512,1023,50]]}");
    histogram_release(&histogram);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_percentile_is_within_the_stated_error_of_sorting),
        cmocka_unit_test(merging_parts_equals_adding),
        cmocka_unit_test(json_by_hand),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
