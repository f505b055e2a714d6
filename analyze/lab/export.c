#include "analyze/lab/export.h"

#include "analyze/journal/stamps.h"

struct journal *export_start(struct schedule *schedule, const struct survey *survey)
{
    return journal_new(&(struct journal_setup){
        .schedule = schedule,
        .pages = &survey->pages,
        .places = &survey->places,
        .by_address = !survey->has_scans && (!survey->census.mappings || survey->assumed_order),
        .early_start = !survey->has_scans,
    });
}

int export_finish(const struct trial *trial, struct journal *journal, const struct survey *survey,
                  struct diag *diag)
{
    const double left_out = journal_finish(journal);
    struct schedule *schedule = trial->schedule;

    if (survey->places.spaces.all->len)
        schedule->program = g_strdup(places_space(&survey->places, 0)->program);
    schedule->from_attach = json_is_true(json_object_get(survey->input->info.header, "attached"));
    schedule->policy = g_strdup(trial->choice->label);
    schedule->page_size = trial->outcome.page_size;
    schedule->capacity = trial->fast_bytes;
    schedule->fast_share = trial->outcome.fast_share.value;
    schedule->slowdown = trial->cost.slowdown.value;
    if (left_out > 0)
        diag_warn(diag,
                  "the schedule leaves out %.2g%% of its changes: those pages lay in no mapping "
                  "that was seen",
                  100 * left_out);
    if (!survey_is_timed(survey))
        diag_warn(diag, "the input has no times: in the schedule, a nanosecond is one sample");
    return stamp_steps(schedule, survey->input, survey->origin, diag);
}
