/* analyze/memory/reference.h - a first touch or a sample, weighed and classified. */
#ifndef ANALYZE_MEMORY_REFERENCE_H
#define ANALYZE_MEMORY_REFERENCE_H

#include <stdbool.h>
#include <stdint.h>

enum sample_trait {
    SAMPLE_FAR = 1, /* its page was on a slow node of the recording machine */
    SAMPLE_FROM_MEMORY = 2,
    SAMPLE_CACHE_HIT = 4,
};

struct reference {
    uint64_t time; /* since the input began */
    uint64_t address;
    double weight;
    uint32_t pid;
    uint32_t place;   /* the model's to fill in */
    uint32_t latency; /* cycles, or 0 */
    uint8_t flags;    /* enum access_flag */
    bool is_access;
    uint8_t traits; /* enum sample_trait */
    uint8_t stream;
};

#endif
