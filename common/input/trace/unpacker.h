/* common/input/trace/unpacker.h - unpack one chunk of a trace, and hand out its events in slices.
 */
#ifndef COMMON_INPUT_TRACE_UNPACKER_H
#define COMMON_INPUT_TRACE_UNPACKER_H

#include <zstd.h>

#include "common/input/reader.h"
#include "common/trace/planes.h"
#include "common/trace/ticks.h"

#define UPGRADE_HINT "read it with a newer pact"

/* Besides 0 and -errno: the rest of this chunk cannot be used, but the next may. */
enum {
    CHUNK_DAMAGED = 1
};

struct unpacker {
    /* The trace's, for its reader to set. */
    struct tick_clock clock;
    size_t nr_streams;
    const uint8_t *file;
    uint64_t bulk; /* of the JSON in this pass so far */

    ZSTD_DCtx *zstd;
    GByteArray *text, *unpacked[NR_COLUMNS];
    struct planes planes[NR_COLUMNS];
    uint64_t *looked_up[NR_COLUMNS]; /* a whole column that came as a lookup, else NULL */
    uint32_t columns;
    size_t nr_read;
    size_t nr_samples; /* still to be handed out */
    uint64_t previous_tsc, last_tsc;
    GArray *observations;
    guint nr_observed; /* of those, handed out */
};

void unpacker_init(struct unpacker *unpacker);
void unpacker_release(struct unpacker *unpacker);

/* Unpacks JSON into unpacker->text. Returns 0, CHUNK_DAMAGED, or -E2BIG with diag filled. */
int unpacker_text(struct unpacker *unpacker, const struct block_part *part, const uint8_t *frame,
                  struct diag *diag);

/*
 * Takes the place of the last chunk. With no `columns`, the samples are left out. Returns 0,
 * CHUNK_DAMAGED, or -errno with diag filled.
 */
int unpacker_open(struct unpacker *unpacker, const struct block *block, const uint8_t *frames,
                  uint32_t columns, struct diag *diag);

/* Adds the next events to an empty batch and returns 0, or adds none and returns CHUNK_DAMAGED. */
int unpacker_read(struct unpacker *unpacker, struct batch *batch);

/* Drops the events that are left. */
void unpacker_close(struct unpacker *unpacker);

static inline bool unpacker_is_spent(const struct unpacker *unpacker)
{
    return !unpacker->nr_samples && unpacker->nr_observed == unpacker->observations->len;
}

#endif
