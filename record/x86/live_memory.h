/* record/x86/live_memory.h - the sampled process's memory, which is read only after the sample. */
#ifndef RECORD_X86_LIVE_MEMORY_H
#define RECORD_X86_LIVE_MEMORY_H

#include <stdbool.h>
#include <stdint.h>

/* Both read 1 to 8 bytes and extend them with zeros. */
struct live_memory {
    bool (*read)(void *context, uint64_t address, unsigned bytes, uint64_t *value);

    /* Fails unless the bytes also had this value when they were read before the sample. */
    bool (*read_steady)(void *context, uint64_t address, unsigned bytes, uint64_t *value);

    void *context;
};

#endif
