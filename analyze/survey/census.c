#include "analyze/survey/census.h"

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

    if (census->usable_samples++ == 0)
        census->first_usable = time;
    else if (time > census->last_usable &&
             (!census->time_step || time - census->last_usable < census->time_step))
        census->time_step = time - census->last_usable;
    census->last_usable = time;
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
        break;
    case OBSERVED_COUNTERS:
        census->has_counters |= json_object_get(observation->values, "cycles") != NULL;
        break;
    case OBSERVED_END:
        census->throttles = count_in(observation->values, "throttles");
        census->largest_rss = count_in(observation->values, "largest_rss");
        break;
    default:
        break;
    }
}
