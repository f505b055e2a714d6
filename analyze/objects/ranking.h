/* analyze/objects/ranking.h - objects of one kind, and the weight that fell on each. */
#ifndef ANALYZE_OBJECTS_RANKING_H
#define ANALYZE_OBJECTS_RANKING_H

#include <jansson.h>

#include "analyze/objects/distinct.h"
#include "analyze/survey/weighing.h"

/* The strings are interned, or NULL if unknown. */
struct object_key {
    const char *name, *file;
    uint32_t line;     /* 0 if unknown */
    const void *which; /* tells namesakes apart */
};

struct object {
    struct object_key key;
    struct tally tally;
    uint64_t bytes;        /* 0 if unknown */
    uint64_t live_bytes;   /* of a site */
    struct distinct pages; /* that code was seen to access */
    uint32_t number;       /* in order of first sight */
};

GHashTable *ranking_new(void);

/* Returns the key's object, which lasts as long as the ranking. */
struct object *ranking_get(GHashTable *ranking, struct object_key key);

/* Gives each object of code the size of its pages. */
void ranking_size_by_pages(GHashTable *ranking, uint64_t page_size);

/* Lets each site's peak count from now on. */
void ranking_forget_peaks(GHashTable *ranking);

/* Returns the heaviest, and those with the most weight per byte, as the report lists them. */
json_t *ranking_json(GHashTable *ranking, double total_weight);

#endif
