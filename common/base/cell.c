#include "common/base/cell.h"

#include <csv.h>
#include <glib.h>

#include "common/base/text.h"

void cell_print(const char *text, FILE *out)
{
    g_autofree char *printable = text_printable(text);
    const char first = printable[strspn(printable, " ")];
    g_autofree char *cell = g_strconcat(first && strchr("=+-@", first) ? "'" : "", printable, NULL);

    if (strpbrk(cell, ",;\""))
        csv_fwrite(out, cell, strlen(cell));
    else
        fputs(cell, out);
}

void cell_print_json(const json_t *value, FILE *out)
{
    if (!value || json_is_null(value))
        return;

    g_autofree char *text =
        json_dumps(value, JSON_ENCODE_ANY | JSON_COMPACT | JSON_REAL_PRECISION(12));

    if (json_is_number(value))
        fputs(text, out);
    else
        cell_print(json_is_string(value) ? json_string_value(value) : text, out);
}
