#include "analyze/hotness/held_out.h"

#include "analyze/hotness/bucket.h"

enum {
    NR_HALVES = 2 /* half H is the folds H and H + 2 */
};

/* By bucket of the heat that ranks: how many pages it has, and the weight that scores them. */
struct ranking {
    double pages[NR_BUCKETS];
    double weight[NR_BUCKETS];
};

struct held_out {
    struct ranking choosing[NR_HALVES][NR_LEVELS];
    struct ranking scoring[NR_HALVES][NR_LEVELS];
    uint64_t nr_pages;
    double weight;
};

static void rank(struct ranking *ranking, double heat, uint32_t size, double part, double score)
{
    const uint16_t bucket = bucket_of((float)(heat / size));

    ranking->pages[bucket] += part * size;
    ranking->weight[bucket] += score;
}

static void rank_group(struct held_out *held_out, const struct heat *heat, uint32_t level,
                       uint32_t group)
{
    const uint32_t end = group_first_page(heat->pages, level, group + 1);
    double fold[NR_FOLDS] = { 0 };
    uint32_t size = 0;

    for (uint32_t page = group_first_page(heat->pages, level, group); page < end; page++) {
        size += heat->exists[page];
        for (uint32_t f = 0; f < NR_FOLDS; f++)
            fold[f] += heat->by_page[page].weight[f];
    }
    for (uint32_t half = 0; half < NR_HALVES && size; half++) {
        const double one = fold[half], other = fold[half + 2];

        rank(&held_out->choosing[half][level], one, size, 0.5, other);
        rank(&held_out->choosing[half][level], other, size, 0.5, one);
        rank(&held_out->scoring[half][level], one + other, size, 1,
             fold[1 - half] + fold[3 - half]);
    }
}

struct held_out *held_out_new(const struct heat *heat)
{
    struct held_out *held_out = g_new0(struct held_out, 1);

    for (uint32_t level = 0; level < NR_LEVELS; level++)
        for (uint32_t group = 0; group < heat->pages->levels[level].nr_groups; group++)
            rank_group(held_out, heat, level, group);
    for (uint32_t page = 0; page < heat->pages->index.count; page++) {
        held_out->nr_pages += heat->exists[page];
        held_out->weight += page_weight(&heat->by_page[page]);
    }
    return held_out;
}

/* Pages that tie share their bucket's weight evenly. */
static double weight_of_hottest(const struct ranking *ranking, double nr_pages)
{
    double weight = 0;

    for (uint32_t bucket = NR_BUCKETS; bucket-- > 0 && nr_pages > 0;) {
        if (ranking->pages[bucket] > 0)
            weight += ranking->weight[bucket] * MIN(nr_pages / ranking->pages[bucket], 1);
        nr_pages -= ranking->pages[bucket];
    }
    return weight;
}

static uint32_t best_level(const struct held_out *held_out, uint32_t half, double nr_pages)
{
    /* Rounding must not pass for a lead. */
    const double tolerance = held_out->weight * 1e-9;
    uint32_t best = 0;
    double most = 0;

    for (uint32_t level = 0; level < NR_LEVELS; level++) {
        const double weight = weight_of_hottest(&held_out->choosing[half][level], nr_pages);

        if (weight > most + tolerance) {
            best = level;
            most = weight;
        }
    }
    return best;
}

double held_out_share(const struct held_out *held_out, double nr_pages)
{
    double weight = 0;

    for (uint32_t half = 0; half < NR_HALVES; half++)
        weight += weight_of_hottest(&held_out->scoring[half][best_level(held_out, half, nr_pages)],
                                    nr_pages);
    return MIN(weight / held_out->weight, 1);
}

uint64_t held_out_pages(const struct held_out *held_out, double share)
{
    uint64_t too_few = 0, enough = held_out->nr_pages;

    while (enough - too_few > 1) {
        const uint64_t middle = (too_few + enough) / 2;

        if (held_out_share(held_out, (double)middle) >= share * (1 - 1e-12))
            enough = middle;
        else
            too_few = middle;
    }
    return enough;
}

uint32_t held_out_level(const struct held_out *held_out, double nr_pages)
{
    const uint32_t one = best_level(held_out, 0, nr_pages);
    const uint32_t other = best_level(held_out, 1, nr_pages);

    return MAX(one, other);
}
