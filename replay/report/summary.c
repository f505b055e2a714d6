#include "replay/report/summary.h"

#include "replay/report/timings.h"

#define LINE "  %-11s "
/* Of the workload's CPU time. */
#define NOTABLY_BEHIND 0.2

static void warn_of_unmatched(const struct result *result, struct diag *diag)
{
    g_autofree uint64_t *planned = result_planned_by_region(result);
    const struct schedule_region *worst = NULL;
    uint64_t most = 0, sum = 0;

    for (uint32_t i = 0; i < result->schedule->regions->len; i++) {
        if (result->matches[i].quality >= MATCH_SIMILAR)
            continue;
        sum += planned[i];
        if (planned[i] > most) {
            most = planned[i];
            worst = &g_array_index(result->schedule->regions, struct schedule_region, i);
        }
    }
    /* A few small mappings differ between most runs. */
    if (!worst || sum * 100 < result_total(result).planned)
        return;
    diag_warn(
        diag,
        "%s of the planned moves are in regions that were not found, most in process %s "
        "(%s, %s); run the recorded command, with the same arguments and input",
        format_percent((double)sum / (double)result_total(result).planned).text, worst->process,
        *worst->identity.file ? worst->identity.file : region_kind_names[worst->identity.kind],
        format_size(worst->identity.size).text);
}

static void warn_of_capacity(const struct result *result, struct diag *diag)
{
    /* A running process starts with its pages wherever they are. */
    const uint64_t held =
        audit_sure_bytes(result->options->pid ? &result->last.audit : &result->peak.audit);

    if (held > result->schedule->capacity)
        diag_warn(diag, "the fast tier held %s more than the capacity: %s",
                  format_size(held - result->schedule->capacity).text,
                  result->options->pid
                      ? "a running process's new pages are fast until an audit finds them"
                      : "the slow tier may be full, or the workload places, remaps or copies on "
                        "write its own pages");
}

static void warn_of_delay(const struct result *result, struct diag *diag)
{
    if (!isnan(result->schedule->fast_share) && result_behind_share(result) > NOTABLY_BEHIND)
        diag_warn(diag,
                  "the workload spent %s of its CPU time ahead of a step's moves, which the "
                  "predicted fast share takes for instant; raise --workers or --bandwidth, or make "
                  "a schedule with fewer moves",
                  format_percent(result_behind_share(result)).text);
}

static void warn_of_drift(const struct result *result, struct diag *diag)
{
    struct last_stretch last;

    if (!result->has_succeeded || !pacer_has_drifted(&result->pacer, result->end, &last))
        return;

    const double speed = (double)last.recorded_ns / (double)MAX(last.taken_ns, 1);

    diag_warn(diag,
              "the steps came too %s: the workload used %s of CPU time%s, and the recorded run %s; "
              "if both did the same work, pass --speed %.3g",
              speed < result->pacer.speed ? "early" : "late", format_time(last.taken_ns).text,
              result->pacer.nr_anchors_seen ? " after its last anchor" : "",
              format_time(last.recorded_ns).text, CLAMP(speed, MIN_SPEED, MAX_SPEED));
}

void summary_warn(const struct result *result, struct diag *diag)
{
    const struct counts total = result_total(result);

    warn_of_unmatched(result, diag);
    if (result_regions(result, MATCH_AMBIGUOUS) && result_matched_weight(result) < 0.99)
        diag_warn(diag,
                  "some regions have several look-alikes, and were left alone; --stats lists them");
    if (result->lost_observations)
        diag_warn(diag, "the kernel dropped %s mapping events, so regions may be mismatched",
                  format_count(result->lost_observations).text);
    if (total.ended[OUTCOME_NO_MEMORY])
        diag_warn(diag, "a node was full: free memory on it, or make a schedule with less --fast");
    if (total.ended[OUTCOME_REFUSED])
        diag_warn(diag,
                  "the kernel refused moves: %s; the workload must stay the same user's, and its "
                  "cpuset must allow both tiers",
                  g_strerror(result->refusal));
    warn_of_capacity(result, diag);
    warn_of_delay(result, diag);
    warn_of_drift(result, diag);
}

static void append_nodes(GString *text, const char *label, const GArray *nodes)
{
    g_string_append_printf(text, "%s node%s ", label, nodes->len > 1 ? "s" : "");
    for (guint i = 0; i < nodes->len; i++)
        g_string_append_printf(text, "%s%d", i ? "," : "", g_array_index(nodes, int32_t, i));
}

static void append_heading(GString *text, const struct result *result)
{
    if (result->tiers) {
        append_nodes(text, "pact-replay: fast", result->tiers->fast);
        append_nodes(text, ", slow", result->tiers->slow);
    } else {
        g_string_append(text, "pact-replay: dry run, nothing moved");
    }
    g_string_append_printf(text, "; capacity %s in pages of %s; ran %s\n",
                           format_size(result->schedule->capacity).text,
                           format_size(result->schedule->page_size).text,
                           format_time(result->end.wall_ns).text);
}

static void append_steps(GString *text, const struct result *result)
{
    const struct pacer *pacer = &result->pacer;
    const char *clock = pacer->pace == PACE_CPU ? "CPU time" : "instructions";
    const uint32_t by_wall = pacer->nr_taken_by_wall;

    g_string_append_printf(text, LINE "%s of %s", "steps", format_count(pacer->nr_taken).text,
                           format_count(pacer->schedule->steps->len).text);
    if (pacer->nr_taken)
        g_string_append_printf(text, " by %s%s", by_wall == pacer->nr_taken ? "wall time" : clock,
                               by_wall && by_wall < pacer->nr_taken ? " and wall time" : "");
    if (pacer->nr_anchors_seen)
        g_string_append_printf(text, " and %s anchors", format_count(pacer->nr_anchors_seen).text);
    if (pacer->nr_taken)
        g_string_append_printf(
            text,
            "\n" LINE
            "begun %s late on average, %s at most; under way for %s of the workload's CPU time",
            "lag", format_time((uint64_t)pacer->lag.mean).text, format_time(pacer->lag.max).text,
            format_percent(result_behind_share(result)).text);
    g_string_append_c(text, '\n');
}

static void append_regions(GString *text, const struct result *result)
{
    const uint32_t similar = result_regions(result, MATCH_SIMILAR);
    const uint32_t ambiguous = result_regions(result, MATCH_AMBIGUOUS);

    g_string_append_printf(text, LINE "%s of %s matched", "regions",
                           format_count(result_regions(result, MATCH_EXACT) + similar).text,
                           format_count(result->schedule->regions->len).text);
    if (similar)
        g_string_append_printf(text, " (%s to a similar one)", format_count(similar).text);
    if (ambiguous)
        g_string_append_printf(text, ", %s ambiguous", format_count(ambiguous).text);
    if (!isnan(result_matched_weight(result)))
        g_string_append_printf(text, "; %s of the weight",
                               format_percent(result_matched_weight(result)).text);
    if (result->largest_shift)
        g_string_append_printf(text, "; pages shifted up to %s, to huge-page boundaries",
                               format_size(result->largest_shift).text);
    g_string_append_c(text, '\n');
}

static void append_moves(GString *text, const struct result *result, enum verb verb)
{
    static const char *const labels[NR_MOVE_VERBS] = { "set-up", "promotions", "demotions" };
    const struct counts counts = result_counts(result, verb);

    if (!counts.planned)
        return;
    g_string_append_printf(text, LINE "%s planned: %s %s", labels[verb],
                           format_count(counts.planned).text,
                           format_count(counts.ended[OUTCOME_MOVED]).text,
                           result->tiers ? "moved" : "would have moved");
    for (int outcome = OUTCOME_ALREADY_THERE; outcome < NR_OUTCOMES; outcome++)
        if (counts.ended[outcome])
            g_string_append_printf(text, ", %s %s", format_count(counts.ended[outcome]).text,
                                   outcome_names[outcome].phrase);
    g_string_append_c(text, '\n');
}

static void append_occupancy(GString *text, const GArray *series)
{
    const guint count = MIN(series->len, 5);

    g_string_append_printf(text, LINE, "occupancy");
    for (guint i = 1; i <= count; i++) {
        const struct dated_audit *dated =
            &g_array_index(series, struct dated_audit, i * series->len / count - 1);

        g_string_append_printf(text, "%s at %s%s", format_size(dated->audit.fast_bytes).text,
                               format_time(dated->wall_ns).text, i < count ? ", " : "\n");
    }
}

static void append_audit(GString *text, const struct result *result)
{
    const struct audit *last = &result->last.audit;
    const uint64_t since = result_traffic(result) - result->last.traffic;

    if (!result->nr_audits) {
        g_string_append_printf(text, LINE "none: the workload was too brief, or unreadable\n",
                               "last audit");
        return;
    }
    g_string_append_printf(text, LINE "at %s: %s fast, %s slow, and %s of files fast anyway",
                           "last audit", format_time(result->last.wall_ns).text,
                           format_size(last->fast_bytes).text, format_size(last->slow_bytes).text,
                           format_size(last->fast_file_bytes).text);
    if (since)
        g_string_append_printf(text, "; %s moved since", format_size(since).text);
    g_string_append_printf(text, "\n" LINE "at %s: %s%s fast\n", "peak audit",
                           format_time(result->peak.wall_ns).text,
                           result->peak.audit.moving_bytes[TO_SLOW] ? "at least " : "",
                           format_size(audit_sure_bytes(&result->peak.audit)).text);
    append_occupancy(text, result->occupancy);
}

char *summary_text(const struct result *result)
{
    const struct tally *tally = &result->tally;
    GString *text = g_string_new(NULL);

    append_heading(text, result);
    append_steps(text, result);
    append_regions(text, result);
    for (int verb = 0; verb < NR_MOVE_VERBS; verb++)
        append_moves(text, result, (enum verb)verb);
    if (tally->evicted_bytes || tally->refilled_bytes)
        g_string_append_printf(text, LINE "%s evicted for room, %s refilled\n", "unplanned",
                               format_size(tally->evicted_bytes).text,
                               format_size(tally->refilled_bytes).text);
    if (tally->expelled_bytes)
        g_string_append_printf(text, LINE "%s that was fast without a place\n", "expelled",
                               format_size(tally->expelled_bytes).text);
    if (result->tiers)
        append_audit(text, result);
    if (result->options->restore)
        g_string_append_printf(text, LINE "%s moved back, %s could not be\n", "restored",
                               format_size(result->restoration.moved_bytes).text,
                               format_size(result->restoration.failed_bytes).text);
    timings_append(text, result);
    return g_string_free(text, FALSE);
}
