/* replay/move/restore.h - put every page that a replay moved back on the node that it came from. */
#ifndef REPLAY_MOVE_RESTORE_H
#define REPLAY_MOVE_RESTORE_H

#include "common/space/spaces.h"
#include "replay/move/mover.h"

struct restoration {
    uint64_t moved_bytes;
    uint64_t failed_bytes; /* resident, and still elsewhere */
};

/* Takes the origins from the mover, which must have some and notes no more. */
struct restoration restore_pages(struct mover *mover, const struct spaces *spaces);

#endif
