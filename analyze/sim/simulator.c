#include "analyze/sim/simulator.h"

struct simulator {
    struct tiering tiering; /* first, so that a policy's request finds its simulator */
    struct simulation setup;
    void *state;
    uint8_t *tier;
    uint64_t now, window_end;
    uint64_t promotions, demotions;
    struct score score;
};

struct simulator *simulator_new(const struct simulation *simulation)
{
    struct simulator *sim = g_new0(struct simulator, 1);

    sim->setup = *simulation;
    sim->tier = g_new0(uint8_t, simulation->pages->index.count);
    sim->window_end = simulation->policy->window_ended ? simulation->window : UINT64_MAX;
    sim->tiering = (struct tiering){
        .pages = simulation->pages,
        .tier = sim->tier,
        .capacity = simulation->capacity,
        .mean_weight = simulation->mean_weight,
    };
    if (simulation->policy->create)
        sim->state = simulation->policy->create(&sim->tiering, simulation->params);
    return sim;
}

static bool has_room(const struct simulator *sim)
{
    return sim->tiering.nr_fast < sim->tiering.capacity;
}

/* Every change to the fast tier comes through here. */
static void change(struct simulator *sim, uint32_t page, enum verb verb)
{
    const bool enters = verb == VERB_START || verb == VERB_FAST;

    sim->tier[page] = enters ? TIER_FAST : TIER_SLOW;
    sim->tiering.nr_fast += enters ? 1 : -1U;
    sim->promotions += verb == VERB_FAST;
    sim->demotions += verb == VERB_SLOW;
    if (sim->setup.journal)
        journal_note(sim->setup.journal, sim->now, verb, page);
}

static bool is_in(const struct tiering *tiering, uint32_t page, enum tier tier)
{
    return page < tiering->pages->index.count && tiering->tier[page] == tier;
}

bool tiering_promote(const struct tiering *tiering, uint32_t page)
{
    struct simulator *sim = (struct simulator *)tiering;

    if (!is_in(tiering, page, TIER_SLOW) || !has_room(sim))
        return false;
    change(sim, page, VERB_FAST);
    return true;
}

bool tiering_demote(const struct tiering *tiering, uint32_t page)
{
    if (!is_in(tiering, page, TIER_FAST))
        return false;
    change((struct simulator *)tiering, page, VERB_SLOW);
    return true;
}

static void arrive(struct simulator *sim, const struct activity *arrival)
{
    const struct policy_ops *policy = sim->setup.policy;
    const uint32_t page = arrival->page;

    if (sim->setup.journal)
        journal_locate(sim->setup.journal, page, arrival->place);
    if (!sim->setup.starts_slow && (!policy->admits || policy->admits(sim->state, page)) &&
        has_room(sim))
        change(sim, page, VERB_START);
    else
        sim->tier[page] = TIER_SLOW;
    if (policy->arrived)
        policy->arrived(sim->state, page);
}

static void leave(struct simulator *sim, uint32_t page)
{
    const enum tier from = sim->tier[page];

    if (from == TIER_FAST)
        change(sim, page, VERB_FREE);
    sim->tier[page] = TIER_NONE;
    if (sim->setup.policy->left)
        sim->setup.policy->left(sim->state, page, from);
}

static void serve(struct simulator *sim, const struct activity *access)
{
    if (access->flags & ACCESS_NOT_RESIDENT)
        return;
    if (access->flags & ACCESS_SCORED)
        score_add(&sim->score, access, sim->tier[access->page] == TIER_FAST);
    if (sim->setup.policy->accessed)
        sim->setup.policy->accessed(sim->state, access);
}

static void advance(struct simulator *sim, uint64_t time)
{
    while (time >= sim->window_end && sim->window_end != UINT64_MAX) {
        sim->now = sim->window_end;
        sim->setup.policy->window_ended(sim->state);
        if (__builtin_add_overflow(sim->window_end, sim->setup.window, &sim->window_end))
            sim->window_end = UINT64_MAX;
    }
    sim->now = time;
}

void simulator_take(struct simulator *simulator, const struct activity *activities, size_t count)
{
    for (const struct activity *it = activities; it < activities + count; it++) {
        advance(simulator, it->time);
        if (it->kind == PAGE_ACCESSED)
            serve(simulator, it);
        else if (it->kind == PAGE_ARRIVES)
            arrive(simulator, it);
        else
            leave(simulator, it->page);
    }
}

struct outcome simulator_finish(struct simulator *simulator, json_t *findings)
{
    const struct policy_ops *policy = simulator->setup.policy;
    const struct outcome outcome = {
        .fast_share = score_share(&simulator->score),
        .scored_weight = score_weight(&simulator->score),
        .promotions = simulator->promotions,
        .demotions = simulator->demotions,
        .page_size = UINT64_C(1) << simulator->setup.pages->shift,
    };

    if (policy->explain)
        policy->explain(simulator->state, findings);
    if (policy->destroy)
        policy->destroy(simulator->state);
    g_free(simulator->tier);
    g_free(simulator);
    return outcome;
}
