/* analyze/objects/distinct.h - count distinct pages in bounded memory. */
#ifndef ANALYZE_OBJECTS_DISTINCT_H
#define ANALYZE_OBJECTS_DISTINCT_H

#include <glib.h>
#include <stdint.h>

enum {
    /* Larger counts are estimates, with a standard error of about 1%. */
    MOST_EXACT_PAGES = 16384
};

/* Starts zeroed. */
struct distinct {
    GHashTable *hashes; /* of the pages whose hash is at most UINT64_MAX >> halvings */
    uint32_t halvings;
};

void distinct_add(struct distinct *distinct, uint32_t space, uint64_t page);
uint64_t distinct_count(const struct distinct *distinct);
void distinct_release(struct distinct *distinct);

#endif
