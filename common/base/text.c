#include "common/base/text.h"

#include <glib.h>

char *text_printable(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *safe = g_string_new(NULL);

    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        const gunichar c = g_utf8_get_char(at);

        g_string_append_unichar(safe, g_unichar_iscntrl(c) ? '?' : c);
    }
    return g_string_free(safe, FALSE);
}

char *text_shell_word(const char *word)
{
    const char *plain = G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_-+./:,%@=";

    return *word && !word[strspn(word, plain)] ? g_strdup(word) : g_shell_quote(word);
}

char *text_command(char *const *argv)
{
    g_autoptr(GString) line = g_string_new(NULL);

    for (size_t i = 0; argv[i]; i++) {
        g_autofree char *word = text_shell_word(argv[i]);

        g_string_append_printf(line, "%s%s", i ? " " : "", word);
    }
    return text_printable(line->str);
}

json_t *text_json(const char *text)
{
    if (!text)
        return json_null();

    g_autofree char *valid = g_utf8_make_valid(text, -1);

    return json_string(valid);
}
