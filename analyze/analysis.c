#include "analyze/analysis.h"

#include <errno.h>
#include <math.h>

#include "analyze/caveats.h"
#include "analyze/sim/stamps.h"
#include "common/base/units.h"

enum {
    SAMPLES_PER_WINDOW = 1000,
    FEWEST_WINDOWS = 50,
    MOST_WINDOWS = 1000,
    WINDOW_LIMIT = 1000000
};

int analysis_open(struct analysis *analysis, const char *path, const struct request *request,
                  struct diag *diag)
{
    *analysis = (struct analysis){ .path = path, .request = request, .machine = &request->machine };
    schedule_init(&analysis->schedule);
    return input_open(&analysis->input, path, diag);
}

/* Returns 1, 2 or 5 times a power of ten. */
static uint64_t round_down(uint64_t value)
{
    uint64_t power = 1;

    while (value / power >= 10)
        power *= 10;
    return power * (value / power >= 5 ? 5 : value / power >= 2 ? 2 : 1);
}

static int choose_window(struct analysis *analysis, struct diag *diag)
{
    const struct census *census = &analysis->survey.census;
    const uint64_t nr_windows = CLAMP(analysis->survey.weighing.scored.count / SAMPLES_PER_WINDOW,
                                      FEWEST_WINDOWS, MOST_WINDOWS);
    const uint64_t usual = round_down((census->last_usable - census->first_usable) / nr_windows);
    const uint64_t shortest = census->end / WINDOW_LIMIT + 1;
    const uint64_t given = analysis->request->window;

    /* No shorter than the clock's step, or heat would decay many times between its ticks. */
    analysis->window = given ? given : MAX(MAX(usual, census->time_step), shortest);
    if (given && !survey_is_timed(&analysis->survey))
        return diag_set(diag, -EINVAL, "leave --window out, or add a time column",
                        "--window: the input has no times");
    if (analysis->window >= shortest)
        return 0;

    g_autofree char *remedy = g_strdup_printf("give %s or more", format_time(2 * shortest).text);

    return diag_set(diag, -E2BIG, remedy, "--window: the run would have more than %s windows",
                    format_count(WINDOW_LIMIT).text);
}

static void start_row(struct analysis *analysis, struct row *row, const struct fast_size *size,
                      struct journal *journal)
{
    const struct survey *survey = &analysis->survey;
    const struct tally *scored = &survey->weighing.scored;
    const uint64_t page_size = survey_page_size(survey);
    const uint64_t wanted =
        size->is_share ? (uint64_t)llround(size->share * (double)survey->footprint) : size->bytes;
    const uint32_t capacity = (uint32_t)MIN(wanted / page_size, MAX_INDEXED);
    double params[MAX_PARAMS] = { 0 };

    row->fast_bytes = wanted / page_size * page_size;
    row->params = policy_choice_resolve(row->choice, capacity, page_size, params);
    row->findings = json_object();
    row->simulator = simulator_new(&(struct simulation){
        .policy = row->choice->ops,
        .params = params,
        .pages = &survey->pages,
        .capacity = capacity,
        .window = analysis->window,
        .mean_weight = scored->weight / (double)MAX(scored->count, 1),
        .starts_slow = analysis->request->starts_slow,
        .journal = journal,
    });
}

static void start_rows(struct analysis *analysis, struct journal *journal)
{
    const GArray *choices = analysis->request->policies, *sizes = analysis->request->sizes;

    analysis->nr_rows = (size_t)choices->len * sizes->len;
    analysis->rows = g_new0(struct row, analysis->nr_rows);
    for (size_t i = 0; i < analysis->nr_rows; i++) {
        analysis->rows[i].choice = &g_array_index(choices, struct policy_choice, i / sizes->len);
        start_row(analysis, &analysis->rows[i],
                  &g_array_index(sizes, struct fast_size, i % sizes->len), i ? NULL : journal);
    }
}

static void take(void *context, const struct activity *activities, size_t count)
{
    struct analysis *analysis = context;

    heat_take(&analysis->heat, activities, count);
    for (size_t i = 0; i < analysis->nr_rows; i++)
        simulator_take(analysis->rows[i].simulator, activities, count);
}

static void finish_rows(struct analysis *analysis)
{
    const struct survey *survey = &analysis->survey;

    for (struct row *row = analysis->rows; row < analysis->rows + analysis->nr_rows; row++) {
        row->outcome = simulator_finish(g_steal_pointer(&row->simulator), row->findings);
        row->slowdown =
            cost_slowdown(analysis->machine, &survey->census, &survey->weighing, &row->outcome);
    }
}

static struct journal *start_journal(struct analysis *analysis)
{
    const struct survey *survey = &analysis->survey;

    return journal_new(&(struct journal_setup){
        .schedule = &analysis->schedule,
        .pages = &survey->pages,
        .places = &survey->places,
        .by_address = !survey->has_scans && (!survey->census.mappings || survey->assumed_order),
        .early_start = !survey->has_scans,
    });
}

static int finish_schedule(struct analysis *analysis, double left_out, struct diag *diag)
{
    const struct spaces *spaces = &analysis->survey.places.spaces;
    const struct row *row = &analysis->rows[0];
    struct schedule *schedule = &analysis->schedule;

    if (spaces->all->len)
        schedule->program = g_strdup(places_space(&analysis->survey.places, 0)->program);
    schedule->policy = g_strdup(row->choice->label);
    schedule->page_size = row->outcome.page_size;
    schedule->capacity = row->fast_bytes;
    schedule->fast_share = row->outcome.fast_share.value;
    schedule->slowdown = row->slowdown.estimate.value;
    if (left_out > 0)
        diag_warn(diag,
                  "the schedule leaves out %.2g%% of its changes: those pages lay in no mapping "
                  "that was seen",
                  100 * left_out);
    if (!survey_is_timed(&analysis->survey))
        diag_warn(diag, "the input has no times: in the schedule, a nanosecond is one sample");
    return stamp_steps(schedule, &analysis->input, analysis->survey.origin, diag);
}

int analysis_run(struct analysis *analysis, struct diag *diag)
{
    const struct request *request = analysis->request;
    const struct survey_options options = {
        .page_size = request->page_size,
        .footprint = request->footprint,
        .seed = (uint32_t)request->seed,
        .latency_ratio = machine_latency_ratio(analysis->machine),
    };
    int err = survey_take(&analysis->survey, &analysis->input, &options, diag);

    if (!err)
        err = choose_window(analysis, diag);
    if (err)
        return err;

    struct journal *journal = request->schedule ? start_journal(analysis) : NULL;

    heat_init(&analysis->heat, &analysis->survey.pages);
    start_rows(analysis, journal);
    err = survey_replay(&analysis->survey, (struct activity_sink){ take, analysis }, diag);
    finish_rows(analysis);

    const double left_out = journal ? journal_finish(journal) : 0;

    if (err)
        return err;
    hotness_summarise(&analysis->hotness, &analysis->heat, analysis->survey.weighing.scored.count);
    caveats_give(analysis, diag);
    return journal ? finish_schedule(analysis, left_out, diag) : 0;
}

void analysis_close(struct analysis *analysis)
{
    for (size_t i = 0; i < analysis->nr_rows; i++) {
        json_decref(analysis->rows[i].params);
        json_decref(analysis->rows[i].findings);
    }
    g_free(analysis->rows);
    schedule_release(&analysis->schedule);
    heat_release(&analysis->heat);
    survey_release(&analysis->survey);
    input_close(&analysis->input);
}
