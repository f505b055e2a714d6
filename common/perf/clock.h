/* common/perf/clock.h - relate perf's own clock to the one that live events are stamped with. */
#ifndef COMMON_PERF_CLOCK_H
#define COMMON_PERF_CLOCK_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>

/*
 * Finds what to add, modulo 2^64, to the times of an event without use_clockid to get those of
 * clock_now(). The clocks drift, so ask often. False, with *offset untouched, where the kernel
 * does not publish how its clock follows the TSC, as in most virtual machines.
 */
bool perf_clock_offset(const volatile struct perf_event_mmap_page *control, uint64_t *offset);

#endif
