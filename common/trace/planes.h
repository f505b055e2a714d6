/* common/trace/planes.h - a column of integers as byte planes, which zstd compresses best. */
#ifndef COMMON_TRACE_PLANES_H
#define COMMON_TRACE_PLANES_H

#include "common/trace/block.h"

/*
 * Sets the part's encoding, width and base, and writes width * count bytes to `planes`, which
 * has room for 8 * count. `count` is not 0.
 */
void planes_encode(const uint64_t *values, size_t count, bool as_deltas, struct block_part *part,
                   uint8_t *planes);

/* A column that is being decoded. Zeroed, it holds 0 throughout. */
struct planes {
    const uint8_t *next; /* in the first plane */
    size_t stride;
    uint64_t base;
    uint8_t width;
    bool are_deltas;
};

static inline struct planes planes_of(const struct block_part *part, const uint8_t *planes,
                                      size_t count)
{
    return (struct planes){ planes, count, part->base, part->width,
                            part->encoding == ENCODING_DELTA_PLANES };
}

/* Decodes the next `count` values. */
void planes_decode(struct planes *planes, size_t count, uint64_t *values);

#endif
