#include "analyze/policies/parts/shortlist.h"

#include <glib.h>

#include "analyze/policies/parts/radix_sort.h"
#include "analyze/policies/parts/select.h"
#include "common/base/hash.h"

enum {
    IDS_PER_KEY = 8, /* that a refill keeps */
    NR_PROBES = 256,
    KEYS_AT_ONCE = 512,
    SPARE_KEYS = 256
};

void shortlist_init(struct shortlist *list, uint32_t most_ids, shortlist_keys *keys_of,
                    const void *owner)
{
    *list = (struct shortlist){
        .keys_of = keys_of,
        .owner = owner,
        .fresh = g_new(uint64_t, (size_t)most_ids + SPARE_KEYS + 1),
    };
}

void shortlist_release(struct shortlist *list)
{
    shortlist_restart(list, 0);
    g_free(list->fresh);
}

void shortlist_restart(struct shortlist *list, uint32_t nr_ids)
{
    while (list->nr_runs)
        g_free(list->runs[--list->nr_runs].keys);
    list->nr_ids = nr_ids;
    list->most_held = nr_ids / IDS_PER_KEY * 2 + SPARE_KEYS;
    list->horizon = nr_ids ? 0 : NO_KEY;
    list->nr_held = list->nr_fresh = 0;
    list->nr_sorted_in = 0;
    list->least_fresh = NO_KEY;
}

static struct sorted_run run_new(size_t length)
{
    uint64_t *keys = g_new(uint64_t, length + 1);

    keys[length] = NO_KEY;
    return (struct sorted_run){ keys, keys, keys + length };
}

static size_t run_length(const struct sorted_run *run)
{
    return (size_t)(run->end - run->next);
}

/* Frees both. */
static struct sorted_run merge(struct sorted_run a, struct sorted_run b)
{
    const struct sorted_run merged = run_new(run_length(&a) + run_length(&b));

    for (uint64_t *to = merged.keys; to < merged.end; to++) {
        const uint64_t x = *a.next, y = *b.next;

        *to = MIN(x, y);
        a.next += x <= y;
        b.next += x > y;
    }
    g_free(a.keys);
    g_free(b.keys);
    return merged;
}

/* Makes a run of the fresh keys. */
static void sort_in(struct shortlist *list, uint32_t nr_ordered_bits)
{
    struct sorted_run run = run_new(list->nr_fresh);

    radix_sort(list->fresh, list->nr_fresh, nr_ordered_bits, run.keys);
    while (list->nr_runs && !run_length(&list->runs[list->nr_runs - 1]))
        g_free(list->runs[--list->nr_runs].keys);
    while (list->nr_runs && run_length(&list->runs[list->nr_runs - 1]) <= 2 * run_length(&run))
        run = merge(list->runs[--list->nr_runs], run);
    list->runs[list->nr_runs++] = run;
    list->nr_fresh = 0;
    list->least_fresh = NO_KEY;
}

/* Adds those below the horizon to the fresh keys, among which they may lie. */
static void keep_near(struct shortlist *list, const uint64_t *keys, uint32_t count)
{
    const uint64_t horizon = list->horizon;
    uint64_t *to = list->fresh + list->nr_fresh;

    for (uint32_t i = 0; i < count; i++) {
        const uint64_t key = keys[i];

        *to = key;
        to += key < horizon;
    }
    list->nr_fresh = (uint32_t)(to - list->fresh);
}

/* Once a refill has been earned, the keys that are not asked for are cheaper to forget. */
static void take_fresh(struct shortlist *list, uint64_t bound)
{
    const uint32_t count = list->nr_fresh;

    if (list->nr_sorted_in > list->nr_ids / IDS_PER_KEY && bound < list->horizon) {
        list->horizon = bound;
        list->nr_fresh = 0;
        keep_near(list, list->fresh, count);
        list->nr_held -= count - list->nr_fresh;
    }
    list->nr_sorted_in += count;
    sort_in(list, 0);
}

/* Returns a key that about one id in IDS_PER_KEY lies below, and at least one; or NO_KEY. */
static uint64_t estimate_horizon(struct shortlist *list)
{
    uint64_t probes[NR_PROBES];

    if (list->nr_ids <= SPARE_KEYS / 2)
        return NO_KEY;
    for (uint32_t i = 0; i < NR_PROBES; i++) {
        list->scatter += GOLDEN_32;
        list->keys_of(list->owner, (uint32_t)((uint64_t)list->nr_ids * list->scatter >> 32), 1,
                      &probes[i]);
    }

    const uint64_t key = select_rank(probes, NR_PROBES, NR_PROBES / IDS_PER_KEY);

    return key == NO_KEY ? key : key + 1;
}

static void refill(struct shortlist *list)
{
    uint64_t keys[KEYS_AT_ONCE];

    shortlist_restart(list, list->nr_ids);
    list->horizon = estimate_horizon(list);
    for (uint32_t first = 0, count; first < list->nr_ids; first += count) {
        count = MIN(list->nr_ids - first, KEYS_AT_ONCE);
        list->keys_of(list->owner, first, count, keys);
        keep_near(list, keys, count);
    }
    list->nr_held = list->nr_fresh;
    sort_in(list, 32);
}

uint64_t shortlist_first(struct shortlist *list, uint64_t bound, uint32_t *upcoming)
{
    for (;;) {
        struct sorted_run *front = NULL;
        uint64_t least = MIN(bound, list->horizon), present;

        for (struct sorted_run *run = list->runs; run < list->runs + list->nr_runs; run++) {
            if (*run->next < least) {
                least = *run->next;
                front = run;
            }
        }
        if (list->least_fresh < least) {
            take_fresh(list, bound);
        } else if (front) {
            list->keys_of(list->owner, (uint32_t)least, 1, &present);
            if (present == least) {
                *upcoming = (uint32_t)front->next[MIN(PREFETCH_AHEAD, run_length(front) - 1)];
                return least;
            }
            front->next++;
            list->nr_held--;
        } else if (list->horizon < bound) {
            refill(list);
        } else {
            return NO_KEY;
        }
    }
}
