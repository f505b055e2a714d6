/* replay/audit.h - ask the kernel where all of a workload's resident pages really are. */
#ifndef REPLAY_AUDIT_H
#define REPLAY_AUDIT_H

#include "common/space/spaces.h"
#include "replay/mover.h"

/* A page that several processes map counts once. */
struct audit {
    uint64_t fast_bytes;      /* anonymous pages, and those of files that the replay promoted */
    uint64_t fast_file_bytes; /* pages of files and shared memory that were there anyway */
    uint64_t slow_bytes;      /* on any other node */
};

/*
 * The mover lends its kernel, tiers and pause. A process that exits meanwhile is left out. False,
 * with no figures, if no process could be read, or if a live one could not.
 */
bool audit_take(struct audit *audit, const struct spaces *spaces, const struct mover *mover);

#endif
