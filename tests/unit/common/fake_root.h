/* tests/unit/common/fake_root.h - a temporary folder that stands in for /proc and /sys. */
#ifndef TESTS_UNIT_COMMON_FAKE_ROOT_H
#define TESTS_UNIT_COMMON_FAKE_ROOT_H

#include <ftw.h>
#include <stdio.h>

#include "tests/unit/unit.h"

/* A test declared with ROOT_TEST and listed with root_test gets an empty folder, `root`. */
#define ROOT_TEST(name)                                                                            \
    static void name##_in(const char *root);                                                       \
    static void name(void **state)                                                                 \
    {                                                                                              \
        name##_in(*state);                                                                         \
    }                                                                                              \
    static void name##_in(const char *root)

#define root_test(name) cmocka_unit_test_setup_teardown(name, create_root, remove_root)

static inline int create_root(void **state)
{
    *state = g_dir_make_tmp("pact-test.XXXXXX", NULL);
    return *state ? 0 : -1;
}

static inline int remove_entry(const char *path, const struct stat *status G_GNUC_UNUSED,
                               int type G_GNUC_UNUSED, struct FTW *position G_GNUC_UNUSED)
{
    return remove(path);
}

static inline int remove_root(void **state)
{
    g_autofree char *root = *state;

    return nftw(root, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

/* Writes a file, and the folders that lead to it. */
static inline void put_file(const char *root, const char *name, const char *text)
{
    g_autofree char *path = g_build_filename(root, name, NULL);
    g_autofree char *directory = g_path_get_dirname(path);

    assert_int_equal(g_mkdir_with_parents(directory, 0700), 0);
    assert_true(g_file_set_contents(path, text, -1, NULL));
}

/* Compares an array of int32_t with text such as "0 1 33". */
static inline void assert_ids(const GArray *ids, const char *expected)
{
    g_autoptr(GString) text = g_string_new(NULL);

    for (guint i = 0; i < ids->len; i++)
        g_string_append_printf(text, "%s%d", i ? " " : "", g_array_index(ids, int32_t, i));
    assert_string_equal(text->str, expected);
}

#endif
