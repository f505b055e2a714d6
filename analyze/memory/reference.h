/* analyze/memory/reference.h - a first touch, or a sample with a usable address. */
#ifndef ANALYZE_MEMORY_REFERENCE_H
#define ANALYZE_MEMORY_REFERENCE_H

#include <stdbool.h>
#include <stdint.h>

struct reference {
    uint64_t time; /* since the input began */
    uint64_t address;
    double weight;
    uint32_t pid;
    uint32_t place;   /* the model's to fill in */
    uint32_t latency; /* cycles, or 0 */
    uint8_t flags;    /* enum access_flag */
    bool is_access;
};

#endif
