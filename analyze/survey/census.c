#include "analyze/survey/census.h"

#include "analyze/survey/overhead.h"

/* A gap is a pause if it is about 2^PAUSE_BITS times the 99th percentile or more. */
enum {
    PAUSE_BITS = 7
};

static void note_gap(struct census *census, uint64_t gap)
{
    const int bit = 63 - __builtin_clzll(gap);

    census->gaps[bit].count++;
    census->gaps[bit].sum += gap;
    census->time_step = census->time_step ? MIN(census->time_step, gap) : gap;
}

void census_count(struct census *census, const struct weighing *weighing, uint64_t time,
                  const struct samples *samples, size_t index)
{
    const uint64_t stream = samples->column[COLUMN_STREAM][index];
    struct stream_tally *tally = &census->streams[stream];

    census->end = time;
    if (!weighing_is_access(weighing, stream)) {
        census->touches++;
        return;
    }

    const double weight = weighing_weight(weighing, samples, index);

    census->samples++;
    tally_add(&tally->all, weight);
    if (!address_is_usable(samples->column[COLUMN_ADDRESS][index]))
        return;
    tally_add(&tally->usable, weight);
    if (sample_is_memory_load(samples, index))
        tally_add(&tally->from_memory, weight);
    census->far_samples += weighing_is_far(weighing, samples, index);
    tally->nr_cache_hits += sample_is_cache_hit(samples, index);

    if (census->usable_samples++ && time > census->last_usable)
        note_gap(census, time - census->last_usable);
    census->last_usable = time;
}

uint64_t census_busy_time(const struct census *census)
{
    uint64_t nr_gaps = 0, nr_shorter = 0, busy = 0;
    size_t usual = 0; /* holds the 99th percentile */

    for (size_t bit = 0; bit < G_N_ELEMENTS(census->gaps); bit++)
        nr_gaps += census->gaps[bit].count;
    while ((nr_shorter += census->gaps[usual].count) < nr_gaps - nr_gaps / 100)
        usual++;
    for (size_t bit = 0; bit < MIN(usual + PAUSE_BITS, G_N_ELEMENTS(census->gaps)); bit++)
        busy += census->gaps[bit].sum;
    return busy;
}

static uint64_t count_in(const json_t *values, const char *key)
{
    return (uint64_t)MAX(json_integer_value(json_object_get(values, key)), 0);
}

void census_observe(struct census *census, const struct weighing *weighing, uint64_t time,
                    const struct observation *observation)
{
    census->end = MAX(census->end, time);
    switch (observation->kind) {
    case OBSERVED_MAP:
        census->mappings++;
        break;
    case OBSERVED_LOSS:
        if (observation->loss.stream < 0)
            census->lost_observations += observation->loss.count;
        else if (weighing_is_access(weighing, (uint64_t)observation->loss.stream))
            census->lost += observation->loss.count;
        else
            census->lost_touches += observation->loss.count;
        break;
    case OBSERVED_SNAPSHOT:
        snapshots_add(&census->snapshots, observation->values);
        levels_add(&census->levels, time, observation->values);
        break;
    case OBSERVED_COUNTERS:
        census->has_counters |= json_object_get(observation->values, "cycles") != NULL;
        break;
    case OBSERVED_END:
        census->throttles = count_in(observation->values, "throttles");
        census->largest_rss = count_in(observation->values, "largest_rss");
        json_decref(census->overhead);
        census->overhead = overhead_from_end(observation->values);
        break;
    case OBSERVED_NAMES:
        census->names++;
        break;
    case OBSERVED_ALLOCATE:
        census->allocations++;
        break;
    case OBSERVED_ALLOCATION_LOSS:
        census->lost_allocations += count_in(observation->values, "count");
        break;
    case OBSERVED_IDLE:
        census->idle_scans++;
        break;
    default:
        break;
    }
}
