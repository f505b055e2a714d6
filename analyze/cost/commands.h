/* analyze/cost/commands.h - pact-analyze --calibrate and --predict. */
#ifndef ANALYZE_COST_COMMANDS_H
#define ANALYZE_COST_COMMANDS_H

#include <stdio.h>

#include "analyze/cost/machine.h"
#include "common/base/diag.h"

/* The options' values, or NULL. */
struct cost_options {
    const char *machine;
    const char *calibrate, *output;
    const char *predict;
};

static inline bool cost_is_command(const struct cost_options *options)
{
    return options->calibrate || options->predict;
}

/*
 * Checks the options and loads the machine. Without --machine that is the default, but for the two
 * commands with the latencies of the built-in calibration, so that nothing is scaled.
 * `wants_analysis` tells that inputs or their options were given. Returns 0, or -errno with diag
 * filled.
 */
int cost_options_resolve(const struct cost_options *options, bool wants_analysis,
                         struct machine_model *machine, struct diag *diag);

/* Runs the command that was asked for. Returns 0, or -errno with diag filled. */
int cost_command(const struct cost_options *options, const struct machine_model *machine, FILE *out,
                 struct diag *diag);

#endif
