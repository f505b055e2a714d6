/*
 * pact/policy.h - write a tiering policy of your own.
 *
 * Define `pact_policy`, build with `cc -shared -fPIC mine.c -o mine.so`, and run
 * `pact-analyze trace.zst --policy ./mine.so`.
 *
 * A policy built against this version keeps working. Later versions only add members, at the ends
 * of pact_memory, pact_sample and pact_policy, and read of a policy what its `version` has.
 */
#ifndef PACT_POLICY_H
#define PACT_POLICY_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PACT_POLICY_VERSION 1
#define PACT_MAX_PARAMS 16
#define PACT_NO_PAGE UINT32_MAX

enum pact_tier {
    PACT_NOT_RESIDENT,
    PACT_SLOW,
    PACT_FAST
};

/*
 * The simulated memory, which outlives the policy's state. Pages are numbered from 0, by process
 * and then by address. Its functions take this very pointer, not a copy, and only within a hook.
 */
struct pact_memory {
    uint32_t nr_pages;  /* all that will ever be resident */
    uint32_t capacity;  /* of the fast tier, in pages */
    uint64_t page_size; /* in bytes */
    uint64_t window_ns; /* between calls of window_ended */
    uint32_t seed;      /* for whatever is random */

    enum pact_tier (*tier)(const struct pact_memory *memory, uint32_t page);
    uint32_t (*room)(const struct pact_memory *memory); /* free fast pages */
    /* Returns 0 for a page that --footprint assumes at no known address. */
    uint64_t (*address)(const struct pact_memory *memory, uint32_t page);
    uint64_t (*now_ns)(const struct pact_memory *memory); /* since the run began */

    /*
     * A slow page is promoted in place of the fast `victim`, or into free room for PACT_NO_PAGE.
     * Each returns 1 if the simulator has done it, and 0 if it has refused and done nothing.
     */
    int (*promote)(const struct pact_memory *memory, uint32_t page, uint32_t victim);
    int (*demote)(const struct pact_memory *memory, uint32_t page);
};

struct pact_sample {
    uint32_t page;
    uint8_t is_scored; /* it counts towards the fast share; other streams have other units */
    uint8_t is_store;
    double weight; /* the events or nanoseconds that it stands for */
};

/*
 * A number that users set with --policy ./mine.so:NAME=VALUE, where 0 <= min <= initial <= max.
 * A name has letters, digits, - and _. Every policy has label, window and alto already.
 */
struct pact_param {
    const char *name;
    double initial, min, max;
    const char *help;
};

/*
 * Instances run on several threads at once, so keep nothing in globals. The hooks of one instance
 * run one at a time, though not always on the same thread. Any hook may be NULL.
 */
struct pact_policy {
    uint32_t version;                          /* PACT_POLICY_VERSION */
    const char *name;                          /* NULL for the file's */
    struct pact_param params[PACT_MAX_PARAMS]; /* up to the first without a name */
    uint64_t page_size;                        /* 0 for the input's; --page-size overrides it */
    uint64_t window_ns;                        /* 0 to suit the samples; --window overrides it */

    /*
     * Returns the state that the other hooks get, or NULL to end the analysis with an error.
     * `params` are in the order declared, and last only for the call.
     */
    void *(*create)(const struct pact_memory *memory, const double *params);
    void (*destroy)(void *state);

    /*
     * Returns 0 to keep a new page out of the fast tier's free room. Without this hook a new page
     * takes such room; but if only sampled pages are known, only until as many have come as fit.
     * Otherwise, to keep room free would turn every page's first sample into a hit.
     */
    int (*admits)(void *state, uint32_t page);
    void (*arrived)(void *state, uint32_t page);
    void (*left)(void *state, uint32_t page, enum pact_tier from);
    void (*sampled)(void *state, const struct pact_sample *sample); /* after it was scored */
    void (*window_ended)(void *state);
};

extern __attribute__((visibility("default"))) const struct pact_policy pact_policy;

#ifdef __cplusplus
}
#endif

#endif
