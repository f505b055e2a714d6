/* analyze/policies/tierce.c - Tierce: each workload promotes its top percentile of stall cycles. */
#include "analyze/policies/parts/criticality.h"
#include "analyze/policies/parts/reservoir.h"
#include "analyze/policies/parts/select.h"
#include "common/base/units.h"

enum {
    PERCENTILE = NR_PAC_PARAMS,
    RESERVOIR,
    TURN
};

/* One for each address space. */
struct workload {
    uint32_t low_page, high_page; /* of those seen; the pages between are its own too */
    struct reservoir members;     /* pages */
    uint64_t bar;
    uint32_t nr_coolings; /* that the bar has had */
    bool is_bar_stale, is_sampled;
    GArray *queue; /* uint32_t: pages */
};

struct tierce {
    struct criticality criticality; /* first, for its hooks */
    uint32_t percentile, reservoir_size, turn;
    GRand *random;
    GPtrArray *workloads; /* by space, plus one so that NO_SPACE is 0; NULL until sampled */
    GPtrArray *sampled;   /* the workloads with samples in this window */
    struct workload *recent;
    uint32_t nr_workloads;
    uint64_t *scratch;
};

static void free_workload(void *data)
{
    struct workload *workload = data;

    if (!workload)
        return;
    reservoir_release(&workload->members);
    g_array_unref(workload->queue);
    g_free(workload);
}

static void *create(const struct tiering *tiering, const double *params)
{
    struct tierce *tierce = g_new0(struct tierce, 1);

    criticality_init(&tierce->criticality, tiering, params);
    tierce->percentile = (uint32_t)params[PERCENTILE];
    tierce->reservoir_size = (uint32_t)params[RESERVOIR];
    tierce->turn = (uint32_t)params[TURN];
    tierce->random = g_rand_new_with_seed(tiering->seed);
    tierce->workloads = g_ptr_array_new_with_free_func(free_workload);
    tierce->sampled = g_ptr_array_new();
    tierce->scratch = g_new(uint64_t, tierce->reservoir_size);
    return tierce;
}

static void destroy(void *state)
{
    struct tierce *tierce = state;

    criticality_release(&tierce->criticality);
    g_ptr_array_unref(tierce->workloads);
    g_ptr_array_unref(tierce->sampled);
    g_rand_free(tierce->random);
    g_free(tierce->scratch);
    g_free(tierce);
}

static struct workload *find_workload(struct tierce *tierce, uint32_t page)
{
    const uint32_t id = tierce->criticality.tiering->pages->index.owner[page] + 1;

    if (id >= tierce->workloads->len)
        g_ptr_array_set_size(tierce->workloads, (gint)id + 1);
    if (!tierce->workloads->pdata[id]) {
        struct workload *workload = g_new0(struct workload, 1);

        workload->low_page = workload->high_page = page;
        reservoir_init(&workload->members, tierce->reservoir_size, tierce->random);
        workload->queue = g_array_new(FALSE, FALSE, sizeof(uint32_t));
        tierce->workloads->pdata[id] = workload;
        tierce->nr_workloads++;
    }
    return tierce->workloads->pdata[id];
}

/* A space's pages are numbered in a row, which mostly saves fetching the page's owner. */
static inline struct workload *workload_of(struct tierce *tierce, uint32_t page)
{
    struct workload *workload = tierce->recent;

    if (workload && page >= workload->low_page && page <= workload->high_page)
        return workload;
    tierce->recent = workload = find_workload(tierce, page);
    workload->low_page = MIN(workload->low_page, page);
    workload->high_page = MAX(workload->high_page, page);
    return workload;
}

static void attribute(struct tierce *tierce)
{
    struct criticality *criticality = &tierce->criticality;
    const uint64_t score = criticality_score(criticality, 1);

    for (uint32_t i = 0; i < criticality->nr_staged; i++) {
        const uint32_t page = criticality->staged[i].page;
        const struct critical_page before = criticality_charge(criticality, i, score);
        const uint64_t pac = criticality->pages[page].pac;
        struct workload *workload = workload_of(tierce, page);

        if (!workload->is_sampled)
            g_ptr_array_add(tierce->sampled, workload);
        workload->is_sampled = true;
        /* A rising score moves the bar only by passing it. */
        if (before.is_tracked)
            workload->is_bar_stale |= before.pac <= workload->bar && pac > workload->bar;
        else
            workload->is_bar_stale |= reservoir_offer(&workload->members, page, 0, 1);
    }
}

static uint64_t bar_of(struct tierce *tierce, struct workload *workload)
{
    const GArray *members = workload->members.values;

    if (!workload->is_bar_stale && workload->nr_coolings == tierce->criticality.nr_coolings)
        return workload->bar;
    for (guint i = 0; i < members->len; i++) {
        const uint32_t page = (uint32_t)g_array_index(members, uint64_t, i);

        tierce->scratch[i] = criticality_of(&tierce->criticality, page)->pac;
    }
    workload->bar = select_rank(tierce->scratch, members->len,
                                MIN(members->len * tierce->percentile / 100, members->len - 1));
    workload->nr_coolings = tierce->criticality.nr_coolings;
    workload->is_bar_stale = false;
    return workload->bar;
}

static void admit(struct tierce *tierce)
{
    struct criticality *criticality = &tierce->criticality;

    for (uint32_t i = 0; i < criticality->nr_staged; i++) {
        const uint32_t page = criticality->staged[i].page;
        struct workload *workload = workload_of(tierce, page);

        if (criticality->pages[page].pac >= bar_of(tierce, workload))
            criticality_enqueue(criticality, workload->queue, page);
    }
}

/* Gives the workloads turns, until none is left in `sampled`. */
static void migrate(struct tierce *tierce)
{
    for (uint32_t start = 0; tierce->sampled->len; start += tierce->turn) {
        gint nr_left = 0;

        for (guint w = 0; w < tierce->sampled->len; w++) {
            struct workload *workload = tierce->sampled->pdata[w];
            GArray *queue = workload->queue;

            for (uint32_t i = start; i < MIN(start + tierce->turn, queue->len); i++)
                criticality_promote(&tierce->criticality, g_array_index(queue, uint32_t, i));
            workload->is_sampled = queue->len > start + tierce->turn;
            if (workload->is_sampled)
                tierce->sampled->pdata[nr_left++] = workload;
            else
                g_array_set_size(queue, 0);
        }
        g_ptr_array_set_size(tierce->sampled, nr_left);
    }
}

static void window_ended(void *state)
{
    struct tierce *tierce = state;

    if (tierce->criticality.nr_staged) {
        attribute(tierce);
        admit(tierce);
        migrate(tierce);
    }
    criticality_end_window(&tierce->criticality);
}

static void explain(const void *state, json_t *findings)
{
    const struct tierce *tierce = state;

    criticality_explain(&tierce->criticality, findings);
    if (tierce->nr_workloads > 1)
        tiering_note(tierce->criticality.tiering,
                     "each process counts as a workload, and all have the same MLP");
    json_object_set_new(findings, "workloads", json_integer(tierce->nr_workloads));
}

const struct policy_ops tierce_policy = {
    .name = "tierce",
    .summary = "Tierce: each workload promotes its slow pages above a percentile of stall cycles.",
    .leaves_out = "an MLP and a cap for each workload; the optional latency gates and cache "
                  "partitioning; the kernel's LRU order, taken to be that of the samples.",
    .params = {
        PAC_PARAMS("100"),
        [PERCENTILE] = { "percentile", PARAM_COUNT, "90", "of the scores, that a page must reach",
                         .max = 100, .trials = "90/75/99" },
        [RESERVOIR] = { "reservoir", PARAM_COUNT, "1000", "pages that set a workload's percentile",
                        .min = 1, .max = 1e6 },
        [TURN] = { "turn", PARAM_COUNT, "32", "promotions before the next workload's turn",
                   .min = 1, .max = PAC_QUEUE_LIMIT },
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
