#include "replay/move/outcome.h"

const struct outcome_name outcome_names[NR_OUTCOMES] = {
    [OUTCOME_MOVED] = { "moved", "moved" },
    [OUTCOME_ALREADY_THERE] = { "already_there", "already there" },
    [OUTCOME_UNMATCHED] = { "unmatched_region", "in an unmatched region" },
    [OUTCOME_NEVER_RESIDENT] = { "never_resident", "never resident" },
    [OUTCOME_SHARED] = { "shared", "shared" },
    [OUTCOME_BUSY] = { "busy", "busy" },
    [OUTCOME_NO_MEMORY] = { "no_memory", "with no memory on the node" },
    [OUTCOME_OVER_CAPACITY] = { "over_capacity", "over capacity" },
    [OUTCOME_REFUSED] = { "refused", "refused by the kernel" },
    [OUTCOME_SUPERSEDED] = { "superseded", "superseded" },
    [OUTCOME_EXITED] = { "process_exited", "in a process that had exited" },
    [OUTCOME_NOT_REACHED] = { "not_reached", "not reached before the end" },
};
