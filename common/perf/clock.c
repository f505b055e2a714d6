#include "common/perf/clock.h"

#include "common/base/clock.h"

/* Readings further apart than this were interrupted, and are taken again. */
#define WIDEST_READING_NS UINT64_C(2000)

enum {
    MAX_ATTEMPTS = 8
};

bool perf_clock_offset(const volatile struct perf_event_mmap_page *control, uint64_t *offset)
{
    uint64_t narrowest = UINT64_MAX;

    for (uint32_t i = 0; i < MAX_ATTEMPTS && narrowest > WIDEST_READING_NS; i++) {
        const uint32_t sequence = control->lock;
        const bool published = control->cap_user_time_zero;
        const uint64_t before = clock_now();
        const unsigned __int128 tsc = __builtin_ia32_rdtsc();
        const uint64_t width = clock_now() - before;
        const uint64_t own_time =
            control->time_zero + (uint64_t)(tsc * control->time_mult >> control->time_shift);

        if (published && sequence % 2 == 0 && sequence == control->lock && width < narrowest) {
            narrowest = width;
            *offset = before + width / 2 - own_time;
        }
    }
    return narrowest != UINT64_MAX;
}
