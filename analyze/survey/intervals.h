/* analyze/survey/intervals.h - the run in slices, with what the counters say of each. */
#ifndef ANALYZE_SURVEY_INTERVALS_H
#define ANALYZE_SURVEY_INTERVALS_H

#include "analyze/cost/counters.h"
#include "analyze/survey/survey.h"

/* What the input does not tell is NAN. */
struct interval {
    uint64_t start, end; /* the last one ends at UINT64_MAX */
    struct counter_totals counters;
    double cpu_ns;
    double mlp;    /* demand reads in flight while there is one */
    double aol;    /* cycles with a demand read in flight, per read */
    double misses; /* L3-miss loads */
    double weight; /* of its scored samples */
    double price;  /* nanoseconds that a unit of that weight loses if slow; never NAN */
};

/*
 * Appends an interval for each reading of the hardware counters, or a single one, all without
 * prices; and sums them up in `whole`. Returns 0, or -errno with diag filled.
 */
int intervals_measure(GArray *intervals, struct interval *whole, const struct survey *survey,
                      struct diag *diag);

#endif
