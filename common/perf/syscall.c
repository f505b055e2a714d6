#include "common/perf/syscall.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

int perf_syscall(const struct perf_event_attr *attr, int32_t pid, int32_t cpu, int leader)
{
    struct perf_event_attr sized = *attr;

    sized.size = sizeof(sized);

    const long fd = syscall(SYS_perf_event_open, &sized, pid, cpu, leader, PERF_FLAG_FD_CLOEXEC);

    return fd < 0 ? -errno : (int)fd;
}
