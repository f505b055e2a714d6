/*
 * common/input/range.h - narrow an input to a range of time.
 *
 * What came before the range still decides which memory is there, and in which order it came. So
 * earlier mappings, scans and first touches stay. Of what came after, names and the recording's end
 * stay. So do all the counters' readings, which tell their values at the range's ends. Visitors see
 * observations at their own times, and earlier first touches at the range's first.
 */
#ifndef COMMON_INPUT_RANGE_H
#define COMMON_INPUT_RANGE_H

#include "common/input/reader.h"

static inline bool range_is_past(const struct input_info *info, uint64_t time)
{
    return info->is_narrowed && time > info->range.last;
}

/* True if the stream's samples tell of memory that arrives, and so stay. */
bool range_keeps_earlier(const struct input_info *info, uint64_t stream);

/*
 * Drops from the batch what info->range leaves out. `columns` are those that it holds, with
 * COLUMN_STREAM. Returns false if no later batch can matter.
 */
bool range_clip(const struct input_info *info, uint32_t columns, struct batch *batch);

#endif
