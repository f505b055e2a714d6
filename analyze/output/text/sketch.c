#include "analyze/output/text/sketch.h"

#include <unistd.h>

#include "analyze/output/figures/bands.h"
#include "analyze/output/view.h"

enum {
    NR_LINES = 8,
    MAP_COLUMNS = 32,
    CURVE_COLUMNS = 21,
    NAME_WIDTH = 14,
    NR_SHADES = 6,
    MEAN_SHADE = 3 /* each shade has thrice the heat of the last */
};

struct line {
    const json_t *band; /* if it is the band's top line */
    double heat[MAP_COLUMNS];
};

static bool wants_colour(FILE *out)
{
    const char *no_colour = g_getenv("NO_COLOR"), *terminal = g_getenv("TERM");

    return isatty(fileno(out)) && !(no_colour && *no_colour) && terminal &&
           strcmp(terminal, "dumb") != 0;
}

/* Of `count` items shared among `parts`, those of one part; at least one. */
static void part_of(size_t count, size_t part, size_t parts, size_t *first, size_t *end)
{
    *first = part * count / parts;
    *end = MAX((part + 1) * count / parts, *first + 1);
}

/* Heat is weight per byte and time, as a multiple of the mean. */
static void fill_line(struct line *line, const json_t *rows, size_t first, size_t end,
                      double total_bytes)
{
    const size_t nr_columns = json_array_size(report_at(rows, "0.shares"));

    for (size_t column = 0; column < MAP_COLUMNS; column++) {
        double share = 0, area = 0;
        size_t from, to;

        part_of(nr_columns, column, MAP_COLUMNS, &from, &to);
        for (size_t r = first; r < end; r++) {
            const json_t *row = json_array_get(rows, r);

            area += (double)(to - from) * report_number(row, "bytes");
            for (size_t c = from; c < to; c++)
                share += json_number_value(json_array_get(json_object_get(row, "shares"), c));
        }
        line->heat[column] = share * total_bytes * (double)nr_columns / area;
    }
}

/* Every band gets a line, and the others go by height. The first line is the lowest. */
static void fill_lines(struct line lines[NR_LINES], const json_t *bands)
{
    const size_t nr_spare = NR_LINES - json_array_size(bands);
    double bytes = 0, height = 0, height_so_far = 0;
    size_t i, bottom = 0;
    const json_t *band;

    json_array_foreach (bands, i, band) {
        bytes += report_number(band, "bytes");
        height += report_number(band, "height");
    }
    json_array_foreach (bands, i, band) {
        const json_t *rows = report_at(band, "rows");

        height_so_far += report_number(band, "height");

        const size_t top = i + 1 + (size_t)lround((double)nr_spare * height_so_far / height);

        for (size_t at = bottom, first, end; at < top; at++) {
            part_of(json_array_size(rows), at - bottom, top - bottom, &first, &end);
            fill_line(&lines[at], rows, first, end, bytes);
        }
        lines[top - 1].band = band;
        bottom = top;
    }
}

static void print_shade(int shade, bool in_colour, FILE *out)
{
    static const int colours[NR_SHADES] = { 0, 17, 54, 161, 208, 227 };

    if (in_colour && shade)
        fprintf(out, "\033[48;5;%dm \033[0m", colours[shade]);
    else
        fputc(" .:+#@"[shade], out);
}

static void print_map_line(const struct line *line, bool in_colour, FILE *out)
{
    json_auto_t *name = line->band ? band_name(line->band, NAME_WIDTH) : json_string("");
    const char *text = json_string_value(name);

    fprintf(out, "  %*s%s |", NAME_WIDTH - (int)g_utf8_strlen(text, -1), "", text);
    for (const double *heat = line->heat; heat < line->heat + MAP_COLUMNS; heat++)
        print_shade(
            *heat > 0 ? (int)CLAMP(MEAN_SHADE + round(log(*heat) / log(3)), 1, NR_SHADES - 1) : 0,
            in_colour, out);
    fputc('|', out);
}

/* Returns the line that the curve crosses at a share of the memory; -1 if it is unknown. */
static long curve_line(const json_t *curve, const char *key, double memory_share)
{
    const json_t *point;
    size_t i;

    json_array_foreach (curve, i, point)
        if (report_number(point, "memory_share") >= memory_share)
            return isnan(report_number(point, key))
                       ? -1
                       : lround(report_number(point, key) * (NR_LINES - 1));
    return -1;
}

static void print_curve_line(const json_t *curve, long line, FILE *out)
{
    char marks[CURVE_COLUMNS + 1] = { 0 };

    for (size_t i = 0; i < CURVE_COLUMNS; i++) {
        const double share = (double)i / (CURVE_COLUMNS - 1);

        marks[i] = curve_line(curve, "bound", share) == line ? '.' : ' ';
        if (curve_line(curve, "held_out", share) == line)
            marks[i] = '*';
    }
    fprintf(out, "  %4s |%s\n", line == NR_LINES - 1 ? "100%" : (line ? "" : "0"),
            g_strchomp(marks));
}

/* Only an edited shard has a map that is not. */
static bool is_drawable(const json_t *bands)
{
    const json_t *band;
    size_t i;

    json_array_foreach (bands, i, band)
        if (json_integer_value(report_at(band, "height")) < 1)
            return false;
    return json_array_size(bands) >= 1 && json_array_size(bands) <= NR_LINES;
}

void text_print_sketch(const json_t *report, FILE *out)
{
    const json_t *map = report_at(report, "hotness.heat_map");
    const bool in_colour = wants_colour(out);
    struct line lines[NR_LINES] = { 0 };

    if (!is_drawable(report_at(map, "bands")))
        return;

    const uint64_t end = report_count(map, "column_length") *
                         json_array_size(report_at(map, "bands.0.rows.0.shares"));
    const bool is_timed = !isnan(report_number(report, "trace.duration_s"));

    fill_lines(lines, report_at(map, "bands"));
    fprintf(out, "\n%*s%-*s%s\n", NAME_WIDTH + 4, "", MAP_COLUMNS + 3, "Heat by address and time",
            "Accesses: * held out, . bound");
    for (long line = NR_LINES - 1; line >= 0; line--) {
        print_map_line(&lines[line], in_colour, out);
        print_curve_line(report_at(report, "hotness.curve"), line, out);
    }
    fprintf(out, "%*s0   cold ", NAME_WIDTH + 4, "");
    for (int shade = 1; shade < NR_SHADES; shade++)
        print_shade(shade, in_colour, out);
    fprintf(out, " hot %13s%*s0 hottest memory 100%%\n",
            (is_timed ? format_time : format_count)(end).text, 9, "");
}
