#include "common/events/samples.h"

#include <glib.h>

void samples_reserve(struct samples *samples, size_t count)
{
    if (count <= samples->capacity)
        return;
    samples->capacity = MAX(count, 2 * samples->capacity);
    samples->constant = 0;
    for (size_t c = 0; c < NR_COLUMNS; c++)
        samples->column[c] = g_renew(uint64_t, samples->column[c], samples->capacity);
}

void samples_append(struct samples *samples, const struct sample *sample)
{
    samples_reserve(samples, samples->count + 1);
    for (size_t c = 0; c < NR_COLUMNS; c++)
        samples->column[c][samples->count] = sample->value[c];
    samples->count++;
    samples->constant = 0;
}

void samples_fill(struct samples *samples, enum column column, uint64_t value)
{
    uint64_t *values = samples->column[column];
    const size_t capacity = samples->capacity;

    if (!capacity || ((samples->constant & COLUMN_BIT(column)) && values[0] == value))
        return;
    for (size_t i = 0; i < capacity; i++)
        values[i] = value;
    samples->constant |= COLUMN_BIT(column);
}

void samples_release(struct samples *samples)
{
    for (size_t c = 0; c < NR_COLUMNS; c++)
        g_free(samples->column[c]);
    *samples = (struct samples){ 0 };
}
