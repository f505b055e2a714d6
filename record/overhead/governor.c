#include "record/overhead/governor.h"

#include <glib.h>
#include <math.h>

#include "common/base/units.h"

/* Debt is paid off over this much time, and no more than its budget is saved up. */
#define HORIZON_NS 1e9
/* Samples keep this part of the budget: without them, the rest is spent for nothing. */
#define SAMPLES_PART 0.25
/* Aiming lower keeps a run that ends between two corrections within the budget. */
#define AIM 0.9
/* Less CPU time than this tells too little of the rates. */
#define SHORTEST_STEP_NS (10 * NS_PER_MS)

/* `share` is what samples would cost on rung 0. */
static uint32_t lowest_rung(const struct governor *governor, double share, double allowed)
{
    uint32_t rung = 0;

    for (; rung < NR_RUNGS - 1 && share > MAX(allowed, SAMPLES_PART * governor->budget); rung++)
        share /= RUNG_FACTOR;
    return rung;
}

void governor_start(struct governor *governor, double rate)
{
    governor->rung = lowest_rung(governor, rate * governor->sample_ns, governor->budget / 2);
}

double governor_overhead(const struct governor *governor, const struct spending *spending)
{
    const double inside_ns = (double)spending->nr_samples * governor->sample_ns +
                             (double)spending->nr_touches * governor->touch_ns;

    if (!spending->workload_ns)
        return NAN;
    return inside_ns / (double)spending->workload_ns +
           (double)spending->recorder_ns / (double)MAX(spending->workload_ns, spending->elapsed_ns);
}

void governor_update(struct governor *governor, const struct spending *spending)
{
    const struct spending *last = &governor->last;
    const struct spending step = {
        .elapsed_ns = spending->elapsed_ns - last->elapsed_ns,
        .workload_ns = spending->workload_ns - MIN(last->workload_ns, spending->workload_ns),
        .recorder_ns = spending->recorder_ns - last->recorder_ns,
        .nr_samples = spending->nr_samples - last->nr_samples,
        .nr_touches = spending->nr_touches - last->nr_touches,
    };

    if (step.workload_ns < SHORTEST_STEP_NS)
        return;

    const double cpu_ns = (double)step.workload_ns, aim = AIM * governor->budget;
    const double horizon_ns = HORIZON_NS * MAX(cpu_ns / (double)MAX(step.elapsed_ns, 1), 1);
    const double spent = governor_overhead(governor, &step);
    const double on_samples = (double)step.nr_samples * governor->sample_ns / cpu_ns;
    const double on_all_touches = (double)step.nr_touches * governor->touch_ns / cpu_ns *
                                  (governor->thins_touches ? THINNED_TOUCH_PERIOD : 1);
    /* On a high rung a step may have no sample, though sampling is not free. */
    const double on_rung_0 = (double)MAX(step.nr_samples, 1) * governor->sample_ns / cpu_ns *
                             pow(RUNG_FACTOR, governor->rung);

    governor->credit_ns = MIN(governor->credit_ns + (aim - spent) * cpu_ns, aim * horizon_ns);
    governor->rung = lowest_rung(governor, on_rung_0,
                                 aim - (spent - on_samples) + governor->credit_ns / horizon_ns);
    governor->thins_touches = governor->credit_ns < 0 && on_all_touches > governor->budget / 2;
    governor->last = *spending;
}
