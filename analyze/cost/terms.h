/* analyze/cost/terms.h - the quantities that the counter model is linear in. */
#ifndef ANALYZE_COST_TERMS_H
#define ANALYZE_COST_TERMS_H

#include <stdbool.h>
#include <stddef.h>

#include "analyze/cost/counters.h"

enum {
    MAX_TERMS = 4
};

/* Best first; the later ones need fewer counters. */
enum term_set_id {
    TERMS_STALLS,
    TERMS_L3_STALLS,
    TERMS_MISSES_MLP,
    TERMS_MISSES,
    TERMS_MISS_RATE,
    NR_TERM_SETS
};

struct term_set {
    const char *name;
    const char *description; /* fit to be a slowdown's basis */
    bool counts_stalls;      /* as opposed to misses */
    size_t nr_terms;
    const char *term_names[MAX_TERMS];
    /* A term is NAN if a counter that it needs is. */
    void (*evaluate)(const struct counter_totals *totals, double max_cycles_per_s, double *terms);
};

extern const struct term_set term_sets[NR_TERM_SETS];

/*
 * Fills all MAX_TERMS, with 0 past the set's own; false if a counter is missing. Cycles per second
 * count only up to the given limit, the busiest that the model has been fitted to.
 */
bool terms_evaluate(const struct term_set *set, const struct counter_totals *totals,
                    double max_cycles_per_s, double terms[MAX_TERMS]);

double terms_sum(const double terms[MAX_TERMS], const double coefficients[MAX_TERMS]);

#endif
