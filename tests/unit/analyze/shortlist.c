#include "analyze/policies/parts/shortlist.h"
#include "tests/unit/unit.h"

enum {
    MOST_IDS = 3000,
    NR_ORDERS = 500
};

struct owner {
    uint64_t keys[MOST_IDS];
    uint64_t *nr_asked;
};

static void keys_of(const void *data, uint32_t first, uint32_t count, uint64_t *keys)
{
    const struct owner *owner = data;

    memcpy(keys, owner->keys + first, count * sizeof(*keys));
    *owner->nr_asked += count;
}

static uint64_t lowest_below(const struct owner *owner, uint32_t nr_ids, uint64_t bound)
{
    uint64_t lowest = NO_KEY;

    for (uint32_t id = 0; id < nr_ids; id++)
        lowest = MIN(lowest, owner->keys[id]);
    return lowest < bound ? lowest : NO_KEY;
}

static uint64_t random_order(GRand *random)
{
    return (uint64_t)g_rand_int_range(random, 0, NR_ORDERS) << 32;
}

/* Makes bursts of changes and of removals from the front, and checks every answer. */
static void play(uint32_t nr_ids, double share_present)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(nr_ids);
    uint64_t nr_asked = 0, nr_steps = 0;
    struct owner owner = { .nr_asked = &nr_asked };
    struct shortlist list;

    memset(owner.keys, 0xff, sizeof(owner.keys));
    shortlist_init(&list, MOST_IDS, keys_of, &owner);
    shortlist_restart(&list, nr_ids);
    for (uint32_t round = 0; round < 200; round++) {
        const uint64_t bound = round % 7 ? random_order(random) : NO_KEY;

        for (int32_t i = g_rand_int_range(random, 0, 2 << round % 12); i; i--, nr_steps++) {
            const uint32_t id = (uint32_t)g_rand_int_range(random, 0, (int32_t)nr_ids);

            owner.keys[id] =
                g_rand_double(random) < share_present ? random_order(random) | id : NO_KEY;
            shortlist_add(&list, owner.keys[id]);
        }
        for (int32_t i = g_rand_int_range(random, 0, 2 << round % 11); i; i--, nr_steps++) {
            uint32_t upcoming = 0;
            const uint64_t key = shortlist_first(&list, bound, &upcoming);

            assert_int_equal(key, lowest_below(&owner, nr_ids, bound));
            assert_true(upcoming < nr_ids);
            if (key == NO_KEY)
                break;
            owner.keys[(uint32_t)key] = NO_KEY;
        }
    }
    /* A refill asks for eight keys for each that it keeps. */
    assert_true(nr_asked < 16 * nr_steps);
    shortlist_release(&list);
}

TEST(first_is_the_lowest_present_key_below_the_bound)
{
    play(1, 0.5);
    play(100, 0.5);
    play(MOST_IDS, 0.05);
    play(MOST_IDS, 0.9);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(first_is_the_lowest_present_key_below_the_bound),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
