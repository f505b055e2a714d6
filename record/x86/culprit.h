/* record/x86/culprit.h - which instruction a timer sample was waiting for. */
#ifndef RECORD_X86_CULPRIT_H
#define RECORD_X86_CULPRIT_H

#include "record/x86/listing.h"
#include "record/x86/machine.h"

enum culprit_state {
    CULPRIT_RUNNING,  /* a repeated string instruction with elements left */
    CULPRIT_FINISHED, /* nothing has changed the registers since */
    CULPRIT_DOUBTFUL  /* control may as well have come another way */
};

struct culprit {
    const struct code_line *line;
    enum culprit_state state;
};

/*
 * An interrupt is taken once the stalled instruction retires, so the culprit is what ran before
 * the sampled line. Returns false if that is unknown or has no access to attribute.
 */
bool culprit_choose(const struct code_line *line, const struct machine *sampled,
                    struct culprit *culprit);

#endif
