#include "analyze/output/figures/figure.h"

#include "analyze/output/view.h"
#include "common/base/text.h"
#include "common/base/units.h"

extern const char style_gp[];

struct figure *figure_new(const struct figure_kind *kind, size_t number, const json_t *subject)
{
    struct figure *figure = g_new(struct figure, 1);

    *figure = (struct figure){
        .kind = kind,
        .name = number ? g_strdup_printf("%s-%zu", kind->name, number) : g_strdup(kind->name),
        .variables = g_string_new(NULL),
        .data = g_string_new(NULL),
        .caption = g_string_new(NULL),
    };
    figure->skipped = kind->fill(figure, subject);
    return figure;
}

void figure_free(struct figure *figure)
{
    g_free(figure->name);
    g_string_free(figure->variables, TRUE);
    g_string_free(figure->data, TRUE);
    g_string_free(figure->caption, TRUE);
    g_free(figure);
}

/* A backslash at the end of a comment would make the next line a part of it. */
static void append_comment(GString *out, const char *text)
{
    g_autofree char *printable = text_printable(text);

    g_string_append_printf(out, "# %s%s\n", printable,
                           g_str_has_suffix(printable, "\\") ? "." : "");
}

char *figure_script(const struct figure *figure, const char *format, const char *width,
                    enum script_kind script_kind)
{
    const struct figure_kind *kind = figure->kind;
    GString *script = g_string_new(NULL);

    append_comment(script, figure->caption->str);
    g_string_append_printf(script,
                           "# To redraw it, run in this folder: gnuplot %s.gp\n"
                           "figure = '%s'\n"
                           "format = '%s'  # pdf, svg or png\n"
                           "width = '%s'  # single or double\n"
                           "%s\n%s\n",
                           figure->name, figure->name, format, width, figure->variables->str,
                           style_gp);
    /* No line of the data can pass for its end: each is numbers or a comment. */
    if (script_kind == SCRIPT_PIPED)
        g_string_append_printf(script, "$data << END\n%sEND\ndata = '$data'\nopen_output = ''\n",
                               figure->data->str);
    g_string_append_printf(script, "%s\n%s", kind->script, kind->layout ? kind->layout : "");
    return g_string_free(script, FALSE);
}

/*
 * Within single quotes gnuplot substitutes nothing. But it misreads some runs of doubled quotes,
 * and loses track of quotes as it looks for @macros, so those characters are spliced in by code.
 */
static void append_text(GString *out, const char *text)
{
    g_autofree char *printable = text_printable(text);

    g_string_append_c(out, '\'');
    for (const char *c = printable; *c; c++) {
        if (strchr("'\"@`", *c))
            g_string_append_printf(out, "'.\"\\%03o\".'", (guchar)*c);
        else
            g_string_append_c(out, *c);
    }
    g_string_append_c(out, '\'');
}

/* As many digits as --json prints, and a whole number in full. */
static void append_number(GString *out, double number)
{
    if (isfinite(number))
        g_string_append_printf(out, number == floor(number) ? "%.0f" : "%.12g", number);
    else
        g_string_append(out, "NaN");
}

void figure_set_text(struct figure *figure, const char *name, const char *text)
{
    g_string_append_printf(figure->variables, "%s = ", name);
    append_text(figure->variables, text);
    g_string_append_c(figure->variables, '\n');
}

void figure_set_number(struct figure *figure, const char *name, double number)
{
    g_string_append_printf(figure->variables, "%s = ", name);
    append_number(figure->variables, number);
    g_string_append_c(figure->variables, '\n');
}

void figure_set_array(struct figure *figure, const char *name, json_t *items)
{
    GString *out = figure->variables;
    const json_t *item;
    size_t i;

    g_string_append_printf(out, "array %s[%zu] = [", name, json_array_size(items));
    json_array_foreach (items, i, item) {
        g_string_append(out, i ? ", " : "");
        if (json_is_string(item))
            append_text(out, json_string_value(item));
        else
            append_number(out, report_number(item, ""));
    }
    g_string_append(out, "]\n");
    json_decref(items);
}

void figure_set_size_unit(struct figure *figure, double largest_bytes)
{
    static const char *const units[] = { "KiB", "MiB", "GiB", "TiB" };
    double scale = KIB;
    size_t unit = 0;

    for (; unit + 1 < G_N_ELEMENTS(units) && largest_bytes >= 2 * KIB * scale; unit++)
        scale *= KIB;
    figure_set_text(figure, "size_unit", units[unit]);
    figure_set_number(figure, "size_scale", scale);
}

void figure_set_time_unit(struct figure *figure, const json_t *report, double end)
{
    static const char *const timed[] = { "ns", "µs", "ms", "s" };
    static const char *const counted[] = { "samples", "thousands of samples", "millions of samples",
                                           "billions of samples" };
    const bool is_timed = strcmp(report_text(report, "hotness.time_unit"), "ns") == 0;
    double scale = 1;
    size_t unit = 0;

    for (; unit + 1 < G_N_ELEMENTS(timed) && end >= 1000 * scale; unit++)
        scale *= 1000;

    const uint64_t start = report_ns(report, "trace.start_s");
    g_autofree char *label =
        g_strdup_printf("Time%s%s (%s)", start ? " since " : "",
                        start ? format_time(start).text : "", (is_timed ? timed : counted)[unit]);

    figure_set_text(figure, "time_label", label);
    figure_set_number(figure, "time_scale", scale);
    figure_set_number(figure, "time_end", end / scale);
}

void figure_start_block(struct figure *figure, const char *title, const char *columns)
{
    g_string_append(figure->data, figure->data->len ? "\n\n" : "");
    append_comment(figure->data, title);
    append_comment(figure->data, columns);
}

void figure_add_row(struct figure *figure, const double *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        append_number(figure->data, values[i]);
        g_string_append_c(figure->data, i + 1 < count ? ' ' : '\n');
    }
}

/* For a letter that no font has, gnuplot draws a box larger than the page. */
static char *within_fonts(const char *text)
{
    g_autofree char *printable = text_printable(text);
    GString *result = g_string_new(NULL);

    for (const char *at = printable; *at; at = g_utf8_next_char(at)) {
        const gunichar letter = g_utf8_get_char(at);
        const bool is_european = letter < 0x500,
                   is_punctuation = letter >= 0x2010 && letter <= 0x203a;

        if (is_european || is_punctuation)
            g_string_append_unichar(result, letter);
        else
            g_string_append_printf(result, "[U+%04X]", letter);
    }
    return g_string_free(result, FALSE);
}

json_t *figure_label(const char *text, glong most)
{
    g_autofree char *printable = within_fonts(text);
    const glong length = g_utf8_strlen(printable, -1);

    if (length <= most)
        return json_string(printable);

    g_autofree char *start = g_utf8_substring(printable, 0, most / 2);

    return json_sprintf("%s…%s", start,
                        g_utf8_offset_to_pointer(printable, length - (most - 1) / 2));
}

json_t *figure_tell_apart(json_t *labels)
{
    json_auto_t *given = json_copy(labels);
    const json_t *label, *other;
    size_t i, j;

    json_array_foreach (given, i, label) {
        json_array_foreach (given, j, other) {
            if (i != j && json_equal(label, other))
                json_array_set_new(labels, i,
                                   json_sprintf("%s (%zu)", json_string_value(label), i + 1));
        }
    }
    return labels;
}
