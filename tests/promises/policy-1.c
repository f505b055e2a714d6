/* A policy of interface version 1: it promotes and demotes its first `moves` sampled pages. */
#include <stdlib.h>

#include "policy-1.h"

struct state {
    const struct pact_memory *memory;
    uint32_t nr_left;
};

static void *create(const struct pact_memory *memory, const double *params)
{
    struct state *state = malloc(sizeof(*state));

    if (state)
        *state = (struct state){ memory, (uint32_t)params[0] };
    return state;
}

static void sampled(void *context, const struct pact_sample *sample)
{
    struct state *state = context;
    const struct pact_memory *memory = state->memory;

    if (state->nr_left && sample->is_scored && memory->tier(memory, sample->page) == PACT_SLOW &&
        memory->promote(memory, sample->page, PACT_NO_PAGE) && memory->demote(memory, sample->page))
        state->nr_left--;
}

const struct pact_policy pact_policy = {
    .version = PACT_POLICY_VERSION,
    .name = "released",
    .params = { { "moves", 1, 0, 100, "how many" } },
    .create = create,
    .destroy = free,
    .sampled = sampled,
};
