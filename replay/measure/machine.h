/* replay/measure/machine.h - measure every node, and describe the two tiers for pact-analyze. */
#ifndef REPLAY_MEASURE_MACHINE_H
#define REPLAY_MEASURE_MACHINE_H

#include "replay/launch.h"

/* Writes a machine file to `path`, and a table to `text`. Returns 0, or -errno with diag filled. */
int machine_measure(const struct launch *launch, const char *path, GString *text,
                    struct diag *diag);

#endif
