#include "analyze/cluster/grid.h"

struct grid grid_of(const struct request *request)
{
    return (struct grid){ g_strv_length(request->inputs), request->sizes->len,
                          table_nr_policies(request->policies, request->tune) };
}

/* Returns how many of the input's cells fall to the first `nr_shards` of `count` shards. */
static uint32_t cells_before(struct grid grid, uint32_t nr_shards, uint32_t count, uint32_t input)
{
    const uint64_t nr_rows = grid_nr_rows(grid), start = input * nr_rows;
    const uint64_t taken = (grid.nr_inputs * nr_rows * nr_shards + count - 1) / count;

    return (uint32_t)(CLAMP(taken, start, start + nr_rows) - start);
}

struct cells grid_cells(struct grid grid, struct shard_id shard, uint32_t input)
{
    return (struct cells){ cells_before(grid, shard.number - 1, shard.count, input),
                           cells_before(grid, shard.number, shard.count, input) };
}
