/* analyze/memory/assumed.h - stand-ins for the pages of a footprint that no sample shows. */
#ifndef ANALYZE_MEMORY_ASSUMED_H
#define ANALYZE_MEMORY_ASSUMED_H

#include "analyze/memory/pages.h"

/*
 * Adds to sorted pages until there are `total`, and sorts them again. The narrowest gaps between
 * known pages fill first: were those left empty, a page's mere existence would tell a policy
 * that it is going to be sampled.
 */
void assume_pages(struct pages *pages, uint32_t total);

/* Returns the pages from 0 to `count` in a seeded random order. Free with g_free. */
uint32_t *assume_order(uint32_t count, uint32_t seed);

#endif
