/*
 * analyze/policies/parts/criticality.h - what PACT and Tierce share.
 *
 * Only the slow tier is sampled. A window's stalls are divided among its samples, and add up to
 * each page's access criticality, or PAC. Demotion is the kernel's: least recently used first.
 */
#ifndef ANALYZE_POLICIES_PARTS_CRITICALITY_H
#define ANALYZE_POLICIES_PARTS_CRITICALITY_H

#include "analyze/policies/parts/recency.h"
#include "analyze/policies/parts/sampler.h"
#include "common/base/speed.h"

/* The parameters that both declare first. */
enum {
    PAC_PERIOD,
    PAC_STALL,
    PAC_MAX_MLP,
    PAC_COOLING,
    PAC_COOL_AFTER,
    PAC_EAGER,
    NR_PAC_PARAMS
};

/* clang-format off */
#define PAC_PARAMS(default_period)                                                                 \
    [PAC_PERIOD] = PERIOD_PARAM(default_period),                                                   \
    [PAC_STALL] = { "k", PARAM_REAL, "771", "cycles that a lone miss to the slow tier stalls",     \
                    .min = 1, .max = 1e6 },                                                        \
    [PAC_MAX_MLP] = { "max-mlp", PARAM_REAL, "16", "the most MLP that it believes",                \
                      .min = 1, .max = 1000 },                                                     \
    [PAC_COOLING] = { "cooling", PARAM_REAL, "1", "the share of a score that outlasts a cooling",  \
                      .max = 1, .trials = "1/0.5" },                                               \
    [PAC_COOL_AFTER] = { "cool-after", PARAM_COUNT, "200000",                                      \
                         "samples between coolings, checked every 5 s", .min = 1, .max = 1e15 },   \
    [PAC_EAGER] = { "eager", PARAM_PAGES, "0",                                                     \
                    .help = "how far demotion runs ahead of promotion" }
/* clang-format on */

enum {
    PAC_QUEUE_LIMIT = 65536
};

/* A window adds less than 2^35 to a score, and there are at most a million. */
#define LARGEST_PAC (UINT64_MAX >> 2)

struct critical_page {
    uint64_t pac : 62;
    bool is_tracked : 1, is_queued : 1;
};

struct staged_sample {
    uint32_t page, count;
};

struct criticality {
    const struct tiering *tiering;
    double params[NR_PAC_PARAMS];
    struct sampler sampler;
    struct critical_page *pages;
    uint32_t *coolings_had; /* by page; untouched until the first cooling */
    struct recency recency; /* of the fast pages */

    struct staged_sample *staged; /* in this window */
    uint32_t nr_staged;
    uint64_t nr_accepted, nr_dropped; /* the counts of those staged, and of the rest */
    uint32_t nr_promoted;

    double mlp;
    uint64_t cooling_checked, cooled_at_sample;
    uint32_t nr_coolings;
    bool has_scored, has_read_mlp, has_lacked_mlp, has_dropped;
};

void criticality_init(struct criticality *criticality, const struct tiering *tiering,
                      const double *params);
void criticality_release(struct criticality *criticality);

/* Hooks for a policy whose state begins with its struct criticality. */
void criticality_arrived(void *state, const struct activity *arrival);
void criticality_left(void *state, uint32_t page, enum tier from);
void criticality_accessed(void *state, const struct activity *access);

/* Returns the stall cycles of `misses` for each sample of a window that has samples. */
uint64_t criticality_score(struct criticality *criticality, double misses);

/* For criticality_of. */
void criticality_cool(struct criticality *criticality, uint32_t page);

/* Returns the page, cooled up to date. */
static inline struct critical_page *criticality_of(struct criticality *criticality, uint32_t page)
{
    if (criticality->nr_coolings)
        criticality_cool(criticality, page);
    return &criticality->pages[page];
}

/* Adds the score for each count of the `i`th staged sample. Returns the page as it was before. */
static inline struct critical_page criticality_charge(struct criticality *criticality, uint32_t i,
                                                      uint64_t score)
{
    const struct staged_sample *sample = &criticality->staged[i];
    struct critical_page *page = criticality_of(criticality, sample->page);
    const struct critical_page before = *page;

    if (i + PREFETCH_AHEAD < criticality->nr_staged)
        __builtin_prefetch(&criticality->pages[sample[PREFETCH_AHEAD].page]);
    *page = (struct critical_page){
        .pac = (before.pac + score * sample->count) & LARGEST_PAC,
        .is_tracked = true,
        .is_queued = before.is_queued,
    };
    return before;
}

/* Adds the page to the queue (of uint32_t), unless it is there or the queue is full. */
void criticality_enqueue(struct criticality *criticality, GArray *queue, uint32_t page);

/* For each page that was queued. */
void criticality_promote(struct criticality *criticality, uint32_t page);

/* After the promotions: demotes eagerly, cools if that is due, and starts the next window. */
void criticality_end_window(struct criticality *criticality);

void criticality_explain(const struct criticality *criticality, json_t *findings);

#endif
