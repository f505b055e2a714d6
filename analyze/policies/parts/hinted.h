/*
 * analyze/policies/parts/hinted.h - what Linux's tiering and its descendants have in common:
 * hint faults propose promotions, and reclaim demotes in the background to keep some room free.
 */
#ifndef ANALYZE_POLICIES_PARTS_HINTED_H
#define ANALYZE_POLICIES_PARTS_HINTED_H

#include "analyze/policies/parts/reclaimer.h"
#include "analyze/policies/parts/scanner.h"
#include "common/base/units.h"

/* A policy's own parameters come after these. */
enum {
    HINTED_DELAY,
    HINTED_PERIOD,
    HINTED_STEP,
    HINTED_RESERVE,
    HINTED_MEMORY,
    HINTED_FAULTS,
    NR_HINTED_PARAMS
};

/* clang-format off */
#define HINTED_PARAMS(reserve, reserve_trials)                                                     \
    [HINTED_DELAY] = { "scan-delay", PARAM_TIME, "1s", "before the scanner starts", .max = 1e15 }, \
    [HINTED_PERIOD] = { "scan-period", PARAM_TIME, "1s", "of a pass, at 2560 MiB/s at most",       \
                        .min = 1e6, .max = 1e15, .trials = "1s/10s/60s" },                         \
    [HINTED_STEP] = { "scan-size", PARAM_PAGES, "256M",                                            \
                      .help = "what the scanner passes at a time" },                               \
    [HINTED_RESERVE] = { "reserve", PARAM_PAGES, reserve, "the room that reclaim keeps free",      \
                         .trials = (reserve_trials) },                                             \
    [HINTED_FAULTS] = { "faults", PARAM_COUNT, "20000000", "drawn at most, to bound the work",     \
                        .max = 1e15 },                                                             \
    [HINTED_MEMORY] = TOUCHES_MEMORY_PARAM
/* clang-format on */

#define HINTED_LEAVES_OUT                                                                          \
    "the scanner's changes of pace, the cost of hint faults, the order of unsampled accesses, "    \
    "and reclaim's separate active, inactive and file lists"

/* The shortest time between the scanner's steps, at their usual size. */
#define HINTED_WINDOW (100 * NS_PER_MS)

struct hinted;

struct hinted_rules {
    /* A slow page has been touched since it was armed, that long ago if a pass armed it. */
    void (*fault)(struct hinted *hinted, uint32_t page, uint64_t latency_ns);
    /* Whether the page that is being demoted still has a copy in the slow tier; may be NULL. */
    bool (*has_copy)(struct hinted *hinted, uint32_t page);
    bool arms_demoted;
};

/* The first member of a policy's state, so that the functions below can be its hooks. */
struct hinted {
    const struct tiering *tiering;
    const struct hinted_rules *rules;
    struct touches touches;
    struct scanner scanner;
    struct reclaimer reclaimer; /* holds the fast pages */
    uint32_t reserve;

    /* The application and reclaim each have time for so many more moves in this tick. */
    double fault_credit, reclaim_credit;
    uint64_t next_tick, nr_faults;

    /* The limit on drawn faults is spread over the run. */
    double allowance, allowance_per_tick;
    bool was_limited;
};

void hinted_init(struct hinted *hinted, const struct tiering *tiering, const double *params,
                 const struct hinted_rules *rules);
void hinted_release(struct hinted *hinted);

/* Returns false if reclaim cannot make room in time, or a throttle forbids it. */
bool hinted_promote(struct hinted *hinted, uint32_t page);

void hinted_arrived(void *state, const struct activity *arrival);
void hinted_left(void *state, uint32_t page, enum tier from);
void hinted_accessed(void *state, const struct activity *access);
void hinted_window_ended(void *state);
uint64_t hinted_next_window(const void *state);
void hinted_explain(const void *state, json_t *findings);

#endif
