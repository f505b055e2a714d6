#include "common/perf/open.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static int explain_refusal(int err, struct diag *diag)
{
    g_autofree char *text = NULL;
    const long paranoid =
        g_file_get_contents("/proc/sys/kernel/perf_event_paranoid", &text, NULL, NULL)
            ? strtol(text, NULL, 10)
            : 0;

    if (paranoid > 2 && geteuid() != 0)
        return diag_set(diag, -err, "run: sudo sysctl kernel.perf_event_paranoid=2",
                        "perf_event_open was refused: kernel.perf_event_paranoid is %ld", paranoid);
    return diag_set(diag, -err,
                    "in a container, allow it (docker run --cap-add PERFMON); elsewhere run "
                    "under sudo, or check kernel.perf_event_paranoid (2 or less) and seccomp",
                    "perf_event_open was refused: %s", g_strerror(err));
}

int perf_open(const struct perf_event_attr *attr, int32_t pid, int32_t cpu, struct diag *diag)
{
    struct perf_event_attr sized = *attr;

    sized.size = sizeof(sized);

    const long fd = syscall(SYS_perf_event_open, &sized, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC);

    if (fd >= 0)
        return (int)fd;
    if (errno == EACCES || errno == EPERM)
        return explain_refusal(errno, diag);
    if (errno == EMFILE)
        return diag_errno(diag, "raise the limit on open files (ulimit -Hn)", "perf_event_open");
    return diag_errno(diag, "use a kernel, or a sandbox, that offers perf events",
                      "perf_event_open failed");
}
