/* analyze/cluster/slurm.h - hand a request's shards and their merge to Slurm. */
#ifndef ANALYZE_CLUSTER_SLURM_H
#define ANALYZE_CLUSTER_SLURM_H

#include <stdio.h>

#include "analyze/request.h"

/*
 * Submits what the request's folder still lacks, and tells `out` what that was. Does not wait.
 * Returns 0, or -errno with diag filled.
 */
int slurm_submit(const struct request *request, FILE *out, struct diag *diag);

#endif
