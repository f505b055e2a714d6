#include "common/input/range.h"

#include "common/events/observation.h"

bool range_keeps_earlier(const struct input_info *info, uint64_t stream)
{
    bool has_accesses = false;

    for (size_t i = 0; i < info->nr_streams; i++)
        has_accesses |= info->streams[i].role == ROLE_ACCESS;
    return has_accesses && stream < info->nr_streams &&
           info->streams[stream].role == ROLE_FIRST_TOUCH;
}

static void clip_samples(const struct input_info *info, uint32_t columns, struct samples *samples)
{
    const struct time_range range = info->range;
    const uint64_t *times = samples->column[COLUMN_TIME];
    size_t nr_kept = 0;

    while (samples->count && times[samples->count - 1] > range.last)
        samples->count--;
    if (!samples->count || times[0] >= range.first)
        return;
    for (size_t i = 0; i < samples->count; i++) {
        if (times[i] < range.first && !range_keeps_earlier(info, samples->column[COLUMN_STREAM][i]))
            continue;
        for (size_t c = 0; c < NR_COLUMNS; c++)
            if (columns & COLUMN_BIT(c))
                samples->column[c][nr_kept] = samples->column[c][i];
        nr_kept++;
    }
    samples->count = nr_kept;
}

static bool is_lasting(const struct observation *observation)
{
    switch (observation->kind) {
    case OBSERVED_SNAPSHOT:
    case OBSERVED_CLOCK:
    case OBSERVED_END:
    case OBSERVED_IDLE:
        return false;
    case OBSERVED_LOSS:
        return observation->loss.stream == LOSS_OF_OBSERVATIONS;
    default:
        return true;
    }
}

static bool looks_back(const struct observation *observation)
{
    return observation->kind == OBSERVED_NAMES || observation->kind == OBSERVED_COUNTERS ||
           observation->kind == OBSERVED_END;
}

static void clip_observations(struct time_range range, GArray *observations)
{
    for (guint i = observations->len; i-- > 0;) {
        const struct observation *it = &g_array_index(observations, struct observation, i);

        if (it->time < range.first ? !is_lasting(it) : it->time > range.last && !looks_back(it))
            g_array_remove_index(observations, i);
    }
}

bool range_clip(const struct input_info *info, uint32_t columns, struct batch *batch)
{
    struct samples *samples = &batch->samples;
    const bool is_past =
        samples->count && samples->column[COLUMN_TIME][samples->count - 1] > info->range.last;

    if (columns)
        clip_samples(info, columns, samples);
    clip_observations(info->range, batch->observations);
    return !is_past || info->header; /* only a trace has what looks back */
}
