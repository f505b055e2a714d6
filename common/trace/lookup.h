/* common/trace/lookup.h - a column as indexes into the list of its values, where they repeat. */
#ifndef COMMON_TRACE_LOOKUP_H
#define COMMON_TRACE_LOOKUP_H

#include "common/trace/block.h"

/*
 * Sets the part's encoding, width and base, and writes lookup_size() bytes to `out`, which has
 * room for 16 * count. The values are not all equal.
 */
void lookup_encode(const uint64_t *values, size_t count, struct block_part *part, uint8_t *out);

/* Returns the bytes that the part unpacks to; UINT64_MAX for an impossible part. */
uint64_t lookup_size(const struct block_part *part, size_t count);

/* False if an index is past the list. */
bool lookup_decode(const struct block_part *part, const uint8_t *data, size_t count,
                   uint64_t *values);

#endif
