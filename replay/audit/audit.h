/* replay/audit/audit.h - ask the kernel where all of a workload's resident pages really are. */
#ifndef REPLAY_AUDIT_AUDIT_H
#define REPLAY_AUDIT_AUDIT_H

#include "common/space/spaces.h"
#include "replay/move/mover.h"

/* A page that several processes map counts once. */
struct audit {
    uint64_t fast_bytes;      /* anonymous pages, and those of files that the replay promoted */
    uint64_t fast_file_bytes; /* pages of files and shared memory that were there anyway */
    uint64_t slow_bytes;      /* on any other node */
    uint64_t moving_bytes[NR_DIRECTIONS]; /* tried meanwhile, so counted before or after the move */
};

/* What an audit needs of a space, which another thread may change or free meanwhile. */
struct auditee {
    struct task task;
    uint32_t pid, parent_pid, family;
};

/* Returns the live spaces, as struct auditee. */
GArray *audit_list(const struct spaces *spaces);

/*
 * May run beside the mover, which lends its kernel and tiers. A process that exits meanwhile is
 * left out. Appends the private base pages on the fast tier to `fast` (struct move), unless that
 * is NULL. False, with no figures, if no process could be read, or if a live one could not.
 */
bool audit_take(struct audit *audit, const GArray *auditees, struct mover *mover, GArray *fast);

/* Returns what the fast tier surely held at one time: a page and its successor may both count. */
static inline uint64_t audit_sure_bytes(const struct audit *audit)
{
    return audit->fast_bytes - MIN(audit->fast_bytes, audit->moving_bytes[TO_SLOW]);
}

#endif
