#include "analyze/lab/table.h"

#include <math.h>

static GArray *trials_new(void)
{
    GArray *trials = g_array_new(FALSE, TRUE, sizeof(struct trial));

    g_array_set_clear_func(trials, (GDestroyNotify)trial_release);
    return trials;
}

static struct trial *trial_at(const GArray *trials, size_t index)
{
    return &g_array_index(trials, struct trial, index);
}

static GArray *every_combination(const struct table_options *options, enum tuning tuning)
{
    GArray *trials = trials_new();

    for (guint c = 0; c < options->choices->len; c++) {
        for (guint s = 0; s < options->sizes->len; s++) {
            const struct trial trial = {
                .choice = &g_array_index(options->choices, struct policy_choice, c),
                .size = g_array_index(options->sizes, struct fast_size, s),
                .tuning = tuning,
            };

            g_array_append_val(trials, trial);
        }
    }
    return trials;
}

/* Leaves in the table's trials, for each sweep and size, the choice that cost least. */
static int tune(struct table *table, struct lab *lab, const struct table_options *options,
                struct diag *diag)
{
    g_autoptr(GArray) tried = every_combination(options, TUNING);
    const size_t nr_sizes = options->sizes->len;
    const int err = lab_run(lab, trial_at(tried, 0), tried->len, NULL, diag);

    table->trials = trials_new();
    for (size_t first = 0, end = 0; first < tried->len; first = end) {
        while (end < tried->len &&
               trial_at(tried, end)->choice->sweep == trial_at(tried, first)->choice->sweep)
            end++;
        for (size_t size = 0; size < nr_sizes; size++) {
            const struct trial *best = trial_at(tried, first + size);

            for (size_t i = first + size; i < end; i += nr_sizes)
                best = cost_is_lower(&trial_at(tried, i)->cost, &best->cost) ? trial_at(tried, i)
                                                                             : best;
            table->rows[table->trials->len].nr_tried = (uint32_t)((end - first) / nr_sizes);
            g_array_append_vals(table->trials,
                                &(struct trial){ best->choice, best->size, .tuning = TUNED }, 1);
        }
    }
    return err;
}

static bool has_bound(const struct trial *trial)
{
    return folds_hold_out(&(struct folds){ .scoring = trial->choice->ops->scoring });
}

static void add_bounds(struct table *table)
{
    for (size_t i = 0; i < table->nr_rows; i++) {
        const struct trial *trial = trial_at(table->trials, i);
        const struct trial bound = { trial->choice, trial->size, .as_bound = true };

        if (has_bound(trial))
            g_array_append_val(table->trials, bound);
    }
    for (size_t i = 0, bound = table->nr_rows; i < table->nr_rows; i++) {
        table->rows[i].trial = trial_at(table->trials, i);
        if (has_bound(table->rows[i].trial))
            table->rows[i].bound = trial_at(table->trials, bound++);
    }
}

static bool is_ranked(const struct row *row)
{
    return row->trial->choice->ops->scoring != SCORING_BOUND && !isnan(row->trial->cost.ns);
}

static void compare_rows(struct table *table, size_t nr_sizes)
{
    for (size_t i = 0; i < table->nr_rows; i++) {
        struct row *row = &table->rows[i];

        row->size_index = (uint32_t)(i % nr_sizes);
        row->rank = is_ranked(row);
        for (size_t j = row->size_index; j < table->nr_rows; j += nr_sizes) {
            const struct row *other = &table->rows[j];

            if (row->rank && is_ranked(other) &&
                cost_is_lower(&other->trial->cost, &row->trial->cost))
                row->rank++;
            if (!row->optimal && other->bound &&
                strcmp(other->trial->choice->ops->name, "optimal") == 0)
                row->optimal = other;
        }
    }
}

int table_fill(struct table *table, struct lab *lab, const struct table_options *options,
               const struct activity_sink *onlooker, struct diag *diag)
{
    int err = 0;

    table->rows = g_new0(struct row, (size_t)options->choices->len * options->sizes->len);
    if (options->tune)
        err = tune(table, lab, options, diag);
    else
        table->trials = every_combination(options, NOT_TUNED);
    if (err)
        return err;
    table->nr_rows = table->trials->len;
    add_bounds(table);
    trial_at(table->trials, 0)->schedule = options->schedule;
    err = lab_run(lab, trial_at(table->trials, 0), table->trials->len, onlooker, diag);
    compare_rows(table, options->sizes->len);
    return err;
}

void table_release(struct table *table)
{
    g_clear_pointer(&table->trials, g_array_unref);
    g_free(table->rows);
}
