/* common/input/hold.h - keep only the part of a mapped file that is being read in our memory. */
#ifndef COMMON_INPUT_HOLD_H
#define COMMON_INPUT_HOLD_H

#include <stddef.h>
#include <stdint.h>

enum {
    HOLD_STRIDE = 4 << 20
};

/* Zeroed, it holds no file and does nothing. */
struct hold {
    const uint8_t *start;
    size_t size;
    size_t from; /* the bytes before it have been given back to the page cache */
};

/* Gives back all of the file, which stays readable. */
void hold_nothing(struct hold *hold);

void hold_advance(struct hold *hold, size_t position);

/* Tells how far a pass from the start has come. Cheap enough for every record. */
static inline void hold_near(struct hold *hold, size_t position)
{
    if (position > hold->from + 2 * (size_t)HOLD_STRIDE)
        hold_advance(hold, position);
}

#endif
