#include "common/trace/planes.h"

static uint64_t zigzag(uint64_t delta)
{
    return (delta << 1) ^ (0 - (delta >> 63));
}

static uint64_t unzigzag(uint64_t code)
{
    return (code >> 1) ^ (0 - (code & 1));
}

void planes_encode(const uint64_t *values, size_t count, bool as_deltas, struct block_part *part,
                   uint8_t *planes)
{
    uint64_t base = values[0];
    uint64_t bits = 0;

    for (size_t i = 1; i < count && !as_deltas; i++)
        base = MIN(base, values[i]);
    for (size_t i = 0; i < count; i++) {
        const uint64_t code =
            as_deltas ? zigzag(values[i] - (i ? values[i - 1] : base)) : values[i] - base;

        bits |= code;
        for (size_t plane = 0; plane < sizeof(code); plane++)
            planes[plane * count + i] = (uint8_t)(code >> (8 * plane));
    }
    part->base = base;
    part->width = bits ? (uint8_t)(8 - __builtin_clzll(bits) / 8) : 0;
    part->encoding = !bits       ? ENCODING_CONSTANT
                     : as_deltas ? ENCODING_DELTA_PLANES
                                 : ENCODING_PLANES;
}

void planes_decode(const struct block_part *part, const uint8_t *planes, size_t count,
                   uint64_t *values)
{
    uint64_t base = part->base;

    memset(values, 0, count * sizeof(*values));
    for (size_t plane = 0; plane < part->width; plane++)
        for (size_t i = 0; i < count; i++)
            values[i] |= (uint64_t)planes[plane * count + i] << (8 * plane);
    if (part->encoding == ENCODING_DELTA_PLANES)
        for (size_t i = 0; i < count; i++)
            values[i] = base += unzigzag(values[i]);
    else
        for (size_t i = 0; i < count; i++)
            values[i] += base;
}
