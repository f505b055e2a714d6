/* record/sources/workload_memory.h - the workload's variables, and how long each was steady. */
#ifndef RECORD_SOURCES_WORKLOAD_MEMORY_H
#define RECORD_SOURCES_WORKLOAD_MEMORY_H

#include "common/space/spaces.h"
#include "record/x86/live_memory.h"

struct workload_memory;

struct workload_memory *workload_memory_new(void);
void workload_memory_free(struct workload_memory *memory);

/* Returns the memory behind a sample taken at `time`, by PACT_CLOCK. Valid until the next call. */
const struct live_memory *workload_memory_at(struct workload_memory *memory,
                                             const struct space *space, uint64_t time);

#endif
