#include "analyze/output/page/answer.h"

#include "analyze/hotness/summary.h"
#include "analyze/output/view.h"

enum {
    MOST_RIVALS_NAMED = 3
};

static void tell_hot_set(struct answer *answer, const json_t *report)
{
    const json_t *set = report_at(report, "hotness.hot_sets.1");

    g_string_assign(answer->question, "Hot set");
    if (isnan(report_number(set, "bound_bytes"))) {
        g_string_assign(answer->detail, "No sample on resident memory was scored.");
        return;
    }
    if (isnan(report_number(set, "bytes"))) {
        g_string_printf(answer->detail,
                        "There are too few samples to hold any out. %.0f%% of them fall on %s, "
                        "which is only a lower bound.",
                        100 * report_number(set, "share"), SIZE(set, "bound_bytes"));
        return;
    }
    g_string_assign(answer->headline, SIZE(set, "bytes"));
    g_string_printf(answer->detail,
                    "That much of the %s that was ever %s serves %.0f%% of the sampled %s. This "
                    "is scored on held-out samples and errs high; the lower bound is %s.",
                    SIZE(report, "hotness.memory_bytes"),
                    strcmp(report_text(report, "trace.footprint_basis"), "sampled") == 0 ? "sampled"
                                                                                         : "in use",
                    100 * report_number(set, "share"), weight_of(report), SIZE(set, "bound_bytes"));
}

static void append_estimate(GString *out, const json_t *row, const char *key)
{
    g_string_append_printf(out, "%s %s", PERCENT(row, key), TYPESET_RANGE(row, key));
}

static bool is_candidate(const json_t *row)
{
    return report_count(row, "size_index") == 0 && report_count(row, "rank");
}

/* Ranges of slowdown would not do: all policies share the assumption that makes them wide. */
static void append_rivals(GString *out, const json_t *rows, const json_t *best)
{
    const char *key = "fast_share_ci";
    const json_t *own = report_at(best, key), *row;
    size_t i, nr_rivals = 0;

    json_array_foreach (rows, i, row) {
        const json_t *other = report_at(row, key);

        if (row == best || !is_candidate(row) ||
            report_number(other, "0") > report_number(own, "1") ||
            report_number(other, "1") < report_number(own, "0"))
            continue;
        if (nr_rivals++ == 0)
            g_string_append(out, " Its fast share's interval overlaps that of ");
        if (nr_rivals <= MOST_RIVALS_NAMED)
            g_string_append_printf(out, "%s%s", nr_rivals > 1 ? ", " : "",
                                   report_text(row, "label"));
    }
    if (nr_rivals > MOST_RIVALS_NAMED)
        g_string_append_printf(out, " and %zu more", nr_rivals - MOST_RIVALS_NAMED);
    g_string_append(out, nr_rivals ? "." : "");
}

static bool has_hindsight(const json_t *row)
{
    return json_is_true(report_at(row, "hindsight"));
}

static void tell_best_policy(struct answer *answer, const json_t *report)
{
    const json_t *rows = report_at(report, "policies"), *row, *best = NULL, *best_online = NULL;
    size_t i, nr_candidates = 0;

    json_array_foreach (rows, i, row) {
        if (!is_candidate(row))
            continue;
        nr_candidates++;
        if (!best || report_count(row, "rank") < report_count(best, "rank"))
            best = row;
        if (!has_hindsight(row) &&
            (!best_online || report_count(row, "rank") < report_count(best_online, "rank")))
            best_online = row;
    }
    g_string_assign(answer->question, "Best policy");
    if (!best) {
        g_string_assign(answer->detail, "No policy could be ranked: that takes scored samples, "
                                        "and a policy that is not a bound.");
        return;
    }

    const json_t *cheapest = best;

    best = best_online ? best_online : best;
    g_string_printf(answer->headline, "%s%s", report_text(best, "label"),
                    has_hindsight(best) ? ", with hindsight" : "");
    g_string_printf(
        answer->detail,
        "The cheapest%s of %zu simulated, counting slow accesses and moves. With a fast "
        "tier of %s, its fast share is ",
        best == cheapest ? "" : " without hindsight", nr_candidates, SIZE(best, "fast_bytes"));
    append_estimate(answer->detail, best, "fast_share");
    if (!isnan(report_number(best, "slowdown"))) {
        g_string_append(answer->detail, ", and its modelled slowdown ");
        append_estimate(answer->detail, best, "slowdown");
    }
    g_string_append_c(answer->detail, '.');
    if (cheapest != best)
        g_string_append_printf(answer->detail, " With hindsight, %s is cheaper.",
                               report_text(cheapest, "label"));
    append_rivals(answer->detail, rows, best);
}

/* What a running system can do comes before what takes hindsight. */
static bool is_better_sizing(const json_t *row, const json_t *than)
{
    if (has_hindsight(row) != has_hindsight(than))
        return has_hindsight(than);
    return report_count(row, "fast_bytes") < report_count(than, "fast_bytes");
}

static void tell_smallest_tier(struct answer *answer, const json_t *report)
{
    const json_t *target = report_at(report, "target"), *row, *best = NULL;
    size_t i;

    g_string_assign(answer->question, "Smallest fast tier");
    if (isnan(report_number(target, "policies.0.slowdown"))) {
        g_string_assign(answer->detail,
                        *report_text(report, "policies.0.slowdown_basis")
                            ? "Only bounds were simulated, and no machine can follow those."
                            : "Slowdown is unknown: these samples do not tell what an access "
                              "costs. Compare fast shares, or record with pact-record.");
        return;
    }
    g_string_append_printf(answer->question, " for a slowdown of %g%%",
                           100 * report_number(target, "slowdown"));
    json_array_foreach (report_at(target, "policies"), i, row)
        if (json_is_true(report_at(row, "met")) && (!best || is_better_sizing(row, best)))
            best = row;
    if (!best) {
        g_string_assign(answer->headline, "None");
        g_string_assign(answer->detail, "Even with room for every page, the top of each policy's "
                                        "modelled range is above the target.");
        return;
    }
    g_string_assign(answer->headline, SIZE(best, "fast_bytes"));
    g_string_printf(answer->detail,
                    "That is %s of the peak footprint, with %s%s. The top of the range keeps to "
                    "the target: the modelled slowdown is ",
                    PERCENT(best, "footprint_share"), report_text(best, "label"),
                    has_hindsight(best) ? ", which has hindsight" : "");
    append_estimate(answer->detail, best, "slowdown");
    g_string_append_c(answer->detail, '.');
}

static void tell_trust(struct answer *answer, const json_t *report)
{
    const bool is_thin = report_number(report, "hotness.unseen_share") > THIN_UNSEEN_SHARE;
    const char *basis = report_text(report, "policies.0.slowdown_basis");
    const size_t nr_warnings = json_array_size(report_at(report, "warnings"));

    g_string_assign(answer->question, "How far to trust it");
    if (report_count(report, "trace.scored_samples") < MIN_HELD_OUT_SAMPLES)
        g_string_assign(answer->headline, "Too few samples");
    else if (is_thin)
        g_string_assign(answer->headline, "A thin trace");
    else
        g_string_assign(answer->headline, nr_warnings ? "Mind the warnings" : "Enough samples");
    g_string_printf(answer->detail, "%s %s samples were scored.",
                    COUNT(report, "trace.scored_samples"), report_text(report, "trace.source"));
    if (report_count(report, "trace.usable_samples"))
        g_string_append_printf(answer->detail,
                               " About %s of accesses go to pages that were never sampled.",
                               PERCENT(report, "hotness.unseen_share"));
    if (strcmp(report_text(report, "trace.source"), "timer") == 0)
        g_string_append(answer->detail,
                        " The timer weighs time, and cannot tell a cache hit from DRAM.");
    if (strcmp(report_text(report, "trace.footprint_basis"), "sampled") == 0)
        g_string_append(answer->detail,
                        " Only sampled pages are counted, so every size is too small.");
    g_string_append_printf(answer->detail, " Placements are simulated%s.",
                           *basis ? " and slowdowns modelled, not measured" : "");
    if (nr_warnings)
        g_string_append_printf(answer->detail, " Below %s %zu warning%s.",
                               nr_warnings > 1 ? "are" : "is", nr_warnings,
                               nr_warnings > 1 ? "s" : "");
}

void answers_give(struct answer answers[NR_ANSWERS], const json_t *report)
{
    for (size_t i = 0; i < NR_ANSWERS; i++)
        answers[i] =
            (struct answer){ g_string_new(NULL), g_string_new("Unknown"), g_string_new(NULL) };
    tell_hot_set(&answers[0], report);
    tell_best_policy(&answers[1], report);
    tell_smallest_tier(&answers[2], report);
    tell_trust(&answers[3], report);
}

void answers_release(struct answer answers[NR_ANSWERS])
{
    for (size_t i = 0; i < NR_ANSWERS; i++) {
        g_string_free(answers[i].question, TRUE);
        g_string_free(answers[i].headline, TRUE);
        g_string_free(answers[i].detail, TRUE);
    }
}
