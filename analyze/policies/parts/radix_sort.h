/* analyze/policies/parts/radix_sort.h - sorts integers in linear time. */
#ifndef ANALYZE_POLICIES_PARTS_RADIX_SORT_H
#define ANALYZE_POLICIES_PARTS_RADIX_SORT_H

#include <stdint.h>

/*
 * Writes the values to `sorted`, lowest first, and leaves `values` in disorder. They must already
 * be in the order of their lowest `nr_ordered_bits`, a multiple of 8.
 */
void radix_sort(uint64_t *values, uint32_t count, uint32_t nr_ordered_bits, uint64_t *sorted);

#endif
