/* replay/preflight.h - what rules a replay out, or will disturb it, before anything moves. */
#ifndef REPLAY_PREFLIGHT_H
#define REPLAY_PREFLIGHT_H

#include "common/numa/tiers.h"
#include "replay/options.h"

/* Returns 0 unless an output would replace an input or the other output: then -EINVAL. */
int preflight_files(const struct replay_options *options, struct diag *diag);

/* Refuses the option's output, which may be NULL, if stdout or stderr goes to that file. */
int preflight_streams(const char *option, const char *path, bool keep_old, struct diag *diag);

/* Returns 0 if the schedule fits the program and this machine, or -errno with diag filled. */
int preflight_schedule(const struct schedule *schedule, const struct replay_options *options,
                       struct diag *diag);

/*
 * The same for the kernel's settings and a running process's, most of which earn only a warning.
 * `root` goes before /proc and /sys.
 */
int preflight_system(const char *root, const struct schedule *schedule,
                     const struct replay_options *options, const struct tiers *tiers,
                     struct diag *diag);

#endif
