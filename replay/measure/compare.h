/* replay/measure/compare.h - run a workload all fast, all slow and on its schedule, in turn. */
#ifndef REPLAY_MEASURE_COMPARE_H
#define REPLAY_MEASURE_COMPARE_H

#include "replay/launch.h"
#include "replay/options.h"

enum arm {
    ARM_FAST,
    ARM_SLOW,
    ARM_SCHEDULE,
    NR_ARMS
};

struct comparison {
    const struct replay_options *options;
    const struct schedule *schedule;
    void (*warn)(struct diag *diag);     /* is given each replay's warnings, in its process */
    double figures[NR_ARMS][MAX_ROUNDS]; /* seconds, or the metric */
    double least_matched;                /* of the schedule's weight, in any round; may be NAN */
    double least_taken;                  /* of its steps */
    int status;                          /* of the run that failed */
};

/* `tell` is called before each run. Returns 0, or -errno with diag filled. */
int compare_run(struct comparison *comparison, const struct launch *launch,
                void (*tell)(uint32_t round, enum arm arm, struct diag *diag), struct diag *diag);

extern const char *const arm_names[NR_ARMS];

/* Returns the lines for stderr. Free with g_free. */
char *compare_text(const struct comparison *comparison);

/* Returns the whole of --stats. */
json_t *compare_json(const struct comparison *comparison);

#endif
