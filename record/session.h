/* record/session.h - one recording, from the launch to the last chunk. */
#ifndef RECORD_SESSION_H
#define RECORD_SESSION_H

#include "common/target/workload.h"
#include "record/sources/source.h"

struct record_options {
    const char *output;
    const char *source;
    const char *name;
    const char *from; /* a file to convert instead of recording */
    bool anonymize;
    struct source_request request;
    uint64_t snapshot_interval;
    uint64_t duration; /* 0 for none */
    uint64_t cpu;      /* UINT64_MAX for any */
    bool no_counters;
    bool check;
    const char *root; /* goes before /proc and /sys in the search for PMUs; "" for this machine */
    char *const *command;
};

struct record_totals {
    const char *source;
    char source_reason[1024];
    uint64_t samples, usable_samples, lost;
    uint64_t scored_samples; /* the usable ones in the first stream's unit */
    uint64_t lost_touches, lost_observations;
    uint64_t duration_ns;
    uint64_t bytes;
};

/*
 * Records a prepared workload until it exits, the duration is over or a signal comes. The
 * workload may still be running afterwards. `warn` is called whenever diag may have a new
 * warning. Returns 0, or -errno with diag filled; totals->bytes tells if there is a trace.
 */
int session_record(const struct record_options *options, struct workload *workload,
                   struct record_totals *totals, void (*warn)(struct diag *diag),
                   struct diag *diag);

#endif
