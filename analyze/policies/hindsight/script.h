/* analyze/policies/hindsight/script.h - carry out a plan in the simulator. */
#ifndef ANALYZE_POLICIES_HINDSIGHT_SCRIPT_H
#define ANALYZE_POLICIES_HINDSIGHT_SCRIPT_H

#include "analyze/policies/hindsight/history.h"

struct script {
    const struct tiering *tiering;
    struct role *roles; /* by life */
    uint32_t *life_of_page;
    uint32_t nr_arrived;
    GArray *cues; /* in order of time */
    uint32_t next_cue;
    GArray *waiting; /* uint32_t: lives to promote */
};

void script_init(struct script *script, const struct history *history,
                 const struct problem *problem, const uint8_t *plan);

/* Does nothing to a zeroed one. */
void script_release(struct script *script);

/* Hooks for a policy whose state begins with its script. */
bool script_admits(void *state, const struct activity *arrival);
void script_arrived(void *state, const struct activity *arrival);
void script_left(void *state, uint32_t page, enum tier from);
void script_window_ended(void *state);

#endif
