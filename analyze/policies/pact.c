/* analyze/policies/pact.c - PACT: promote the pages in the top bin of stall cycles. */
#include "analyze/policies/parts/criticality.h"
#include "analyze/policies/parts/reservoir.h"
#include "analyze/policies/parts/select.h"
#include "common/base/units.h"

enum {
    BINS = NR_PAC_PARAMS,
    WIDTH,
    RESERVOIR
};

struct pact {
    struct criticality criticality; /* first, for its hooks */
    double top_bin, bin_width;
    uint32_t nr_tracked;
    GRand *random;
    struct reservoir scores;
    uint64_t quartile_range; /* of the scores */
    GArray *queue;           /* uint32_t: pages */
};

static void *create(const struct tiering *tiering, const double *params)
{
    struct pact *pact = g_new0(struct pact, 1);

    criticality_init(&pact->criticality, tiering, params);
    pact->top_bin = params[BINS] - 1;
    pact->bin_width = params[WIDTH];
    pact->random = g_rand_new_with_seed(tiering->seed);
    reservoir_init(&pact->scores, (uint32_t)params[RESERVOIR], pact->random);
    pact->queue = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    return pact;
}

static void destroy(void *state)
{
    struct pact *pact = state;

    criticality_release(&pact->criticality);
    reservoir_release(&pact->scores);
    g_rand_free(pact->random);
    g_array_unref(pact->queue);
    g_free(pact);
}

static uint64_t quartile_range(const struct reservoir *scores)
{
    const uint32_t count = scores->values->len;
    uint64_t *values = (uint64_t *)scores->values->data;

    if (count < 4)
        return 0;

    const uint64_t upper = select_rank(values, count, 3 * count / 4);

    return upper - select_rank(values, 3 * count / 4, count / 4);
}

/* Scores the window's samples, and queues the pages that are then in the top bin. */
static void attribute(struct pact *pact)
{
    struct criticality *criticality = &pact->criticality;
    const uint64_t score = criticality_score(criticality, criticality->params[PAC_PERIOD]);
    bool is_changed = false;

    for (uint32_t i = 0; i < criticality->nr_staged; i++) {
        const struct staged_sample sample = criticality->staged[i];
        const struct critical_page before = criticality_charge(criticality, i, score);

        pact->nr_tracked += !before.is_tracked;
        is_changed |= reservoir_offer(&pact->scores, before.pac + score, score, sample.count);
        if ((double)criticality->pages[sample.page].pac >= pact->top_bin * pact->bin_width)
            criticality_enqueue(criticality, pact->queue, sample.page);
    }
    if (is_changed)
        pact->quartile_range = quartile_range(&pact->scores);
}

/* The Freedman-Diaconis rule, doubled while promotions are waiting. */
static void rebin(struct pact *pact)
{
    if (pact->quartile_range)
        pact->bin_width =
            (pact->queue->len ? 4 : 2) * (double)pact->quartile_range / cbrt(pact->nr_tracked);
}

static void window_ended(void *state)
{
    struct pact *pact = state;

    if (pact->criticality.nr_staged)
        attribute(pact);
    rebin(pact);
    for (guint i = 0; i < pact->queue->len; i++)
        criticality_promote(&pact->criticality, g_array_index(pact->queue, uint32_t, i));
    g_array_set_size(pact->queue, 0);
    criticality_end_window(&pact->criticality);
}

static void explain(const void *state, json_t *findings)
{
    const struct pact *pact = state;

    criticality_explain(&pact->criticality, findings);
    json_object_set_new(findings, "bin_width", json_real(pact->bin_width));
}

/* The name pact_policy belongs to users' shared objects. */
const struct policy_ops pact_builtin_policy = {
    .name = "pact",
    .summary = "PACT: promotes the slow pages that cause the most stall cycles.",
    .leaves_out = "the slow tier's own MLP, for which the recorded one stands in; the timing of "
                  "its migration thread; the kernel's LRU order, taken to be that of the samples.",
    .params = {
        PAC_PARAMS("400"),
        [BINS] = { "bins", PARAM_COUNT, "20", "bins of scores, of which the last is promoted",
                   .min = 1, .max = 1e6, .trials = "20/10/5" },
        [WIDTH] = { "width", PARAM_REAL, "1000", "of a bin in cycles, until the scores set it",
                    .min = 1, .max = 1e15 },
        [RESERVOIR] = { "reservoir", PARAM_COUNT, "100", "scores kept for setting the width",
                        .min = 4, .max = 1e6 },
    },
    .page_size = 4 * KIB,
    .window = 20 * NS_PER_MS,
    .keeps_room_free = true,
    .create = create,
    .destroy = destroy,
    .arrived = criticality_arrived,
    .left = criticality_left,
    .accessed = criticality_accessed,
    .window_ended = window_ended,
    .explain = explain,
};
