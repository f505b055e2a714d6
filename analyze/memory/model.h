/*
 * analyze/memory/model.h - turn samples and observations into the activity of pages.
 *
 * Where an input has scans, only they can tell what was freed and what is shared. So a touch or
 * a sample on a page not known to be resident waits for its process's next scan: the freed pages
 * leave first, and then the new ones arrive in the order of their touches (order.h).
 */
#ifndef ANALYZE_MEMORY_MODEL_H
#define ANALYZE_MEMORY_MODEL_H

#include "analyze/memory/activity.h"
#include "analyze/memory/pages.h"
#include "analyze/memory/places.h"
#include "analyze/memory/reference.h"
#include "common/base/diag.h"

struct model_setup {
    struct pages *pages; /* a first walk, without a sink, finds them; later ones need them sorted */
    struct places *places; /* fresh */
    bool has_scans;
    /* If set, every page arrives at the start, in this order, and none leaves. */
    const uint32_t *assumed_order;
    uint64_t origin;     /* the input's time at its start */
    bool starts_late;    /* time 0 holds an earlier part of the run, whose peaks do not count */
    uint64_t peak_bytes; /* if known: pages that no scan confirms leave, to keep within it */
    uint64_t nr_scored;  /* for cutting the samples into blocks */
    struct activity_sink sink; /* `take` may be NULL */
};

struct model_peaks {
    uint64_t scanned_bytes; /* after a round of scans */
    uint64_t touched_bytes; /* with the pages that no scan confirmed */
    uint64_t pages;
    uint64_t guessed_bytes; /* in all: arrived at a time that no touch tells */
};

struct model;

struct model *model_new(const struct model_setup *setup);

/* These two return 0, or -E2BIG with diag filled. The time counts from the input's start. */
int model_refer(struct model *model, const struct stretch *stretch, struct diag *diag);
int model_observe(struct model *model, uint64_t time, const struct observation *observation,
                  struct diag *diag);

/* Delivers what is still waiting, and frees the model. */
struct model_peaks model_finish(struct model *model);

#endif
