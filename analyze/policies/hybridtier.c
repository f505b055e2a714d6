/* analyze/policies/hybridtier.c - HybridTier: promote on long-term frequency or on momentum. */
#include "analyze/policies/parts/sampler.h"
#include "common/base/speed.h"
#include "common/base/units.h"

#define MINUTE (60 * NS_PER_S)
#define LEAST_PAUSE (2 * MINUTE)
/* The change in the hit ratio, per minute, that ends a pause. */
#define WAKING_SLOPE (-0.01)
#define PLATEAU_BYTES (4 * KIB * 25000)

enum {
    PERIOD,
    BATCH,
    HOT_FREQUENCY,
    HOT_MOMENTUM,
    FREQUENCY_SPAN,
    MOMENTUM_SPAN,
    DEMOTE_AT,
    DEMOTE_TO,
    PAUSE
};

enum {
    LARGEST_COUNT = 15,
    SECOND_CHANCES = 10000,
    PLATEAU_START = 500, /* batches */
    PLATEAU_LENGTH = 20,
    LEAST_THRESHOLD = 3,
    MOST_SWEEPS = 10,
    NR_RATIOS = 5
};

enum filter_id {
    FREQUENCY,
    MOMENTUM,
    NR_FILTERS
};

struct filter {
    uint64_t tally, span; /* the counts and the tally halve when it reaches the span */
    uint32_t nr_halvings;
};

struct hybrid_page {
    uint32_t nr_halvings[NR_FILTERS]; /* that its counts have had */
    uint32_t in_batch;                /* samples */
    uint8_t counts[NR_FILTERS];
};

struct second_chance {
    uint32_t page, frequency;
};

/* While it does not sample, it watches the fast tier's share of each minute. */
struct pause {
    bool is_on;
    uint64_t minute_start;
    double fast, all;
    double ratios[NR_RATIOS]; /* oldest first */
    uint32_t nr_ratios;
};

struct hybridtier {
    const struct tiering *tiering;
    struct sampler sampler;
    uint64_t batch_size;
    uint32_t first_threshold, hot_momentum, demote_at, demote_to;
    bool may_pause;

    struct hybrid_page *pages;
    struct filter filters[NR_FILTERS];
    uint32_t threshold; /* of frequency */
    GArray *batch;      /* uint32_t: its pages */
    uint64_t nr_in_batch, nr_batches, nr_recently_promoted;

    uint32_t next_scanned, nr_sweeps;
    bool fell_short; /* the last scan did */
    GArray *second_chances;
    uint64_t chances_reviewed;

    struct pause pause;
    uint32_t nr_pauses;
};

static void *create(const struct tiering *tiering, const double *params)
{
    struct hybridtier *hybrid = g_new(struct hybridtier, 1);

    *hybrid = (struct hybridtier){
        .tiering = tiering,
        .batch_size = (uint64_t)params[BATCH],
        .first_threshold = (uint32_t)params[HOT_FREQUENCY],
        .threshold = (uint32_t)params[HOT_FREQUENCY],
        .hot_momentum = (uint32_t)params[HOT_MOMENTUM],
        .demote_at = (uint32_t)params[DEMOTE_AT],
        .demote_to = (uint32_t)MIN(params[DEMOTE_TO], tiering->capacity),
        .may_pause = params[PAUSE] > 0,
        .pages = tiering_page_array(tiering, sizeof(struct hybrid_page)),
        .filters[FREQUENCY].span = (uint64_t)params[FREQUENCY_SPAN] * MAX(tiering->capacity, 1),
        .filters[MOMENTUM].span = (uint64_t)params[MOMENTUM_SPAN],
        .batch = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
        .second_chances = g_array_new(FALSE, FALSE, sizeof(struct second_chance)),
    };
    sampler_init(&hybrid->sampler, tiering, params[PERIOD], 0);
    if (!isnan(tiering->accesses_per_weight))
        tiering_note(tiering, "it samples by frequency, which is taken as a period of %.0f",
                     params[PERIOD]);
    return hybrid;
}

static void destroy(void *state)
{
    struct hybridtier *hybrid = state;

    g_array_unref(hybrid->batch);
    g_array_unref(hybrid->second_chances);
    g_free(hybrid->pages);
    g_free(hybrid);
}

/* Returns the page's count, halved up to date. */
static uint8_t *count_of(struct hybridtier *hybrid, uint32_t page, enum filter_id filter)
{
    struct hybrid_page *it = &hybrid->pages[page];
    const uint32_t nr_halvings = hybrid->filters[filter].nr_halvings;
    const uint32_t nr_missed = MIN(nr_halvings - it->nr_halvings[filter], 8);

    it->counts[filter] = (uint8_t)((uint32_t)it->counts[filter] >> nr_missed);
    it->nr_halvings[filter] = nr_halvings;
    return &it->counts[filter];
}

static void halve(struct filter *filter)
{
    filter->tally /= 2;
    filter->nr_halvings++;
}

/* Adds the page's samples in this batch, and returns its count before any halving. */
static uint32_t add_batch(struct hybridtier *hybrid, uint32_t page, enum filter_id id)
{
    const uint64_t nr_samples = hybrid->pages[page].in_batch;
    struct filter *filter = &hybrid->filters[id];
    uint8_t *count = count_of(hybrid, page, id);

    *count = (uint8_t)MIN(*count + nr_samples, LARGEST_COUNT);
    for (filter->tally += nr_samples; filter->tally >= filter->span;)
        halve(filter);
    return *count;
}

static void promote_batch(struct hybridtier *hybrid)
{
    const uint32_t *batch = (uint32_t *)hybrid->batch->data;

    for (guint i = 0; i < hybrid->batch->len; i++) {
        const uint32_t page = batch[i];
        const uint32_t frequency = add_batch(hybrid, page, FREQUENCY);
        const uint32_t momentum = add_batch(hybrid, page, MOMENTUM);

        if (i + PREFETCH_AHEAD < hybrid->batch->len) {
            __builtin_prefetch(&hybrid->pages[batch[i + PREFETCH_AHEAD]]);
            __builtin_prefetch(&hybrid->tiering->tier[batch[i + PREFETCH_AHEAD]]);
        }
        hybrid->pages[page].in_batch = 0;
        if (frequency >= hybrid->threshold || momentum >= hybrid->hot_momentum)
            hybrid->nr_recently_promoted += tiering_promote(hybrid->tiering, page, NO_INDEX);
    }
    g_array_set_size(hybrid->batch, 0);
    hybrid->nr_in_batch = 0;
}

static void review_second_chances(struct hybridtier *hybrid)
{
    GArray *chances = hybrid->second_chances;

    if (!chances->len || hybrid->tiering->now - hybrid->chances_reviewed <= MINUTE)
        return;
    for (guint i = 0; i < chances->len; i++) {
        const struct second_chance chance = g_array_index(chances, struct second_chance, i);

        if (*count_of(hybrid, chance.page, FREQUENCY) == chance.frequency)
            tiering_demote(hybrid->tiering, chance.page);
    }
    g_array_set_size(chances, 0);
    hybrid->chances_reviewed = hybrid->tiering->now;
}

static void examine(struct hybridtier *hybrid, uint32_t page)
{
    if (*count_of(hybrid, page, MOMENTUM))
        return;

    uint8_t *frequency = count_of(hybrid, page, FREQUENCY);

    if (*frequency < hybrid->threshold) {
        tiering_demote(hybrid->tiering, page);
    } else if (hybrid->second_chances->len < SECOND_CHANCES) {
        /* A full count could not show another sample. */
        *frequency = (uint8_t)MIN(*frequency, LARGEST_COUNT - 1);

        const struct second_chance chance = { page, *frequency };

        g_array_append_val(hybrid->second_chances, chance);
    }
}

/* Scans on in order of address. Returns false if it came to the end without room enough. */
static bool scan(struct hybridtier *hybrid)
{
    const struct tiering *tiering = hybrid->tiering;

    while (tiering_room(tiering) < hybrid->demote_to) {
        const uint8_t *fast = memchr(tiering->tier + hybrid->next_scanned, TIER_FAST,
                                     tiering_nr_pages(tiering) - hybrid->next_scanned);

        if (!fast) {
            hybrid->next_scanned = 0;
            return false;
        }
        hybrid->next_scanned = (uint32_t)(fast - tiering->tier);
        examine(hybrid, hybrid->next_scanned++);
    }
    return true;
}

static void start_pause(struct hybridtier *hybrid)
{
    if (!hybrid->may_pause)
        return;
    hybrid->pause =
        (struct pause){ .is_on = true, .minute_start = hybrid->tiering->now + LEAST_PAUSE };
    hybrid->nr_pauses++;
    hybrid->nr_sweeps = 0;
    hybrid->fell_short = false;
}

static void make_room(struct hybridtier *hybrid)
{
    const bool fell_short_before = hybrid->fell_short;

    review_second_chances(hybrid);
    hybrid->fell_short = !scan(hybrid);
    if (fell_short_before && (hybrid->fell_short || ++hybrid->nr_sweeps == MOST_SWEEPS))
        start_pause(hybrid);
}

static void check_for_plateau(struct hybridtier *hybrid)
{
    const struct tiering *tiering = hybrid->tiering;
    const uint64_t bytes = hybrid->nr_recently_promoted * tiering_page_size(tiering);
    uint32_t nr_hot = 0;

    hybrid->nr_recently_promoted = 0;
    if (hybrid->nr_batches <= PLATEAU_START || bytes > PLATEAU_BYTES)
        return;
    for (uint32_t page = 0; page < tiering_nr_pages(tiering); page++)
        nr_hot += *count_of(hybrid, page, FREQUENCY) >= hybrid->threshold;
    if (nr_hot < 0.8 * tiering->capacity && hybrid->threshold > LEAST_THRESHOLD)
        hybrid->threshold--;
    else
        start_pause(hybrid);
}

static void end_batch(struct hybridtier *hybrid)
{
    promote_batch(hybrid);
    if (tiering_room(hybrid->tiering) <= hybrid->demote_at)
        make_room(hybrid);
    if (++hybrid->nr_batches % PLATEAU_LENGTH == PLATEAU_LENGTH - 1 && !hybrid->pause.is_on)
        check_for_plateau(hybrid);
}

static void watch(struct hybridtier *hybrid, const struct activity *access)
{
    if (!is_missed_load(access) || hybrid->tiering->now < hybrid->pause.minute_start)
        return;
    hybrid->pause.all += access->weight;
    if (hybrid->tiering->tier[access->page] == TIER_FAST)
        hybrid->pause.fast += access->weight;
}

static void accessed(void *state, const struct activity *access)
{
    struct hybridtier *hybrid = state;
    struct hybrid_page *page = &hybrid->pages[access->page];

    if (hybrid->pause.is_on) {
        watch(hybrid, access);
        return;
    }

    const uint32_t count = sampler_take(&hybrid->sampler, access);

    if (!count)
        return;
    if (!page->in_batch)
        g_array_append_val(hybrid->batch, access->page);
    page->in_batch += count;
    hybrid->nr_in_batch += count;
    if (hybrid->nr_in_batch >= hybrid->batch_size)
        end_batch(hybrid);
}

static void resume(struct hybridtier *hybrid)
{
    halve(&hybrid->filters[FREQUENCY]);
    halve(&hybrid->filters[MOMENTUM]);
    g_array_set_size(hybrid->second_chances, 0);
    hybrid->threshold = hybrid->first_threshold;
    hybrid->pause.is_on = false;
}

static void window_ended(void *state)
{
    struct hybridtier *hybrid = state;
    struct pause *pause = &hybrid->pause;
    double *y = pause->ratios;

    if (!pause->is_on || hybrid->tiering->now < pause->minute_start + MINUTE)
        return;
    pause->minute_start = hybrid->tiering->now;
    if (pause->all == 0)
        return;
    memmove(y, y + 1, (NR_RATIOS - 1) * sizeof(*y));
    y[NR_RATIOS - 1] = pause->fast / pause->all;
    pause->fast = pause->all = 0;

    const double least_squares_slope = (2 * (y[4] - y[0]) + y[3] - y[1]) / 10;

    if (++pause->nr_ratios >= NR_RATIOS && least_squares_slope < WAKING_SLOPE)
        resume(hybrid);
}

static void explain(const void *state, json_t *findings)
{
    const struct hybridtier *hybrid = state;

    sampler_explain(&hybrid->sampler, findings);
    if (!hybrid->nr_batches)
        tiering_note(hybrid->tiering,
                     "it never acted: the input is worth %s of its samples, and a batch takes %s",
                     format_count(hybrid->sampler.nr_samples).text,
                     format_count(hybrid->batch_size).text);
    if (hybrid->nr_pauses)
        tiering_note(hybrid->tiering, "it paused for want of pages to move, and a pause lasts "
                                      "7 minutes or more; pause=off prevents it");
    json_object_set_new(findings, "batches", json_integer((json_int_t)hybrid->nr_batches));
    json_object_set_new(findings, "pauses", json_integer(hybrid->nr_pauses));
    json_object_set_new(findings, "hot_frequency", json_integer(hybrid->threshold));
}

const struct policy_ops hybridtier_policy = {
    .name = "hybridtier",
    .summary = "HybridTier: promotes pages that are hot in the long run or in a recent burst.",
    .leaves_out = "collisions in its Bloom filters; sampling each tier at its own rate; scanning "
                  "in blocks, and only large mappings; sleeping after quick demotion.",
    .params = {
        [PERIOD] = PERIOD_PARAM("100"),
        [BATCH] = { "batch", PARAM_COUNT, "100000", "samples between its decisions",
                    .min = 1, .max = 1e9, .trials = "100000/10000" },
        [HOT_FREQUENCY] = { "frequency", PARAM_COUNT, "5", "the long-term count that is hot",
                            .min = 1, .max = LARGEST_COUNT + 1 },
        [HOT_MOMENTUM] = { "momentum", PARAM_COUNT, "3", "the short-term count that is hot",
                           .min = 1, .max = LARGEST_COUNT + 1, .trials = "3/6" },
        [FREQUENCY_SPAN] = { "frequency-span", PARAM_COUNT, "160",
                             "samples for each page of the fast tier, at which frequency halves",
                             .min = 1, .max = 1e9 },
        [MOMENTUM_SPAN] = { "momentum-span", PARAM_COUNT, "1100000",
                            "samples at which momentum halves", .min = 1, .max = 1e15 },
        [DEMOTE_AT] = { "demote-at", PARAM_PAGES, "1.25%", .help = "the free room that starts demotion" },
        [DEMOTE_TO] = { "demote-to", PARAM_PAGES, "5%", .help = "the free room that ends it" },
        [PAUSE] = { "pause", PARAM_CHOICE, "on", "stop sampling when there is little to move",
                    .choices = param_switch },
    },
    .page_size = 4 * KIB,
    .window = NS_PER_S,
    .keeps_room_free = true,
    .create = create,
    .destroy = destroy,
    .accessed = accessed,
    .window_ended = window_ended,
    .explain = explain,
};
