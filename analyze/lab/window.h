/* analyze/lab/window.h - how long a policy's windows are on a given input. */
#ifndef ANALYZE_LAB_WINDOW_H
#define ANALYZE_LAB_WINDOW_H

#include "analyze/survey/survey.h"

struct window {
    uint64_t ticks;      /* in the input's time, which may count samples */
    uint64_t ns;         /* on the policy's clock */
    uint64_t nr_samples; /* scored, in an average one */
};

/* Returns 0 if the user may give that window, or none; else -errno with diag filled. */
int window_check(const struct survey *survey, uint64_t given, struct diag *diag);

/*
 * Takes the window given, which has been checked; else the policy's own, else one that suits the
 * samples. Those two are lengthened if there would be too many.
 */
struct window window_choose(const struct survey *survey, uint64_t given, uint64_t own);

#endif
