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

static const struct policy_choice *choice_at(const GArray *choices, size_t index)
{
    return &g_array_index(choices, struct policy_choice, index);
}

/* Returns the end of the choices that compete with `first` for a row. */
static guint end_of_rivals(const GArray *choices, guint first, bool tune)
{
    guint end = first + 1;

    while (tune && end < choices->len &&
           choice_at(choices, end)->sweep == choice_at(choices, first)->sweep)
        end++;
    return end;
}

uint32_t table_nr_policies(const GArray *choices, bool tune)
{
    uint32_t count = 0;

    for (guint first = 0; first < choices->len; first = end_of_rivals(choices, first, tune))
        count++;
    return count;
}

/* Gives each row a trial, of the first of its choices. */
static void lay_out(struct table *table, const struct table_options *options)
{
    const GArray *choices = options->choices, *sizes = options->sizes;
    const size_t nr_policies = table_nr_policies(choices, options->tune);

    table->rows = g_new0(struct row, nr_policies * sizes->len);
    table->trials = trials_new();
    table->left_out = trials_new();
    for (guint first = 0, end; first < choices->len; first = end) {
        end = end_of_rivals(choices, first, options->tune);
        for (guint size = 0; size < sizes->len; size++, table->nr_rows++) {
            struct row *row = &table->rows[table->nr_rows];
            const struct trial trial = {
                .choice = choice_at(choices, first),
                .size = g_array_index(sizes, struct fast_size, size),
                .tuning = options->tune ? TUNED : NOT_TUNED,
                .cost.ns = NAN,
            };

            row->nr_tried = options->tune ? end - first : 0;
            row->is_left_out = options->cells && !cells_hold(*options->cells, table->nr_rows,
                                                             nr_policies, sizes->len);
            g_array_append_val(row->is_left_out ? table->left_out : table->trials, trial);
        }
    }
}

/* Gives each trial the one of its row's choices that cost least. */
static int tune(struct table *table, struct lab *lab, struct diag *diag)
{
    g_autoptr(GArray) tried = trials_new();
    const struct row *end = table->rows + table->nr_rows;
    struct trial *trial = trial_at(table->trials, 0);

    for (const struct row *row = table->rows; row < end; trial += !row->is_left_out, row++)
        for (uint32_t i = 0; !row->is_left_out && i < row->nr_tried; i++)
            g_array_append_vals(
                tried, &(struct trial){ trial->choice + i, trial->size, .tuning = TUNING }, 1);

    const int err = lab_run(lab, trial_at(tried, 0), tried->len, NULL, diag);
    const struct trial *rival = trial_at(tried, 0);

    trial = trial_at(table->trials, 0);
    for (const struct row *row = table->rows; row < end; row++) {
        const struct trial *best = rival;

        if (row->is_left_out)
            continue;
        for (uint32_t i = 0; i < row->nr_tried; i++, rival++)
            best = cost_is_lower(&rival->cost, &best->cost) ? rival : best;
        trial++->choice = best->choice;
    }
    return err;
}

static bool has_bound(const struct trial *trial)
{
    return folds_hold_out(&(struct folds){ .scoring = trial->choice->ops->scoring });
}

static void add_bounds(struct table *table)
{
    const size_t nr_trials = table->trials->len;
    size_t next = 0, next_left_out = 0, next_bound = nr_trials;

    for (size_t i = 0; i < nr_trials; i++) {
        const struct trial *trial = trial_at(table->trials, i);
        const struct trial bound = { trial->choice, trial->size, .as_bound = true };

        if (has_bound(trial))
            g_array_append_val(table->trials, bound);
    }
    for (struct row *row = table->rows; row < table->rows + table->nr_rows; row++) {
        row->trial = row->is_left_out ? trial_at(table->left_out, next_left_out++)
                                      : trial_at(table->trials, next++);
        if (!row->is_left_out && has_bound(row->trial))
            row->bound = trial_at(table->trials, next_bound++);
    }
}

static bool is_ranked(const struct row *row)
{
    return row->trial->choice->ops->scoring != SCORING_BOUND && !isnan(row->trial->cost.ns);
}

void table_compare(struct table *table, size_t nr_sizes)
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

/* Surveys, and with them their warnings, come in the order of a whole table. */
static int size_left_out(struct table *table, struct lab *lab, const struct table_options *options,
                         struct diag *diag)
{
    int err = 0;

    for (guint i = 0; i < options->choices->len && !err; i++)
        err = lab_size(lab, &(struct trial){ .choice = choice_at(options->choices, i) }, diag);
    for (guint i = 0; i < table->left_out->len && !err; i++)
        err = lab_size(lab, trial_at(table->left_out, i), diag);
    return err;
}

int table_fill(struct table *table, struct lab *lab, const struct table_options *options,
               const struct activity_sink *onlooker, struct diag *diag)
{
    lay_out(table, options);

    int err =
        options->cells && options->cells->first == 0 ? size_left_out(table, lab, options, diag) : 0;

    if (!err && options->tune)
        err = tune(table, lab, diag);
    if (err)
        return err;
    add_bounds(table);
    trial_at(table->trials, 0)->schedule = options->schedule;
    err = lab_run(lab, trial_at(table->trials, 0), table->trials->len, onlooker, diag);
    table_compare(table, options->sizes->len);
    return err;
}

void table_drop_left_out(struct table *table)
{
    const size_t nr_before = table->nr_rows;

    if (!table->left_out->len)
        return;
    table->nr_rows = 0;
    for (size_t i = 0; i < nr_before; i++) {
        table->rows[i].optimal = NULL;
        if (!table->rows[i].is_left_out)
            table->rows[table->nr_rows++] = table->rows[i];
    }
}

void table_release(struct table *table)
{
    g_clear_pointer(&table->trials, g_array_unref);
    g_clear_pointer(&table->left_out, g_array_unref);
    g_free(table->rows);
}
