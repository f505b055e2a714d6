#include "common/trace/block.h"

#include <xxhash.h>

_Static_assert(G_BYTE_ORDER == G_LITTLE_ENDIAN, "descriptors are copied as they lie in the file");
_Static_assert(sizeof(struct block_head) == 48 && sizeof(struct block_part) == 16, "file layout");

static const uint32_t skippable_magic = 0x184d2a5a;
static const char sync_marker[8] = { '\x89', 'P', 'A', 'C', 'T', '\r', '\n', '\x1a' };

enum {
    SYNC_AT = offsetof(struct block_head, sync)
};

/* All of the descriptor but the checksum that ends it. */
static size_t checked_size(const struct block *block)
{
    return sizeof(block->head) + block->head.nr_parts * sizeof(block->parts[0]);
}

void block_append(GByteArray *out, struct block *block, const uint8_t *frames)
{
    const size_t size = checked_size(block);
    const uint64_t stored = block_stored_size(block);

    block->head.magic = skippable_magic;
    block->head.length = (uint32_t)(size + sizeof(uint32_t) - SYNC_AT);
    block->head.frames_checksum = XXH32(frames, stored, 0);
    memcpy(block->head.sync, sync_marker, sizeof(sync_marker));

    const uint32_t checksum = XXH32(block, size, 0);

    g_byte_array_append(out, (const uint8_t *)block, (guint)size);
    g_byte_array_append(out, (const uint8_t *)&checksum, sizeof(checksum));
    g_byte_array_append(out, frames, (guint)stored);
}

size_t block_parse(const uint8_t *data, size_t size, struct block *block)
{
    uint32_t checksum;

    if (size < sizeof(block->head))
        return 0;
    memcpy(&block->head, data, sizeof(block->head));

    /* The frame's length places the checksum, so that a later version may put more before it. */
    const size_t total = (size_t)block->head.length + SYNC_AT;

    if (block->head.magic != skippable_magic || total > MIN(size, 1U << 16) ||
        total < checked_size(block) + sizeof(checksum))
        return 0;
    memcpy(&checksum, data + total - sizeof(checksum), sizeof(checksum));
    if (checksum != XXH32(data, total - sizeof(checksum), 0))
        return 0;
    memcpy(block, data, checked_size(block));
    return total;
}

uint64_t block_stored_size(const struct block *block)
{
    uint64_t size = 0;

    for (size_t i = 0; i < block->head.nr_parts; i++)
        size += block->parts[i].stored;
    return size;
}

bool block_frames_intact(const struct block *block, const uint8_t *frames, size_t size)
{
    const uint64_t stored = block_stored_size(block);

    return stored <= size && XXH32(frames, stored, 0) == block->head.frames_checksum;
}

size_t block_search(const uint8_t *data, size_t size)
{
    const uint8_t *found =
        size > SYNC_AT ? memmem(data + SYNC_AT, size - SYNC_AT, sync_marker, sizeof(sync_marker))
                       : NULL;

    return found ? (size_t)(found - data) - SYNC_AT : size;
}

bool block_starts_trace(const uint8_t *data, size_t size)
{
    if (size >= SYNC_AT + sizeof(sync_marker))
        return memcmp(data + SYNC_AT, sync_marker, sizeof(sync_marker)) == 0;
    return memcmp(data, &skippable_magic, MIN(size, sizeof(skippable_magic))) == 0;
}
