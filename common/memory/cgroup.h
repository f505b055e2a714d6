/* common/memory/cgroup.h - find the cgroup that accounts for a process's memory. */
#ifndef COMMON_MEMORY_CGROUP_H
#define COMMON_MEMORY_CGROUP_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "common/base/diag.h"

struct cgroup {
    char *directory;  /* holds memory.stat; begins with the root given to cgroup_find() */
    char *path;       /* of that directory within the hierarchy, as /proc/PID/cgroup writes it */
    uint32_t version; /* 1 or 2 */
};

/*
 * `root` goes before /proc and every mount point; it is "" for the real machine. Under v2, a
 * cgroup without the memory controller gives its nearest ancestor that has it.
 * Returns 0, or -errno with diag filled and `cgroup` zeroed.
 */
int cgroup_find(struct cgroup *cgroup, const char *root, pid_t pid, struct diag *diag);

/*
 * Takes a cgroup of any controller, by its directory or by its path in the memory or the unified
 * hierarchy. Its directory may lack memory.stat. Returns as cgroup_find() does.
 */
int cgroup_open(struct cgroup *cgroup, const char *root, const char *name, struct diag *diag);

bool cgroup_has_memory_stat(const struct cgroup *cgroup);

void cgroup_release(struct cgroup *cgroup);

/*
 * Appends to `pids` (int32_t) the processes in the cgroup and below it, rising, each once.
 * Leaves out those in unreadable cgroups and those outside the caller's PID namespace.
 */
void cgroup_processes(const struct cgroup *cgroup, GArray *pids);

#endif
