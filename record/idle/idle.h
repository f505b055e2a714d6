/* record/idle/idle.h - find the memory that a workload leaves untouched, from accessed bits. */
#ifndef RECORD_IDLE_IDLE_H
#define RECORD_IDLE_IDLE_H

#include "common/base/diag.h"
#include "record/idle/method.h"

/* Starts zeroed. */
struct idle {
    const struct idle_method *method;
    void *state;
};

/* `name` is a method's, or NULL for the best. Returns 0, or -errno with diag filled. */
int idle_open(struct idle *idle, const char *root, const char *name, struct diag *diag);

/* Returns the values of an idle record, or NULL while there is no earlier scan to compare with. */
json_t *idle_scan(struct idle *idle, const struct spaces *spaces, uint64_t now, struct pause pause);

void idle_close(struct idle *idle);

#endif
