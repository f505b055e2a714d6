/* analyze/policies/parts/select.h - order statistics without sorting. */
#ifndef ANALYZE_POLICIES_PARTS_SELECT_H
#define ANALYZE_POLICIES_PARTS_SELECT_H

#include <stdint.h>

/*
 * Returns the value that sorting would put at `rank`, which is below `count`. Leaves it there,
 * with none greater before it and none less behind it.
 */
uint64_t select_rank(uint64_t *values, uint32_t count, uint32_t rank);

#endif
