#include "record/scribe/nodes.h"

#include <numaif.h>

#include "common/events/observation.h"

/* Resolves all the samples of the first one's thread. */
static void resolve_from(struct node_batch *batch, size_t first)
{
    const uint32_t tid = batch->tids[first];
    uint64_t *values[NODE_BATCH];
    void *pages[NODE_BATCH];
    int nodes[NODE_BATCH];
    size_t count = 0;

    for (size_t i = first; i < batch->count; i++) {
        if (batch->tids[i] != tid)
            continue;
        batch->tids[i] = 0;
        values[count] = batch->samples[i].value;
        pages[count] = (void *)(values[count][COLUMN_ADDRESS] & ~(uint64_t)(BASE_PAGE_SIZE - 1));
        nodes[count++] = -1;
    }
    move_pages((int)tid, count, pages, NULL, nodes, 0);
    for (size_t i = 0; i < count; i++)
        values[i][COLUMN_NODE] = nodes[i] < 0 ? 0 : (uint64_t)nodes[i] + 1;
}

void node_batch_resolve(struct node_batch *batch)
{
    for (size_t i = 0; i < batch->count; i++)
        if (batch->tids[i])
            resolve_from(batch, i);
}
