/* common/input/csv/cells.h - a table's cells as numbers, or why they cannot be trusted. */
#ifndef COMMON_INPUT_CSV_CELLS_H
#define COMMON_INPUT_CSV_CELLS_H

#include "common/input/csv/number.h"
#include "common/input/csv/table.h"

/* What a column holds decides which spellings are safe. */
enum csv_kind {
    CSV_KIND_ADDRESS,     /* whole, and every digit matters */
    CSV_KIND_ID,          /* whole, up to 32 bits */
    CSV_KIND_COUNT,       /* whole; 1.5e6 will do */
    CSV_KIND_NANOSECONDS, /* whole */
    CSV_KIND_MEASURE,     /* of either sign, and none the worse for rounding */
    CSV_KIND_SECONDS,
    CSV_KIND_TIME /* in either unit */
};

/* Which decimal marks each wanted column of one table shows. Starts zeroed. */
struct csv_notation {
    bool surveyed;
    uint32_t marks[CSV_MAX_WANTED]; /* enum csv_mark bits */
};

/*
 * Reads a cell of the current row, in a column that the table has, as a number; only a measure
 * may be negative. The first cell like 1.234 or 1,234 costs a pass over the file, to see how it
 * writes its other numbers. Returns 0, or -EINVAL with diag filled.
 */
int csv_cell_number(const struct csv_table *table, size_t column, enum csv_kind kind,
                    struct csv_notation *notation, struct csv_number *number, struct diag *diag);

#endif
