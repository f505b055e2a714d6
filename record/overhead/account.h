/* record/overhead/account.h - where the recorder's own CPU time goes. */
#ifndef RECORD_OVERHEAD_ACCOUNT_H
#define RECORD_OVERHEAD_ACCOUNT_H

#include <jansson.h>
#include <stdint.h>

enum recorder_activity {
    ACTIVITY_SETUP,
    ACTIVITY_SAMPLES, /* waking up, and decoding all events */
    ACTIVITY_SCANS,
    ACTIVITY_IDLE_SCANS,
    ACTIVITY_SNAPSHOTS,
    ACTIVITY_COUNTERS,
    ACTIVITY_WRITING,
    ACTIVITY_WATCHING, /* exits, signals, and new threads and members */
    ACTIVITY_NAMES,
    NR_RECORDER_ACTIVITIES
};

/* Starts zeroed. */
struct account {
    uint64_t ns[NR_RECORDER_ACTIVITIES];
    uint64_t total_ns;
    uint64_t thread_ns; /* the calling thread's part */
};

/*
 * Charges the CPU time since the last call to the activity, except for what has gone into scans
 * meanwhile. `scan_ns` is their total so far.
 */
void account_charge(struct account *account, enum recorder_activity activity, uint64_t scan_ns);

/* Charges CPU time that another thread has spent. */
void account_add(struct account *account, enum recorder_activity activity, uint64_t ns);

/* Returns {ACTIVITY: NANOSECONDS}. */
json_t *account_to_json(const struct account *account);

#endif
