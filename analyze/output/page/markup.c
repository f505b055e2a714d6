#include "analyze/output/page/markup.h"

#include "common/base/text.h"

extern const char page_html[];

static void append_value(GString *out, const char *key, GHashTable *values)
{
    const char *value = g_hash_table_lookup(values, key + (*key == '&'));

    g_assert(value);
    if (*key == '&') {
        g_string_append(out, value);
        return;
    }

    g_autofree char *printable = text_printable(value);
    g_autofree char *escaped = g_markup_escape_text(printable, -1);

    g_string_append(out, escaped);
}

static char *part_named(const char *name)
{
    g_autofree char *marker = g_strdup_printf("<!-- %s -->\n", name);
    const char *found = strstr(page_html, marker);

    g_assert(found);

    const char *start = found + strlen(marker), *end = strstr(start, "\n<!-- ");

    return end ? g_strndup(start, (gsize)(end - start)) : g_strdup(start);
}

void markup_append(GString *out, const char *name, ...)
{
    g_autoptr(GHashTable) values = g_hash_table_new(g_str_hash, g_str_equal);
    g_autofree char *part = part_named(name);
    g_auto(GStrv) pieces = g_strsplit(part, "{{", -1);
    va_list args;

    va_start(args, name);
    for (char *key; (key = va_arg(args, char *));)
        g_hash_table_insert(values, key, va_arg(args, char *));
    va_end(args);
    g_string_append(out, pieces[0]);
    for (char **piece = pieces + 1; *piece; piece++) {
        g_auto(GStrv) key_and_rest = g_strsplit(*piece, "}}", 2);

        append_value(out, key_and_rest[0], values);
        g_string_append(out, key_and_rest[1]);
    }
}
