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

#include <math.h>

#include "analyze/policies/parts/dice.h"
#include "analyze/policies/policy.h"
#include "common/base/units.h"

#define TOUCHES_MEMORY_PARAM                                                                       \
    {                                                                                              \
        "history", PARAM_TIME, "2s",                                                               \
            "unsampled accesses follow the samples of the last one or "                            \
            "two such spans",                                                                      \
            .min = 1e6, .max = 1e15                                                                \
    }

/* Accesses in the present epoch, and in the one before. Any sample makes them positive. */
struct recent_accesses {
    float latest, earlier;
};

/* Its users keep a word of their own here, where it costs them no further cache miss. */
struct touched_page {
    struct recent_accesses accesses;
    uint32_t group; /* its narrow neighbourhood */
    union {
        uint32_t armed_by; /* of a slow page; see scanner.h */
        uint32_t ticket;   /* of a fast one; see reclaimer.h */
    };
};

struct neighbourhood {
    struct recent_accesses accesses;
    uint32_t nr_resident;
    uint32_t wide; /* of a narrow one: the group that holds it */
};

struct touches {
    const struct tiering *tiering;
    struct touched_page *pages;
    struct neighbourhood *narrow, *wide; /* by group */
    struct recent_accesses everywhere;
    float *shares;  /* by narrow group: what each page has of its accesses and the wide one's */
    GArray *active; /* uint32_t: the wide groups with recent accesses */
    bool has_any;

    uint64_t epoch_ns;
    uint64_t epoch_end, counted_since; /* these follow tiering->now */
    struct dice dice;
};

/* It may begin at any time of a run. */
void touches_init(struct touches *touches, const struct tiering *tiering, uint64_t epoch_ns,
                  uint32_t seed);
void touches_release(struct touches *touches);

/* Tells the user what stands in for the accesses that were not sampled. */
void touches_note(const struct touches *touches);

void touches_arrived(struct touches *touches, uint32_t page);
void touches_left(struct touches *touches, uint32_t page);

/* Takes a scored sample, or a store from a stream that counts stores. */
void touches_learn(struct touches *touches, const struct activity *access);

typedef void touch_fn(void *context, uint32_t page, double wait_ns);

/*
 * Draws the next unsampled access of the resident pages from `first` up to `end` that have their
 * bit in `among`, and reports waits under `span_ns`. It passes over neighbourhoods without a
 * recent sample at no cost per page.
 */
void touches_within(struct touches *touches, const uint64_t *among, uint32_t first, uint32_t end,
                    double span_ns, touch_fn *report, void *context);

/* For touches_follow_clock. */
void touches_begin_epoch(struct touches *touches);

static inline void touches_follow_clock(struct touches *touches)
{
    if (__builtin_expect(touches->tiering->now >= touches->epoch_end, 0))
        touches_begin_epoch(touches);
}

/* The time in which the recent accesses came. */
static inline double touches_counted_ns(const struct touches *touches)
{
    return (double)MAX(touches->tiering->now - touches->counted_since, NS_PER_MS);
}

static inline float recent_sum(struct recent_accesses accesses)
{
    return accesses.latest + accesses.earlier;
}

/* Returns the recent accesses that every resident page has, beyond its entry in `shares`. */
static inline float touches_common(const struct touches *touches)
{
    return recent_sum(touches->everywhere) / (float)touches->tiering->nr_resident;
}

/* Returns a resident page's recent accesses. */
static inline double touches_count(struct touches *touches, uint32_t page)
{
    const struct touched_page *record = &touches->pages[page];

    touches_follow_clock(touches);
    return recent_sum(record->accesses) + touches->shares[record->group] + touches_common(touches);
}

/* Draws the nanoseconds until a resident page's next unsampled access; may be infinite. */
static inline double touches_wait(struct touches *touches, uint32_t page)
{
    if (!touches->has_any)
        return INFINITY;

    const double count = touches_count(touches, page);

    return dice_exponential(&touches->dice) * touches_counted_ns(touches) / count;
}

/* Draws whether a resident page has an unsampled access in a span of time. */
static inline bool touches_in(struct touches *touches, uint32_t page, double span_ns)
{
    if (!touches->has_any)
        return false;

    const double count = touches_count(touches, page);

    return dice_exponential(&touches->dice) * touches_counted_ns(touches) < count * span_ns;
}

/* A page's time stamp, in milliseconds that may wrap. */
static inline uint32_t touches_stamp(const struct touches *touches)
{
    return (uint32_t)(touches->tiering->now / NS_PER_MS);
}

/* Draws whether a resident page has had an unsampled access since the stamp. */
static inline bool touches_since(struct touches *touches, uint32_t page, uint32_t stamp)
{
    return touches_in(touches, page, (touches_stamp(touches) - stamp) * (double)NS_PER_MS);
}

#endif
