/* replay/result.h - what a replay did, for the report and the statistics. */
#ifndef REPLAY_RESULT_H
#define REPLAY_RESULT_H

#include "replay/audit.h"
#include "replay/ledger.h"
#include "replay/pacer.h"

struct dated_audit {
    struct audit audit;
    uint64_t wall_ns; /* when it began */
    uint64_t traffic; /* result_traffic by then */
};

struct result {
    const struct schedule *schedule;
    const struct tiers *tiers; /* NULL in a dry run */
    struct tally tally;
    struct pacer pacer;
    struct match *matches; /* by the schedule's region; free with g_free */
    uint64_t largest_shift;
    uint64_t nr_audits;
    struct dated_audit last, peak; /* the peak of fast_bytes */
    struct progress end;
    uint64_t replayer_cpu_ns;
    uint64_t lost_observations;
    int refusal; /* the errno behind OUTCOME_REFUSED */
};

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
