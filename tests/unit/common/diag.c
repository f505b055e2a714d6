#include "common/base/diag.h"

#include <errno.h>

#include "tests/unit/unit.h"

TEST(an_error_gathers_its_place_cause_and_remedy)
{
    struct diag diag = { 0 };

    errno = ENOENT;
    assert_int_equal(diag_errno(&diag, "look again", "cannot open %s", "it"), -ENOENT);
    assert_int_equal(diag_locate(&diag, -ENOENT, "line %d", 3), -ENOENT);
    assert_string_equal(diag.cause, "line 3: cannot open it: No such file or directory");
    assert_string_equal(diag.remedy, "look again");
    errno = 0;
    assert_int_equal(diag_errno(&diag, NULL, "failed"), -EIO);
    assert_string_equal(diag.remedy, "");
}

TEST(warnings_are_neither_repeated_nor_endless)
{
    struct diag diag = { 0 };

    for (int i = 0; i < 1000; i++)
        diag_warn(&diag, "warning %d", i / 2);
    assert_int_equal(diag.warnings->len, 100);
    assert_string_equal(diag.warnings->pdata[99], "warning 99");
    diag_clear(&diag);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_error_gathers_its_place_cause_and_remedy),
        cmocka_unit_test(warnings_are_neither_repeated_nor_endless),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
