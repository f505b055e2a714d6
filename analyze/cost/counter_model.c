#include "analyze/cost/counter_model.h"

#include <math.h>

/* Runs differ a little from their repeats, so the calibrated range has no sharp edge. */
#define RANGE_TOLERANCE 1.1

/* clang-format off */
const struct counter_model builtin_counter_model = {
    .range = { 90, 190, 1.737083e+10, 1.49247 },
    .fits = {
        [TERMS_STALLS] = { true, { 0.857636, 1.029953, 0.2731462, 0.01933256 },
            { 65, 34, 0.06892664, 0.7538462, 0.5031429 } },
        [TERMS_L3_STALLS] = { true, { 1.142722, 1.104176 },
            { 65, 34, 0.1269369, 0.7076923, 2.287042 } },
        [TERMS_MISSES_MLP] = { true, { 383.6993 },
            { 65, 34, 0.1264486, 0.6615385, 2.315325 } },
        [TERMS_MISSES] = { true, { 8.321746 },
            { 65, 34, 0.1544079, 0.5230769, 1.899284 } },
        [TERMS_MISS_RATE] = { true, { 2.463493 },
            { 65, 34, 0.1651757, 0.5692308, 2.107685 } },
    },
};
/* clang-format on */

static double latency_scale(const struct calibrated_range *range, const struct term_set *set,
                            double fast_ns, double slow_ns)
{
    const double gaps = (slow_ns - fast_ns) / (range->slow_latency_ns - range->fast_latency_ns);

    /* A stall that was counted already lasted as long as this machine's fast tier makes it. */
    return set->counts_stalls ? gaps * range->fast_latency_ns / fast_ns : gaps;
}

struct counter_prediction counter_model_predict(const struct counter_model *model,
                                                const struct counter_totals *totals,
                                                double fast_latency_ns, double slow_latency_ns)
{
    const struct calibrated_range *range = &model->range;

    for (size_t i = 0; i < NR_TERM_SETS; i++) {
        const struct term_set *set = &term_sets[i];
        const struct term_fit *fit = &model->fits[i];
        double terms[MAX_TERMS];

        if (!fit->is_fitted || !terms_evaluate(set, totals, range->max_cycles_per_s, terms))
            continue;

        const double value = terms_sum(terms, fit->coefficients);
        const double error = fit->validation.spread * (value + ERROR_FLOOR);
        const double scale = latency_scale(range, set, fast_latency_ns, slow_latency_ns);
        const bool is_busier =
            counters_cycles_per_s(totals) > RANGE_TOLERANCE * range->max_cycles_per_s;

        return (struct counter_prediction){
            .slowdown = { scale * value, scale * fmax(0, value - error), scale * (value + error) },
            .set = set,
            .scale = scale,
            .is_extrapolated = is_busier || value > RANGE_TOLERANCE * range->max_slowdown,
        };
    }
    return (struct counter_prediction){ .slowdown = { NAN, NAN, NAN }, .scale = NAN };
}
