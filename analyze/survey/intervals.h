/* analyze/survey/intervals.h - the run in slices, with what the counters say of each. */
#ifndef ANALYZE_SURVEY_INTERVALS_H
#define ANALYZE_SURVEY_INTERVALS_H

#include <glib.h>
#include <stdint.h>

/* What the input does not tell is NAN. */
struct interval {
    uint64_t start, end; /* the last one ends at UINT64_MAX */
    double mlp;          /* demand reads in flight while there is one */
    double aol;          /* cycles with a demand read in flight, per read */
    double misses;       /* L3-miss loads */
    double weight;       /* of its scored samples */
    double price;        /* nanoseconds that a unit of that weight loses if slow; never NAN */
};

#endif
