/* analyze/cluster/shard_set.h - the shards of one job that are at hand. */
#ifndef ANALYZE_CLUSTER_SHARD_SET_H
#define ANALYZE_CLUSTER_SHARD_SET_H

#include "analyze/cluster/shard.h"

/* Starts zeroed. */
struct shard_set {
    const struct shard *first;            /* that was added; NULL before */
    struct shard *shards[MAX_SHARDS + 1]; /* by number */
};

/*
 * Adds a shard, or a folder's files named shard-*.json. Returns 0, or -errno with diag filled if
 * one is unreadable, repeated, or of another job or input than those before it.
 */
int shard_set_add(struct shard_set *set, const char *path, struct diag *diag);

/* Returns the numbers up to `count` that it lacks, as in "2,5-7", or "". Free with g_free. */
char *shard_set_missing(const struct shard_set *set, uint32_t count);

void shard_set_release(struct shard_set *set);

#endif
