#include "analyze/policies/hindsight/exact.h"

#include <math.h>

#include "analyze/policies/hindsight/network.h"

enum {
    COST_BITS = 48 /* so that a double holds every sum exactly */
};

/* A span's arcs, in order. After those of all spans come each chain's last, then the slots'. */
enum {
    ARC_BEFORE,
    ARC_PROMOTION,
    ARC_SPAN,
    ARC_DEMOTION,
    ARCS_PER_SPAN
};

/* The nodes are the slots' boundaries, and then the way into and out of each span. */
static uint32_t way_in(const struct problem *problem, uint32_t span)
{
    return problem->nr_slots + 1 + 2 * span;
}

static struct arc *arcs_of(const struct network *network, uint32_t span)
{
    return &network->arcs[ARCS_PER_SPAN * (size_t)span];
}

static struct arc *last_arc(const struct network *network, const struct problem *problem,
                            uint32_t chain)
{
    return arcs_of(network, problem->nr_spans) + chain;
}

static void add_chain(struct network *network, const struct problem *problem, uint32_t index,
                      const uint8_t *held)
{
    const struct chain *chain = &problem->chains[index];
    const int64_t move = (int64_t)problem->move_ns;
    uint32_t previous = chain->birth;

    for (uint32_t i = 0; i < chain->count; i++) {
        const struct span *span = &problem->spans[chain->first + i];
        const uint32_t in = way_in(problem, chain->first + i), out = in + 1;
        const bool is_held = held[i] & HELD, before = held[i] & HELD_BEFORE;
        const bool after = held[i] & HELD_AFTER;
        struct arc *arcs = arcs_of(network, chain->first + i);

        arcs[ARC_BEFORE] = (struct arc){ previous, in, i || problem->admits, before, 0 };
        arcs[ARC_PROMOTION] = (struct arc){ span->begin, in, 1, is_held && !before, move };
        arcs[ARC_SPAN] = (struct arc){ in, out, 1, is_held, -(int64_t)span->gain };
        arcs[ARC_DEMOTION] = (struct arc){ out, span->end, 1, is_held && !after, move };
        previous = out;
    }
    *last_arc(network, problem, index) =
        (struct arc){ previous, chain->death, 1, (held[chain->count - 1] & HELD_AFTER) != 0, 0 };
}

static void lift(struct network *network, uint32_t nr_fixed, const struct arc *arc)
{
    int64_t *potential = network->potential;

    if (arc->flow < arc->capacity && arc->from >= nr_fixed)
        potential[arc->from] = MAX(potential[arc->from], potential[arc->to] - arc->cost);
    if (arc->flow > 0 && arc->to >= nr_fixed)
        potential[arc->to] = MAX(potential[arc->to], potential[arc->from] + arc->cost);
}

/*
 * Gives the spans' nodes the lowest potentials that prove the chains' choices. A chain is a path,
 * so once its ways back to the slots are known, a sweep in each direction finds them.
 */
static void prove_choices(struct network *network, const struct problem *problem)
{
    const uint32_t nr_fixed = problem->nr_slots + 1;

    for (uint32_t node = nr_fixed; node < network->nr_nodes; node++)
        network->potential[node] = INT64_MIN / 2;
    for (uint32_t i = 0; i < network->nr_arcs; i++)
        lift(network, nr_fixed, &network->arcs[i]);
    for (uint32_t i = network->nr_arcs; i-- > 0;)
        lift(network, nr_fixed, &network->arcs[i]);
    for (uint32_t i = 0; i < network->nr_arcs; i++)
        lift(network, nr_fixed, &network->arcs[i]);
}

/* `problem` and `rent` are in whole numbers. */
static void build(struct network *network, const struct problem *problem, const double *rent)
{
    const int32_t nr_frames = (int32_t)MIN(problem->capacity, problem->nr_chains);
    g_autofree uint8_t *held = g_new(uint8_t, problem_longest_chain(problem));
    g_autofree int32_t *entering = g_new0(int32_t, problem->nr_slots + 1);
    struct arc *idle = last_arc(network, problem, problem->nr_chains);
    int32_t nr_idle = nr_frames;
    struct stay stay;

    for (uint32_t i = 0; i < problem->nr_chains; i++) {
        chain_choose(problem, &problem->chains[i], rent, NULL, held);
        add_chain(network, problem, i, held);
        for (uint32_t next = 0;
             chain_next_stay(problem, &problem->chains[i], held, &next, &stay);) {
            entering[stay.begin]++;
            entering[stay.end]--;
        }
    }
    for (uint32_t slot = 0; slot < problem->nr_slots; slot++) {
        nr_idle -= entering[slot];
        idle[slot] = (struct arc){ slot, slot + 1, INT32_MAX, MAX(nr_idle, 0), 0 };
        network->potential[slot + 1] = -(int64_t)rent[slot + 1];
    }
    network->supply[0] += nr_frames;
    network->supply[problem->nr_slots] -= nr_frames;
    prove_choices(network, problem);
}

static void read_plan(const struct network *network, const struct problem *problem, uint8_t *plan)
{
    for (uint32_t i = 0; i < problem->nr_spans; i++) {
        const struct arc *arcs = arcs_of(network, i);

        plan[i] = (uint8_t)(arcs[ARC_SPAN].flow * HELD | arcs[ARC_BEFORE].flow * HELD_BEFORE |
                            (arcs[ARC_SPAN].flow - arcs[ARC_DEMOTION].flow) * HELD_AFTER);
    }
}

/* Returns a power of two, so that costs which tie still do when multiplied by it. */
static double scale_of(const struct problem *problem, const double *rent)
{
    double sum = problem->move_ns + rent[problem->nr_slots];

    for (uint32_t i = 0; i < problem->nr_spans; i++)
        sum += fabs(problem->spans[i].gain);
    return sum > 0 ? ldexp(1, MIN(COST_BITS - ilogb(sum), DBL_MAX_EXP - 1)) : 1;
}

bool exact_solve(const struct problem *problem, const double *rent, uint64_t max_steps,
                 uint8_t *plan)
{
    const uint32_t nr_nodes = way_in(problem, problem->nr_spans);
    const uint32_t nr_arcs =
        ARCS_PER_SPAN * problem->nr_spans + problem->nr_chains + problem->nr_slots;
    const double scale = scale_of(problem, rent);
    g_autofree struct span *spans = g_new(struct span, problem->nr_spans);
    g_autofree double *whole_rent = g_new0(double, problem->nr_slots + 1);
    g_autofree struct arc *arcs = g_new0(struct arc, nr_arcs + 1);
    g_autofree int64_t *supply = g_new0(int64_t, nr_nodes), *potential = g_new0(int64_t, nr_nodes);
    struct network network = { arcs, nr_arcs, nr_nodes, supply, potential };
    struct problem whole = *problem;

    whole.spans = spans;
    whole.move_ns = round(problem->move_ns * scale);
    for (uint32_t i = 0; i < problem->nr_spans; i++) {
        spans[i] = problem->spans[i];
        spans[i].gain = round(spans[i].gain * scale);
    }
    for (uint32_t slot = 1; slot <= problem->nr_slots; slot++)
        whole_rent[slot] = MAX(round(rent[slot] * scale), whole_rent[slot - 1]);
    build(&network, &whole, whole_rent);
    if (!network_solve(&network, max_steps))
        return false;
    read_plan(&network, problem, plan);
    return true;
}
