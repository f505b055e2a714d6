#include "common/base/text.h"

#include <glib.h>
#include <stdbool.h>

/* Unicode's embeddings, overrides and isolates reorder what follows them on a line. */
static bool is_control(gunichar c)
{
    return g_unichar_iscntrl(c) || (c >= 0x202a && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
}

char *text_printable(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *safe = g_string_new(NULL);

    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        const gunichar c = g_utf8_get_char(at);

        g_string_append_unichar(safe, is_control(c) ? '?' : c);
    }
    return g_string_free(safe, FALSE);
}

static char *with_escapes(const char *word)
{
    GString *quoted = g_string_new("$'");

    for (const char *at = word; *at; at++) {
        if (*at == '\n')
            g_string_append(quoted, "\\n");
        else if (*at == '\'' || *at == '\\')
            g_string_append_printf(quoted, "\\%c", *at);
        else if (g_ascii_isprint(*at))
            g_string_append_c(quoted, *at);
        else
            g_string_append_printf(quoted, "\\%03o", (guchar)*at);
    }
    return g_string_free(g_string_append_c(quoted, '\''), FALSE);
}

char *text_shell_word(const char *word)
{
    const char *plain = G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_-+./:,%@=";
    g_autofree char *printable = text_printable(word);

    if (strcmp(printable, word) != 0)
        return with_escapes(word);
    return *word && !word[strspn(word, plain)] ? g_strdup(word) : g_shell_quote(word);
}

char *text_command(char *const *argv)
{
    GString *line = g_string_new(NULL);

    for (size_t i = 0; argv[i]; i++) {
        g_autofree char *word = text_shell_word(argv[i]);

        g_string_append_printf(line, "%s%s", i ? " " : "", word);
    }
    return g_string_free(line, FALSE);
}

json_t *text_json(const char *text)
{
    if (!text)
        return json_null();

    g_autofree char *valid = g_utf8_make_valid(text, -1);

    return json_string(valid);
}
