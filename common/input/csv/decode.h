/* common/input/csv/decode.h - turn the rows of a table into samples. */
#ifndef COMMON_INPUT_CSV_DECODE_H
#define COMMON_INPUT_CSV_DECODE_H

#include "common/input/csv/cells.h"

enum {
    NR_CSV_UNITS = 9
};

/* A file with COLUMN_STREAM has a stream for each. The first that has samples is scored. */
extern const char *const csv_units[NR_CSV_UNITS];

extern const struct csv_schema csv_sample_schema;

struct csv_decoder {
    struct csv_table table;
    struct csv_notation notation;
    uint32_t columns;   /* COLUMN_BITs of what the file holds */
    uint32_t filled;    /* likewise, of what some row so far has a value for */
    size_t time_column; /* the schema's column that gives the time, or CSV_ABSENT */
    bool in_seconds;
    size_t nr_rows;
    bool in_order;
};

/*
 * Checks every row, and so learns the unit of time and whether the rows are in its order. Returns 0
 * with the table at its start, or -errno with diag filled and nothing left allocated.
 */
int csv_decoder_open(struct csv_decoder *decoder, struct file_bytes file, struct hold *hold,
                     struct diag *diag);
void csv_decoder_close(struct csv_decoder *decoder);

/*
 * Reads the table's next row; the time is 0 if the file has none. Returns 1, or 0 at the end, or
 * -errno with diag filled.
 */
int csv_decoder_next(struct csv_decoder *decoder, struct sample *sample, struct diag *diag);

#endif
