/* record/snapshot.h - the kernel's memory counters at one moment. */
#ifndef RECORD_SNAPSHOT_H
#define RECORD_SNAPSHOT_H

#include <jansson.h>

#include "record/target.h"

/*
 * Returns the values of a snapshot record (docs/formats.md); a file that cannot be read is left
 * out. `cgroup` may be zeroed. Once it has been removed, or the workload has left it, its counters
 * are not the workload's: it is then released, with a warning.
 */
json_t *snapshot_take(struct cgroup *cgroup, const struct target *target,
                      const struct spaces *workload, struct diag *diag);

#endif
