#include "common/events/samples.h"

#include <glib.h>

void samples_reserve(struct samples *samples, size_t count)
{
    if (count <= samples->capacity)
        return;
    samples->capacity = MAX(count, 2 * samples->capacity);
    for (size_t c = 0; c < NR_COLUMNS; c++)
        samples->column[c] = g_renew(uint64_t, samples->column[c], samples->capacity);
}

void samples_append(struct samples *samples, const struct sample *sample)
{
    samples_reserve(samples, samples->count + 1);
    for (size_t c = 0; c < NR_COLUMNS; c++)
        samples->column[c][samples->count] = sample->value[c];
    samples->count++;
}

void samples_release(struct samples *samples)
{
    for (size_t c = 0; c < NR_COLUMNS; c++)
        g_free(samples->column[c]);
    *samples = (struct samples){ 0 };
}
