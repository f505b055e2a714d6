#include "analyze/policies/parts/reservoir.h"

#include <math.h>

void reservoir_init(struct reservoir *reservoir, uint32_t size, GRand *random)
{
    *reservoir = (struct reservoir){
        .values = g_array_new(FALSE, FALSE, sizeof(uint64_t)),
        .size = size,
        .random = random,
        .chance = 1,
    };
}

void reservoir_release(struct reservoir *reservoir)
{
    g_array_unref(reservoir->values);
}

static double log_of_uniform(GRand *random)
{
    return log(1 - g_rand_double(random));
}

static void keep(struct reservoir *reservoir, uint64_t value)
{
    GArray *values = reservoir->values;

    if (values->len < reservoir->size) {
        g_array_append_val(values, value);
    } else {
        const gint32 slot = g_rand_int_range(reservoir->random, 0, (gint32)values->len);

        g_array_index(values, uint64_t, slot) = value;
    }
    if (values->len < reservoir->size)
        return;
    reservoir->chance *= exp(log_of_uniform(reservoir->random) / reservoir->size);
    reservoir->skip =
        (uint64_t)fmin(log_of_uniform(reservoir->random) / log1p(-reservoir->chance), 0x1p63);
}

bool reservoir_offer(struct reservoir *reservoir, uint64_t first, uint64_t step, uint64_t count)
{
    uint64_t next = 0;

    while (reservoir->skip < count - next) {
        next += reservoir->skip;
        keep(reservoir, first + step * next++);
    }
    reservoir->skip -= count - next;
    return next > 0;
}
