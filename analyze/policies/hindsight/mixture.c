#include "analyze/policies/hindsight/mixture.h"

#include <glib.h>
#include <math.h>
#include <stdbool.h>

#define STANDARD_ERRORS 3.0 /* by which a predictor must help, to join or to stay */
#define TRIAL_WEIGHT 0.02   /* at which its help is measured */
#define FIRST_WEIGHT 0.2
/* Of the log-likelihood. A copy of the blend differs from it by rounding alone, but steadily. */
#define LEAST_SLOPE 1.0

enum {
    MAX_MEMBERS = 7,
    NR_ITERATIONS = 40
};

struct blend {
    uint32_t count;
    uint32_t members[MAX_MEMBERS];
    double weights[MAX_MEMBERS];
    double likelihood; /* its logarithm, scaled to the probes' effective number */
};

static const float *chances_of(const struct evidence *evidence, uint32_t predictor)
{
    return evidence->chances + (size_t)predictor * evidence->nr_probes;
}

static void predict(const struct evidence *evidence, const struct blend *blend, double *blended)
{
    for (uint32_t i = 0; i < evidence->nr_probes; i++)
        blended[i] = DBL_MIN;
    for (uint32_t m = 0; m < blend->count; m++) {
        const float *chances = chances_of(evidence, blend->members[m]);

        for (uint32_t i = 0; i < evidence->nr_probes; i++)
            blended[i] += blend->weights[m] * chances[i];
    }
}

/* Expectation-maximisation, with every other step of twice the usual length. */
static void fit_weights(const struct evidence *evidence, struct blend *blend, double *scratch)
{
    double total = 0, squares = 0, sum = 0;

    for (uint32_t iteration = 0; iteration < NR_ITERATIONS; iteration++) {
        predict(evidence, blend, scratch);
        for (uint32_t i = 0; i < evidence->nr_probes; i++)
            scratch[i] = evidence->counts[i] / scratch[i];
        total = 0;
        for (uint32_t m = 0; m < blend->count; m++) {
            const float *chances = chances_of(evidence, blend->members[m]);
            double credit = 0;

            for (uint32_t i = 0; i < evidence->nr_probes; i++)
                credit += chances[i] * scratch[i];
            blend->weights[m] *= iteration % 2 ? credit : credit * credit;
            total += blend->weights[m];
        }
        for (uint32_t m = 0; m < blend->count; m++)
            blend->weights[m] /= total;
    }
    predict(evidence, blend, scratch);
    total = 0;
    for (uint32_t i = 0; i < evidence->nr_probes; i++) {
        total += evidence->counts[i];
        squares += evidence->counts[i] * evidence->counts[i];
        sum += evidence->counts[i] * log(scratch[i]);
    }
    blend->likelihood = sum * total / squares;
}

/* Returns the standard errors by which a little of the predictor would improve the blend. */
static double promise_of(const struct evidence *evidence, uint32_t predictor, const double *blended)
{
    const float *chances = chances_of(evidence, predictor);
    double sum = 0, squares = 0;

    for (uint32_t i = 0; i < evidence->nr_probes; i++) {
        const double slope = evidence->counts[i] * (chances[i] - blended[i]) /
                             ((1 - TRIAL_WEIGHT) * blended[i] + TRIAL_WEIGHT * chances[i]);

        sum += slope;
        squares += slope * slope;
    }
    return sum > LEAST_SLOPE ? sum / sqrt(squares) : 0;
}

static bool has_member(const struct blend *blend, uint32_t predictor)
{
    for (uint32_t m = 0; m < blend->count; m++)
        if (blend->members[m] == predictor)
            return true;
    return false;
}

static bool add_best(const struct evidence *evidence, struct blend *blend, double *scratch)
{
    double most = STANDARD_ERRORS;
    uint32_t best = 0;

    predict(evidence, blend, scratch);
    for (uint32_t predictor = 1; predictor < evidence->nr_predictors; predictor++) {
        const double promise =
            has_member(blend, predictor) ? 0 : promise_of(evidence, predictor, scratch);

        if (promise > most) {
            most = promise;
            best = predictor;
        }
    }
    if (!best)
        return false;
    for (uint32_t m = 0; m < blend->count; m++)
        blend->weights[m] *= 1 - FIRST_WEIGHT;
    blend->members[blend->count] = best;
    blend->weights[blend->count++] = FIRST_WEIGHT;
    fit_weights(evidence, blend, scratch);
    return true;
}

/* Later members may have made an earlier one idle. */
static void drop_idle(const struct evidence *evidence, struct blend *blend, double *scratch)
{
    for (uint32_t m = 1; m + 1 < blend->count;) {
        struct blend without = *blend;

        without.count--;
        for (uint32_t later = m; later < without.count; later++) {
            without.members[later] = blend->members[later + 1];
            without.weights[later] = blend->weights[later + 1];
        }
        fit_weights(evidence, &without, scratch);
        if (2 * (blend->likelihood - without.likelihood) < STANDARD_ERRORS * STANDARD_ERRORS)
            *blend = without;
        else
            m++;
    }
}

void mixture_fit(const struct evidence *evidence, double *weights)
{
    g_autofree double *scratch = g_new(double, evidence->nr_probes + 1);
    struct blend blend = { .count = 1, .weights = { 1 } };

    while (blend.count < MAX_MEMBERS && add_best(evidence, &blend, scratch))
        continue;
    drop_idle(evidence, &blend, scratch);
    memset(weights, 0, evidence->nr_predictors * sizeof(*weights));
    for (uint32_t m = 0; m < blend.count; m++)
        weights[blend.members[m]] = blend.weights[m];
}
