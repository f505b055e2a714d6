#include "common/trace/lookup.h"

#include <stdlib.h>

#include "common/base/compare.h"
#include "common/trace/planes.h"

void lookup_encode(const uint64_t *values, size_t count, struct block_part *part, uint8_t *out)
{
    g_autofree uint64_t *list = g_memdup2(values, count * sizeof(*values));
    g_autofree uint64_t *indexes = g_new(uint64_t, count);
    size_t length = 1;

    qsort(list, count, sizeof(*list), compare_uint64);
    for (size_t i = 1; i < count; i++)
        if (list[i] != list[length - 1])
            list[length++] = list[i];
    for (size_t i = 0; i < count; i++) {
        const uint64_t *entry = bsearch(&values[i], list, length, sizeof(*list), compare_uint64);

        indexes[i] = (uint64_t)(entry - list);
    }
    planes_encode(indexes, count, false, part, out);
    part->encoding = ENCODING_LOOKUP;
    part->base = length;
    out += part->width * count;
    for (size_t i = 0; i < length; i++)
        for (size_t plane = 0; plane < sizeof(*list); plane++)
            out[plane * length + i] = (uint8_t)((list[i] - (i ? list[i - 1] : 0)) >> (8 * plane));
}

uint64_t lookup_size(const struct block_part *part, size_t count)
{
    return part->base > count ? UINT64_MAX : part->width * count + part->base * sizeof(uint64_t);
}

bool lookup_decode(const struct block_part *part, const uint8_t *data, size_t count,
                   uint64_t *values)
{
    struct planes indexes = { data, count, .width = part->width };
    struct planes steps = { data + part->width * count, part->base, .width = sizeof(uint64_t) };
    g_autofree uint64_t *list = g_new(uint64_t, part->base);

    planes_decode(&indexes, count, values);
    planes_decode(&steps, part->base, list);
    for (size_t i = 1; i < part->base; i++)
        list[i] += list[i - 1];
    for (size_t i = 0; i < count; i++) {
        if (values[i] >= part->base)
            return false;
        values[i] = list[values[i]];
    }
    return true;
}
