/*
 * analyze/policies/parts/touches.h - the accesses between samples, which page tables see too.
 *
 * They are drawn as a Poisson process at rates that come from earlier samples only. A sample of a
 * page that has no recent one says little about that page and much about those never sampled, so
 * its accesses are shared by the narrowest neighbourhood that has one: 64 pages, 512, or all that
 * are resident. The rates add up to the program's.
 */
#ifndef ANALYZE_POLICIES_PARTS_TOUCHES_H
#define ANALYZE_POLICIES_PARTS_TOUCHES_H

#include "analyze/policies/policy.h"

#define TOUCHES_MEMORY_PARAM                                                                       \
    {                                                                                              \
        "memory", PARAM_TIME, "2s",                                                                \
            "unsampled accesses follow the samples of the last one or "                            \
            "two such spans",                                                                      \
            .min = 1e6, .max = 1e15                                                                \
    }

/* Accesses in the epoch of the last sample, and in the one before. */
struct recent_accesses {
    float latest, earlier;
    uint32_t epoch;
};

struct neighbourhood {
    struct recent_accesses accesses;
    uint32_t nr_resident;
};

struct touches {
    const struct tiering *tiering;
    GRand *random;
    uint64_t epoch_ns;
    struct recent_accesses *by_page, everywhere;
    struct neighbourhood *narrow, *wide; /* by group */
    bool has_any;

    /* These follow tiering->now. */
    uint64_t epoch_end, counted_since;
    uint32_t epoch;
};

void touches_init(struct touches *touches, const struct tiering *tiering, uint64_t epoch_ns);
void touches_release(struct touches *touches);

/* Tells the user what stands in for the accesses that were not sampled. */
void touches_note(const struct touches *touches);

void touches_arrived(struct touches *touches, uint32_t page);
void touches_left(struct touches *touches, uint32_t page);

/* Takes a scored sample, or a store from a stream that counts stores. */
void touches_learn(struct touches *touches, const struct activity *access);

/* Draws the nanoseconds until a resident page's next unsampled access; may be infinite. */
double touches_wait(struct touches *touches, uint32_t page);

typedef void touch_fn(void *context, uint32_t page, double wait_ns);

/*
 * Draws the same for the slow pages from `first` up to `end`, and reports waits under `span_ns`.
 * It passes over neighbourhoods without a recent sample at no cost per page.
 */
void touches_within(struct touches *touches, uint32_t first, uint32_t end, double span_ns,
                    touch_fn *report, void *context);

/* A page's time stamp, in milliseconds that may wrap. */
static inline uint32_t touches_stamp(const struct touches *touches)
{
    return (uint32_t)(touches->tiering->now / 1000000);
}

/* Draws whether a resident page has had an unsampled access since the stamp. */
static inline bool touches_since(struct touches *touches, uint32_t page, uint32_t stamp)
{
    return touches_wait(touches, page) < (touches_stamp(touches) - stamp) * 1e6;
}

#endif
