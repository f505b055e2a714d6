#include "replay/report/result.h"

enum {
    MOST_OCCUPANCIES = 2048
};

void result_init(struct result *result, const struct replay_options *options,
                 const struct schedule *schedule, const struct tiers *tiers)
{
    *result = (struct result){
        .options = options,
        .schedule = schedule,
        .tiers = options->dry_run ? NULL : tiers,
        .occupancy = g_array_new(FALSE, FALSE, sizeof(struct dated_audit)),
        .stride = 1,
    };
}

void result_release(struct result *result)
{
    g_clear_pointer(&result->matches, g_free);
    g_clear_pointer(&result->occupancy, g_array_unref);
}

void result_add_audit(struct result *result, const struct dated_audit *taken)
{
    GArray *series = result->occupancy;

    if (!result->nr_audits ||
        audit_sure_bytes(&taken->audit) > audit_sure_bytes(&result->peak.audit))
        result->peak = *taken;
    result->last = *taken;
    if (result->nr_audits++ % result->stride ||
        g_array_append_vals(series, taken, 1)->len < MOST_OCCUPANCIES)
        return;
    for (size_t i = 0; i < MOST_OCCUPANCIES / 2; i++)
        g_array_index(series, struct dated_audit, i) =
            g_array_index(series, struct dated_audit, 2 * i);
    g_array_set_size(series, MOST_OCCUPANCIES / 2);
    result->stride *= 2;
}

void result_take_mover(struct result *result, const struct mover *mover)
{
    memcpy(result->phases, mover->phases.of_steps, sizeof(result->phases));
    result->calls = mover->governor.calls;
    result->refusal = mover->refusal;
    result->nr_workers = pool_size(mover->pool);
    for (uint32_t i = 0; i < result->nr_workers; i++)
        result->workers[i] = pool_stats(mover->pool, i);
}

double result_behind_share(const struct result *result)
{
    return (double)result->behind_cpu_ns / (double)MAX(result->end.cpu_ns, 1);
}

double result_matched_weight(const struct result *result)
{
    double matched = 0, all = 0;

    for (uint32_t i = 0; i < result->schedule->regions->len; i++) {
        const double weight =
            g_array_index(result->schedule->regions, struct schedule_region, i).weight;

        all += weight;
        matched += result->matches[i].quality >= MATCH_SIMILAR ? weight : 0;
    }
    return all > 0 ? matched / all : NAN;
}

static void add_verb(struct counts *counts, const struct tally *tally, enum verb verb)
{
    counts->planned += tally->planned[verb];
    counts->moved_bytes += tally->moved_bytes[verb];
    for (int outcome = 0; outcome < NR_OUTCOMES; outcome++) {
        counts->ended[outcome] += tally->ended[verb][outcome];
        if (outcome >= FIRST_FAILURE)
            counts->failed += tally->ended[verb][outcome];
    }
}

struct counts result_counts(const struct result *result, enum verb verb)
{
    struct counts counts = { 0 };

    add_verb(&counts, &result->tally, verb);
    return counts;
}

struct counts result_total(const struct result *result)
{
    struct counts counts = { 0 };

    for (int verb = 0; verb < NR_MOVE_VERBS; verb++)
        add_verb(&counts, &result->tally, (enum verb)verb);
    return counts;
}

uint64_t result_traffic(const struct result *result)
{
    return result_total(result).moved_bytes + result->tally.evicted_bytes +
           result->tally.refilled_bytes + result->tally.expelled_bytes;
}

uint32_t result_regions(const struct result *result, enum match_quality quality)
{
    uint32_t count = 0;

    for (uint32_t i = 0; i < result->schedule->regions->len; i++)
        count += result->matches[i].quality == quality;
    return count;
}

uint64_t *result_planned_by_region(const struct result *result)
{
    const struct schedule *schedule = result->schedule;
    uint64_t *planned = g_new0(uint64_t, schedule->regions->len + 1);

    for (uint32_t i = 0; i < schedule->ranges->len; i++) {
        const struct schedule_range *range =
            &g_array_index(schedule->ranges, struct schedule_range, i);

        if (range->verb != VERB_FREE)
            planned[range->region] += range->length / schedule->page_size;
    }
    return planned;
}
