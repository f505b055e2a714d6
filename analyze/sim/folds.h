/* analyze/sim/folds.h - which samples a simulation may see, study and be scored on. */
#ifndef ANALYZE_SIM_FOLDS_H
#define ANALYZE_SIM_FOLDS_H

#include "analyze/policies/policy.h"

enum tuning {
    NOT_TUNED,
    TUNING, /* the odd blocks do not exist */
    TUNED   /* only the odd blocks are scored */
};

struct folds {
    enum scoring scoring;
    enum tuning tuning;
    uint64_t run_length; /* of scored samples, for SCORING_HELD_OUT_WINDOWS */
    uint64_t position;   /* starts at 0 in each pass */
};

enum sample_use {
    USE_SEEN = 1,
    USE_STUDIED = 2,
    USE_SCORED = 4
};

static inline bool folds_hold_out(const struct folds *folds)
{
    return folds->scoring == SCORING_HELD_OUT_BLOCKS || folds->scoring == SCORING_HELD_OUT_WINDOWS;
}

static inline bool folds_hide(const struct folds *folds, const struct activity *access)
{
    return folds->tuning == TUNING && access->block % 2;
}

/* Returns the enum sample_use bits of the next access to a resident page. */
static inline uint32_t folds_use(const struct folds *folds, const struct activity *access)
{
    const bool is_odd = access->block % 2, is_scored = access->flags & ACCESS_SCORED;
    uint32_t use = USE_SEEN | USE_STUDIED | USE_SCORED;

    if (folds_hide(folds, access))
        return 0;
    if (folds_hold_out(folds)) {
        const bool held_out = folds->scoring == SCORING_HELD_OUT_WINDOWS
                                  ? folds->position / folds->run_length % 2
                                  : (folds->tuning == TUNING ? access->block / 2 % 2 : is_odd);

        use = held_out ? USE_SCORED : USE_SEEN | USE_STUDIED;
    }
    return is_scored && (folds->tuning != TUNED || is_odd) ? use : use & ~(uint32_t)USE_SCORED;
}

/* Returns how many accesses in a row, if they are alike, surely have the same use. */
static inline uint64_t folds_steady_for(const struct folds *folds)
{
    return folds->scoring == SCORING_HELD_OUT_WINDOWS
               ? folds->run_length - folds->position % folds->run_length
               : UINT64_MAX;
}

/* Moves past `count` accesses like this one. */
static inline void folds_pass(struct folds *folds, const struct activity *access, uint64_t count)
{
    if ((access->flags & ACCESS_SCORED) && !folds_hide(folds, access))
        folds->position += count;
}

#endif
