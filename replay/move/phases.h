/* replay/move/phases.h - where the wall time of each step goes. Merged steps count as one. */
#ifndef REPLAY_MOVE_PHASES_H
#define REPLAY_MOVE_PHASES_H

#include <stdbool.h>

#include "common/stats/moments.h"

enum phase {
    PHASE_WAIT,    /* for the step to fall due */
    PHASE_RESOLVE, /* finding its pages */
    PHASE_DEMOTE,
    PHASE_PROMOTE,
    PHASE_VERIFY, /* checking the kernel's answers, and booking them */
    NR_PHASES
};

extern const char *const phase_names[NR_PHASES];

/* Starts zeroed but for `since`. */
struct phases {
    struct moments of_steps[NR_PHASES];
    uint64_t open_ns[NR_PHASES]; /* of the step in progress */
    enum phase current;
    uint64_t since;
};

/* Ends the wait, unless a step is in progress already. */
void phases_open(struct phases *phases, uint64_t now);

/* Does nothing between steps. */
void phases_switch(struct phases *phases, enum phase phase, uint64_t now);

/* Ends the step in progress, if any. */
void phases_close(struct phases *phases, uint64_t now);

#endif
