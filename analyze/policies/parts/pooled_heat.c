#include "analyze/policies/parts/pooled_heat.h"

#include <math.h>

/* Keeps the scale finite: with less, old windows only break ties anyway. */
#define LEAST_DECAY 0x1p-20
#define LARGEST_SCALE 0x1p64
/* Evidence about pooling fades no faster than this, whatever the heat does. */
#define LEAST_EVIDENCE_DECAY 0.9
/* The standard errors by which a level must lead. */
#define DECISIVE_LEAD 3.0

void pooled_heat_init(struct pooled_heat *heat, const struct tiering *tiering, double decay,
                      uint32_t level)
{
    *heat = (struct pooled_heat){
        .tiering = tiering,
        .level = level == CHOOSE_LEVEL ? 0 : level,
        .is_choosing = level == CHOOSE_LEVEL,
        .decay = MAX(decay, LEAST_DECAY),
        .scale = 1,
    };
    for (uint32_t l = 0; l < NR_LEVELS; l++) {
        heat->levels[l].groups = g_new0(struct group_heat, tiering->pages->levels[l].nr_groups);
        heat->levels[l].changed = g_array_new(FALSE, FALSE, sizeof(uint32_t));
        heat->levels[l].threshold = NR_BUCKETS;
    }
}

void pooled_heat_release(struct pooled_heat *heat)
{
    for (uint32_t l = 0; l < NR_LEVELS; l++) {
        g_free(heat->levels[l].groups);
        g_array_unref(heat->levels[l].changed);
    }
}

static struct group_heat *change_group(struct heat_level *level, uint32_t id)
{
    struct group_heat *group = &level->groups[id];

    if (!group->changed)
        g_array_append_val(level->changed, id);
    group->changed = true;
    return group;
}

static void find_groups(struct pooled_heat *heat, uint32_t page,
                        struct group_heat *groups[NR_LEVELS])
{
    for (uint32_t l = 0, id = page; l < NR_LEVELS; l++) {
        if (l)
            id = heat->tiering->pages->levels[l - 1].group_above[id];
        groups[l] = change_group(&heat->levels[l], id);
    }
}

void pooled_heat_count(struct pooled_heat *heat, uint32_t page, int32_t change)
{
    struct group_heat *groups[NR_LEVELS];

    find_groups(heat, page, groups);
    for (uint32_t l = 0; l < NR_LEVELS; l++)
        groups[l]->nr_resident = (uint16_t)(groups[l]->nr_resident + change);
}

static double chance_of_fast(const struct heat_level *level, const struct group_heat *group)
{
    return group->bucket == level->threshold ? level->threshold_share
                                             : group->bucket > level->threshold;
}

void pooled_heat_learn(struct pooled_heat *heat, const struct activity *access)
{
    const double weight = access->weight / heat->tiering->mean_weight;
    struct group_heat *groups[NR_LEVELS];

    find_groups(heat, access->page, groups);

    const double in_use = chance_of_fast(&heat->levels[heat->level], groups[heat->level]);

    for (uint32_t l = 0; l < NR_LEVELS; l++) {
        struct heat_level *level = &heat->levels[l];
        const double lead = weight * (chance_of_fast(level, groups[l]) - in_use);

        /* A page that is new in this window was in no ranking, and could not have been moved. */
        if (groups[0]->nr_ranked) {
            level->lead += lead;
            level->lead_variance += lead * lead;
        }
        groups[l]->heat += (float)(weight * heat->scale);
    }
}

static void rank_level(struct heat_level *level, uint32_t capacity)
{
    if (!level->changed->len)
        return;
    for (guint i = 0; i < level->changed->len; i++) {
        struct group_heat *group = &level->groups[g_array_index(level->changed, uint32_t, i)];

        level->histogram[group->bucket] -= group->nr_ranked;
        group->bucket = bucket_of(group_density(group));
        group->nr_ranked = group->nr_resident;
        level->histogram[group->bucket] += group->nr_ranked;
    }

    uint32_t bucket = NR_BUCKETS - 1;

    for (; bucket && level->histogram[bucket] <= capacity; bucket--)
        capacity -= level->histogram[bucket];
    level->threshold = bucket;
    level->threshold_share =
        level->histogram[bucket] > capacity ? (double)capacity / level->histogram[bucket] : 1;
}

static void rescale(struct pooled_heat *heat)
{
    heat->scale /= LARGEST_SCALE;
    for (uint32_t l = 0; l < NR_LEVELS; l++)
        for (uint32_t id = 0; id < heat->tiering->pages->levels[l].nr_groups; id++)
            if (heat->levels[l].groups[id].heat > 0)
                change_group(&heat->levels[l], id)->heat /= (float)LARGEST_SCALE;
}

static bool choose_level(struct pooled_heat *heat)
{
    const uint32_t before = heat->level;

    for (uint32_t l = 0; l < NR_LEVELS; l++) {
        const struct heat_level *level = &heat->levels[l];

        /* One sample's variance is added, so that a few tiny leads cannot decide. */
        if (level->lead > DECISIVE_LEAD * sqrt(level->lead_variance + 1) &&
            level->lead > heat->levels[heat->level].lead)
            heat->level = l;
    }
    if (heat->level == before)
        return false;
    for (uint32_t l = 0; l < NR_LEVELS; l++)
        heat->levels[l].lead = heat->levels[l].lead_variance = 0;
    return true;
}

bool pooled_heat_rank(struct pooled_heat *heat)
{
    const bool is_rescaled = heat->scale > LARGEST_SCALE;

    if (is_rescaled)
        rescale(heat);
    for (uint32_t l = 0; l < NR_LEVELS; l++)
        rank_level(&heat->levels[l], heat->tiering->capacity);
    return (heat->is_choosing && choose_level(heat)) || is_rescaled;
}

void pooled_heat_age(struct pooled_heat *heat)
{
    const double fading = MAX(heat->decay, LEAST_EVIDENCE_DECAY);

    heat->scale /= heat->decay;
    for (struct heat_level *level = heat->levels; level < heat->levels + NR_LEVELS; level++) {
        for (guint i = 0; i < level->changed->len; i++)
            level->groups[g_array_index(level->changed, uint32_t, i)].changed = false;
        g_array_set_size(level->changed, 0);
        level->lead *= fading;
        level->lead_variance *= fading * fading;
    }
}
