#include "replay/result.h"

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
           result->tally.refilled_bytes;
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
