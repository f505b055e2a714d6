#include <errno.h>

#include "common/numa/id_list.h"
#include "tests/unit/common/fake_root.h"

TEST(a_list_keeps_its_order_and_drops_repeats)
{
    g_autoptr(GArray) ids = id_list_new();

    assert_int_equal(id_list_parse("\n", ids), 0);
    assert_int_equal(id_list_parse("33,0-2,1,65535\n", ids), 0);
    assert_ids(ids, "33 0 1 2 65535");
}

TEST(a_bad_list_adds_nothing)
{
    g_auto(GStrv) lists = g_strsplit("x|1,|,1|1,,2|-1|1-|3-2|1-2-3|1 2|+1|0x1|65536|0-4294967296|"
                                     "99999999999999999999|0-65535,0",
                                     "|", -1);
    g_autoptr(GArray) ids = id_list_new();

    assert_int_equal(id_list_parse("7", ids), 0);
    for (size_t i = 0; lists[i]; i++)
        assert_int_equal(id_list_parse(lists[i], ids), -EINVAL);
    assert_ids(ids, "7");
    assert_int_equal(id_list_parse("0-65535", ids), 0);
    assert_int_equal(ids->len, 65537);
}

TEST(a_mask_has_its_lowest_word_last)
{
    g_autoptr(GArray) ids = id_list_new();

    assert_int_equal(id_list_parse_mask("1,00000003,80000001\n", ids), 0);
    assert_int_equal(id_list_parse_mask("g,00000002", ids), -EINVAL);
    assert_int_equal(id_list_parse_mask("100000000", ids), -EINVAL);
    assert_ids(ids, "0 31 32 33 64");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_list_keeps_its_order_and_drops_repeats),
        cmocka_unit_test(a_bad_list_adds_nothing),
        cmocka_unit_test(a_mask_has_its_lowest_word_last),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
