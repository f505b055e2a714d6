#include "analyze/cluster/shard_set.h"

#include <errno.h>
#include <inttypes.h>

#include "analyze/cluster/job.h"
#include "analyze/output/view.h"

static int check_same_inputs(const struct shard *shard, const struct shard *other,
                             struct diag *diag)
{
    const struct grid grid = job_grid(shard->job);

    for (uint32_t input = 0; input < grid.nr_inputs; input++) {
        const struct cells a = grid_cells(grid, shard->id, input),
                           b = grid_cells(grid, other->id, input);

        if (a.first < a.end && b.first < b.end &&
            !json_equal(report_at(shard_report(shard, input), "checksum"),
                        report_at(shard_report(other, input), "checksum")))
            return diag_set(diag, -EINVAL, "run the older shards again",
                            "%s and %s read different contents of %s", other->path, shard->path,
                            job_input(shard->job, input));
    }
    return 0;
}

static int check_fit(const struct shard_set *set, const struct shard *shard, struct diag *diag)
{
    g_autofree char *difference = job_difference(set->first->job, shard->job);
    const struct shard *twin = set->shards[shard->id.number];
    int err = 0;

    if (difference)
        return diag_set(diag, -EINVAL, "merge the shards of one run at a time",
                        "%s and %s come from %s", set->first->path, shard->path, difference);
    if (twin)
        return diag_set(diag, -EINVAL, "name each shard once",
                        "%s and %s are both shard %" PRIu32 " of %" PRIu32, twin->path, shard->path,
                        shard->id.number, shard->id.count);
    for (uint32_t number = 1; number <= shard->id.count && !err; number++)
        if (set->shards[number])
            err = check_same_inputs(shard, set->shards[number], diag);
    return err;
}

static int add_file(struct shard_set *set, const char *path, struct diag *diag)
{
    struct shard *shard = shard_load(path, diag);

    if (!shard || (set->first && check_fit(set, shard, diag))) {
        shard_free(shard);
        return -EINVAL;
    }
    set->shards[shard->id.number] = shard;
    if (!set->first)
        set->first = shard;
    return 0;
}

static int by_name(const void *a, const void *b)
{
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

int shard_set_add(struct shard_set *set, const char *path, struct diag *diag)
{
    if (!g_file_test(path, G_FILE_TEST_IS_DIR))
        return add_file(set, path, diag);

    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    int err = 0;

    if (!folder)
        return diag_set(diag, -EACCES, "check that you may read it", "cannot list %s", path);
    for (const char *name; (name = g_dir_read_name(folder));)
        if (g_pattern_match_simple("shard-*.json", name))
            g_ptr_array_add(files, g_build_filename(path, name, NULL));
    g_ptr_array_sort(files, by_name);
    for (guint i = 0; i < files->len && !err; i++)
        err = add_file(set, files->pdata[i], diag);
    return err;
}

char *shard_set_missing(const struct shard_set *set, uint32_t count)
{
    GString *list = g_string_new(NULL);

    for (uint32_t first = 1, last; first <= count; first = last + 1) {
        last = first;
        if (set->shards[first])
            continue;
        while (last < count && !set->shards[last + 1])
            last++;
        g_string_append_printf(list, "%s%" PRIu32, list->len ? "," : "", first);
        if (last > first)
            g_string_append_printf(list, "-%" PRIu32, last);
    }
    return g_string_free(list, FALSE);
}

void shard_set_release(struct shard_set *set)
{
    for (size_t i = 0; i < G_N_ELEMENTS(set->shards); i++)
        shard_free(set->shards[i]);
}
