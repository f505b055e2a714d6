/* analyze/lab/table.h - the rows of an analysis: every policy at every size, tuned and ranked. */
#ifndef ANALYZE_LAB_TABLE_H
#define ANALYZE_LAB_TABLE_H

#include "analyze/lab/lab.h"

struct row {
    const struct trial *trial;
    const struct trial *bound; /* the same policy as a bound, if it has hindsight; else NULL */
    const struct row *optimal; /* at the same size, if it is in the table; else NULL */
    uint32_t size_index;
    uint32_t rank;     /* by cost, among the rows of its size; 0 for a bound, or without samples */
    uint32_t nr_tried; /* by tuning; 0 without it */
    bool is_left_out;  /* by table_options.cells */
};

/* A part of a table. Cells go by size, then by policy. */
struct cells {
    uint32_t first, end;
};

static inline bool cells_hold(struct cells cells, size_t row, size_t nr_policies, size_t nr_sizes)
{
    const size_t cell = row % nr_sizes * nr_policies + row / nr_sizes;

    return cell >= cells.first && cell < cells.end;
}

struct table_options {
    const GArray *choices;     /* struct policy_choice */
    const GArray *sizes;       /* struct fast_size */
    bool tune;                 /* each sweep gives one row: its best */
    struct schedule *schedule; /* of the first row; may be NULL */
    /* The rows to simulate; NULL for all. If the first is among them, the rest get their sizes. */
    const struct cells *cells;
};

/* Starts zeroed. */
struct table {
    struct row *rows; /* by policy, then by size */
    size_t nr_rows;
    GArray *trials, *left_out;
};

/* `onlooker` is as for lab_run. Returns 0, or -errno with diag filled; release it in any case. */
int table_fill(struct table *table, struct lab *lab, const struct table_options *options,
               const struct activity_sink *onlooker, struct diag *diag);

/* Returns how many rows each size has. */
uint32_t table_nr_policies(const GArray *choices, bool tune);

/* Gives each row its size's index, its rank and its optimum. */
void table_compare(struct table *table, size_t nr_sizes);

/* What remains of a part must be compared anew, with the other parts. */
void table_drop_left_out(struct table *table);

void table_release(struct table *table);

#endif
