/* analyze/cluster/sbatch.h - Slurm's own commands, run without a shell. */
#ifndef ANALYZE_CLUSTER_SBATCH_H
#define ANALYZE_CLUSTER_SBATCH_H

#include <stdint.h>

#include "common/base/diag.h"

/*
 * Runs sbatch with these arguments, and gives the job's id. Returns 0, or -errno with diag
 * filled.
 */
int sbatch_submit(char *const *arguments, uint64_t *id, struct diag *diag);

/* Gives the id of a waiting or running job of that name, or 0. Returns as above. */
int sbatch_find(const char *name, uint64_t *id, struct diag *diag);

#endif
