#include "analyze/survey/intervals.h"

#include <math.h>

#include "common/base/units.h"

/* A counter since the start. It runs for only part of the time that it is enabled. */
struct reading {
    double value, enabled, running;
};

struct readings {
    uint64_t time;
    double cpu_ns;
    struct reading counters[NR_COUNTERS];
};

struct measure {
    const struct survey *survey;
    GArray *intervals;
    struct readings first, last;
    double weight; /* since then */
};

static double number_in(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);

    return json_is_number(value) ? json_number_value(value) : NAN;
}

static double growth(const struct reading *from, const struct reading *to)
{
    const double running = to->running - from->running;
    const double scaled = (to->value - from->value) * (to->enabled - from->enabled) / running;

    return running > 0 && scaled >= 0 ? scaled : NAN;
}

static struct interval between(const struct readings *from, const struct readings *to,
                               double weight)
{
    struct interval interval = {
        .start = from->time,
        .end = to->time,
        .counters.seconds = (double)(to->time - from->time) / NS_PER_S,
        .cpu_ns = to->cpu_ns - from->cpu_ns,
        .weight = weight,
    };

    for (size_t c = 0; c < NR_COUNTERS; c++)
        interval.counters.count[c] = growth(&from->counters[c], &to->counters[c]);
    interval.mlp = counters_mlp(&interval.counters);
    interval.aol = counters_aol(&interval.counters);
    interval.misses = interval.counters.count[COUNTER_LLC_MISSES];
    return interval;
}

static int on_samples(void *context, const struct samples *samples, size_t from, size_t to)
{
    struct measure *measure = context;
    const struct weighing *weighing = &measure->survey->weighing;

    for (size_t i = from; i < to; i++)
        if (address_is_usable(samples->column[COLUMN_ADDRESS][i]) &&
            (weighing_flags(weighing, samples, i) & ACCESS_SCORED))
            measure->weight += weighing_weight(weighing, samples, i);
    return 0;
}

static int on_observation(void *context, const struct observation *observation)
{
    struct measure *measure = context;
    struct readings now = {
        .time = observation->time - MIN(observation->time, measure->survey->origin),
    };
    const bool is_baseline = measure->survey->starts_late && now.time == 0;

    if (observation->kind != OBSERVED_COUNTERS || (now.time <= measure->last.time && !is_baseline))
        return 0;
    now.cpu_ns = number_in(observation->values, "cpu_ns");
    for (size_t c = 0; c < NR_COUNTERS; c++) {
        const json_t *counter = json_object_get(observation->values, counter_names[c]);

        now.counters[c] =
            (struct reading){ number_in(counter, "value"), number_in(counter, "enabled_ns"),
                              number_in(counter, "running_ns") };
    }
    if (is_baseline) {
        measure->first = measure->last = now;
        return 0;
    }

    const struct interval interval = between(&measure->last, &now, measure->weight);

    g_array_append_val(measure->intervals, interval);
    measure->last = now;
    measure->weight = 0;
    return 0;
}

int intervals_measure(GArray *intervals, struct interval *whole, const struct survey *survey,
                      struct diag *diag)
{
    static const struct event_visitor visitor = { on_samples, on_observation };
    struct measure measure = { .survey = survey, .intervals = intervals };
    const int err = survey->census.has_counters
                        ? input_walk(survey->input, weighing_columns(&survey->weighing), &visitor,
                                     &measure, diag)
                        : 0;

    *whole = between(&measure.first, &measure.last, survey->weighing.scored.weight);
    if (!intervals->len)
        g_array_append_val(intervals, *whole);

    struct interval *last = &g_array_index(intervals, struct interval, intervals->len - 1);

    last->end = UINT64_MAX;
    last->weight += measure.last.time ? measure.weight : 0;
    return err;
}
