#include "common/base/units.h"

#include <math.h>

#include "tests/unit/unit.h"

#define assert_parsed(parse, text, expected)                                                       \
    do {                                                                                           \
        uint64_t value = 0;                                                                        \
        assert_true(parse(text, &value));                                                          \
        assert_int_equal(value, expected);                                                         \
    } while (0)

/* `texts` are separated by bars. */
static void assert_all_refused(bool (*parse)(const char *text, uint64_t *value), const char *texts)
{
    g_auto(GStrv) each = g_strsplit(texts, "|", -1);
    uint64_t value;

    for (size_t i = 0; each[i]; i++)
        if (parse(each[i], &value))
            fail_msg("accepted \"%s\"", each[i]);
}

TEST(counts_are_decimal_or_hexadecimal)
{
    assert_parsed(parse_count, "010", 10);
    assert_parsed(parse_count, "0X1f", 31);
    assert_parsed(parse_count, "9223372036854775807", INT64_MAX);
    assert_all_refused(parse_count, "|-1|+1| 1|1 |1.0|1K|0x|0x0x1|0x-1|9223372036854775808");
}

TEST(sizes_are_powers_of_1024)
{
    assert_parsed(parse_size, "4096", 4096);
    assert_parsed(parse_size, "64k", 65536);
    assert_parsed(parse_size, "2 KiB", 2048);
    assert_parsed(parse_size, "3mb", 3145728);
    assert_parsed(parse_size, "1.5G", 1610612736);
    assert_parsed(parse_size, ".5T", 549755813888);
    assert_parsed(parse_size, "9007199254740993B", 9007199254740993);
    assert_all_refused(parse_size, "|K|.K|1.5|1.2.3K|-1K|1e3K|1KK|1Q|5%|8388608T");
}

TEST(times_need_a_unit_unless_zero)
{
    assert_parsed(parse_time, "0", 0);
    assert_parsed(parse_time, "7ns", 7);
    assert_parsed(parse_time, "500us", 500000);
    assert_parsed(parse_time, "0.1ms", 100000);
    assert_parsed(parse_time, "1.001s", 1001000000);
    assert_parsed(parse_time, "2min", 120000000000);
    assert_parsed(parse_time, "1h", 3600000000000);
    assert_all_refused(parse_time, "|5|s|5m|-1s|infs|9223372037s");
}

TEST(reals_and_percentages)
{
    static const char *const refused[] = {
        "", "%", "-1", "-1%", "nan", "inf%", "1e999", "1x", "1%%"
    };
    double value;

    assert_true(parse_real("2.5e-1", &value) && value == 0.25);
    assert_true(parse_percent("12.5%", &value) && value == 0.125);
    assert_false(parse_percent("12.5", &value));
    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++)
        assert_false(parse_real(refused[i], &value) || parse_percent(refused[i], &value));
}

TEST(formats_for_people)
{
    assert_string_equal(format_count(0).text, "0");
    assert_string_equal(format_count(999).text, "999");
    assert_string_equal(format_count(1000).text, "1,000");
    assert_string_equal(format_count(UINT64_MAX).text, "18,446,744,073,709,551,615");
    assert_string_equal(format_size(0).text, "0 B");
    assert_string_equal(format_size(1023).text, "1023 B");
    assert_string_equal(format_size(1024).text, "1 KiB");
    assert_string_equal(format_size(13107200).text, "12.5 MiB");
    assert_string_equal(format_size(UINT64_MAX).text, "16777216 TiB");
    assert_string_equal(format_time(999).text, "999 ns");
    assert_string_equal(format_time(1250000000).text, "1.25 s");
    assert_string_equal(format_time(7200000000000).text, "7200 s");
    assert_string_equal(format_percent(0.125).text, "12.5%");
    assert_string_equal(format_percent(NAN).text, "unknown");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counts_are_decimal_or_hexadecimal),
        cmocka_unit_test(sizes_are_powers_of_1024),
        cmocka_unit_test(times_need_a_unit_unless_zero),
        cmocka_unit_test(reals_and_percentages),
        cmocka_unit_test(formats_for_people),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
