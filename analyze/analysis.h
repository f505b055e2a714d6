/* analyze/analysis.h - everything that is worked out from one input. */
#ifndef ANALYZE_ANALYSIS_H
#define ANALYZE_ANALYSIS_H

#include "analyze/hotness/depth.h"
#include "analyze/hotness/summary.h"
#include "analyze/request.h"
#include "analyze/sim/simulator.h"
#include "analyze/survey/survey.h"

/* One policy with one size of fast tier. */
struct row {
    const struct policy_choice *choice;
    uint64_t fast_bytes;
    json_t *params, *findings;
    struct outcome outcome;
    struct slowdown slowdown;
    struct simulator *simulator; /* while it runs */
};

struct analysis {
    const char *path;
    const struct request *request;
    const struct machine_model *machine;
    struct input input;
    struct survey survey;
    struct heat heat;
    struct hotness hotness;
    struct depth *depth; /* if it was asked for */
    uint64_t window;     /* nanoseconds, or samples for an input without times */
    struct row *rows;
    size_t nr_rows;
    struct schedule schedule; /* of the first row, if it was asked for */
};

/*
 * The two steps, of which the second may be left out. The analysis must stay at its address.
 * Each returns 0, or -errno with diag filled; close the analysis in any case.
 */
int analysis_open(struct analysis *analysis, const char *path, const struct request *request,
                  struct diag *diag);
int analysis_run(struct analysis *analysis, struct diag *diag);

void analysis_close(struct analysis *analysis);

#endif
