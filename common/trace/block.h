/* common/trace/block.h - the descriptor that precedes each block of a trace (docs/formats.md). */
#ifndef COMMON_TRACE_BLOCK_H
#define COMMON_TRACE_BLOCK_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    TRACE_VERSION = 1,
    MAX_CHUNK_SAMPLES = 1 << 20,
    MAX_PART_BYTES = 1 << 27, /* before compression */
    MAX_PARTS = 255,
};

enum block_kind {
    BLOCK_HEADER,
    BLOCK_CHUNK,
    BLOCK_INDEX
};

/* Ids below this are an enum column. */
enum {
    PART_JSON = 128
};

/* Of a block or a part: a reader that does not know it must refuse the trace. */
enum {
    FLAG_REQUIRED = 1
};

enum encoding {
    ENCODING_TEXT,
    ENCODING_CONSTANT,
    ENCODING_PLANES,
    ENCODING_DELTA_PLANES,
    ENCODING_LOOKUP
};

/* Both layouts are the file's own, little-endian. */
struct __attribute__((packed)) block_part {
    uint8_t id;
    uint8_t flags;
    uint8_t encoding;
    uint8_t width;   /* byte planes */
    uint32_t stored; /* bytes of its zstd frame; 0 for a constant */
    uint64_t base;   /* the constant, what planes add to, or the length of text or a list */
};

struct __attribute__((packed)) block_head {
    uint32_t magic;  /* of a zstd skippable frame */
    uint32_t length; /* of the rest of that frame */
    char sync[8];
    uint8_t version;
    uint8_t kind;
    uint8_t flags;
    uint8_t nr_parts;
    uint32_t sequence;
    uint32_t nr_samples;
    uint64_t first, last; /* TSC */
    uint32_t frames_checksum;
};

struct block {
    struct block_head head;
    struct block_part parts[MAX_PARTS];
};

/* Appends descriptor and frames, after filling in the magic, length, sync marker and checksums. */
void block_append(GByteArray *out, struct block *block, const uint8_t *frames);

/* Returns the size of the intact descriptor at `data`, or 0 if there is none. */
size_t block_parse(const uint8_t *data, size_t size, struct block *block);

/* Returns the bytes of the frames that follow the descriptor. */
uint64_t block_stored_size(const struct block *block);

/* True if the `size` bytes after the descriptor hold all of its frames, unchanged. */
bool block_frames_intact(const struct block *block, const uint8_t *frames, size_t size);

/* Returns the offset of the next place where a descriptor may start, or `size`. */
size_t block_search(const uint8_t *data, size_t size);

/* True if the file begins as a trace does, however early it was cut. */
bool block_starts_trace(const uint8_t *data, size_t size);

#endif
