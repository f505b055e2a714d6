/*
 * The simplex method on a condensed tableau. There is a row for each coefficient and one for each
 * point's error. At a vertex MAX_TERMS rows are 0, and the columns say how every row changes as one
 * of those leaves 0. A step follows the steepest such edge for as long as the total error falls.
 */
#include "analyze/cost/fit.h"

#include <glib.h>
#include <math.h>

/* Keeps errors from being 0 by coincidence, where a vertex could pass for the minimum. */
#define JITTER 1e-10
#define NEGLIGIBLE 1e-10

enum {
    MAX_STEPS = 10000 /* a fit takes tens; this only bounds the effect of rounding */
};

struct tableau_row {
    double value;
    double rate[MAX_TERMS];
};

/* The coefficients' rows come first. */
struct tableau {
    struct tableau_row *rows;
    size_t nr_rows;
};

struct edge {
    size_t column;
    double sign;
    double slope; /* of the total error */
};

struct crossing {
    double distance;
    size_t row;
};

/* Infinite if the edge would at once make a coefficient negative. */
static double slope_along(const struct tableau *tableau, size_t column, double sign)
{
    double slope = 0;

    for (size_t i = 0; i < tableau->nr_rows; i++) {
        const double value = tableau->rows[i].value;
        const double rate = sign * tableau->rows[i].rate[column];

        if (i >= MAX_TERMS)
            slope += value == 0 ? fabs(rate) : value > 0 ? rate : -rate;
        else if (value <= 0 && rate < -NEGLIGIBLE)
            return INFINITY;
    }
    return slope;
}

static struct edge steepest_edge(const struct tableau *tableau)
{
    struct edge best = { .slope = INFINITY };

    for (size_t i = 0; i < 2 * MAX_TERMS; i++) {
        struct edge edge = { .column = i / 2, .sign = i % 2 ? -1 : 1 };

        edge.slope = slope_along(tableau, edge.column, edge.sign);
        if (edge.slope < best.slope)
            best = edge;
    }
    return best;
}

static int by_distance(const void *a, const void *b)
{
    const struct crossing *left = a, *right = b;

    return (left->distance > right->distance) - (left->distance < right->distance);
}

/* Returns the row that reaches 0 where the error stops falling, or nr_rows if none does. */
static size_t end_of_edge(const struct tableau *tableau, struct edge edge)
{
    g_autofree struct crossing *crossings = g_new(struct crossing, tableau->nr_rows);
    size_t count = 0;

    for (size_t i = 0; i < tableau->nr_rows; i++) {
        const double rate = edge.sign * tableau->rows[i].rate[edge.column];

        if (fabs(rate) > NEGLIGIBLE && tableau->rows[i].value * rate < 0)
            crossings[count++] = (struct crossing){ -tableau->rows[i].value / rate, i };
    }
    qsort(crossings, count, sizeof(*crossings), by_distance);
    for (size_t i = 0; i < count; i++) {
        const size_t row = crossings[i].row;

        edge.slope += 2 * fabs(tableau->rows[row].rate[edge.column]);
        if (row < MAX_TERMS || edge.slope >= 0)
            return row;
    }
    return tableau->nr_rows;
}

static void exchange(struct tableau *tableau, size_t pivot_row, size_t column)
{
    const struct tableau_row pivot = tableau->rows[pivot_row];

    for (size_t i = 0; i < tableau->nr_rows; i++) {
        struct tableau_row *row = &tableau->rows[i];
        const double factor = row->rate[column] / pivot.rate[column];

        row->value -= factor * pivot.value;
        for (size_t j = 0; j < MAX_TERMS; j++)
            row->rate[j] -= factor * pivot.rate[j];
        row->rate[column] = factor;
    }
}

static void descend(struct tableau *tableau)
{
    for (size_t step = 0; step < MAX_STEPS; step++) {
        const struct edge edge = steepest_edge(tableau);
        const size_t row = edge.slope < -NEGLIGIBLE ? end_of_edge(tableau, edge) : tableau->nr_rows;

        if (row == tableau->nr_rows)
            return;
        exchange(tableau, row, edge.column);
    }
}

double fit_least_absolute(const struct fit_point *points, size_t nr_points,
                          double coefficients[MAX_TERMS])
{
    g_autofree struct tableau_row *rows = g_new0(struct tableau_row, MAX_TERMS + nr_points);
    struct tableau tableau = { rows, MAX_TERMS + nr_points };
    double largest[MAX_TERMS] = { 0 };
    double error = 0;

    for (size_t j = 0; j < MAX_TERMS; j++) {
        rows[j].rate[j] = 1;
        for (size_t i = 0; i < nr_points; i++)
            largest[j] = fmax(largest[j], fabs(points[i].terms[j]));
        for (size_t i = 0; i < nr_points && largest[j] > 0; i++)
            rows[MAX_TERMS + i].rate[j] = points[i].terms[j] / largest[j];
    }
    for (size_t i = 0; i < nr_points; i++)
        rows[MAX_TERMS + i].value = JITTER * sin((double)(i * i + 1)) - points[i].target;
    descend(&tableau);
    for (size_t j = 0; j < MAX_TERMS; j++)
        coefficients[j] = rows[j].value > 0 ? rows[j].value / largest[j] : 0;
    for (size_t i = 0; i < nr_points; i++)
        error += fabs(terms_sum(points[i].terms, coefficients) - points[i].target);
    return error;
}
