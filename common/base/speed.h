/* common/base/speed.h - for the loops that every sample passes through. */
#ifndef COMMON_BASE_SPEED_H
#define COMMON_BASE_SPEED_H

#include <stddef.h>

/*
 * Compiles a function twice, and lets the loader choose by the CPU: with AVX2 it gets wider
 * vectors, and cheaper shifts and counts of bits. ThreadSanitizer is not yet ready at that time.
 */
#if defined(__x86_64__) && __GNUC__ >= 12 && !defined(__SANITIZE_THREAD__)
#define TUNED_TO_CPU __attribute__((target_clones("arch=x86-64-v3", "default"), flatten))
#else
#define TUNED_TO_CPU
#endif

/* How many elements ahead a loop asks for the memory that they will need. */
enum {
    PREFETCH_AHEAD = 64
};

/* GCC takes a function that only prefetches for one without effect, and drops the calls. */
static inline void fetch_ahead(const void *address)
{
    __builtin_prefetch(address);
    __asm__ volatile("");
}

/*
 * Returns zeroed memory for an array that is read at random, on huge pages where the kernel has
 * them. It is never NULL. Free it with g_free.
 */
void *random_access_alloc(size_t count, size_t size);

#define random_access_new(type, count) ((type *)random_access_alloc(count, sizeof(type)))

#endif
