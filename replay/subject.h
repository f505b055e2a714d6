/* replay/subject.h - what a schedule is applied to, launched or running, and how far it has got. */
#ifndef REPLAY_SUBJECT_H
#define REPLAY_SUBJECT_H

#include "common/target/attachment.h"
#include "common/target/workload.h"
#include "replay/options.h"

struct subject {
    struct workload *workload; /* NULL for a running process */
    struct attachment attachment;
    struct follower follower;
    enum pace pace;             /* never PACE_AUTO */
    GArray *counters;           /* int: of instructions, one for each thread that was opened */
    struct progress head_start; /* what a running process has behind it on the schedule's clocks */
    uint64_t start;
};

/*
 * Opens the events, and chooses the clock. The subject must stay at this address. Returns 0, or
 * -errno with diag filled; close it in either case.
 */
int subject_open(struct subject *subject, const struct replay_options *options,
                 const struct schedule *schedule, struct workload *workload,
                 struct follower_sink sink, struct diag *diag);

/* Lets the command run, or attaches. Returns 0, or -errno with diag filled. */
int subject_start(struct subject *subject, struct diag *diag);

/* False once it has exited, or a signal has come. */
bool subject_goes_on(struct subject *subject, struct diag *diag);

/* Advances the follower, until the deadline at most or until subject_goes_on has news. */
void subject_wait(struct subject *subject, uint64_t deadline);

/* Takes the kernel's events so far, without waiting or scanning. */
void subject_catch_up(struct subject *subject);

/* Since subject_start. Reading the counters interrupts the workload. */
struct progress subject_progress(const struct subject *subject);

void subject_close(struct subject *subject);

#endif
