/*
 * common/target/adoption.h - open a follower's events on every thread of running processes.
 *
 * A thread that is born meanwhile inherits its parent's events or not, and the kernel does not
 * say which. So each thread's last event is a witness, which reports context switches. A newborn
 * that it reports has inherited everything; one that has run unreported gets events of its own.
 * The witnesses are closed once no such thread has turned up for a while.
 */
#ifndef COMMON_TARGET_ADOPTION_H
#define COMMON_TARGET_ADOPTION_H

#include "common/target/follower.h"

/* Opens further inherited events on a thread. `call` may be NULL. */
struct thread_hook {
    void (*call)(void *context, uint32_t tid);
    void *context;
};

/* Starts zeroed, but for the first two. */
struct adoption {
    struct follower *follower;
    struct thread_hook hook;

    struct feed *witnesses;
    GHashTable *opened;  /* tids, since the witnesses were; NULL while nothing is unsettled */
    uint32_t first_root; /* the lineage of the first process added since then */
    uint64_t last_doubt; /* when a thread last needed events of its own */
};

/*
 * Adds a process with its threads, and scans it. Returns 0, or -errno with diag filled and the
 * process dropped: -ESRCH if it has gone.
 */
int adoption_add(struct adoption *adoption, uint32_t pid, struct diag *diag);

/* Adds the threads that were missed. Returns true if it should be called again soon. */
bool adoption_settle(struct adoption *adoption, struct diag *diag);

void adoption_release(struct adoption *adoption);

#endif
