/* analyze/output/figures/figure.h - one figure as its data and a script that draws it. */
#ifndef ANALYZE_OUTPUT_FIGURES_FIGURE_H
#define ANALYZE_OUTPUT_FIGURES_FIGURE_H

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>

struct figure;

struct figure_kind {
    const char *name;
    const char *title;
    const char *script, *layout; /* files of plots/; the second may be NULL */
    /* Gives the data, variables and caption. Returns NULL, or why there is nothing to draw. */
    const char *(*fill)(struct figure *figure, const json_t *subject);
    bool is_dense; /* too many shapes for a web page to hold as vectors */
};

struct figure {
    const struct figure_kind *kind;
    char *name;          /* of its files */
    const char *skipped; /* the reason, or NULL */
    GString *variables, *data, *caption;
};

/* `number` ends the name unless it is 0. */
struct figure *figure_new(const struct figure_kind *kind, size_t number, const json_t *subject);
void figure_free(struct figure *figure);

enum script_kind {
    SCRIPT_SAVED, /* reads NAME.dat beside it, and writes the image there */
    SCRIPT_PIPED, /* holds the data, and writes the image to stdout */
};

/* Free with g_free. */
char *figure_script(const struct figure *figure, const char *format, const char *width,
                    enum script_kind script_kind);

/* Each gives the script a variable. `items` is an array of texts or numbers, and is taken. */
void figure_set_text(struct figure *figure, const char *name, const char *text);
void figure_set_number(struct figure *figure, const char *name, double number);
void figure_set_array(struct figure *figure, const char *name, json_t *items);

/* Sets size_unit and size_scale to suit the largest size on an axis. */
void figure_set_size_unit(struct figure *figure, double largest_bytes);

/* Sets time_label, time_scale and time_end. `end` is in the report's hotness.time_unit. */
void figure_set_time_unit(struct figure *figure, const json_t *report, double end);

/* Starts a block of the data, which gnuplot reaches by `index`. */
void figure_start_block(struct figure *figure, const char *title, const char *columns);

void figure_add_row(struct figure *figure, const double *values, size_t count);

#define FIGURE_ROW(figure, ...)                                                                    \
    figure_add_row(figure, (const double[]){ __VA_ARGS__ },                                        \
                   sizeof((const double[]){ __VA_ARGS__ }) / sizeof(double))

/* Returns the text as a JSON string of at most `most` characters, without its middle if need be. */
json_t *figure_label(const char *text, glong most);

/* Numbers those of the labels that are equal to another. Returns the array. */
json_t *figure_tell_apart(json_t *labels);

#endif
