#include "analyze/policies/parts/sampler.h"

#include "common/base/units.h"

void sampler_init(struct sampler *sampler, const struct tiering *tiering, double load_period,
                  double store_period)
{
    *sampler = (struct sampler){
        .tiering = tiering,
        .loads_per_weight = tiering_samples_per_weight(tiering, load_period),
        .store_period = store_period,
    };

    const double worth = sampler->loads_per_weight * tiering->mean_weight;

    if (worth >= 1.5)
        tiering_note(tiering,
                     "one sample of the input counts as %.0f of its own, which it would have "
                     "spread over more pages",
                     worth);
}

void sampler_explain(const struct sampler *sampler, json_t *findings)
{
    if (sampler->saw_scored_store)
        tiering_note(sampler->tiering, "the scored stores count as missed loads");
    else if (sampler->store_period > 0 && !sampler->saw_store)
        tiering_note(sampler->tiering, "the input has no stores, which it would have sampled too");
    json_object_set_new(findings, "own_samples", json_integer((json_int_t)sampler->nr_samples));
}

void sampler_note_if_short(const struct sampler *sampler, uint32_t nr_windows)
{
    const struct tiering *tiering = sampler->tiering;

    if (tiering->now / nr_windows < tiering->window)
        tiering_note(tiering, "it never acted: the input is shorter than the %s that it needs",
                     format_time(nr_windows * tiering->window).text);
    else if (!sampler->nr_samples)
        tiering_note(tiering, "the input has too few accesses for one sample at its period");
}
