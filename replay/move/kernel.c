#include "replay/move/kernel.h"

#include <errno.h>
#include <numa.h>
#include <numaif.h>

_Static_assert(sizeof(void *) == sizeof(uint64_t), "addresses are passed as pointers");

static int64_t live_move_pages(void *unused G_GNUC_UNUSED, struct task task, size_t count,
                               const uint64_t *addresses, const int32_t *nodes, int32_t *status)
{
    /* Without MPOL_MF_MOVE_ALL, a page that several processes map stays where it is. */
    const int result = numa_move_pages((int)task.tid, count, (void **)addresses, nodes, status,
                                       nodes ? MPOL_MF_MOVE : 0);

    return result < 0 ? -errno : result;
}

const struct kernel live_kernel = { .move_pages = live_move_pages };

int kernel_check(struct diag *diag)
{
    if (numa_move_pages(0, 0, NULL, NULL, NULL, 0) == 0)
        return 0;
    return diag_errno(diag, "in a container, allow it (docker run --cap-add SYS_NICE)",
                      "move_pages was refused");
}
