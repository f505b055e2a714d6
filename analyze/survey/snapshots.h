/* analyze/survey/snapshots.h - what memory.stat and vmstat did over a run. */
#ifndef ANALYZE_SURVEY_SNAPSHOTS_H
#define ANALYZE_SURVEY_SNAPSHOTS_H

#include "common/memory/stats.h"

enum {
    NR_QUANTITIES = MEMORY_MAJOR_FAULTS + 1
};

struct course {
    uint64_t nr_readings;
    uint64_t first, peak, last;
};

/* Starts zeroed. */
struct snapshots {
    uint64_t count;
    uint64_t nr_of_cgroup;
    uint64_t other_processes; /* the most that shared the cgroup */
    struct course cgroup[NR_QUANTITIES], machine[NR_QUANTITIES];
};

/* `values` are those of an OBSERVED_SNAPSHOT. */
void snapshots_add(struct snapshots *snapshots, const json_t *values);

/* Each returns JSON null if there was no such snapshot, and has null for what is unknown. */
json_t *snapshots_cgroup_json(const struct snapshots *snapshots);
json_t *snapshots_machine_json(const struct snapshots *snapshots);

#endif
