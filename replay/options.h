/* replay/options.h - what pact-replay was asked for. */
#ifndef REPLAY_OPTIONS_H
#define REPLAY_OPTIONS_H

#include "replay/pace/pacer.h"

enum {
    MAX_ROUNDS = 1000
};

#define MIN_SPEED 0.01
#define MAX_SPEED 100

struct replay_options {
    const char *schedule;
    char *fast_nodes, *slow_nodes; /* NULL to have a node chosen */
    bool dry_run, force, restore;
    const char *stats, *record;
    enum pace pace;
    double speed;
    const char *pace_text, *speed_text; /* NULL unless given */
    uint64_t nr_workers;                /* 0 to choose */
    uint64_t bandwidth;                 /* bytes a second; 0 for no limit */

    bool compare, metric_is_rate;
    uint64_t nr_rounds;
    const char *metric;
    const char *machine; /* the file to measure the machine into; then nothing else is done */

    /* Exactly one of these is given. */
    char *const *command;
    uint64_t pid;
};

/* Returns 0, OPTIONS_ANSWERED, or -EINVAL with diag filled. Release the options in any case. */
int replay_options_parse(struct replay_options *options, char **argv, struct diag *diag);
void replay_options_release(struct replay_options *options);

#endif
