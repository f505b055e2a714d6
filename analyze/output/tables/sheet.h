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
    guint nr_paper_rows;  /* the most that a paper gets; 0 for all */
    guint nr_key_columns; /* if above 0, a paper may get the others in blocks, each after these */
    GArray *columns;      /* struct sheet_column */
    GArray *cells;        /* struct sheet_cell, row by row */
};

struct sheet *sheet_new(const char *name, const char *title, const char *note);
void sheet_free(struct sheet *sheet);

/* The columns come first, and then their cells, row by row. */
void sheet_add_column(struct sheet *sheet, const char *heading, bool is_number);
void sheet_add_cell(struct sheet *sheet, double value, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Cells count from 0, row by row. */
const struct sheet_column *sheet_column_of(const struct sheet *sheet, guint cell);
bool sheet_ends_row(const struct sheet *sheet, guint cell);

#endif
