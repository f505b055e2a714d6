/* analyze/policies/policy.h - a rule for deciding which pages belong in the fast tier. */
#ifndef ANALYZE_POLICIES_POLICY_H
#define ANALYZE_POLICIES_POLICY_H

#include <jansson.h>

#include "analyze/memory/activity.h"
#include "analyze/memory/pages.h"

enum tier {
    TIER_NONE, /* not resident */
    TIER_SLOW,
    TIER_FAST
};

/* The simulated memory, as a policy sees it. Only the simulator changes it. */
struct tiering {
    const struct pages *pages;
    const uint8_t *tier; /* enum tier, by page */
    uint32_t capacity;   /* of the fast tier, in pages */
    uint32_t nr_fast;
    double mean_weight; /* of a scored sample */
};

/* Both return false, and do nothing, if the page is not in the other tier or there is no room. */
bool tiering_promote(const struct tiering *tiering, uint32_t page);
bool tiering_demote(const struct tiering *tiering, uint32_t page);

enum {
    MAX_PARAMS = 12
};

enum param_type {
    PARAM_REAL,
    PARAM_PAGES,  /* given as pages, a size, or a percentage of the fast tier */
    PARAM_CHOICE, /* the value is an index into `choices` */
};

struct param_spec {
    const char *name;
    enum param_type type;
    const char *initial; /* the default, as a user would type it */
    const char *help;
    double min, max;            /* of a real */
    const char *const *choices; /* ends in NULL */
};

/*
 * A policy only asks for moves; the simulator owns placement, capacity and cost. Equal input
 * gives equal output, and instances share nothing. Any hook may be NULL.
 */
struct policy_ops {
    const char *name;
    const char *summary;
    struct param_spec params[MAX_PARAMS]; /* up to the first without a name */

    /* `params` are in the order declared. `tiering` outlives the state. */
    void *(*create)(const struct tiering *tiering, const double *params);
    void (*destroy)(void *state);

    /* Asked before a new page is placed in the fast tier's free room. NULL means yes. */
    bool (*admits)(void *state, uint32_t page);
    void (*arrived)(void *state, uint32_t page);
    void (*left)(void *state, uint32_t page, enum tier from);

    /* Called for each access to a resident page, after it has been scored. */
    void (*accessed)(void *state, const struct activity *access);
    void (*window_ended)(void *state);

    /* Adds to a JSON object what the policy decided for itself. */
    void (*explain)(const void *state, json_t *findings);
};

/* Ends in NULL. */
extern const struct policy_ops *const policies[];

#endif
