/* The policies with hindsight, run in the simulator, against a search of every placement. */
#include <math.h>

#include "analyze/sim/simulator.h"
#include "tests/unit/unit.h"

extern const struct policy_ops optimal_policy, static_policy;

enum {
    NR_PAGES = 6,
    NR_SETS = 1 << NR_PAGES,
    MAX_EVENTS = 70,
    NR_INTERVALS = 4,
    WINDOW = 10,
    NR_CASES = 1500
};

struct scene {
    struct activity events[MAX_EVENTS];
    uint32_t nr_events;
    struct interval intervals[NR_INTERVALS];
    struct tiering tiering;
};

struct result {
    double charged, schedule, bound; /* NAN where the findings have none */
    bool is_exact;
    uint64_t promotions, demotions;
};

static uint32_t below(GRand *random, uint32_t end)
{
    return (uint32_t)g_rand_int_range(random, 0, (gint32)end);
}

/* Odd seeds give whole numbers, and so many ties. */
static double amount(GRand *random, uint32_t seed, uint32_t end)
{
    return seed % 2 ? below(random, end) : g_rand_double_range(random, 0, end);
}

static struct scene draw_scene(uint32_t seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    struct scene scene = { .nr_events = below(random, MAX_EVENTS + 1) };
    const uint32_t leaving = below(random, 4);
    uint64_t time = 0;
    uint32_t resident = 0;

    scene.tiering.capacity = below(random, 5);
    scene.tiering.starts_slow = below(random, 3) == 0;
    scene.tiering.move_ns = amount(random, seed, 6);
    scene.tiering.window = WINDOW;
    for (uint32_t i = 0; i < NR_INTERVALS; i++) {
        scene.intervals[i].start = i ? scene.intervals[i - 1].end : 0;
        scene.intervals[i].end =
            i + 1 < NR_INTERVALS ? scene.intervals[i].start + 1 + below(random, 50) : UINT64_MAX;
        scene.intervals[i].price = amount(random, seed, 4);
    }
    for (struct activity *it = scene.events; it < scene.events + scene.nr_events; it++) {
        time += below(random, 20) ? below(random, 4) : 3 * WINDOW;
        it->time = time;
        it->page = below(random, NR_PAGES);
        it->kind = !(resident >> it->page & 1)   ? PAGE_ARRIVES
                   : below(random, 10) < leaving ? PAGE_LEAVES
                                                 : PAGE_ACCESSED;
        it->weight = 1 + amount(random, seed, 3);
        it->flags = below(random, 10) ? ACCESS_SCORED : 0;
        resident ^= (uint32_t)(it->kind != PAGE_ACCESSED) << it->page;
    }
    return scene;
}

static bool fits(const struct scene *scene, uint32_t set)
{
    return (uint32_t)__builtin_popcount(set) <= scene->tiering.capacity;
}

/* `cost` is the least with which each set of pages can be the fast one. */
static void move_any(const struct scene *scene, uint32_t resident, double *cost)
{
    for (uint32_t to = 0; to < NR_SETS; to++)
        for (uint32_t from = 0; from < NR_SETS && fits(scene, to) && !(to & ~resident); from++)
            cost[to] =
                MIN(cost[to], cost[from] + scene->tiering.move_ns * __builtin_popcount(from ^ to));
}

static void take_event(const struct scene *scene, const struct activity *event, double *cost)
{
    const struct interval *interval = scene->intervals;
    const uint32_t bit = UINT32_C(1) << event->page;

    while (event->time >= interval->end)
        interval++;
    for (uint32_t slow = 0; slow < NR_SETS; slow++) {
        if (slow & bit)
            continue;
        if (event->kind == PAGE_ARRIVES && !scene->tiering.starts_slow && fits(scene, slow | bit))
            cost[slow | bit] = cost[slow];
        if (event->kind == PAGE_LEAVES) {
            cost[slow] = MIN(cost[slow], cost[slow | bit]);
            cost[slow | bit] = INFINITY;
        }
        if (event->kind == PAGE_ACCESSED && (event->flags & ACCESS_SCORED))
            cost[slow] += event->weight * interval->price;
    }
}

static double cheapest(const struct scene *scene, bool moves)
{
    double cost[NR_SETS], least = INFINITY;
    uint32_t resident = 0;
    uint64_t window = 0;

    for (uint32_t set = 0; set < NR_SETS; set++)
        cost[set] = set ? INFINITY : 0;
    for (const struct activity *it = scene->events; it < scene->events + scene->nr_events; it++) {
        if (moves && it->time / WINDOW > window)
            move_any(scene, resident, cost);
        window = it->time / WINDOW;
        take_event(scene, it, cost);
        resident ^= (uint32_t)(it->kind != PAGE_ACCESSED) << it->page;
    }
    for (uint32_t set = 0; set < NR_SETS; set++)
        least = MIN(least, cost[set]);
    return least;
}

static double finding(const struct outcome *outcome, const char *key)
{
    const json_t *value = json_object_get(outcome->findings, key);

    return value ? json_number_value(value) : NAN;
}

static struct result run(const struct scene *scene, const struct policy_ops *policy, double exact,
                         double limit)
{
    g_autoptr(GArray) intervals = g_array_new(FALSE, FALSE, sizeof(struct interval));
    struct pages pages = { .shift = 12 };
    struct simulation simulation = {
        .policy = policy,
        .params = (const double[]){ exact, limit },
        .tiering = scene->tiering,
        .intervals = g_array_append_vals(intervals, scene->intervals, NR_INTERVALS),
        .ns_per_tick = 1,
        .folds = { .scoring = SCORING_BOUND, .run_length = 1 },
    };

    for (uint32_t page = 0; page < NR_PAGES; page++)
        page_set_add(&pages.set, 0, page);
    pages_sort(&pages);
    pages_group(&pages);
    simulation.tiering.pages = &pages;

    struct simulator *simulator = simulator_new(&simulation);

    simulator_study(simulator, scene->events, scene->nr_events);
    simulator_end_study(simulator);
    simulator_take(simulator, scene->events, scene->nr_events);

    struct outcome outcome = simulator_finish(simulator);
    struct result result = {
        .charged = (double)(outcome.promotions + outcome.demotions) * scene->tiering.move_ns,
        .schedule = finding(&outcome, "schedule_ns"),
        .bound = finding(&outcome, "lower_bound_ns"),
        .is_exact =
            !strcmp(json_string_value(json_object_get(outcome.findings, "method")), "exact"),
        .promotions = outcome.promotions,
        .demotions = outcome.demotions,
    };

    for (uint32_t i = 0; i < NR_INTERVALS; i++)
        result.charged += scene->intervals[i].price *
                          (outcome.by_interval[i].scored - outcome.by_interval[i].fast);
    outcome_release(&outcome);
    pages_release(&pages);
    return result;
}

static void assert_at_most(uint32_t seed, double less, double more)
{
    if (!(less <= more + 1e-8))
        fail_msg("seed %u: %.9f exceeds %.9f", seed, less, more);
}

static void assert_same(uint32_t seed, double a, double b)
{
    assert_at_most(seed, a, b);
    assert_at_most(seed, b, a);
}

TEST(the_exact_schedule_is_the_cheapest_and_is_charged_its_cost)
{
    uint32_t nr_moving = 0;

    for (uint32_t seed = 0; seed < NR_CASES; seed++) {
        const struct scene scene = draw_scene(seed);
        const struct result result = run(&scene, &optimal_policy, 1000, 1000);

        assert_true(result.is_exact);
        assert_same(seed, result.charged, cheapest(&scene, true));
        assert_same(seed, result.charged, result.schedule);
        assert_same(seed, result.charged, result.bound);
        nr_moving += result.promotions && result.demotions;
    }
    assert_true(nr_moving > NR_CASES / 5);
}

TEST(the_lagrangian_bound_and_schedule_enclose_the_optimum)
{
    double bounds = 0, schedules = 0;

    for (uint32_t seed = 0; seed < NR_CASES; seed++) {
        const struct scene scene = draw_scene(seed);
        const struct result result = run(&scene, &optimal_policy, 0, 1000);
        const double optimum = cheapest(&scene, true);

        assert_at_most(seed, result.bound, optimum);
        assert_at_most(seed, optimum, result.charged);
        assert_same(seed, result.charged, result.schedule);
        bounds += result.bound;
        schedules += result.schedule;
    }
    assert_true(schedules > bounds && schedules < 1.05 * bounds);
}

TEST(merged_windows_are_charged_their_cost_and_give_no_bound)
{
    uint32_t nr_merged = 0;

    for (uint32_t seed = 0; seed < NR_CASES; seed++) {
        const struct scene scene = draw_scene(seed);
        const struct result result = run(&scene, &optimal_policy, 1000, 15);

        assert_same(seed, result.charged, result.schedule);
        assert_at_most(seed, cheapest(&scene, true), result.charged);
        assert_at_most(seed, result.charged, cheapest(&scene, false));
        if (isnan(result.bound))
            nr_merged++;
        else
            assert_same(seed, result.bound, cheapest(&scene, true));
    }
    assert_in_range(nr_merged, NR_CASES / 5, NR_CASES * 4 / 5);
}

TEST(static_is_the_cheapest_placement_without_moves)
{
    for (uint32_t seed = 0; seed < NR_CASES; seed++) {
        const struct scene scene = draw_scene(seed);
        const struct result result = run(&scene, &static_policy, 0, 0);

        assert_int_equal(result.demotions, 0);
        assert_same(seed, result.charged, result.schedule);
        assert_at_most(seed, result.charged, cheapest(&scene, false));
        if (!scene.tiering.starts_slow) {
            assert_int_equal(result.promotions, 0);
            assert_same(seed, result.charged, cheapest(&scene, false));
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_exact_schedule_is_the_cheapest_and_is_charged_its_cost),
        cmocka_unit_test(the_lagrangian_bound_and_schedule_enclose_the_optimum),
        cmocka_unit_test(merged_windows_are_charged_their_cost_and_give_no_bound),
        cmocka_unit_test(static_is_the_cheapest_placement_without_moves),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
