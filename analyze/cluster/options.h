/* analyze/cluster/options.h - --shard, --merge and --slurm, and what goes with each. */
#ifndef ANALYZE_CLUSTER_OPTIONS_H
#define ANALYZE_CLUSTER_OPTIONS_H

#include "analyze/cluster/words.h"

enum {
    MAX_SHARDS = 1000 /* what a Slurm job array holds by default */
};

/* The options that say where work runs, and have no bearing on its results. */
#define PLACEMENT_OPTIONS "shard slurm jobs output threads verbose"

struct shard_id {
    uint32_t number, count; /* from 1 */
};

struct cluster_options {
    const char *shard_text, *slurm;
    bool merge;
    uint64_t nr_jobs;

    struct shard_id shard;
    const char *output; /* of a shard or a merge; NULL for stdout */
    struct words words;
};

static inline bool cluster_is_wanted(const struct cluster_options *options)
{
    return options->shard_text || options->merge || options->slurm;
}

struct request;

/* Fills in the shard and the output. Returns 0, or -EINVAL with diag filled. */
int cluster_options_resolve(struct request *request, struct diag *diag);

#endif
