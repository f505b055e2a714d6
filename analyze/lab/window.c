#include "analyze/lab/window.h"

#include <errno.h>

#include "common/base/units.h"

enum {
    SAMPLES_PER_WINDOW = 1000,
    FEWEST_WINDOWS = 50,
    MOST_WINDOWS = 1000,
    WINDOW_LIMIT = 1000000
};

/* Unless the user asks for more: a few samples far apart must not cause hours of idle windows. */
enum {
    UNASKED_WINDOWS = 20000,
    UNASKED_WINDOWS_PER_SAMPLE = 100
};

static uint64_t shortest_window(const struct survey *survey)
{
    return survey->census.end / WINDOW_LIMIT + 1;
}

static uint64_t shortest_unasked(const struct survey *survey)
{
    const uint64_t most =
        UNASKED_WINDOWS + UNASKED_WINDOWS_PER_SAMPLE * survey->census.usable_samples;

    return survey->census.end / MIN(most, WINDOW_LIMIT) + 1;
}

int window_check(const struct survey *survey, uint64_t given, struct diag *diag)
{
    if (given && !survey_is_timed(survey))
        return diag_set(diag, -EINVAL, "leave the window out, or add a time column",
                        "a window is given, but the input has no times");
    if (!given || given >= shortest_window(survey))
        return 0;

    g_autofree char *remedy = g_strdup_printf("give a window of %s or more",
                                              format_time(2 * shortest_window(survey)).text);

    return diag_set(diag, -E2BIG, remedy, "the run would have more than %s windows",
                    format_count(WINDOW_LIMIT).text);
}

/* Returns 1, 2 or 5 times a power of ten. */
static uint64_t round_down(uint64_t value)
{
    uint64_t power = 1;

    while (value / power >= 10)
        power *= 10;
    return power * (value / power >= 5 ? 5 : value / power >= 2 ? 2 : 1);
}

struct window window_choose(const struct survey *survey, uint64_t given, uint64_t own)
{
    const struct census *census = &survey->census;
    const uint64_t nr_scored = survey->weighing.scored.count;
    const uint64_t span = census_busy_time(census);
    const uint64_t usual =
        round_down(span / CLAMP(nr_scored / SAMPLES_PER_WINDOW, FEWEST_WINDOWS, MOST_WINDOWS));
    /* No shorter than the clock's step, or heat would decay many times between its ticks. */
    const uint64_t suited = MAX(usual, census->time_step);
    const uint64_t wanted = own && survey_is_timed(survey) ? own : suited;
    const uint64_t ticks = given ? given : MAX(wanted, shortest_unasked(survey));

    return (struct window){
        .ticks = ticks,
        .ns = own && !survey_is_timed(survey) ? own : ticks,
        .nr_samples = (uint64_t)((double)nr_scored * (double)ticks / (double)MAX(span, ticks)),
    };
}
