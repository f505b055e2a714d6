/* common/input/csv/order.h - put the rows of a file of samples in time order. */
#ifndef COMMON_INPUT_CSV_ORDER_H
#define COMMON_INPUT_CSV_ORDER_H

#include "common/input/csv/decode.h"

enum {
    CSV_MAX_UNSORTED_ROWS = 10 * 1000 * 1000
};

struct csv_timed_row {
    uint64_t time;
    struct csv_place place;
};

/*
 * Lists the rows of a newly opened decoder by time, and those of equal time in the file's order.
 * Returns 0 with an array of struct csv_timed_row in *order, or -errno with diag filled.
 */
int csv_order_rows(struct csv_decoder *decoder, GArray **order, struct diag *diag);

#endif
