/*
 * common/trace/bulk.h - keep what a trace's JSON takes in memory in proportion to the file.
 *
 * zstd can put gigabytes of values into kilobytes. A reader refuses a trace whose bulk outgrows
 * its size, and a writer pads the rare part that compresses so well (docs/formats.md).
 */
#ifndef COMMON_TRACE_BULK_H
#define COMMON_TRACE_BULK_H

#include <stddef.h>
#include <stdint.h>

/* A unit of bulk takes about 50 bytes once it is parsed. */
enum {
    FREE_BULK = 1 << 22,
    BULK_PER_FILE_BYTE = 16,
    TEXT_BYTES_PER_BULK = 16
};

static inline uint64_t bulk_of(const uint8_t *json, size_t size)
{
    static const uint8_t of_mark[256] = { [','] = 1, ['"'] = 1, [':'] = 4, ['['] = 4, ['{'] = 4 };
    uint64_t bulk = size / TEXT_BYTES_PER_BULK;

    for (size_t i = 0; i < size; i++)
        bulk += of_mark[json[i]];
    return bulk;
}

/* Returns how long a trace must be up to the end of the part that brings its bulk to this. */
static inline uint64_t bulk_least_size(uint64_t bulk)
{
    return bulk > FREE_BULK ? (bulk - FREE_BULK) / BULK_PER_FILE_BYTE : 0;
}

#endif
