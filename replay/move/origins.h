/* replay/move/origins.h - the node that each moved page was on before its first move. */
#ifndef REPLAY_MOVE_ORIGINS_H
#define REPLAY_MOVE_ORIGINS_H

#include <glib.h>

#include "common/base/index.h"

/* Starts zeroed. */
struct origins {
    struct page_index pages; /* (space, page number) */
    GArray *nodes;           /* int32_t, by that index; NULL before the first */
};

void origins_note(struct origins *origins, uint32_t space, uint64_t address, int32_t node);
void origins_release(struct origins *origins);

#endif
