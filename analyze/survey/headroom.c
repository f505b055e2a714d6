#include "analyze/survey/headroom.h"

#include <glib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "common/base/index.h"
#include "common/base/units.h"

/* Rough figures. A thread's are addresses only: those of its stack, and of malloc's arena. */
#define LEAST_BYTES_PER_PAGE 64
#define SIMULATION_BYTES_PER_PAGE 100
#define SIMULATION_BYTES (2 * MIB)
#define THREAD_BYTES (72 * MIB)

static uint64_t address_limit(void)
{
    struct rlimit limit = { RLIM_INFINITY, RLIM_INFINITY };

    getrlimit(RLIMIT_AS, &limit);
    return limit.rlim_cur;
}

static uint64_t physical_memory(void)
{
    return (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)getpagesize();
}

/* Past the limit an allocation fails, which is reported. Past the memory the kernel kills. */
uint32_t headroom_pages(void)
{
    const uint64_t bytes = MIN(physical_memory() / 2, address_limit());

    return (uint32_t)MIN(bytes / LEAST_BYTES_PER_PAGE, MAX_INDEXED);
}

uint64_t headroom_simulations(uint32_t nr_pages)
{
    const uint64_t bytes = MIN(physical_memory(), address_limit()) / 2;

    return MAX(bytes / (SIMULATION_BYTES + SIMULATION_BYTES_PER_PAGE * (uint64_t)nr_pages), 1);
}

uint32_t headroom_threads(uint32_t wanted)
{
    return (uint32_t)CLAMP(wanted, 1, 1 + address_limit() / 4 / THREAD_BYTES);
}
