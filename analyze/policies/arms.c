/* analyze/policies/arms.c - ARMS: promote pages that stay in the top, if they repay the move. */
#include "analyze/hotness/bucket.h"
#include "analyze/policies/parts/page_list.h"
#include "analyze/policies/parts/radix_sort.h"
#include "analyze/policies/parts/sampler.h"
#include "analyze/policies/parts/select.h"
#include "analyze/policies/parts/traffic.h"
#include "common/base/speed.h"
#include "common/base/units.h"

/* The weights of new values in the moving averages. */
#define SHORT_WEIGHT (2.0F / 3)
#define LONG_WEIGHT (2.0F / 21)
#define COST_WEIGHT (2.0 / 21)
#define BANDWIDTH_WEIGHT 0.1
#define VARIANCE_WEIGHT 0.2

/* About 50 windows after its only sample, a page counts as never sampled. */
#define FORGOTTEN 0x1p-10F

#define SLOW_TIER_KNEE (15.0 * GIB) /* bytes per second */
#define LEAST_CHANGE (0.3 * GIB)
#define MOVE_OVERHEAD_NS 500e3

enum {
    PERIOD,
    STORE_WEIGHT,
    HISTORY_BIAS,
    RECENCY_BIAS,
    MARGIN,
    THREADS
};

enum {
    LEAST_RECENCY_CHECKS = 20,
    AGE_BITS = 29 /* far more than the windows of a run */
};

struct arms_page {
    float accesses; /* in this window, in samples at half the period */
    float short_mean, long_mean;
    uint32_t age : AGE_BITS; /* windows in the top */
    bool is_active : 1, is_rising : 1, is_eligible : 1;
};

/* A cumulative sum that detects a rise in the slow tier's bandwidth, checked once a second. */
struct detector {
    struct traffic traffic;
    double fast_mean, slow_mean, variance, sum;
    bool in_recency;
    uint32_t nr_checks; /* in recency mode */
    uint32_t nr_changes;
};

struct arms {
    const struct tiering *tiering;
    double params[THREADS + 1];
    struct sampler sampler;
    struct arms_page *pages;
    /* The pages with a score. The top half of an entry orders them, best first. */
    uint64_t *active;
    uint32_t nr_active;
    struct page_lists idle; /* one list: the fast pages that are not active */
    float bias;             /* of the present scores */
    /* Entries with a page in their lower half, sorted when needed: best first, and worst first. */
    GArray *candidates, *victims;
    uint32_t nr_victims_taken;

    struct detector detector;
    double latency_gap_ns, nr_threads;
    double promotion_ns, demotion_ns, least_move_ns;
};

static void *create(const struct tiering *tiering, const double *params)
{
    struct arms *arms = g_new0(struct arms, 1);
    const uint32_t nr_pages = tiering_nr_pages(tiering);

    arms->tiering = tiering;
    memcpy(arms->params, params, sizeof(arms->params));
    sampler_init(&arms->sampler, tiering, params[PERIOD], params[PERIOD]);
    arms->pages = random_access_new(struct arms_page, nr_pages);
    arms->active = g_new(uint64_t, nr_pages);
    page_lists_init(&arms->idle, nr_pages, 1);
    arms->candidates = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    arms->victims = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    arms->latency_gap_ns = tiering->machine->slow_latency_ns - tiering->machine->fast_latency_ns;
    arms->nr_threads = params[THREADS];
    arms->promotion_ns = arms->demotion_ns = arms->least_move_ns =
        MOVE_OVERHEAD_NS + (double)tiering_page_size(tiering) / SLOW_TIER_KNEE * NS_PER_S;
    if (isnan(tiering->accesses_per_weight))
        tiering_note(tiering, "without a period the bandwidth is unknown, so it detects no change");
    return arms;
}

static void destroy(void *state)
{
    struct arms *arms = state;

    g_array_unref(arms->candidates);
    g_array_unref(arms->victims);
    page_lists_release(&arms->idle);
    g_free(arms->active);
    g_free(arms->pages);
    g_free(arms);
}

static void arrived(void *state, const struct activity *arrival)
{
    struct arms *arms = state;

    if (arms->tiering->tier[arrival->page] == TIER_FAST && !arms->pages[arrival->page].is_active)
        page_list_append(&arms->idle, 0, arrival->page);
}

static void left(void *state, uint32_t page, enum tier from G_GNUC_UNUSED)
{
    struct arms *arms = state;

    arms->pages[page] = (struct arms_page){ .is_active = arms->pages[page].is_active };
    page_list_remove(&arms->idle, page);
}

static void accessed(void *state, const struct activity *access)
{
    struct arms *arms = state;
    struct arms_page *page = &arms->pages[access->page];
    const double count = sampler_take(&arms->sampler, access);

    traffic_add(&arms->detector.traffic, arms->tiering, access);
    if (count == 0)
        return;
    page->accesses += (float)(count * (arms->detector.in_recency ? 1 : 2) *
                              (is_missed_load(access) ? 1 : arms->params[STORE_WEIGHT]));
    if (page->is_active)
        return;
    page->is_active = true;
    arms->active[arms->nr_active++] = access->page;
    page_list_remove(&arms->idle, access->page);
}

static void set_recency(struct arms *arms, bool in_recency)
{
    arms->detector.in_recency = in_recency;
    arms->detector.nr_checks = 0;
    arms->detector.nr_changes += in_recency;
    arms->sampler.loads_per_weight *= in_recency ? 2 : 0.5;
    arms->sampler.store_period *= in_recency ? 0.5 : 2;
}

static void check_bandwidth(struct arms *arms)
{
    const struct tiering *tiering = arms->tiering;
    struct detector *it = &arms->detector;
    const double fast = traffic_bytes_per_s(&it->traffic, tiering, TIER_FAST);
    const double slow = traffic_bytes_per_s(&it->traffic, tiering, TIER_SLOW);

    traffic_restart(&it->traffic, tiering);
    it->fast_mean += BANDWIDTH_WEIGHT * (fast - it->fast_mean);
    it->slow_mean += BANDWIDTH_WEIGHT * (slow - it->slow_mean);

    const double excess = slow - it->slow_mean;

    it->variance += VARIANCE_WEIGHT * (excess * excess - it->variance);
    it->sum = fmax(it->sum + excess - 0.5 * sqrt(it->variance), 0);
    if (it->sum > 6 * sqrt(it->variance)) {
        it->sum = 0;
        if (!it->in_recency && slow > LEAST_CHANGE)
            set_recency(arms, true);
    } else if (it->in_recency && ++it->nr_checks >= LEAST_RECENCY_CHECKS && it->sum == 0) {
        set_recency(arms, false);
    }
    arms->nr_threads = fmax(floor(arms->params[THREADS] * (1 - slow / SLOW_TIER_KNEE)), 1);
    arms->latency_gap_ns = loaded_latency_ns(tiering, TIER_SLOW, it->slow_mean) -
                           loaded_latency_ns(tiering, TIER_FAST, it->fast_mean);
}

static float score_of(const struct arms_page *page, float bias)
{
    return bias * page->short_mean + (1 - bias) * page->long_mean;
}

/* For a walk along the active pages. Returns the `i`th. */
static uint32_t visit_active(const struct arms *arms, uint32_t i)
{
    if (i + PREFETCH_AHEAD < arms->nr_active)
        __builtin_prefetch(&arms->pages[(uint32_t)arms->active[i + PREFETCH_AHEAD]]);
    return (uint32_t)arms->active[i];
}

static void score_pages(struct arms *arms)
{
    const float bias = (float)arms->params[arms->detector.in_recency ? RECENCY_BIAS : HISTORY_BIAS];
    uint32_t nr_kept = 0;

    for (uint32_t i = 0; i < arms->nr_active; i++) {
        const uint32_t page = visit_active(arms, i);
        struct arms_page *it = &arms->pages[page];
        const float before = score_of(it, arms->bias);

        it->short_mean += SHORT_WEIGHT * (it->accesses - it->short_mean);
        it->long_mean += LONG_WEIGHT * (it->accesses - it->long_mean);
        it->accesses = 0;

        const float score = score_of(it, bias);

        it->is_rising = score >= before;
        if (it->long_mean >= FORGOTTEN) {
            arms->active[nr_kept++] = (uint64_t)~bits_of_heat(score) << 32 | page;
            continue;
        }
        *it = (struct arms_page){ 0 };
        if (arms->tiering->tier[page] == TIER_FAST)
            page_list_append(&arms->idle, 0, page);
    }
    arms->nr_active = nr_kept;
    arms->bias = bias;
}

static void sort_entries(GArray *entries)
{
    g_autofree uint64_t *unsorted = g_memdup2(entries->data, entries->len * sizeof(uint64_t));

    radix_sort(unsorted, entries->len, 0, (uint64_t *)entries->data);
}

/* The top is as many pages as fit. Its eligible slow pages become the candidates. */
static void age_pages(struct arms *arms)
{
    const uint32_t capacity = arms->tiering->capacity;

    if (arms->nr_active > capacity)
        select_rank(arms->active, arms->nr_active, capacity);
    for (uint32_t i = 0; i < arms->nr_active; i++) {
        const uint32_t page = visit_active(arms, i);
        struct arms_page *it = &arms->pages[page];
        const uint32_t age = i < capacity ? it->age + 1U : 0;
        const bool is_eligible = age >= 2 && (it->is_eligible | it->is_rising);

        it->age = age % (1U << AGE_BITS);
        it->is_eligible = is_eligible;
        if (is_eligible && arms->tiering->tier[page] == TIER_SLOW)
            g_array_append_val(arms->candidates, arms->active[i]);
    }
    sort_entries(arms->candidates);
}

static void list_victims(struct arms *arms)
{
    for (uint32_t i = arms->tiering->capacity; i < arms->nr_active; i++) {
        const uint64_t worst_first = arms->active[i] ^ (uint64_t)UINT32_MAX << 32;

        if (arms->tiering->tier[(uint32_t)worst_first] == TIER_FAST)
            g_array_append_val(arms->victims, worst_first);
    }
    sort_entries(arms->victims);
}

/* For a full tier. While a page of the top is slow, some fast page is outside the top. */
static uint32_t worst_fast_page(struct arms *arms)
{
    if (arms->idle.counts[0])
        return page_list_first(&arms->idle, 0);
    if (!arms->victims->len)
        list_victims(arms);
    return (uint32_t)g_array_index(arms->victims, uint64_t, arms->nr_victims_taken);
}

static bool repays(const struct arms *arms, uint32_t page, uint32_t victim, double swap_ns)
{
    static const struct arms_page free_frame;
    const struct arms_page *hot = &arms->pages[page];
    const struct arms_page *cold = victim == NO_INDEX ? &free_frame : &arms->pages[victim];
    const float gain = score_of(hot, arms->bias) - score_of(cold, arms->bias);
    const double accesses = gain * arms->params[PERIOD] / 2 * hot->age;

    return MIN(hot->short_mean, hot->long_mean) >= cold->long_mean &&
           accesses * arms->latency_gap_ns >= arms->params[MARGIN] * swap_ns;
}

/* Returns whether it moved any page. */
static bool migrate(struct arms *arms)
{
    const struct tiering *tiering = arms->tiering;
    const double swap_ns = arms->promotion_ns + arms->demotion_ns;
    const double most = floor((double)tiering->window / swap_ns * arms->nr_threads);
    bool has_moved = false;

    for (uint32_t count = 0; count < most && count < arms->candidates->len; count++) {
        const uint32_t page = (uint32_t)g_array_index(arms->candidates, uint64_t, count);
        const uint32_t victim = tiering_room(tiering) ? NO_INDEX : worst_fast_page(arms);

        if (!repays(arms, page, victim, swap_ns))
            break;
        if (!tiering_promote(tiering, page, victim))
            continue;
        has_moved = true;
        arms->promotion_ns += COST_WEIGHT * (tiering->move_ns - arms->promotion_ns);
        if (victim == NO_INDEX)
            continue;
        arms->demotion_ns += COST_WEIGHT * (tiering->move_ns - arms->demotion_ns);
        if (arms->idle.counts[0])
            page_list_remove(&arms->idle, victim);
        else
            arms->nr_victims_taken++;
    }
    g_array_set_size(arms->candidates, 0);
    g_array_set_size(arms->victims, 0);
    arms->nr_victims_taken = 0;
    return has_moved;
}

static void window_ended(void *state)
{
    struct arms *arms = state;

    if (arms->tiering->now - arms->detector.traffic.since >= NS_PER_S)
        check_bandwidth(arms);
    score_pages(arms);
    age_pages(arms);
    if (migrate(arms))
        return;
    arms->promotion_ns = fmax(arms->promotion_ns / 1.5, arms->least_move_ns);
    arms->demotion_ns = fmax(arms->demotion_ns / 1.5, arms->least_move_ns);
}

static void explain(const void *state, json_t *findings)
{
    const struct arms *arms = state;

    sampler_explain(&arms->sampler, findings);
    sampler_note_if_short(&arms->sampler, 2);
    json_object_set_new(findings, "changes_detected", json_integer(arms->detector.nr_changes));
}

const struct policy_ops arms_policy = {
    .name = "arms",
    .summary = "ARMS: promotes pages that stay among the hottest, when they repay the move.",
    .leaves_out = "measured bandwidth and times of moves, which the samples and the machine model "
                  "stand in for; the age of a page that some 50 windows have not sampled.",
    .params = {
        [PERIOD] = PERIOD_PARAM("10007"),
        [STORE_WEIGHT] = { "store-weight", PARAM_REAL, "1", "of a store, in loads; 3 for Optane",
                           .max = 1000 },
        [HISTORY_BIAS] = { "history-bias", PARAM_REAL, "0.4",
                           "the short average's usual share of a score", .max = 1,
                           .trials = "0.4/0.1/0.7" },
        [RECENCY_BIAS] = { "recency-bias", PARAM_REAL, "0.731",
                           "its share after the hot set has changed", .max = 1 },
        [MARGIN] = { "margin", PARAM_REAL, "1.5", "how many times a swap must repay its cost",
                     .max = 1e6, .trials = "1.5/0.5" },
        [THREADS] = { "threads", PARAM_COUNT, "8", "that move pages", .min = 1, .max = 1024 },
    },
    .page_size = HUGE_PAGE_SIZE,
    .window = 500 * NS_PER_MS,
    .create = create,
    .destroy = destroy,
    .arrived = arrived,
    .left = left,
    .accessed = accessed,
    .window_ended = window_ended,
    .explain = explain,
};
