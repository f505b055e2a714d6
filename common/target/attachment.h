/*
 * common/target/attachment.h - stand by processes that are already running, named by pid or by
 * cgroup, until the last has gone. They are never signalled.
 */
#ifndef COMMON_TARGET_ATTACHMENT_H
#define COMMON_TARGET_ATTACHMENT_H

#include "common/memory/cgroup.h"
#include "common/target/adoption.h"

/* Other modules only read it. */
struct attachment {
    GArray *pids;         /* int32_t: those named, or the cgroup's at the start */
    struct cgroup cgroup; /* zeroed unless one was named */
    int events;           /* readable when attachment_check has news */
    uint64_t next_check;  /* when to call it at the latest */
    int signal;           /* that told us to go; else 0 */

    int signals;
    GArray *pidfds; /* int, beside the named pids; -1 once the process has exited */
    struct adoption adoption;
    GHashTable *sightings; /* by pid: what became of the members that are not followed */
    GHashTable *absent;    /* the pids that were followed but not in it at the last look */
    uint64_t next_look;
};

/*
 * Finds the processes in a list such as "12,34", or if that is NULL the cgroup. From here on this
 * process takes its signals through `events`. Returns 0, or -errno with diag filled; release the
 * attachment in either case.
 */
int attachment_prepare(struct attachment *attachment, const char *pids, const char *cgroup,
                       struct diag *diag);

/* Hands the processes to an ATTACH_LATER follower. Returns 0, or -errno with diag filled. */
int attachment_start(struct attachment *attachment, struct follower *follower,
                     struct thread_hook hook, struct diag *diag);

/*
 * Takes in new threads and members, without waiting. Returns false after a signal, or once the
 * last process has gone. A cgroup that was empty from the start is waited for.
 */
bool attachment_check(struct attachment *attachment, struct diag *diag);

/* Returns how many of the cgroup's members could not be followed. */
uint32_t attachment_nr_left_out(const struct attachment *attachment);

/* Does nothing to a zeroed attachment. */
void attachment_release(struct attachment *attachment);

#endif
