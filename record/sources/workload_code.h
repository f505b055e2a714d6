/* record/sources/workload_code.h - find the machine code that a process runs at an address. */
#ifndef RECORD_SOURCES_WORKLOAD_CODE_H
#define RECORD_SOURCES_WORKLOAD_CODE_H

#include "common/events/samples.h"
#include "common/space/spaces.h"
#include "record/x86/attribute.h"

struct workload_code;

struct workload_code *workload_code_new(void);
void workload_code_free(struct workload_code *cache);

/*
 * Returns the code around the sample's ip, valid until the next call, and the offset of the ip in
 * it; or NULL. It comes from the mapped file, which outlives the process, or else from live_code.h.
 */
struct code *workload_code_at(struct workload_code *cache, const struct space *space,
                              const struct sample *sample, uint64_t *offset);

#endif
