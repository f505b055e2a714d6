#include "common/base/meter.h"
#include "common/base/units.h"
#include "tests/unit/unit.h"

TEST(a_long_pass_shows_its_share_and_the_time_left_and_is_wiped)
{
    g_autofree char *text = NULL;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    struct meter meter;

    meter_init(&meter, stream);
    assert_null(meter.terminal);
    meter_enter(&meter, "survey");
    meter.terminal = stream;
    meter_update(&meter, 0);
    meter.born -= 1200 * NS_PER_S;
    meter.pass_began -= 1200 * NS_PER_S;
    meter_update(&meter, 0.8);
    meter_enter(&meter, NULL);
    fclose(stream);
    assert_string_equal(text, "\r\033[Ksurvey: 80%, about 5 min left in this pass\r\033[K");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_long_pass_shows_its_share_and_the_time_left_and_is_wiped),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
