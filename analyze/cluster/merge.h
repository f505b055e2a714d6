/* analyze/cluster/merge.h - join shards into the reports that one run would have made. */
#ifndef ANALYZE_CLUSTER_MERGE_H
#define ANALYZE_CLUSTER_MERGE_H

#include "analyze/request.h"

/*
 * Reads the shards that the request names, and appends a report for each input of their job. The
 * request becomes one that prints them, and *arguments that job's command line, to be freed.
 * Returns 0, or -errno with diag filled.
 */
int merge_shards(struct request *request, json_t *reports, char **arguments, struct diag *diag);

#endif
