/* analyze/output/figures/of_replays.c - what replays measured, against what was predicted. */
#include "analyze/output/figures/kinds.h"
#include "analyze/output/figures/series.h"
#include "analyze/output/view.h"
#include "common/base/json.h"

#define TOO_MANY_POLICIES "more than 20 policies do not fit in one plot; draw them in several calls"

enum {
    MOST_POLICIES = 20
};

extern const char replay_gp[];

/* Where a replay has the columns of its figure. */
struct columns {
    const char *predicted, *measured, *low, *high, *rescaled;
};

/* Returns {policy: [replay]}, of those that have both figures. */
static json_t *by_policy(const json_t *replays, const struct columns *keys)
{
    json_t *groups = json_object(), *replay;
    size_t i;

    json_array_foreach (replays, i, replay) {
        const char *policy = *report_text(replay, "policy") ? report_text(replay, "policy") : "?";

        if (isnan(report_number(replay, keys->predicted) + report_number(replay, keys->measured)))
            continue;
        if (!json_object_get(groups, policy))
            json_object_set_new(groups, policy, json_array());
        json_array_append(json_object_get(groups, policy), replay);
    }
    return groups;
}

/* Returns whether any has a rescaled figure. */
static bool add_groups(struct figure *figure, json_t *groups, const struct columns *keys)
{
    json_auto_t *heads = json_array();
    json_t *replays, *replay;
    bool has_rescaled = false;
    const char *label;
    size_t i;

    json_object_foreach (groups, label, replays) {
        /* A label starts with its policy's name, unless the user chose it. */
        json_array_append_new(heads, object_of("label", json_string(label), "policy",
                                               json_stringn(label, strcspn(label, ":")), NULL));
        figure_start_block(figure, label, "predicted measured measured_low measured_high rescaled");
        json_array_foreach (replays, i, replay) {
            const double rescaled = keys->rescaled ? report_number(replay, keys->rescaled) : NAN;

            has_rescaled |= !isnan(rescaled);
            FIGURE_ROW(figure, report_number(replay, keys->predicted),
                       report_number(replay, keys->measured), report_number(replay, keys->low),
                       report_number(replay, keys->high), rescaled);
        }
    }
    series_name(figure, heads);
    figure_set_number(figure, "has_rescaled", has_rescaled);
    return has_rescaled;
}

static const char *fill_replay(struct figure *figure, const json_t *subject)
{
    static const struct columns keys = { "predicted_fast_share", "measured_fast_share",
                                         "measured_fast_share_ci.0", "measured_fast_share_ci.1",
                                         "rescaled_fast_share" };
    json_auto_t *replays = json_array();
    const json_t *report;
    size_t i;

    json_array_foreach (report_at(subject, "reports"), i, report)
        json_array_append(replays, json_object_get(report, "replay"));

    json_auto_t *groups = by_policy(replays, &keys);

    if (!json_object_size(groups))
        return "no input has a measured fast share, which takes pact-replay --record";
    if (json_object_size(groups) > MOST_POLICIES)
        return TOO_MANY_POLICIES;

    const bool has_rescaled = add_groups(figure, groups, &keys);

    figure_set_text(figure, "quantity", "fast share");
    figure_set_number(figure, "ceiling", 1);
    g_string_printf(figure->caption,
                    "The fast share that each replay measured, with its 95%% interval, against "
                    "its schedule's prediction.%s",
                    has_rescaled ? " Rescaled divides the time on slow pages by the latency ratio: "
                                   "where slow memory is really slower, it is what was predicted."
                                 : "");
    return NULL;
}

const struct figure_kind replay_figure = {
    "replay", "Fast share, predicted and measured", replay_gp, NULL, fill_replay, false,
};

static const char *fill_replay_slowdown(struct figure *figure, const json_t *subject)
{
    static const struct columns keys = { "predicted", "measured", "measured_ci.0", "measured_ci.1",
                                         NULL };
    json_auto_t *groups = by_policy(report_at(subject, "comparisons"), &keys);

    if (!json_object_size(groups))
        return "no slowdown was measured; give --measured the statistics of pact-replay --compare";
    if (json_object_size(groups) > MOST_POLICIES)
        return TOO_MANY_POLICIES;
    add_groups(figure, groups, &keys);
    figure_set_text(figure, "quantity", "slowdown");
    figure_set_number(figure, "ceiling", 0);
    g_string_assign(figure->caption,
                    "The slowdown that each schedule had against runs with all memory fast, with "
                    "its 95% interval, against the modelled one. It includes the replayer's own "
                    "interference.");
    return NULL;
}

const struct figure_kind replay_slowdown_figure = {
    "replay-slowdown",
    "Slowdown, predicted and measured",
    replay_gp,
    NULL,
    fill_replay_slowdown,
    false,
};
