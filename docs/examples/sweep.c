/* Promote a page at its Nth sample, in place of the next fast page in address order. */
#include <pact/policy.h>
#include <stdlib.h>

struct sweep {
    const struct pact_memory *memory;
    uint32_t threshold, hand;
    uint32_t samples[]; /* by page, while it is slow */
};

static void *create(const struct pact_memory *memory, const double *params)
{
    struct sweep *sweep = calloc(1, sizeof(*sweep) + memory->nr_pages * sizeof(uint32_t));

    if (!sweep)
        return NULL;
    *sweep = (struct sweep){ .memory = memory, .threshold = (uint32_t)params[0] };
    return sweep;
}

static void sampled(void *state, const struct pact_sample *sample)
{
    struct sweep *sweep = state;
    const struct pact_memory *memory = sweep->memory;

    if (!memory->capacity || memory->tier(memory, sample->page) != PACT_SLOW ||
        ++sweep->samples[sample->page] < sweep->threshold)
        return;
    sweep->samples[sample->page] = 0;
    while (!memory->room(memory) && memory->tier(memory, sweep->hand) != PACT_FAST)
        sweep->hand = (sweep->hand + 1) % memory->nr_pages;
    memory->promote(memory, sample->page, memory->room(memory) ? PACT_NO_PAGE : sweep->hand);
}

const struct pact_policy pact_policy = {
    .version = PACT_POLICY_VERSION,
    .name = "sweep",
    .params = { { "threshold", 2, 1, 1e6, "samples before a page is promoted" } },
    .create = create,
    .destroy = free,
    .sampled = sampled,
};
