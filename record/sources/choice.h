/* record/sources/choice.h - choose the source of a recording, and say why. */
#ifndef RECORD_SOURCES_CHOICE_H
#define RECORD_SOURCES_CHOICE_H

#include "record/sources/source.h"

/* Starts zeroed. */
struct source_choice {
    const struct source_ops *ops;
    void *state;
    struct source_plan plan;
    char reason[1024]; /* a sentence: the source, its events, and why no better one */
};

/* Best first, and ending in NULL. */
extern const struct source_ops *const all_sources[];

/*
 * "auto" takes the best source that opens and delivers samples; any other name is that source or
 * an error. Returns 0, or -errno with diag filled.
 */
int source_choose(struct source_choice *choice, const struct host *host, const char *name,
                  const struct source_request *request, struct diag *diag);

/* Returns 0 if the source opens and delivers samples, or -errno with diag filled. */
int source_check(const struct source_ops *source, const struct host *host, struct diag *diag);

void source_release(struct source_choice *choice);

#endif
