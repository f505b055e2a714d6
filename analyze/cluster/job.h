/* analyze/cluster/job.h - what all the shards of one run have in common, as JSON. */
#ifndef ANALYZE_CLUSTER_JOB_H
#define ANALYZE_CLUSTER_JOB_H

#include "analyze/cluster/grid.h"

json_t *job_describe(const struct request *request, uint32_t nr_shards);

/* True if the functions below can take it. */
bool job_is_valid(const json_t *job);

/* Returns how two jobs differ, or NULL if their shards fit together. Free with g_free. */
char *job_difference(const json_t *job, const json_t *other);

struct grid job_grid(const json_t *job);
uint32_t job_nr_shards(const json_t *job);
const char *job_input(const json_t *job, uint32_t input);

/* True if the same command prints heat maps when it runs whole, on a terminal or not. */
bool job_has_depth(const json_t *job);

/* Returns the command line after the program, as a report shows it. */
const char *job_arguments(const json_t *job);

/*
 * Gives the request of a merge what printing needs to know of the job, and its files to spare.
 * Returns 0, or -EINVAL with diag filled if it asks for an output that the shards did not prepare.
 */
int job_restore(const json_t *job, struct request *request, struct diag *diag);

#endif
