#include "common/trace/planes.h"

#include "common/base/speed.h"

/* Samples that are coded together, within the first-level cache. */
enum {
    TILE = 1024
};

static uint64_t zigzag(uint64_t delta)
{
    return (delta << 1) ^ (0 - (delta >> 63));
}

static uint64_t unzigzag(uint64_t code)
{
    return (code >> 1) ^ (0 - (code & 1));
}

static inline uint64_t code_at(const uint64_t *values, size_t i, bool as_deltas, uint64_t base)
{
    return as_deltas ? zigzag(values[i] - values[i - 1]) : values[i] - base;
}

/* A plane at a time, since planes a power of two apart would share the cache's sets. */
static inline void split(const uint64_t *restrict values, size_t count, bool as_deltas,
                         const struct block_part *part, uint8_t *restrict planes)
{
    const uint64_t base = part->base;
    uint64_t codes[TILE] = { 0 };

    for (size_t at = 0; at < count; at += TILE) {
        const size_t size = MIN(count - at, TILE);

        for (size_t i = as_deltas && at == 0; i < size; i++)
            codes[i] = code_at(values, at + i, as_deltas, base);
        for (size_t plane = 0; plane < part->width; plane++)
            for (size_t i = 0; i < size; i++)
                planes[plane * count + at + i] = (uint8_t)(codes[i] >> (8 * plane));
    }
}

TUNED_TO_CPU void planes_encode(const uint64_t *values, size_t count, bool as_deltas,
                                struct block_part *part, uint8_t *planes)
{
    uint64_t base = values[0];
    uint64_t bits = 0;

    for (size_t i = 1; i < count && !as_deltas; i++)
        base = MIN(base, values[i]);
    for (size_t i = as_deltas; i < count; i++)
        bits |= code_at(values, i, as_deltas, base);
    part->base = base;
    part->width = (uint8_t)(bits ? 8 - __builtin_clzll(bits) / 8 : 0);
    part->encoding = !bits       ? ENCODING_CONSTANT
                     : as_deltas ? ENCODING_DELTA_PLANES
                                 : ENCODING_PLANES;
    split(values, count, as_deltas, part, planes);
}

/* With a constant width the planes are joined in registers, many samples at once. */
static inline void join(const uint8_t *restrict planes, size_t stride, size_t width, size_t count,
                        uint64_t *restrict codes)
{
    for (size_t i = 0; i < count; i++) {
        uint32_t halves[2] = { 0 };

        for (size_t plane = 0; plane < width; plane++)
            halves[plane / 4] |= (uint32_t)planes[plane * stride + i] << (plane % 4 * 8);
        codes[i] = (uint64_t)halves[1] << 32 | halves[0];
    }
}

static void join_any(const uint8_t *planes, size_t stride, size_t width, size_t count,
                     uint64_t *codes)
{
    /* clang-format off */
    switch (width) {
    case 0: join(planes, stride, 0, count, codes); break;
    case 1: join(planes, stride, 1, count, codes); break;
    case 2: join(planes, stride, 2, count, codes); break;
    case 3: join(planes, stride, 3, count, codes); break;
    case 4: join(planes, stride, 4, count, codes); break;
    case 5: join(planes, stride, 5, count, codes); break;
    case 6: join(planes, stride, 6, count, codes); break;
    case 7: join(planes, stride, 7, count, codes); break;
    default: join(planes, stride, 8, count, codes); break;
    }
    /* clang-format on */
}

TUNED_TO_CPU void planes_decode(struct planes *planes, size_t count, uint64_t *values)
{
    uint64_t base = planes->base;

    join_any(planes->next, planes->stride, planes->width, count, values);
    if (planes->are_deltas) {
        for (size_t i = 0; i < count; i++)
            values[i] = unzigzag(values[i]);
#pragma GCC unroll 4
        for (size_t i = 0; i < count; i++)
            values[i] = base += values[i];
    } else {
        for (size_t i = 0; i < count; i++)
            values[i] += base;
    }
    planes->base = base;
    if (planes->width)
        planes->next += count;
}
