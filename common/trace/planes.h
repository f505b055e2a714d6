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

void planes_decode(const struct block_part *part, const uint8_t *planes, size_t count,
                   uint64_t *values);

#endif
