/*
 * tests/fuzz/seal.h - make a trace of an unsealed one, whose parts are not compressed and whose
 * markers and checksums do not count. Mutations of a real trace would not get past those.
 */
#ifndef TESTS_FUZZ_SEAL_H
#define TESTS_FUZZ_SEAL_H

#include <zstd.h>

#include "common/perf/cursor.h"
#include "common/trace/block.h"

static inline uint32_t append_frame(GByteArray *frames, const uint8_t *plain, size_t size)
{
    static ZSTD_CCtx *zstd;
    const guint at = frames->len;
    const size_t room = ZSTD_compressBound(size);

    zstd = zstd ? zstd : ZSTD_createCCtx();
    g_byte_array_set_size(frames, at + (guint)room);

    const guint stored = (guint)ZSTD_compressCCtx(zstd, frames->data + at, room, plain, size, -5);

    g_byte_array_set_size(frames, at + stored);
    return stored;
}

/* Text ends at a NUL, so that a mutation may change its length. */
static inline void seal_part(struct cursor *cursor, struct block_part *part, GByteArray *frames)
{
    const size_t left = (size_t)(cursor->end - cursor->at);
    const bool is_text = part->encoding == ENCODING_TEXT;
    const size_t size = is_text ? strnlen((const char *)cursor->at, left) : MIN(part->stored, left);

    part->stored = size ? append_frame(frames, take(cursor, size, 1), size) : 0;
    if (is_text) {
        part->base = size;
        take(cursor, 1, 1);
    }
}

static inline GByteArray *seal(const uint8_t *data, size_t size)
{
    GByteArray *trace = g_byte_array_new();
    struct cursor cursor = { data, data + size, false };
    struct block block;

    for (const uint8_t *head, *parts; (head = take(&cursor, 1, sizeof(block.head)));) {
        memcpy(&block.head, head, sizeof(block.head));
        parts = take(&cursor, block.head.nr_parts, sizeof(*block.parts));
        if (!parts)
            break;
        memcpy(block.parts, parts, block.head.nr_parts * sizeof(*block.parts));

        g_autoptr(GByteArray) frames = g_byte_array_sized_new(1);

        for (size_t i = 0; i < block.head.nr_parts; i++)
            seal_part(&cursor, &block.parts[i], frames);
        block_append(trace, &block, frames->data);
    }
    return trace;
}

#endif
