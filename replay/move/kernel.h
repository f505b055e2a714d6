/* replay/move/kernel.h - the one system call of a replay, in a form that can be replaced. */
#ifndef REPLAY_MOVE_KERNEL_H
#define REPLAY_MOVE_KERNEL_H

#include "common/base/diag.h"
#include "common/base/units.h"

struct task {
    uint32_t space; /* the id of its address space */
    uint32_t tid;   /* a live thread in it */
};

struct kernel {
    /*
     * As move_pages(2), but returns -errno. With NULL `nodes` it only asks where the pages are.
     * After a non-zero return, entries of `status` may be unwritten although their pages moved.
     */
    int64_t (*move_pages)(void *context, struct task task, size_t count, const uint64_t *addresses,
                          const int32_t *nodes, int32_t *status);
    void *context;
};

extern const struct kernel live_kernel;

/* Returns 0 if this process may call move_pages, or -errno with diag filled. */
int kernel_check(struct diag *diag);

#endif
