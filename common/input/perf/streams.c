#include "common/input/perf/streams.h"

#include <errno.h>

#include "common/base/text.h"
#include "common/base/units.h"

/* Under these names perf reports an Arm SPE operation, once for each that applies to it. */
static const char *const spe_names[] = {
    "memory",     "l1d-access", "l1d-miss",      "llc-access",   "llc-miss",
    "tlb-access", "tlb-miss",   "remote-access", "instructions", NULL,
};

/* The first row whose word is in an event's name gives its unit. */
static const struct {
    const char *word, *unit;
} units[] = {
    { "tlb", "events" },  { "miss", "misses" },   { "store", "stores" },
    { "load", "loads" },  { "cnt_ctl=1", "ops" }, { "ibs_op", "cycles" },
    { "ldlat", "loads" }, { "cycles", "cycles" }, { "instructions", "ops" },
    { "memory", "ops" },  { "-access", "ops" },
};

static const char *meaning(const struct event_tally *tally)
{
    return tally->usual_name ? tally->usual_name : tally->name;
}

/* Disregards modifiers and terms, as in page-faults:u and page-faults/period=1/. */
static bool is_called(const struct event_tally *tally, const char *name)
{
    return g_str_has_prefix(meaning(tally), name) && strchr(":/", meaning(tally)[strlen(name)]);
}

static bool counts_all_faults(const struct event_tally *tally)
{
    return is_called(tally, "page-faults") || is_called(tally, "faults");
}

static bool counts_some_faults(const struct event_tally *tally)
{
    return is_called(tally, "minor-faults") || is_called(tally, "major-faults");
}

static bool is_from_spe(const struct event_tally *tally)
{
    return g_strv_contains(spe_names, tally->name);
}

bool tally_is_auxiliary(const struct event_tally *tally)
{
    return is_called(tally, "dummy") || strstr(meaning(tally), "mem-loads-aux");
}

/* The address of a branch sample is the branch's target. */
static bool has_data_addresses(const struct event_tally *tally)
{
    return tally->nr_addressed && !g_str_has_prefix(meaning(tally), "branch");
}

/* Only "memory" has every load and store; without it, the largest event has the most of them. */
static bool outranks_in_spe(const struct event_tally *a, const struct event_tally *b)
{
    if (is_called(a, "memory") != is_called(b, "memory"))
        return is_called(a, "memory");
    return a->nr_addressed > b->nr_addressed;
}

/* Returns the event that already counts what `tally` does, or NULL. */
static const struct event_tally *find_cover(const GPtrArray *tallies,
                                            const struct event_tally *tally)
{
    const struct event_tally *cover = NULL;

    for (guint i = 0; i < tallies->len; i++) {
        const struct event_tally *other = tallies->pdata[i];

        if (!has_data_addresses(other))
            continue;
        if (counts_some_faults(tally) && counts_all_faults(other))
            return other;
        if (is_from_spe(tally) && is_from_spe(other) && (!cover || outranks_in_spe(other, cover)))
            cover = other;
    }
    return cover == tally ? NULL : cover;
}

/* Returns why the event's samples are left out, to be freed; or NULL. */
static char *objection(const GPtrArray *tallies, const struct event_tally *tally)
{
    const struct event_tally *cover = find_cover(tallies, tally);

    if (!has_data_addresses(tally))
        return g_strdup("they have no data addresses");
    if (cover)
        return g_strdup_printf("they overlap those of %s", cover->name);
    if (tally->nr_echoes == tally->nr_addressed && !is_from_spe(tally))
        return g_strdup("they repeat those of the group's leader");
    return NULL;
}

static const char *unit_of(const struct event_tally *tally)
{
    g_autofree char *name = g_ascii_strdown(meaning(tally), -1);

    if (counts_all_faults(tally) || counts_some_faults(tally))
        return "faults";
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
        if (strstr(name, units[i].word))
            return units[i].unit;
    return "events";
}

static int rank_of(const struct event_tally *tally)
{
    static const char *const best_first[] = {
        "misses", "loads", "ops", "stores", "cycles", "events"
    };
    int rank = 0;

    while (rank < (int)G_N_ELEMENTS(best_first) && strcmp(best_first[rank], unit_of(tally)) != 0)
        rank++;
    return rank;
}

/* The first stream decides which unit is scored, and that must not depend on a file's order. */
static int by_rank(const void *a, const void *b)
{
    return rank_of(*(struct event_tally *const *)a) - rank_of(*(struct event_tally *const *)b);
}

static void describe(const struct event_tally *tally, struct stream *stream)
{
    static const char term[] = "ldlat=";
    const char *threshold = strstr(tally->name, term);
    g_autofree char *name = text_printable(tally->name);

    g_strlcpy(stream->event, name, sizeof(stream->event));
    g_strlcpy(stream->unit, tally->columns & COLUMN_BIT(COLUMN_PERIOD) ? unit_of(tally) : "samples",
              sizeof(stream->unit));
    stream->threshold = tally->threshold || !threshold
                            ? tally->threshold
                            : g_ascii_strtoull(threshold + strlen(term), NULL, 0);
    stream->role =
        counts_all_faults(tally) || counts_some_faults(tally) ? ROLE_FIRST_TOUCH : ROLE_ACCESS;
}

static void warn_of_left_out(const GPtrArray *tallies, struct diag *diag)
{
    for (guint i = 0; i < tallies->len; i++) {
        const struct event_tally *tally = tallies->pdata[i];

        if (tally->stream != NO_STREAM || !tally->nr_samples || tally_is_auxiliary(tally))
            continue;

        g_autofree char *reason = objection(tallies, tally);
        g_autofree char *name = text_printable(tally->name);

        diag_warn(diag, "the samples of %s (%s) are left out: %s", name,
                  format_count(tally->nr_samples).text, reason);
    }
}

int streams_choose(const GPtrArray *declared, struct input_info *info, struct diag *diag)
{
    g_autoptr(GPtrArray) tallies = g_ptr_array_new();
    bool all_timed = true;

    g_ptr_array_extend(tallies, (GPtrArray *)declared, NULL, NULL);
    g_ptr_array_sort(tallies, by_rank); /* stable */
    for (guint i = 0; i < tallies->len; i++) {
        struct event_tally *tally = tallies->pdata[i];
        g_autofree char *reason = objection(tallies, tally);

        tally->stream = NO_STREAM;
        if (reason || tally_is_auxiliary(tally))
            continue;
        if (info->nr_streams == MAX_STREAMS)
            return diag_set(diag, -E2BIG, "record fewer events",
                            "more than %d events have data addresses", MAX_STREAMS);
        tally->stream = (int32_t)info->nr_streams;
        describe(tally, &info->streams[info->nr_streams++]);
        info->columns |= tally->columns | COLUMN_BIT(COLUMN_STREAM);
        all_timed = all_timed && (tally->columns & COLUMN_BIT(COLUMN_TIME));
    }
    if (!all_timed)
        info->columns &= ~COLUMN_BIT(COLUMN_TIME);
    if (info->nr_streams)
        warn_of_left_out(tallies, diag);
    return 0;
}
