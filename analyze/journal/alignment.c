#include "analyze/journal/alignment.h"

#include <inttypes.h>

enum {
    FEWEST_WITNESSES = 3
};

static struct schedule_region *member(const struct schedule *schedule, const GArray *series,
                                      guint i)
{
    return &g_array_index(schedule->regions, struct schedule_region,
                          g_array_index(series, uint32_t, i));
}

/* Counts those first touched at their first boundary; none if that is one offset in them all. */
static uint32_t count_witnesses(const struct schedule *schedule, const GArray *series,
                                const uint64_t *first_touches, uint64_t alignment)
{
    uint64_t least = UINT64_MAX, most = 0;
    uint32_t count = 0;

    for (guint i = 0; i < series->len; i++) {
        const uint64_t address = member(schedule, series, i)->address, skip = -address % alignment;

        if (first_touches[g_array_index(series, uint32_t, i)] == address + skip) {
            least = MIN(least, skip);
            most = MAX(most, skip);
            count++;
        }
    }
    return least < most ? count : 0;
}

static void infer_series(struct schedule *schedule, const GArray *series,
                         const uint64_t *first_touches)
{
    uint32_t nr_touched = 0, most_witnesses = 0;
    uint64_t best = 0;

    for (guint i = 0; i < series->len; i++)
        nr_touched += first_touches[g_array_index(series, uint32_t, i)] != 0;
    for (uint64_t alignment = 2 * BASE_PAGE_SIZE;
         alignment <= member(schedule, series, 0)->identity.size / 2; alignment *= 2) {
        const uint32_t count = count_witnesses(schedule, series, first_touches, alignment);

        best = count > most_witnesses ? alignment : best;
        most_witnesses = MAX(most_witnesses, count);
    }
    /* A neighbour's huge page can hide a first touch, so a majority is enough. */
    if (most_witnesses < FEWEST_WITNESSES || 2 * most_witnesses <= nr_touched)
        return;
    for (guint i = 0; i < series->len; i++)
        member(schedule, series, i)->alignment = best;
}

void alignment_infer(struct schedule *schedule, const uint64_t *first_touches)
{
    g_autoptr(GHashTable) by_size =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
    GHashTableIter all;
    void *series;

    for (uint32_t i = 0; i < schedule->regions->len; i++) {
        const struct schedule_region *region =
            &g_array_index(schedule->regions, struct schedule_region, i);

        if (region->identity.kind != REGION_ANON)
            continue;

        g_autofree char *key =
            g_strdup_printf("%s %" PRIu64, region->process, region->identity.size);

        series = g_hash_table_lookup(by_size, key);
        if (!series) {
            series = g_array_new(FALSE, FALSE, sizeof(i));
            g_hash_table_insert(by_size, g_steal_pointer(&key), series);
        }
        g_array_append_val(series, i);
    }
    for (g_hash_table_iter_init(&all, by_size); g_hash_table_iter_next(&all, NULL, &series);)
        infer_series(schedule, series, first_touches);
}
