/* record/snapshot.h - the kernel's memory counters at one moment. */
#ifndef RECORD_SNAPSHOT_H
#define RECORD_SNAPSHOT_H

#include <jansson.h>

#include "common/memory/cgroup.h"
#include "common/space/spaces.h"

/*
 * Returns the values of a snapshot record (docs/formats.md); a file that cannot be read is left
 * out. `cgroup` may be zeroed. `workload` tells its processes from the others in the cgroup.
 */
json_t *snapshot_take(const struct cgroup *cgroup, const char *proc, const struct spaces *workload);

#endif
