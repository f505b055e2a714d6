#include "replay/move/phases.h"

const char *const phase_names[NR_PHASES] = { "wait", "resolve", "demote", "promote", "verify" };

static void enter(struct phases *phases, enum phase phase, uint64_t now)
{
    phases->open_ns[phases->current] += now - phases->since;
    phases->current = phase;
    phases->since = now;
}

void phases_open(struct phases *phases, uint64_t now)
{
    enter(phases, PHASE_RESOLVE, now);
}

void phases_switch(struct phases *phases, enum phase phase, uint64_t now)
{
    if (phases->current != PHASE_WAIT)
        enter(phases, phase, now);
}

void phases_close(struct phases *phases, uint64_t now)
{
    if (phases->current == PHASE_WAIT)
        return;
    enter(phases, PHASE_WAIT, now);
    for (int phase = 0; phase < NR_PHASES; phase++) {
        if (phases->open_ns[phase])
            moments_add(&phases->of_steps[phase], phases->open_ns[phase]);
        phases->open_ns[phase] = 0;
    }
}
