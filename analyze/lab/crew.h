/* analyze/lab/crew.h - spread the items of a loop over threads, which steal once idle. */
#ifndef ANALYZE_LAB_CREW_H
#define ANALYZE_LAB_CREW_H

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

struct crew;

/* The caller is one of the threads. It makes do with fewer if no more can be started. */
struct crew *crew_new(uint32_t nr_threads);

/* NULL is allowed. */
void crew_free(struct crew *crew);

/* Calls `work` for each item below `count`, and returns when all are done. */
void crew_run(struct crew *crew, void (*work)(void *context, size_t item), void *context,
              size_t count);

/* Writes a line for each worker that has been needed. */
void crew_print(const struct crew *crew, FILE *out);

#endif
