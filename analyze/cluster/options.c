#include "analyze/cluster/options.h"

#include <errno.h>
#include <sys/stat.h>

#include "analyze/request.h"
#include "common/base/units.h"

static int parse_shard(const char *text, struct shard_id *shard, struct diag *diag)
{
    g_auto(GStrv) halves = g_strsplit(text, "/", -1);
    uint64_t number, count;

    if (g_strv_length(halves) != 2 || !parse_count(halves[0], &number) ||
        !parse_count(halves[1], &count) || number < 1 || number > count)
        return diag_set(diag, -EINVAL, "for example, 1/3, 2/3 and 3/3 make up a run",
                        "--shard: '%s' is not I/N with I from 1 to N", text);
    if (count > MAX_SHARDS)
        return diag_set(diag, -EINVAL, "use fewer shards", "--shard: more than %d shards",
                        MAX_SHARDS);
    *shard = (struct shard_id){ (uint32_t)number, (uint32_t)count };
    return 0;
}

static int check_merge(const struct request *request, struct diag *diag)
{
    g_auto(GStrv) rest = words_without(request->cluster.words, PLACEMENT_OPTIONS
                                       " merge json csv plot format width report measured");

    for (char **word = rest; *word && strcmp(*word, "--") != 0; word++)
        if ((*word)[0] == '-' && (*word)[1])
            return diag_set(diag, -EINVAL, "give it to every shard instead",
                            "--merge only joins results, and does not take %s", *word);
    if (!request->inputs[0])
        return diag_set(diag, -EINVAL, "for example: pact-analyze --merge shard-*.json",
                        "no shards to merge");
    return 0;
}

static int check_divisible(const struct request *request, const char *option, struct diag *diag)
{
    struct stat status;

    if (request->dump || request->schedule || cost_is_command(&request->cost))
        return diag_set(diag, -EINVAL, "run it on one machine, in a call of its own",
                        "%s divides policies and sizes, and --%s has none to divide", option,
                        request->dump             ? "dump"
                        : request->schedule       ? "schedule"
                        : request->cost.calibrate ? "calibrate"
                                                  : "predict");
    for (char **input = request->inputs; *input; input++)
        if (strcmp(*input, "-") == 0 || (stat(*input, &status) == 0 && S_ISFIFO(status.st_mode)))
            return diag_set(diag, -EINVAL, "save it to a file that every machine can read",
                            "%s cannot take an input from a pipe or stdin", option);
    return 0;
}

int cluster_options_resolve(struct request *request, struct diag *diag)
{
    struct cluster_options *options = &request->cluster;

    if (!!options->shard_text + options->merge + !!options->slurm > 1)
        return diag_set(diag, -EINVAL, "give only one", "--shard, --merge and --slurm conflict");
    if (options->nr_jobs && !options->slurm)
        return diag_set(diag, -EINVAL, "add --slurm DIR, or use --threads", "--jobs is for Slurm");
    if (!cluster_is_wanted(options))
        return 0;
    options->output = g_steal_pointer(&request->cost.output);
    if (options->output && options->slurm)
        return diag_set(diag, -EINVAL, "leave out --output",
                        "--slurm writes the result into its folder");
    if (options->merge)
        return check_merge(request, diag);
    if (options->shard_text && parse_shard(options->shard_text, &options->shard, diag))
        return -EINVAL;
    return check_divisible(request, options->slurm ? "--slurm" : "--shard", diag);
}
