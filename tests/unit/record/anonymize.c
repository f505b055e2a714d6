#include "tests/unit/unit.h"

#include "record/scribe/anonymize.h"

static struct mapping renamed(struct anonymizer *anonymizer, const char *name, uint64_t inode)
{
    struct observation map = { OBSERVED_MAP,
                               .mapping = { .name = g_intern_string(name), .inode = inode } };

    anonymize_observation(anonymizer, &map);
    return map.mapping;
}

TEST(only_the_equality_of_names_is_left)
{
    static const char *const names[][2] = {
        { "/home/ada/a", "file-1" },     { "/home/bob/a", "file-2" }, { "/home/ada/a", "file-1" },
        { "file-1", "file-3" },          { "[heap]", "[heap]" },      { "", "" },
        { "[anon:orders]", "[anon:1]" },
    };
    struct anonymizer anonymizer = { 0 };

    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        assert_ptr_equal(renamed(&anonymizer, names[i][0], 0).name, g_intern_string(names[i][1]));
    assert_int_equal(renamed(&anonymizer, "/a", 900).inode, 1);
    assert_int_equal(renamed(&anonymizer, "/a", 800).inode, 2);
    assert_int_equal(renamed(&anonymizer, "/b", 900).inode, 1);
    assert_int_equal(renamed(&anonymizer, "", 0).inode, 0);
    anonymizer_release(&anonymizer);
}

TEST(the_recorders_own_scan_keeps_its_names)
{
    const struct mapping mapping = { .name = g_intern_string("/home/ada/a") };
    struct observation original = { OBSERVED_SCAN, .scan = scan_new() };
    struct observation copy = original;
    struct anonymizer anonymizer = { 0 };

    g_array_append_val(original.scan.mappings, mapping);
    anonymize_observation(&anonymizer, &copy);
    assert_string_equal(g_array_index(copy.scan.mappings, struct mapping, 0).name, "file-1");
    assert_ptr_equal(g_array_index(original.scan.mappings, struct mapping, 0).name, mapping.name);
    anonymizer_release(&anonymizer);
    observation_clear(&original);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_equality_of_names_is_left),
        cmocka_unit_test(the_recorders_own_scan_keeps_its_names),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
