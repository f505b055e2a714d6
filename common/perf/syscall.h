/* common/perf/syscall.h - perf_event_open itself, alone in its file so that tests can link another.
 */
#ifndef COMMON_PERF_SYSCALL_H
#define COMMON_PERF_SYSCALL_H

#include <linux/perf_event.h>
#include <stdint.h>

/* `leader` is -1 outside a group. Returns a descriptor that closes on exec, or -errno. */
int perf_syscall(const struct perf_event_attr *attr, int32_t pid, int32_t cpu, int leader);

#endif
