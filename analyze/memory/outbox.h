/* analyze/memory/outbox.h - gather activities into batches, and scored samples into blocks. */
#ifndef ANALYZE_MEMORY_OUTBOX_H
#define ANALYZE_MEMORY_OUTBOX_H

#include "analyze/memory/activity.h"
#include "analyze/memory/reference.h"

/* Starts zeroed but for its first two members. */
struct outbox {
    struct activity_sink sink; /* `take` may be NULL */
    uint64_t total_scored;     /* in the whole input */

    uint64_t nr_scored;
    uint64_t block_end; /* in scored samples */
    uint8_t block;
    size_t nr_batched;
    struct activity batch[BATCH_ACTIVITIES];
};

struct location {
    uint32_t page, place;
};

/* Hands the batch to the sink, however short it is. */
void outbox_deliver(struct outbox *outbox);

/* For outbox_put_access. */
void outbox_enter_block(struct outbox *outbox);

/* Puts the accesses among the samples from `from` up to `to`. `located` is by sample. */
void outbox_put_stretch(struct outbox *outbox, const struct stretch *stretch, size_t from,
                        size_t to, const struct location *located);

static inline void outbox_put(struct outbox *outbox, struct activity activity)
{
    outbox->batch[outbox->nr_batched++] = activity;
    if (outbox->nr_batched == BATCH_ACTIVITIES)
        outbox_deliver(outbox);
}

/* Gives the access its block. */
static inline void outbox_put_access(struct outbox *outbox, struct activity access)
{
    if (outbox->nr_scored >= outbox->block_end)
        outbox_enter_block(outbox);
    outbox->nr_scored += access.flags & ACCESS_SCORED;
    access.block = outbox->block;
    outbox_put(outbox, access);
}

#endif
