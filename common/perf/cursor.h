/* common/perf/cursor.h - read the fields of perf's structures without leaving their bounds. */
#ifndef COMMON_PERF_CURSOR_H
#define COMMON_PERF_CURSOR_H

#include <glib.h>
#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Reading past the end yields zeros and sets `overrun`. */
struct cursor {
    const uint8_t *at, *end;
    bool overrun;
};

/* Moves past `count` items of `size` bytes and returns the first, or NULL. */
static inline const uint8_t *take(struct cursor *cursor, uint64_t count, size_t size)
{
    const uint8_t *first = cursor->at;

    if (count > (size_t)(cursor->end - cursor->at) / size) {
        cursor->overrun = true;
        return NULL;
    }
    cursor->at += count * size;
    return first;
}

static inline uint64_t take_integer(struct cursor *cursor, size_t size)
{
    const uint8_t *bytes = take(cursor, 1, size);
    uint64_t value = 0;

    if (bytes)
        memcpy(&value, bytes, size);
    return value;
}

static inline uint64_t take64(struct cursor *cursor)
{
    return take_integer(cursor, sizeof(uint64_t));
}

static inline uint32_t take32(struct cursor *cursor)
{
    return (uint32_t)take_integer(cursor, sizeof(uint32_t));
}

static inline uint64_t take_if(struct cursor *cursor, uint64_t present)
{
    return present ? take64(cursor) : 0;
}

/* The kernel's longest text is a path. */
static inline const char *take_text(struct cursor *cursor)
{
    if (memchr(cursor->at, '\0', MIN((size_t)(cursor->end - cursor->at), PATH_MAX)))
        return (const char *)cursor->at;
    cursor->overrun = true;
    return "";
}

#endif
