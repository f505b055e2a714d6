/* analyze/cluster/shard.h - the file that holds one shard's results (docs/cluster.md). */
#ifndef ANALYZE_CLUSTER_SHARD_H
#define ANALYZE_CLUSTER_SHARD_H

#include "analyze/analysis.h"

struct shard {
    char *path;
    struct shard_id id;
    json_t *root;
    const json_t *job;
};

/* Runs the request's shard and writes it. Returns 0, or -errno with diag filled. */
int shard_run(const struct request *request, struct diag *diag);

/* Returns a shard of this version that has all of its rows, or NULL with diag filled. */
struct shard *shard_load(const char *path, struct diag *diag);

/* Both return NULL if the shard has no rows of that input. */
json_t *shard_report(const struct shard *shard, uint32_t input);
const json_t *shard_standings(const struct shard *shard, uint32_t input);

/* Takes NULL too, and void * to serve as a GPtrArray's free function. */
void shard_free(void *data);

#endif
