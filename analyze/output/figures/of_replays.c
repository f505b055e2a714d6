/* analyze/output/figures/of_replays.c - what replays measured, against what was predicted. */
#include "analyze/output/figures/kinds.h"
#include "analyze/output/figures/series.h"
#include "analyze/output/report.h"
#include "common/base/json.h"

enum {
    MOST_POLICIES = 20
};

extern const char replay_gp[];

/* Returns {policy: [replay]}. */
static json_t *replays_by_policy(const json_t *reports)
{
    json_t *groups = json_object(), *report;
    size_t i;

    json_array_foreach (reports, i, report) {
        json_t *replay = json_object_get(report, "replay");
        const char *policy = *report_text(replay, "policy") ? report_text(replay, "policy") : "?";

        if (isnan(report_number(replay, "predicted_fast_share") +
                  report_number(replay, "measured_fast_share")))
            continue;
        if (!json_object_get(groups, policy))
            json_object_set_new(groups, policy, json_array());
        json_array_append(json_object_get(groups, policy), replay);
    }
    return groups;
}

static const char *fill_replay(struct figure *figure, const json_t *subject)
{
    json_auto_t *groups = replays_by_policy(report_at(subject, "reports"));
    json_auto_t *heads = json_array();
    json_t *replays, *replay;
    bool has_rescaled = false;
    const char *label;
    size_t i;

    if (!json_object_size(groups))
        return "no input has a measured fast share, which takes pact-replay --record";
    if (json_object_size(groups) > MOST_POLICIES)
        return "more than 20 policies do not fit in one plot; draw them in several calls";
    json_object_foreach (groups, label, replays) {
        /* A label starts with its policy's name, unless the user chose it. */
        json_array_append_new(heads, object_of("label", json_string(label), "policy",
                                               json_stringn(label, strcspn(label, ":")), NULL));
        figure_start_block(figure, label, "predicted measured low high rescaled");
        json_array_foreach (replays, i, replay) {
            has_rescaled |= !isnan(report_number(replay, "rescaled_fast_share"));
            FIGURE_ROW(figure, report_number(replay, "predicted_fast_share"),
                       report_number(replay, "measured_fast_share"),
                       report_number(replay, "measured_fast_share_ci.0"),
                       report_number(replay, "measured_fast_share_ci.1"),
                       report_number(replay, "rescaled_fast_share"));
        }
    }
    series_name(figure, heads);
    figure_set_number(figure, "has_rescaled", has_rescaled);
    g_string_printf(figure->caption,
                    "The fast share that each replay measured, with its 95%% interval, against "
                    "its schedule's prediction.%s",
                    has_rescaled ? " Rescaled divides the time on slow pages by the latency ratio: "
                                   "where slow memory is really slower, it is what was predicted."
                                 : "");
    return NULL;
}

const struct figure_kind replay_figure = {
    "replay", "Predicted against measured", replay_gp, NULL, fill_replay, false,
};
