/*
 * common/input/range.h - narrow an input to a range of time.
 *
 * What came before the range still decides which memory is there, and in which order it came. So
 * earlier mappings, scans and first touches stay, as do the counters' readings, for a baseline.
 * Of what came after, only names stay. Visitors see them all in order, at the range's ends.
 */
#ifndef COMMON_INPUT_RANGE_H
#define COMMON_INPUT_RANGE_H

#include "common/input/reader.h"

/* True if the stream's samples tell of memory that arrives, and so stay. */
bool range_keeps_earlier(const struct input_info *info, uint64_t stream);

/*
 * Drops from the batch what info->range leaves out. `columns` are those that it holds, with
 * COLUMN_STREAM. Returns false if no later batch can matter.
 */
bool range_clip(const struct input_info *info, uint32_t columns, struct batch *batch);

#endif
