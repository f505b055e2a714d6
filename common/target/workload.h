/* common/target/workload.h - launch a command, and stand by it until all of it has exited. */
#ifndef COMMON_TARGET_WORKLOAD_H
#define COMMON_TARGET_WORKLOAD_H

#include <stdbool.h>
#include <stdint.h>

#include "common/base/diag.h"

enum {
    EXIT_OWN_FAILURE = 125,
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127
};

enum workload_state {
    WORKLOAD_RUNNING,
    WORKLOAD_EXITED,      /* the command and everything that it started */
    WORKLOAD_INTERRUPTED, /* Ctrl-C, which the workload has got too */
    WORKLOAD_ABANDONED,   /* we were told to go; the workload was not */
};

struct workload {
    int32_t pid;
    int events;           /* readable when workload_check has news */
    int status;           /* to exit with */
    uint64_t largest_rss; /* the peak of its largest process, in bytes, once that has exited */
    enum workload_state state;
    bool failed_to_start;
    bool first_exited;       /* the command itself */
    struct tracker *tracker; /* the caller's, if its setup applied one; else NULL */

    const char *name;
    int gate;         /* a socket to the child, until it execs */
    char **strangers; /* the pids of children inherited from a shell, as for 2> >(tee log) */
};

/* Runs in the child before the exec. Returns 0, or -errno. */
typedef int workload_setup(const void *context);

/*
 * Forks a child that waits to be started. From here on this process adopts the workload's
 * orphans and takes its signals through `events`. Returns 0, or -errno with diag filled.
 */
int workload_prepare(struct workload *workload, char *const *argv, workload_setup *setup,
                     const void *context, struct diag *diag);

/* Lets the child exec. On failure returns -errno, with `status` as a shell would give it. */
int workload_start(struct workload *workload, struct diag *diag);

/* Reaps children and reads signals, without waiting. */
enum workload_state workload_check(struct workload *workload, struct diag *diag);

/*
 * Waits for the command itself, unless told to go; a child never started just leaves. Returns
 * the status to exit with.
 */
int workload_finish(struct workload *workload);

#endif
