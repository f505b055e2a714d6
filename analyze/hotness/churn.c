#include "analyze/hotness/churn.h"

#include <math.h>
#include <stdbool.h>

#include "analyze/hotness/ahead.h"
#include "analyze/hotness/bucket.h"
#include "common/stats/student.h"

enum {
    NO_VISIT = 0, /* the first of the visits stays empty */
    NR_PARTS = 8,
    NR_ODD_PARTS = NR_PARTS / 2,
    MIN_HITS = 100 /* held-out samples on the hot set */
};

/* A page that was sampled in the current slice. */
struct visit {
    uint32_t page;
    uint64_t odd_samples;
    double even_weight, odd_weight[NR_ODD_PARTS];
};

/* Samples, scored against a hot set. */
struct trial {
    double weight[NR_PARTS], hot_weight[NR_PARTS];
    double squared_weight;
    uint64_t samples;
};

struct churn_slice {
    struct trial own;      /* the odd parts, against this slice's hot set */
    struct trial previous; /* all parts, against that of the slice before */
    uint64_t own_hits;
};

struct churn_page {
    uint32_t visit;  /* an index, or NO_VISIT */
    uint8_t hot_for; /* the slice after the last in which it was hot, or 0 */
};

struct churn {
    struct slicing slicing;
    struct churn_slice slices[MOST_SLICES];
    uint32_t current;
    GArray *visits;
    struct churn_page *by_page;
};

struct churn *churn_new(uint32_t nr_pages, struct slicing slicing)
{
    struct churn *churn = g_new0(struct churn, 1);

    churn->slicing = slicing;
    churn->visits = g_array_new(FALSE, TRUE, sizeof(struct visit));
    churn->by_page = random_access_new(struct churn_page, nr_pages);
    g_array_set_size(churn->visits, NO_VISIT + 1);
    return churn;
}

void churn_free(struct churn *churn)
{
    g_array_unref(churn->visits);
    g_free(churn->by_page);
    g_free(churn);
}

static uint32_t coldest_hot_bucket(const GArray *visits)
{
    g_autofree double *weights = g_new0(double, NR_BUCKETS);
    double total = 0, sum = 0;
    uint32_t bucket = NR_BUCKETS;

    for (guint i = NO_VISIT + 1; i < visits->len; i++) {
        const double weight = g_array_index(visits, struct visit, i).even_weight;

        weights[bucket_of((float)weight)] += weight;
        total += weight;
    }
    while (bucket > 1 && sum < CHURN_HOT_SHARE * total)
        sum += weights[--bucket];
    return bucket;
}

static void end_slice(struct churn *churn)
{
    struct churn_slice *slice = &churn->slices[churn->current++];
    const uint32_t coldest = coldest_hot_bucket(churn->visits);

    for (guint i = NO_VISIT + 1; i < churn->visits->len; i++) {
        const struct visit *visit = &g_array_index(churn->visits, struct visit, i);

        churn->by_page[visit->page].visit = NO_VISIT;
        if (bucket_of((float)visit->even_weight) < coldest)
            continue;
        churn->by_page[visit->page].hot_for = (uint8_t)churn->current;
        slice->own_hits += visit->odd_samples;
        for (uint32_t part = 0; part < NR_ODD_PARTS; part++)
            slice->own.hot_weight[part] += visit->odd_weight[part];
    }
    g_array_set_size(churn->visits, NO_VISIT + 1);
}

static void trial_add(struct trial *trial, uint32_t part, double weight)
{
    trial->weight[part] += weight;
    trial->squared_weight += weight * weight;
    trial->samples++;
}

static void take_sample(struct churn *churn, const struct activity *sample)
{
    const uint64_t length = churn->slicing.length;
    const double position = (double)(sample->time - churn->current * length) / (double)length;
    const uint32_t part = (uint32_t)MIN(position * NR_PARTS, NR_PARTS - 1);
    struct churn_slice *slice = &churn->slices[churn->current];
    struct churn_page *page = &churn->by_page[sample->page];

    if (page->visit == NO_VISIT) {
        page->visit = churn->visits->len;
        g_array_append_vals(churn->visits, &(struct visit){ .page = sample->page }, 1);
    }

    struct visit *visit = &g_array_index(churn->visits, struct visit, page->visit);
    const bool was_hot = churn->current && page->hot_for == churn->current;

    trial_add(&slice->previous, part, sample->weight);
    slice->previous.hot_weight[part] += was_hot * sample->weight;
    if (part % 2 == 0) {
        visit->even_weight += sample->weight;
        return;
    }
    trial_add(&slice->own, part / 2, sample->weight);
    visit->odd_weight[part / 2] += sample->weight;
    visit->odd_samples++;
}

void churn_take(struct churn *churn, const struct activity *activities, size_t count)
{
    for (const struct activity *it = activities; it < activities + count; it++) {
        const uint32_t soon = it[MIN(PREFETCH_AHEAD / 2, activities + count - it - 1)].page;

        __builtin_prefetch(&churn->by_page[page_ahead(it, activities + count)]);
        __builtin_prefetch(&g_array_index(churn->visits, struct visit, churn->by_page[soon].visit));
        if (it->kind != PAGE_ACCESSED || !(it->flags & ACCESS_SCORED))
            continue;
        while (churn->current < slice_from(churn->slicing, churn->current, it->time))
            end_slice(churn);
        take_sample(churn, it);
    }
}

void churn_finish(struct churn *churn)
{
    end_slice(churn);
}

/* A hot set's share of the weight, or a sum of such. */
struct served {
    double share;
    double squared_margin;
};

/* The margin is that of independent samples, or of the spread between parts if that is wider. */
static void add_trial(struct served *sum, const struct trial *trial)
{
    double weight = 0, hot_weight = 0, spread = 0;
    uint32_t nr_parts = 0;

    for (uint32_t part = 0; part < NR_PARTS; part++) {
        weight += trial->weight[part];
        hot_weight += trial->hot_weight[part];
        nr_parts += trial->weight[part] > 0;
    }

    const double share = hot_weight / weight, size = weight * weight / trial->squared_weight;
    const double centre = (share * size + 2) / (size + 4); /* Agresti and Coull's */
    const double independent = NORMAL_95 * NORMAL_95 * centre * (1 - centre) / (size + 4);

    for (uint32_t part = 0; part < NR_PARTS; part++)
        spread += pow((trial->hot_weight[part] - share * trial->weight[part]) / weight, 2);
    spread *= nr_parts > 1 ? pow(student_95(nr_parts - 1), 2) * nr_parts / (nr_parts - 1) : 0;
    sum->share += share;
    sum->squared_margin += MAX(independent, spread);
}

static bool can_compare(const struct churn_slice *before, const struct churn_slice *after)
{
    const uint64_t even_samples = before->previous.samples - before->own.samples;

    return MIN(even_samples, before->own.samples) >= MIN_SLICE_SAMPLES / 2 &&
           after->previous.samples >= MIN_SLICE_SAMPLES;
}

static struct churn_estimate estimate_over(const struct churn *churn, uint32_t from, uint32_t to)
{
    struct served own = { 0 }, next = { 0 };
    uint64_t hits = 0;

    for (uint32_t i = MAX(from, 1); i < to; i++) {
        const struct churn_slice *before = &churn->slices[i - 1], *after = &churn->slices[i];

        if (!can_compare(before, after))
            continue;
        add_trial(&own, &before->own);
        add_trial(&next, &after->previous);
        hits += before->own_hits;
    }
    if (hits < MIN_HITS)
        return (struct churn_estimate){ NAN, NAN, NAN };

    const double kept = next.share / own.share, lost = 1 - kept;
    const double margin = sqrt(next.squared_margin + kept * kept * own.squared_margin) / own.share;

    return (struct churn_estimate){ CLAMP(lost, 0, 1), CLAMP(lost - margin, 0, 1),
                                    CLAMP(lost + margin, 0, 1) };
}

struct churn_estimate churn_into(const struct churn *churn, uint32_t slice)
{
    return estimate_over(churn, slice, slice + 1);
}

struct churn_estimate churn_overall(const struct churn *churn)
{
    return estimate_over(churn, 0, churn->slicing.count);
}
