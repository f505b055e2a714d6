#include "analyze/policies/hindsight/network.h"

#include <glib.h>

#define UNREACHED INT64_MAX
#define NO_DEPTH UINT32_MAX

/* One direction of an arc. */
struct edge {
    int64_t cost;
    uint32_t to, reverse;
    int32_t room;
};

struct queued {
    int64_t distance;
    uint32_t node;
};

struct solver {
    uint32_t nr_nodes;
    int64_t *excess, *potential;
    struct edge *edges;
    uint32_t *first; /* by node, and one past the last: its edges */
    uint64_t nr_steps;

    uint32_t *sources, nr_sources; /* every node with an excess, and some that had one */
    int64_t *distance;
    struct queued *heap;
    uint32_t nr_queued;
    uint32_t *reached, nr_reached; /* by the search under way */
    uint32_t *depth, *current, *path;
};

static int64_t reduced_cost(const struct solver *solver, uint32_t from, const struct edge *edge)
{
    return edge->cost + solver->potential[from] - solver->potential[edge->to];
}

static void heap_push(struct solver *solver, struct queued entry)
{
    uint32_t at = solver->nr_queued++;

    for (; at && entry.distance < solver->heap[(at - 1) / 2].distance; at = (at - 1) / 2)
        solver->heap[at] = solver->heap[(at - 1) / 2];
    solver->heap[at] = entry;
}

static struct queued heap_pop(struct solver *solver)
{
    struct queued *heap = solver->heap;
    const struct queued top = heap[0], last = heap[--solver->nr_queued];
    uint32_t at = 0;

    for (uint32_t child; (child = 2 * at + 1) < solver->nr_queued; at = child) {
        child += child + 1 < solver->nr_queued && heap[child + 1].distance < heap[child].distance;
        if (heap[child].distance >= last.distance)
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    return top;
}

static void reach(struct solver *solver, uint32_t node, int64_t distance)
{
    if (distance >= solver->distance[node])
        return;
    if (solver->distance[node] == UNREACHED)
        solver->reached[solver->nr_reached++] = node;
    solver->distance[node] = distance;
    heap_push(solver, (struct queued){ distance, node });
}

/*
 * Shifts the potentials so that the shortest paths from the excesses to the deficits cost nothing.
 * Returns false if no deficit can be reached.
 */
static bool reprice(struct solver *solver)
{
    int64_t unmatched = 0, horizon = 0;
    bool has_path = false;

    solver->nr_reached = solver->nr_queued = 0;
    for (uint32_t i = 0; i < solver->nr_sources; i++) {
        unmatched += solver->excess[solver->sources[i]];
        reach(solver, solver->sources[i], 0);
    }
    while (solver->nr_queued && unmatched > 0) {
        const struct queued next = heap_pop(solver);
        const uint32_t node = next.node;

        if (next.distance > solver->distance[node])
            continue;
        horizon = next.distance;
        unmatched += MIN(solver->excess[node], 0);
        has_path |= solver->excess[node] < 0;
        for (uint32_t e = solver->first[node]; e < solver->first[node + 1]; e++)
            if (solver->edges[e].room)
                reach(solver, solver->edges[e].to,
                      horizon + reduced_cost(solver, node, &solver->edges[e]));
        solver->nr_steps += solver->first[node + 1] - solver->first[node];
    }
    for (uint32_t i = 0; i < solver->nr_reached; i++) {
        const uint32_t node = solver->reached[i];

        solver->potential[node] += MIN(solver->distance[node] - horizon, 0);
        solver->distance[node] = UNREACHED;
    }
    return has_path;
}

static bool is_free(const struct solver *solver, uint32_t from, const struct edge *edge)
{
    return edge->room && reduced_cost(solver, from, edge) == 0;
}

static void visit(struct solver *solver, uint32_t node, uint32_t depth)
{
    solver->depth[node] = depth;
    solver->current[node] = solver->first[node];
    solver->reached[solver->nr_reached++] = node;
}

/* Numbers the nodes by the fewest free edges from an excess. Returns whether a deficit is one. */
static bool find_depths(struct solver *solver)
{
    bool has_path = false;

    solver->nr_reached = 0;
    for (uint32_t i = 0; i < solver->nr_sources; i++)
        visit(solver, solver->sources[i], 0);
    for (uint32_t i = 0; i < solver->nr_reached; i++) {
        const uint32_t node = solver->reached[i];

        has_path |= solver->excess[node] < 0;
        for (uint32_t e = solver->first[node]; e < solver->first[node + 1]; e++)
            if (is_free(solver, node, &solver->edges[e]) &&
                solver->depth[solver->edges[e].to] == NO_DEPTH)
                visit(solver, solver->edges[e].to, solver->depth[node] + 1);
        solver->nr_steps += solver->first[node + 1] - solver->first[node];
    }
    return has_path;
}

static void augment(struct solver *solver, uint32_t length)
{
    const uint32_t source = solver->path[0], sink = solver->path[length];
    int64_t amount = MIN(solver->excess[source], -solver->excess[sink]);

    for (uint32_t i = 0; i < length; i++)
        amount = MIN(amount, solver->edges[solver->current[solver->path[i]]].room);
    for (uint32_t i = 0; i < length; i++) {
        struct edge *edge = &solver->edges[solver->current[solver->path[i]]];

        edge->room -= (int32_t)amount;
        solver->edges[edge->reverse].room += (int32_t)amount;
    }
    solver->excess[source] -= amount;
    solver->excess[sink] += amount;
    solver->nr_steps += length;
}

/* Sends the source's excess along free edges that lead one deeper, as far as they take it. */
static void drain(struct solver *solver, uint32_t source)
{
    uint32_t length = 0;

    solver->path[0] = source;
    while (solver->excess[source] > 0) {
        const uint32_t node = solver->path[length];
        const struct edge *edge = &solver->edges[solver->current[node]];

        if (solver->excess[node] < 0) {
            augment(solver, length);
            length = 0;
        } else if (solver->current[node] == solver->first[node + 1]) {
            if (!length)
                return;
            solver->current[solver->path[--length]]++;
        } else if (is_free(solver, node, edge) && solver->depth[edge->to] == length + 1) {
            solver->path[++length] = edge->to;
        } else {
            solver->current[node]++;
        }
    }
}

/* Returns false if no free path was left. */
static bool send_flow(struct solver *solver)
{
    const bool has_path = find_depths(solver);
    uint32_t nr_left = 0;

    for (uint32_t i = 0; i < solver->nr_sources; i++) {
        if (has_path)
            drain(solver, solver->sources[i]);
        if (solver->excess[solver->sources[i]] > 0)
            solver->sources[nr_left++] = solver->sources[i];
    }
    solver->nr_sources = nr_left;
    for (uint32_t i = 0; i < solver->nr_reached; i++)
        solver->depth[solver->reached[i]] = NO_DEPTH;
    return has_path;
}

/* Lays out the edges, none with both room and a negative reduced cost. `forward` is by arc. */
static void lay_out(struct solver *solver, const struct network *network, uint32_t *forward)
{
    for (uint32_t i = 0; i < network->nr_arcs; i++) {
        solver->first[network->arcs[i].from + 1]++;
        solver->first[network->arcs[i].to + 1]++;
    }
    for (uint32_t node = 0; node < solver->nr_nodes; node++) {
        solver->first[node + 1] += solver->first[node];
        solver->current[node] = solver->first[node];
        solver->distance[node] = UNREACHED;
        solver->depth[node] = NO_DEPTH;
    }
    for (uint32_t i = 0; i < network->nr_arcs; i++) {
        const struct arc *arc = &network->arcs[i];
        const uint32_t there = solver->current[arc->from]++, back = solver->current[arc->to]++;
        const int64_t cost = arc->cost + solver->potential[arc->from] - solver->potential[arc->to];
        const int32_t flow = cost < 0 ? arc->capacity : cost > 0 ? 0 : arc->flow;

        solver->edges[there] = (struct edge){ arc->cost, arc->to, back, arc->capacity - flow };
        solver->edges[back] = (struct edge){ -arc->cost, arc->from, there, flow };
        solver->excess[arc->from] -= flow;
        solver->excess[arc->to] += flow;
        forward[i] = there;
    }
    for (uint32_t node = 0; node < solver->nr_nodes; node++)
        if (solver->excess[node] > 0)
            solver->sources[solver->nr_sources++] = node;
}

bool network_solve(struct network *network, uint64_t max_steps)
{
    const size_t nr_nodes = (size_t)network->nr_nodes + 1, nr_edges = 2 * (size_t)network->nr_arcs;
    g_autofree uint32_t *forward = g_new(uint32_t, network->nr_arcs);
    g_autofree struct edge *edges = g_new0(struct edge, nr_edges + 1);
    g_autofree struct queued *heap = g_new(struct queued, nr_edges + nr_nodes);
    g_autofree int64_t *distance = g_new(int64_t, nr_nodes);
    g_autofree uint32_t *by_node = g_new0(uint32_t, 6 * nr_nodes);
    struct solver solver = {
        .nr_nodes = network->nr_nodes,
        .excess = network->supply,
        .potential = network->potential,
        .edges = edges,
        .heap = heap,
        .distance = distance,
        .first = by_node,
        .sources = by_node + nr_nodes,
        .reached = by_node + 2 * nr_nodes,
        .depth = by_node + 3 * nr_nodes,
        .current = by_node + 4 * nr_nodes,
        .path = by_node + 5 * nr_nodes,
    };

    lay_out(&solver, network, forward);
    while (solver.nr_sources) {
        if (solver.nr_steps > max_steps || !reprice(&solver))
            return false;
        while (solver.nr_steps <= max_steps && send_flow(&solver))
            continue;
    }
    for (uint32_t i = 0; i < network->nr_arcs; i++)
        network->arcs[i].flow = network->arcs[i].capacity - edges[forward[i]].room;
    return true;
}
