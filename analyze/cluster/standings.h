/* analyze/cluster/standings.h - compare rows that were simulated apart. */
#ifndef ANALYZE_CLUSTER_STANDINGS_H
#define ANALYZE_CLUSTER_STANDINGS_H

#include "analyze/lab/table.h"

/* Returns what comparing the row takes, exactly. */
json_t *standing_json(const struct row *row);

/*
 * `rows` are all of a report's, and `standings` theirs. Gives each row the rank and the gap that
 * it has when they run together.
 */
void standings_apply(const json_t *standings, json_t *rows, uint32_t nr_sizes);

#endif
