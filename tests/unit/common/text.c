#include "common/base/text.h"

#include "tests/unit/unit.h"

static void assert_and_free(char *text, const char *expected)
{
    assert_string_equal(text, expected);
    g_free(text);
}

TEST(control_characters_and_bad_bytes_are_replaced)
{
    assert_and_free(text_printable("é \x1b[2J\n\x7f\xc2\x9b"), "é ?[2J???");
    assert_and_free(text_printable("a\u202ez\u202c"), "a?z?");
    assert_and_free(text_printable("a\xffz"), "a\uFFFDz");
}

TEST(words_are_quoted_only_where_needed)
{
    assert_and_free(text_shell_word("--fast=25%,1G"), "--fast=25%,1G");
    assert_and_free(text_shell_word(""), "''");
    assert_and_free(text_command((char *[]){ "ls", "a b", "*\n", NULL }), "ls 'a b' $'*\\n'");
}

TEST(a_shell_reads_every_word_back)
{
    static const char *const words[] = { "",       "it's",    "$HOME", "a\\b",  "~",
                                         "#",      "\"",      "a\nb",  "{a,b}", "*",
                                         "'\\n\n", "\0011\t", "é\xff" };

    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        g_autofree char *word = text_shell_word(words[i]);
        g_autofree char *script = g_strconcat("printf %s ", word, NULL);
        char *printed = NULL;

        assert_true(g_spawn_sync(NULL, (char *[]){ "/bin/bash", "-c", script, NULL }, NULL,
                                 G_SPAWN_DEFAULT, NULL, NULL, &printed, NULL, NULL, NULL));
        assert_and_free(printed, words[i]);
    }
}

TEST(any_bytes_become_json)
{
    json_auto_t *text = text_json("a\xff\n");

    assert_string_equal(json_string_value(text), "a\uFFFD\n");
    assert_true(json_is_null(text_json(NULL)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(control_characters_and_bad_bytes_are_replaced),
        cmocka_unit_test(words_are_quoted_only_where_needed),
        cmocka_unit_test(a_shell_reads_every_word_back),
        cmocka_unit_test(any_bytes_become_json),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
