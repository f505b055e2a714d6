#include "common/base/output.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/unit/common/fake_root.h"

static void assert_holds(const char *root, const char *name, const char *expected)
{
    g_autofree char *path = g_build_filename(root, name, NULL);
    g_autofree char *text = NULL;

    assert_true(g_file_get_contents(path, &text, NULL, NULL));
    assert_string_equal(text, expected);
}

static size_t count_files(const char *root)
{
    g_autoptr(GDir) folder = g_dir_open(root, 0, NULL);
    size_t count = 0;

    while (g_dir_read_name(folder))
        count++;
    return count;
}

ROOT_TEST(the_earlier_file_stays_until_publishing_and_is_then_kept)
{
    g_autofree char *path = g_build_filename(root, "out", NULL);
    struct output output;
    struct diag diag = { 0 };
    struct stat status;

    put_file(root, "out", "earlier");
    assert_int_equal(output_open(&output, path, 0600, &diag), 0);
    assert_int_equal(output_write(&output, "ab", 2, &diag), 0);
    assert_holds(root, "out", "earlier");
    assert_int_equal(output_publish(&output, true, &diag), 0);
    assert_int_equal(output_write(&output, "c", 1, &diag), 0);
    output_close(&output);
    output_close(&output);
    assert_holds(root, "out", "abc");
    assert_holds(root, "out.old", "earlier");
    assert_int_equal(count_files(root), 2);
    assert_int_equal(stat(path, &status), 0);
    assert_int_equal(status.st_mode & 0777, 0600);
}

ROOT_TEST(an_unpublished_file_leaves_nothing)
{
    g_autofree char *path = g_build_filename(root, "out", NULL);
    struct output output;
    struct diag diag = { 0 };

    assert_int_equal(output_open(&output, path, 0600, &diag), 0);
    output_close(&output);
    assert_int_equal(count_files(root), 0);
}

ROOT_TEST(saving_replaces_the_file)
{
    g_autofree char *path = g_build_filename(root, "out", NULL);
    struct diag diag = { 0 };

    put_file(root, "out", "earlier");
    assert_int_equal(output_save(path, "new", 3, &diag), 0);
    assert_holds(root, "out", "new");
    assert_int_equal(count_files(root), 1);
}

ROOT_TEST(failures_name_the_file)
{
    g_autofree char *path = g_build_filename(root, "missing", "out", NULL);
    struct diag diag = { 0 };

    assert_int_equal(output_save(path, "x", 1, &diag), -ENOENT);
    assert_contains(diag.cause, path);
    assert_int_equal(output_save(root, "x", 1, &diag), -EISDIR);
}

TEST(a_pipe_is_written_directly)
{
    struct diag diag = { 0 };
    char text[4] = "";
    int ends[2];

    assert_int_equal(pipe(ends), 0);

    g_autofree char *path = g_strdup_printf("/dev/fd/%d", ends[1]);

    assert_int_equal(output_save(path, "abc", 3, &diag), 0);
    close(ends[1]);
    assert_int_equal(read(ends[0], text, 3), 3);
    close(ends[0]);
    assert_string_equal(text, "abc");
}

ROOT_TEST(a_link_is_the_same_file_and_a_copy_is_not)
{
    g_autofree char *file = g_build_filename(root, "file", NULL);
    g_autofree char *copy = g_build_filename(root, "copy", NULL);
    g_autofree char *alias = g_build_filename(root, "alias", NULL);

    put_file(root, "file", "x");
    put_file(root, "copy", "x");
    assert_false(output_is_same_file(alias, alias));
    assert_int_equal(symlink(file, alias), 0);
    assert_true(output_is_same_file(file, alias));
    assert_false(output_is_same_file(file, copy));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        root_test(the_earlier_file_stays_until_publishing_and_is_then_kept),
        root_test(an_unpublished_file_leaves_nothing),
        root_test(saving_replaces_the_file),
        root_test(failures_name_the_file),
        cmocka_unit_test(a_pipe_is_written_directly),
        root_test(a_link_is_the_same_file_and_a_copy_is_not),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
