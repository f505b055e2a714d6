#include "analyze/survey/census.h"

#include "analyze/survey/overhead.h"

/* A gap is a pause if it is about 2^PAUSE_BITS times the 99th percentile or more. */
enum {
    PAUSE_BITS = 7
};

static void tally_many(struct tally *tally, uint64_t count, double weight)
{
    tally->count += count;
    tally->weight += (double)count * weight;
}

static bool is_alike(const struct reference *a, const struct reference *b)
{
    return a->weight == b->weight && a->traits == b->traits && a->stream == b->stream;
}

/* Counts the accesses from `first` on that are like it, and returns the next reference. */
static const struct reference *count_alike(struct census *census, const struct reference *first,
                                           const struct reference *end)
{
    struct stream_tally *tally = &census->streams[first->stream];
    const struct reference *it = first;
    uint64_t nr_usable = 0, last = census->usable_samples ? census->last_usable : UINT64_MAX;
    uint64_t step_less_one = census->time_step - 1;

    for (; it < end && is_alike(it, first); it++) {
        if (!address_is_usable(it->address))
            continue;
        if (it->time > last) {
            const uint64_t gap = it->time - last;
            const int bit = 63 - __builtin_clzll(gap);

            census->gaps[bit].count++;
            census->gaps[bit].sum += gap;
            step_less_one = MIN(step_less_one, gap - 1);
        }
        last = it->time;
        nr_usable++;
    }
    census->time_step = step_less_one + 1;
    census->last_usable = nr_usable ? last : census->last_usable;
    census->samples += (uint64_t)(it - first);
    census->usable_samples += nr_usable;
    census->far_samples += first->traits & SAMPLE_FAR ? nr_usable : 0;
    tally_many(&tally->all, (uint64_t)(it - first), first->weight);
    tally_many(&tally->usable, nr_usable, first->weight);
    tally_many(&tally->from_memory, first->traits & SAMPLE_FROM_MEMORY ? nr_usable : 0,
               first->weight);
    tally->nr_cache_hits += first->traits & SAMPLE_CACHE_HIT ? nr_usable : 0;
    return it;
}

void census_count(struct census *census, const struct reference *references, size_t count)
{
    for (const struct reference *it = references; it < references + count;) {
        census->touches += !it->is_access;
        it = it->is_access ? count_alike(census, it, references + count) : it + 1;
        census->end = it[-1].time;
    }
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
