/* record/x86/presume.h - when a variable read after a sample may stand for its value at it. */
#ifndef RECORD_X86_PRESUME_H
#define RECORD_X86_PRESUME_H

#include "record/x86/listing.h"
#include "record/x86/live_memory.h"
#include "record/x86/machine.h"

struct presumption {
    const struct live_memory *live;
    const struct code_line *line; /* the sampled one */
    const struct machine *sampled;
};

/*
 * A sampled_memory's `presume`, whose context is a struct presumption. Gives a variable that is
 * steady, and that no loop around the sampled line assigns.
 */
bool presume_variable(const void *context, uint64_t address, unsigned bytes, uint64_t *value);

/* True if `load` has just run, and the value that it left in its register lies at `address`. */
bool presumption_confirmed(const struct presumption *presumption, const struct instruction *load,
                           uint64_t address);

#endif
