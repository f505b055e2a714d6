#include "analyze/output/symbol.h"

#include <stdbool.h>
#include <stdint.h>

#define ELLIPSIS "..."

enum {
    MOST_LEVELS = 4
};

/* The signs of operator<< or operator-> are no brackets. */
static size_t operator_length(const char *text)
{
    const size_t length = strlen("operator");

    return g_str_has_prefix(text, "operator") ? length + strspn(text + length, "<>=-") : 0;
}

static char *to_depth(const char *name, uint32_t deepest)
{
    GString *out = g_string_new(NULL);
    uint32_t depth = 0;

    for (const char *at = name; *at;) {
        const size_t length = MAX(operator_length(at), 1);
        const bool opens = *at == '<' || *at == '(';

        depth -= depth && (*at == '>' || *at == ')');
        if (depth <= deepest)
            g_string_append_len(out, at, (gssize)length);
        if (opens && depth == deepest && at[1] != '>' && at[1] != ')')
            g_string_append(out, ELLIPSIS);
        depth += opens;
        at += length;
    }
    return g_string_free(out, FALSE);
}

char *symbol_shorten(const char *name, glong most)
{
    g_autofree char *text = g_strdup(name);

    for (uint32_t depth = MOST_LEVELS; depth-- > 0 && g_utf8_strlen(text, -1) > most;) {
        g_free(text);
        text = to_depth(name, depth);
    }

    const glong excess = g_utf8_strlen(text, -1) - most;

    if (excess <= 0)
        return g_steal_pointer(&text);
    return g_strconcat(ELLIPSIS, g_utf8_offset_to_pointer(text, excess + (glong)strlen(ELLIPSIS)),
                       NULL);
}
