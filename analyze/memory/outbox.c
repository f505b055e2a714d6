#include "analyze/memory/outbox.h"

void outbox_deliver(struct outbox *outbox)
{
    const struct activity_sink *sink = &outbox->sink;

    if (sink->take && outbox->nr_batched)
        sink->take(sink->context, outbox->batch, outbox->nr_batched);
    outbox->nr_batched = 0;
}

void outbox_enter_block(struct outbox *outbox)
{
    const uint64_t total = MAX(outbox->total_scored, 1);

    outbox->block = (uint8_t)MIN(outbox->nr_scored * NR_BLOCKS / total, NR_BLOCKS - 1);
    outbox->block_end = outbox->block == NR_BLOCKS - 1
                            ? UINT64_MAX
                            : ((outbox->block + 1U) * total + NR_BLOCKS - 1) / NR_BLOCKS;
}

/* Goes as far as the batch and the block reach, and returns where that is. */
static size_t put_some(struct outbox *outbox, const struct stretch *stretch, size_t from, size_t to,
                       const struct location *located)
{
    if (outbox->nr_scored >= outbox->block_end)
        outbox_enter_block(outbox);

    const uint64_t room =
        MIN(BATCH_ACTIVITIES - outbox->nr_batched, outbox->block_end - outbox->nr_scored);
    const size_t end = MIN(to, from + room), step = stretch->class_step;
    const uint64_t *times = stretch->times, *latencies = stretch->latencies;
    const uint64_t origin = stretch->origin;
    const uint8_t block = outbox->block;
    struct activity *restrict next = &outbox->batch[outbox->nr_batched];
    uint64_t nr_scored = 0;

    for (size_t i = from; i < end; i++) {
        const struct sample_class *class = &stretch->classes[i * step];

        next->time = times[i] - origin;
        next->weight = class->weight;
        next->page = located[i].page;
        next->place = located[i].place;
        next->latency = latency_at(latencies, i);
        next->kind = PAGE_ACCESSED;
        next->flags = class->flags;
        next->block = block;
        nr_scored += class->flags & ACCESS_SCORED;
        next += class->is_access;
    }
    outbox->nr_scored += nr_scored;
    outbox->nr_batched = (size_t)(next - outbox->batch);
    if (outbox->nr_batched == BATCH_ACTIVITIES)
        outbox_deliver(outbox);
    return end;
}

void outbox_put_stretch(struct outbox *outbox, const struct stretch *stretch, size_t from,
                        size_t to, const struct location *located)
{
    while (from < to)
        from = put_some(outbox, stretch, from, to, located);
}
