/*
 * record/sources/live_code.h - read code that has no file from the process that runs it.
 *
 * A sample is decoded some time after it was taken, and a JIT compiler may have rewritten the code
 * meanwhile. Such code is therefore trusted only between two readings that agree.
 */
#ifndef RECORD_SOURCES_LIVE_CODE_H
#define RECORD_SOURCES_LIVE_CODE_H

#include "common/events/samples.h"
#include "common/space/spaces.h"
#include "record/x86/attribute.h"

struct live_code;

struct live_code *live_code_new(void);
void live_code_free(struct live_code *live);

/*
 * Returns the code around the sample's ip, valid until the next call, and the offset of the ip in
 * it. NULL if it cannot be read, or if it `may_change` and is not known to be what was sampled.
 */
struct code *live_code_at(struct live_code *live, const struct space *space,
                          const struct mapping *mapping, const struct sample *sample,
                          bool may_change, uint64_t *offset);

#endif
