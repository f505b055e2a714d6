#include "analyze/cost/calibration.h"

#include <math.h>

#include "analyze/cost/fit.h"
#include "common/stats/sort.h"

/* Soar predicts L3-miss stalls / cycles / (a + b / AOL). These are its authors' constants. */
#define SOAR_A 0.87
#define SOAR_B 24.67

enum {
    NR_SOAR_RATIOS = 50 /* values of b / a that are tried: 0, then 1 to 4,096 by quarter octaves */
};

/* Either a term set or Soar's formula. */
struct formula {
    const struct term_set *set;
    bool keeps_soar_constants;
};

struct parameters {
    double coefficients[MAX_TERMS];
    double max_cycles_per_s;
    double soar_ratio; /* b / a, with 1 / a as the coefficient */
};

static bool evaluate(struct formula formula, const struct parameters *parameters,
                     const struct measured_run *run, struct fit_point *point)
{
    const struct counter_totals *totals = &run->local;

    *point = (struct fit_point){ .target = run->slowdown };
    if (formula.set)
        return terms_evaluate(formula.set, totals, parameters->max_cycles_per_s, point->terms);

    const double stalls = totals->count[COUNTER_STALLS_L3_MISS] / totals->count[COUNTER_CYCLES];
    const double aol = counters_aol(totals);

    point->terms[0] = aol == 0 ? 0 : stalls / (1 + parameters->soar_ratio / aol);
    return isfinite(stalls) && isfinite(point->terms[0]);
}

static const struct measured_run *run_at(const GArray *runs, size_t index)
{
    return &g_array_index(runs, struct measured_run, index);
}

static bool is_of(const struct measured_run *run, const char *family)
{
    return g_strcmp0(run->family, family) == 0;
}

static double busiest(const GArray *runs, const char *left_out)
{
    double rate = 0;

    for (size_t i = 0; i < runs->len; i++)
        if (!is_of(run_at(runs, i), left_out))
            rate = fmax(rate, counters_cycles_per_s(&run_at(runs, i)->local));
    return rate;
}

/* Sets the coefficients, given the other parameters. Returns the total error. */
static double fit_coefficients(struct formula formula, const GArray *runs, const char *left_out,
                               struct parameters *parameters)
{
    g_autofree struct fit_point *points = g_new(struct fit_point, runs->len);
    size_t count = 0;

    for (size_t i = 0; i < runs->len; i++)
        if (!is_of(run_at(runs, i), left_out) &&
            evaluate(formula, parameters, run_at(runs, i), &points[count]))
            count++;
    return fit_least_absolute(points, count, parameters->coefficients);
}

/* `left_out` is a family, or NULL. */
static struct parameters fit(struct formula formula, const GArray *runs, const char *left_out)
{
    struct parameters best = { .max_cycles_per_s = busiest(runs, left_out) };

    if (formula.keeps_soar_constants)
        return (struct parameters){ .coefficients = { 1 / SOAR_A }, .soar_ratio = SOAR_B / SOAR_A };

    double least = fit_coefficients(formula, runs, left_out, &best);

    for (uint32_t i = 1; !formula.set && i < NR_SOAR_RATIOS; i++) {
        struct parameters trial = { .soar_ratio = exp2((i - 1) / 4.0) };
        const double error = fit_coefficients(formula, runs, left_out, &trial);

        if (error < least) {
            least = error;
            best = trial;
        }
    }
    return best;
}

/* A new value is under the k-th smallest of n like it with a probability of k / (n + 1). */
static double bound_for_95_percent(double *values, size_t count)
{
    const size_t rank = (19 * (count + 1) + 19) / 20;

    sort_reals(values, count);
    return values[MIN(rank, count) - 1];
}

static struct validation validate(struct formula formula, const GArray *runs)
{
    g_autoptr(GHashTable) folds = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    g_autofree double *relative = g_new(double, runs->len);
    struct validation result = { 0 };

    for (size_t i = 0; i < runs->len; i++) {
        const struct measured_run *run = run_at(runs, i);
        struct parameters *fold = g_hash_table_lookup(folds, run->family);
        struct fit_point point;

        if (!evaluate(formula, &(struct parameters){ 0 }, run, &point))
            continue;
        if (!fold) {
            fold = g_new(struct parameters, 1);
            *fold = fit(formula, runs, run->family);
            g_hash_table_insert(folds, run->family, fold);
        }
        evaluate(formula, fold, run, &point);

        const double predicted = terms_sum(point.terms, fold->coefficients);
        const double error = fabs(predicted - run->slowdown);

        result.mean_error += error;
        result.within_10_points += error <= 0.1;
        relative[result.nr_runs++] = error / (predicted + ERROR_FLOOR);
    }
    result.nr_families = g_hash_table_size(folds);
    if (result.nr_families < MIN_FAMILIES)
        return (struct validation){ 0 };
    result.mean_error /= result.nr_runs;
    result.within_10_points /= result.nr_runs;
    result.spread = bound_for_95_percent(relative, result.nr_runs);
    return result;
}

struct calibration calibration_fit(const GArray *runs, double fast_latency_ns,
                                   double slow_latency_ns)
{
    struct calibration result = {
        .model.range = { fast_latency_ns, slow_latency_ns, busiest(runs, NULL), 0 },
        .soar_fitted = validate((struct formula){ 0 }, runs),
        .soar_published = validate((struct formula){ .keeps_soar_constants = true }, runs),
    };
    struct calibrated_range *range = &result.model.range;

    for (size_t i = 0; i < runs->len; i++)
        range->max_slowdown = fmax(range->max_slowdown, run_at(runs, i)->slowdown);
    for (size_t i = 0; i < NR_TERM_SETS; i++) {
        const struct formula formula = { .set = &term_sets[i] };
        const struct parameters parameters = fit(formula, runs, NULL);
        struct term_fit *fitted = &result.model.fits[i];

        fitted->validation = validate(formula, runs);
        fitted->is_fitted = fitted->validation.nr_runs > 0;
        memcpy(fitted->coefficients, parameters.coefficients, sizeof(fitted->coefficients));
    }
    return result;
}
