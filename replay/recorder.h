/* replay/recorder.h - have pact-record, as a program, trace the replayed run. */
#ifndef REPLAY_RECORDER_H
#define REPLAY_RECORDER_H

#include "common/numa/tiers.h"
#include "common/schedule/schedule.h"

/* Starts zeroed. */
struct recorder {
    int32_t pid;
    int news; /* its stdout: a byte once it records, and another once the trace is whole */
};

/*
 * Attaches it to `pid`, and waits until it records. The trace's header gets the prediction, the
 * tiers, and whether the command has yet to start. Returns 0, or -errno with diag filled.
 */
int recorder_start(struct recorder *recorder, const char *path, int32_t pid, bool is_launch,
                   const struct schedule *schedule, const struct tiers *tiers, struct diag *diag);

/* Stops it, if it was started. False if the trace is not whole. */
bool recorder_finish(struct recorder *recorder);

#endif
