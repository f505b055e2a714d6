/* record/scribe/nodes.h - find the NUMA nodes of samples' pages, many with one system call. */
#ifndef RECORD_SCRIBE_NODES_H
#define RECORD_SCRIBE_NODES_H

#include "common/events/samples.h"

enum {
    NODE_BATCH = 256
};

/* Samples that wait, in order. Starts zeroed. */
struct node_batch {
    struct sample samples[NODE_BATCH];
    uint32_t tids[NODE_BATCH]; /* a live thread of the sample's process; 0 to leave it as it is */
    size_t count;
};

/* Fills in COLUMN_NODE, where the page is still there. */
void node_batch_resolve(struct node_batch *batch);

#endif
