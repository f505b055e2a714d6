#include "analyze/output/cell.h"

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
