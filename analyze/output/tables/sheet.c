#include "analyze/output/tables/sheet.h"

#include "common/base/text.h"

struct sheet *sheet_new(const char *name, const char *title, const char *note)
{
    struct sheet *sheet = g_new(struct sheet, 1);

    *sheet = (struct sheet){
        .name = name,
        .title = text_printable(title),
        .note = text_printable(note),
        .columns = g_array_new(FALSE, FALSE, sizeof(struct sheet_column)),
        .cells = g_array_new(FALSE, FALSE, sizeof(struct sheet_cell)),
    };
    return sheet;
}

void sheet_free(struct sheet *sheet)
{
    for (guint i = 0; i < sheet->columns->len; i++)
        g_free(sheet_column_of(sheet, i)->heading);
    for (guint i = 0; i < sheet->cells->len; i++)
        g_free(g_array_index(sheet->cells, struct sheet_cell, i).text);
    g_array_unref(sheet->columns);
    g_array_unref(sheet->cells);
    g_free(sheet->title);
    g_free(sheet->note);
    g_free(sheet);
}

void sheet_add_column(struct sheet *sheet, const char *heading, bool is_number)
{
    g_array_append_vals(sheet->columns,
                        &(struct sheet_column){ text_printable(heading), is_number }, 1);
}

void sheet_add_cell(struct sheet *sheet, double value, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    g_array_append_vals(sheet->cells, &(struct sheet_cell){ text_printable(text), value }, 1);
}

const struct sheet_column *sheet_column_of(const struct sheet *sheet, guint cell)
{
    return &g_array_index(sheet->columns, struct sheet_column, cell % sheet->columns->len);
}

bool sheet_ends_row(const struct sheet *sheet, guint cell)
{
    return (cell + 1) % sheet->columns->len == 0;
}
