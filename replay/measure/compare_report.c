/* replay/measure/compare_report.c - a comparison as text and as JSON. */
#include <math.h>

#include "common/base/json.h"
#include "common/base/text.h"
#include "common/base/units.h"
#include "replay/measure/compare.h"
#include "replay/measure/ratio.h"
#include "replay/report/stats.h"

static struct ratio slowdown_of(const struct comparison *comparison, enum arm arm)
{
    const double *own = comparison->figures[arm], *fast = comparison->figures[ARM_FAST];

    return comparison->options->metric_is_rate
               ? ratio_of_pairs(fast, own, comparison->options->nr_rounds)
               : ratio_of_pairs(own, fast, comparison->options->nr_rounds);
}

static double geometric_mean(const struct comparison *comparison, enum arm arm)
{
    double logs = 0;

    for (size_t round = 0; round < comparison->options->nr_rounds; round++)
        logs += log(comparison->figures[arm][round]);
    return exp(logs / (double)comparison->options->nr_rounds);
}

char *compare_text(const struct comparison *comparison)
{
    const struct replay_options *options = comparison->options;
    GString *text = g_string_new(NULL);

    g_string_printf(text, "pact-replay: %s rounds, by %s; slowdowns with their 95%% intervals\n",
                    format_count(options->nr_rounds).text,
                    !options->metric          ? "seconds"
                    : options->metric_is_rate ? "the metric, higher being better"
                                              : "the metric, lower being better");
    for (enum arm arm = 0; arm < NR_ARMS; arm++) {
        const struct ratio ratio = slowdown_of(comparison, arm);

        g_string_append_printf(text, "  %-9s %10.4g", arm_names[arm],
                               geometric_mean(comparison, arm));
        if (arm != ARM_FAST)
            g_string_append_printf(text, "  measured %.1f%% (%.1f to %.1f)", 100 * ratio.slowdown,
                                   100 * ratio.low, 100 * ratio.high);
        if (arm == ARM_SCHEDULE)
            g_string_append_printf(text, ", predicted %s",
                                   format_percent(comparison->schedule->slowdown).text);
        g_string_append_c(text, '\n');
    }
    g_string_append_printf(
        text, "  at worst, a replay matched %s of the weight and took %s of the steps\n",
        format_percent(comparison->least_matched).text,
        format_percent(comparison->least_taken).text);
    return g_string_free(text, FALSE);
}

static json_t *arm_json(const struct comparison *comparison, enum arm arm)
{
    const struct ratio ratio = slowdown_of(comparison, arm);
    json_t *figures = json_array();

    for (size_t round = 0; round < comparison->options->nr_rounds; round++)
        json_array_append_new(figures, real(comparison->figures[arm][round]));
    return json_pack("{so so so s[oo]}", "figures", figures, "mean",
                     real(geometric_mean(comparison, arm)), "slowdown", real(ratio.slowdown),
                     "slowdown_ci", real(ratio.low), real(ratio.high));
}

static json_t *rounds_json(const struct comparison *comparison)
{
    const struct replay_options *options = comparison->options;
    const struct schedule *schedule = comparison->schedule;

    /* clang-format off */
    return json_pack("{sI so sb so so so so so so}",
        "rounds", (json_int_t)options->nr_rounds,
        "metric", text_json(options->metric),
        "higher_is_better", options->metric_is_rate,
        "all_fast", arm_json(comparison, ARM_FAST),
        "all_slow", arm_json(comparison, ARM_SLOW),
        "schedule", arm_json(comparison, ARM_SCHEDULE),
        "predicted_slowdown", real(schedule->slowdown),
        "least_matched_weight", real(comparison->least_matched),
        "least_steps_taken_share", real(comparison->least_taken));
    /* clang-format on */
}

json_t *compare_json(const struct comparison *comparison)
{
    return json_pack("{ss so so}", "version", PACT_VERSION, "schedule",
                     stats_of_schedule(comparison->schedule), "comparison",
                     rounds_json(comparison));
}
