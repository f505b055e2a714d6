/* analyze/output/tables/sheet.h - a table for people, before it becomes HTML or LaTeX. */
#ifndef ANALYZE_OUTPUT_TABLES_SHEET_H
#define ANALYZE_OUTPUT_TABLES_SHEET_H

#include <glib.h>
#include <stdbool.h>

struct sheet_cell {
    char *text;
    double value; /* to sort by; NAN for a text, or if unknown */
};

struct sheet_column {
    char *heading;
    bool is_number;
};

struct sheet {
    const char *name; /* of its file */
    char *title, *note;
    GArray *columns; /* struct sheet_column */
    GArray *cells;   /* struct sheet_cell, row by row */
};

struct sheet *sheet_new(const char *name, const char *title, const char *note);
void sheet_free(struct sheet *sheet);

/* The columns come first, and then their cells, row by row. */
void sheet_add_column(struct sheet *sheet, const char *heading, bool is_number);
void sheet_add_cell(struct sheet *sheet, double value, const char *format, ...) G_GNUC_PRINTF(3, 4);

static inline const struct sheet_column *sheet_column_of(const struct sheet *sheet, guint cell)
{
    return &g_array_index(sheet->columns, struct sheet_column, cell % sheet->columns->len);
}

#endif
