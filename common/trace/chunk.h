/* common/trace/chunk.h - unpack one chunk of a trace, and hand out its events in slices. */
#ifndef COMMON_TRACE_CHUNK_H
#define COMMON_TRACE_CHUNK_H

#include <zstd.h>

#include "common/input/reader.h"
#include "common/trace/planes.h"
#include "common/trace/ticks.h"

#define UPGRADE_HINT "read it with a newer pact"

/* Besides 0 and -errno: the rest of this chunk cannot be used, but the next may. */
enum {
    CHUNK_DAMAGED = 1
};

struct chunk {
    /* The trace's, for its reader to set. */
    struct tick_clock clock;
    size_t nr_streams;

    ZSTD_DCtx *zstd;
    GByteArray *text, *unpacked[NR_COLUMNS];
    struct planes planes[NR_COLUMNS];
    uint32_t columns;
    size_t nr_samples; /* still to be handed out */
    uint64_t previous_tsc, last_tsc;
    GArray *observations;
    guint nr_observed; /* of those, handed out */
};

void chunk_init(struct chunk *chunk);
void chunk_release(struct chunk *chunk);

/* Unpacks a part that is text into chunk->text. False if it is damaged. */
bool chunk_unpack_text(struct chunk *chunk, const struct block_part *part, const uint8_t *frame);

/*
 * Takes the place of the last chunk. With no `columns`, the samples are left out. Returns 0,
 * CHUNK_DAMAGED, or -errno with diag filled.
 */
int chunk_open(struct chunk *chunk, const struct block *block, const uint8_t *frames,
               uint32_t columns, struct diag *diag);

/* Adds the next events to an empty batch and returns 0, or adds none and returns CHUNK_DAMAGED. */
int chunk_read(struct chunk *chunk, struct batch *batch);

/* Drops the events that are left. */
void chunk_close(struct chunk *chunk);

static inline bool chunk_is_spent(const struct chunk *chunk)
{
    return !chunk->nr_samples && chunk->nr_observed == chunk->observations->len;
}

#endif
