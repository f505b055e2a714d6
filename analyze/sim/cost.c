#include "analyze/sim/cost.h"

#include <math.h>

#include "common/base/units.h"

const struct machine_model default_machine = {
    .fast_latency_ns = 90,
    .slow_latency_ns = 250,
    .small_move_ns = 2000,
    .huge_move_ns = 300000,
};

/* A page of any other size moves as the 4 KiB or 2 MiB pages that it is made of. */
double machine_move_ns(const struct machine_model *machine, uint64_t page_size)
{
    return page_size < 2 * MIB ? machine->small_move_ns * (double)page_size / (double)(4 * KIB)
                               : machine->huge_move_ns * (double)page_size / (double)(2 * MIB);
}
