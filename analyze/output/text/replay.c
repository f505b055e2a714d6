#include "analyze/output/text/replay.h"

#include "analyze/output/view.h"

void text_print_replay(const json_t *replay, FILE *out)
{
    if (!json_is_object(replay))
        return;
    fprintf(out, "\nThis run followed a schedule, with %s fast\n", SIZE(replay, "capacity_bytes"));
    fprintf(out, "  Fast share: predicted %s, measured %s (%s to %s) on %s samples\n",
            PERCENT(replay, "predicted_fast_share"), PERCENT(replay, "measured_fast_share"),
            PERCENT(replay, "measured_fast_share_ci.0"),
            PERCENT(replay, "measured_fast_share_ci.1"), COUNT(replay, "placed_samples"));
    if (!isnan(report_number(replay, "rescaled_fast_share")))
        fprintf(out, "  With the time on slow pages divided by the latency ratio: %s\n",
                PERCENT(replay, "rescaled_fast_share"));
}
