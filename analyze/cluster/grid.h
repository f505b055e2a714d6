/* analyze/cluster/grid.h - which rows of which input fall to a shard. */
#ifndef ANALYZE_CLUSTER_GRID_H
#define ANALYZE_CLUSTER_GRID_H

#include "analyze/lab/table.h"
#include "analyze/request.h"

/*
 * Cells go by input, then size, then policy, and a shard takes a run of them. So it reads few
 * inputs, and gets cheap policies along with the dear.
 */
struct grid {
    uint32_t nr_inputs, nr_sizes, nr_policies;
};

struct grid grid_of(const struct request *request);

/* Returns the shard's cells of one input, which may be none. */
struct cells grid_cells(struct grid grid, struct shard_id shard, uint32_t input);

static inline uint32_t grid_nr_rows(struct grid grid)
{
    return grid.nr_sizes * grid.nr_policies;
}

#endif
