/* replay/report/result.h - what a replay did, for the report and the statistics. */
#ifndef REPLAY_REPORT_RESULT_H
#define REPLAY_REPORT_RESULT_H

#include "replay/audit/auditor.h"
#include "replay/ledger/ledger.h"
#include "replay/move/restore.h"
#include "replay/options.h"

struct result {
    const struct replay_options *options;
    const struct schedule *schedule;
    const struct tiers *tiers; /* NULL in a dry run */
    struct tally tally;
    struct pacer pacer;
    struct match *matches; /* by the schedule's region */
    uint64_t largest_shift;

    uint64_t nr_audits;
    struct dated_audit last, peak; /* the peak of audit_sure_bytes */
    GArray *occupancy;             /* struct dated_audit: every `stride`th */
    uint64_t stride;

    struct moments phases[NR_PHASES], calls;
    uint32_t nr_workers;
    struct worker_stats workers[MAX_WORKERS];
    struct restoration restoration;

    struct progress end;
    uint64_t behind_cpu_ns; /* the workload's CPU time while a step was under way */
    uint64_t replayer_cpu_ns;
    uint64_t lost_observations;
    int refusal;        /* the errno behind OUTCOME_REFUSED */
    int signal;         /* that ended the replay of a running process; else 0 */
    bool has_succeeded; /* a launched workload ran to its end, and exited with 0 */
    bool is_trace_cut;
};

void result_init(struct result *result, const struct replay_options *options,
                 const struct schedule *schedule, const struct tiers *tiers);

/* Does nothing to a zeroed result. */
void result_release(struct result *result);

void result_add_audit(struct result *result, const struct dated_audit *taken);

/* Copies the mover's statistics. */
void result_take_mover(struct result *result, const struct mover *mover);

/* Returns the share of the workload's CPU time that ran ahead of a step's moves. */
double result_behind_share(const struct result *result);

/* Returns the share of the regions' weight that was matched; NAN if the schedule gives none. */
double result_matched_weight(const struct result *result);

/* One verb's moves, or their sum. */
struct counts {
    uint64_t planned, failed, moved_bytes;
    uint64_t ended[NR_OUTCOMES];
};

struct counts result_counts(const struct result *result, enum verb verb);
struct counts result_total(const struct result *result);

/* Returns the bytes moved so far in either direction, planned or not. */
uint64_t result_traffic(const struct result *result);

/* Returns how many of the schedule's regions were matched in this way. */
uint32_t result_regions(const struct result *result, enum match_quality quality);

/* Returns the moves planned in each of the schedule's regions. Free with g_free. */
uint64_t *result_planned_by_region(const struct result *result);

#endif
