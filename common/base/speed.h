/* common/base/speed.h - for the loops that every sample passes through. */
#ifndef COMMON_BASE_SPEED_H
#define COMMON_BASE_SPEED_H

#include <stddef.h>

/*
 * Compiles a function twice, and lets the loader choose by the CPU: with AVX2 it gets wider
 * vectors and an instruction that counts bits. ThreadSanitizer is not yet ready at that time.
 */
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define TUNED_TO_CPU __attribute__((target_clones("avx2", "default"), flatten))
#else
#define TUNED_TO_CPU
#endif

/* How many elements ahead a loop asks for the memory that they will need. */
enum {
    PREFETCH_AHEAD = 24
};

/*
 * Returns zeroed memory for an array that is read at random, on huge pages where the kernel has
 * them. Free it with g_free.
 */
void *random_access_alloc(size_t count, size_t size);

#define random_access_new(type, count) ((type *)random_access_alloc(count, sizeof(type)))

#endif
