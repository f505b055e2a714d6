#include "analyze/sim/throttle.h"

#include "common/base/units.h"

/* While loads are this quick, in cycles, Alto leaves its setting alone. */
#define QUIET_LATENCY 100.0

static uint32_t refused_at(double aol)
{
    static const struct {
        double aol;
        uint32_t allowed;
    } steps[] = { { 40, 0 }, { 60, 1 }, { 80, 3 }, { 100, 5 } };

    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++)
        if (aol <= steps[i].aol)
            return 10 - steps[i].allowed;
    return 0;
}

void throttle_observe(struct throttle *throttle, const struct interval *interval)
{
    if (interval->aol > 0 && interval->aol * interval->mlp > QUIET_LATENCY) {
        throttle->cycles += (double)(interval->end - interval->start);
        throttle->reads += (double)(interval->end - interval->start) / interval->aol;
    }
    if (interval->end - throttle->decided < NS_PER_S)
        return;
    if (throttle->reads > 0)
        throttle->refused_of_ten = refused_at(throttle->cycles / throttle->reads);
    throttle->decided = interval->end;
    throttle->cycles = throttle->reads = 0;
}

bool throttle_allows(struct throttle *throttle)
{
    return throttle->nr_requests++ % 10 < 10 - throttle->refused_of_ten;
}
