#include "analyze/policies/parts/criticality.h"

#include "common/base/units.h"

#define COOLING_CHECK_NS (5 * NS_PER_S)

enum {
    STAGING_LIMIT = 131072,
    LARGEST_SCORE = 262143
};

void criticality_init(struct criticality *criticality, const struct tiering *tiering,
                      const double *params)
{
    *criticality = (struct criticality){
        .tiering = tiering,
        .pages = random_access_new(struct critical_page, tiering_nr_pages(tiering)),
        .coolings_had = random_access_new(uint32_t, tiering_nr_pages(tiering)),
        .staged = g_new(struct staged_sample, STAGING_LIMIT),
        .mlp = 1,
    };
    memcpy(criticality->params, params, sizeof(criticality->params));
    sampler_init(&criticality->sampler, tiering, params[PAC_PERIOD], 0);
    recency_init(&criticality->recency, tiering);
}

void criticality_release(struct criticality *criticality)
{
    recency_release(&criticality->recency);
    g_free(criticality->pages);
    g_free(criticality->coolings_had);
    g_free(criticality->staged);
}

void criticality_arrived(void *state, const struct activity *arrival)
{
    struct criticality *criticality = state;

    if (criticality->tiering->tier[arrival->page] == TIER_FAST)
        recency_use(&criticality->recency, arrival->page);
}

/* The score stays: the original knows a page by its address, and does not see it freed. */
void criticality_left(void *state, uint32_t page, enum tier from G_GNUC_UNUSED)
{
    struct criticality *criticality = state;

    recency_remove(&criticality->recency, page);
}

void criticality_accessed(void *state, const struct activity *access)
{
    struct criticality *criticality = state;

    if (criticality->tiering->tier[access->page] == TIER_FAST) {
        recency_use(&criticality->recency, access->page);
        return;
    }

    const uint32_t count = sampler_take(&criticality->sampler, access);
    const uint32_t accepted = (uint32_t)MIN(count, STAGING_LIMIT - criticality->nr_accepted);

    if (accepted)
        criticality->staged[criticality->nr_staged++] =
            (struct staged_sample){ access->page, accepted };
    criticality->nr_accepted += accepted;
    criticality->nr_dropped += count - accepted;
}

uint64_t criticality_score(struct criticality *criticality, double misses)
{
    const double mlp = criticality->tiering->interval->mlp;
    /* The counter of misses sees what the dropped samples stood for. */
    const double taken = (double)(criticality->nr_accepted + criticality->nr_dropped);

    criticality->has_scored = true;
    criticality->has_dropped |= criticality->nr_dropped > 0;
    criticality->has_lacked_mlp |= isnan(mlp) != 0;
    if (!isnan(mlp)) {
        criticality->mlp = CLAMP(mlp, 1, criticality->params[PAC_MAX_MLP]);
        criticality->has_read_mlp = true;
    }
    return (uint64_t)fmin(criticality->params[PAC_STALL] * misses * taken /
                              (criticality->mlp * (double)criticality->nr_accepted),
                          LARGEST_SCORE);
}

void criticality_cool(struct criticality *criticality, uint32_t page)
{
    uint64_t pac = criticality->pages[page].pac;

    for (uint32_t had = criticality->coolings_had[page]; had < criticality->nr_coolings && pac;
         had++)
        pac = (uint64_t)((double)pac * criticality->params[PAC_COOLING]);
    criticality->pages[page].pac = pac & LARGEST_PAC;
    criticality->coolings_had[page] = criticality->nr_coolings;
}

void criticality_enqueue(struct criticality *criticality, GArray *queue, uint32_t page)
{
    if (criticality->pages[page].is_queued || queue->len == PAC_QUEUE_LIMIT)
        return;
    criticality->pages[page].is_queued = true;
    g_array_append_val(queue, page);
}

void criticality_promote(struct criticality *criticality, uint32_t page)
{
    const struct tiering *tiering = criticality->tiering;
    const uint32_t victim =
        tiering_room(tiering) ? NO_INDEX : recency_oldest(&criticality->recency);

    criticality->pages[page].is_queued = false;
    /* Beyond the capacity, a window's promotions would only displace each other. */
    if (criticality->nr_promoted == tiering->capacity || !tiering_promote(tiering, page, victim))
        return;
    if (victim != NO_INDEX)
        recency_remove(&criticality->recency, victim);
    recency_use(&criticality->recency, page);
    criticality->nr_promoted++;
}

static void demote_ahead(struct criticality *criticality)
{
    const struct tiering *tiering = criticality->tiering;

    while (tiering_room(tiering) < criticality->params[PAC_EAGER] &&
           tiering->nr_fast > criticality->nr_promoted) {
        const uint32_t victim = recency_oldest(&criticality->recency);

        tiering_demote(tiering, victim);
        recency_remove(&criticality->recency, victim);
    }
}

static void cool_if_due(struct criticality *criticality)
{
    const uint64_t now = criticality->tiering->now, nr_samples = criticality->sampler.nr_samples;

    if (criticality->params[PAC_COOLING] == 1 ||
        now - criticality->cooling_checked < COOLING_CHECK_NS)
        return;
    criticality->cooling_checked = now;
    if ((double)(nr_samples - criticality->cooled_at_sample) < criticality->params[PAC_COOL_AFTER])
        return;
    criticality->cooled_at_sample = nr_samples;
    criticality->nr_coolings++;
}

void criticality_end_window(struct criticality *criticality)
{
    if (criticality->nr_promoted)
        demote_ahead(criticality);
    cool_if_due(criticality);
    criticality->nr_accepted = criticality->nr_dropped = 0;
    criticality->nr_staged = criticality->nr_promoted = 0;
}

void criticality_explain(const struct criticality *criticality, json_t *findings)
{
    const struct tiering *tiering = criticality->tiering;

    sampler_explain(&criticality->sampler, findings);
    if (!criticality->has_scored && tiering->nr_fast < tiering->nr_resident)
        tiering_note(tiering, "it never acted: no whole window had a sample of the slow tier");
    if (criticality->has_lacked_mlp)
        tiering_note(tiering, "%s",
                     criticality->has_read_mlp
                         ? "where the input has no MLP, the last one known is assumed, or else 1"
                         : "the input has no MLP, so 1 is assumed: pages rank by their samples");
    if (criticality->has_dropped)
        tiering_note(tiering, "it dropped samples, as it takes at most %s in a window",
                     format_count(STAGING_LIMIT).text);
    json_object_set_new(findings, "coolings", json_integer(criticality->nr_coolings));
}
