#include "analyze/output/tables/latex.h"

#include <math.h>

/* In ems of 10 points: a page's text is 7 inches wide. */
#define TABLE_WIDTH 50.0
#define COLUMN_GAP 1.2
#define TIGHT_GAP 0.5 /* as \enspace */
#define LONGEST_WORD 4.5
#define WIDTH_STEP 0.1

enum {
    MOST_LOOSE_COLUMNS = 7,
    MOST_BLOCK_COLUMNS = 8 /* beside the keys */
};

/* A sheet as a paper gets it: one or more blocks, each a row of headings and then its cells. */
struct paper {
    const struct sheet *sheet;
    guint nr_columns, nr_block_rows;
    GPtrArray *texts; /* row by row; they stay the sheet's */
};

/* These come from fonts that every TeX has as outlines, whatever the document's encoding. */
static const char *command_for(gunichar c)
{
    switch (c) {
    case '\\':
        return "$\\backslash$";
    case '<':
        return "$<$";
    case '>':
        return "$>$";
    case '|':
        return "$|$";
    case '{':
        return "$\\{$";
    case '}':
        return "$\\}$";
    case '$':
        return "$\\mathdollar$";
    case '^':
        return "\\^{}";
    case '~':
        return "\\~{}";
    case '`':
        return "\\`{}";
    case '"':
        return "\\texttt{\\char34}";
    case '-': /* would join the next in a dash */
        return "-{}";
    case '[': /* these two would be taken as arguments of the row before */
        return "{[}";
    case '*':
        return "{*}";
    case 0x2013:
        return "--";
    default:
        return NULL;
    }
}

/* pdflatex stops at a character that it has no definition for. */
static bool is_known_letter(gunichar c)
{
    return c >= 0xc0 && c <= 0xff && !g_utf8_strchr("ÐÞðþ×÷", -1, c);
}

/* In Computer Modern, which is wider than the fonts of most templates; it errs high. */
static double width_of_character(const char *at)
{
    static const struct {
        const char *characters;
        double width;
    } classes[] = {
        { "il.,:;'![]|", 0.28 },  { "fj- ", 0.34 }, { "()rstI_", 0.4 },  { "cez", 0.45 },
        { "aog0123456789", 0.5 }, { "m%#", 0.84 },  { "w<>&@+=", 0.78 }, { "MW", 1.03 },
    };
    const gunichar c = g_utf8_get_char(at);

    if (c >= 0x80)
        return command_for(c) ? 0.5 : is_known_letter(c) ? 1.03 : 5.7;
    for (size_t i = 0; i < G_N_ELEMENTS(classes); i++)
        if (strchr(classes[i].characters, *at))
            return classes[i].width;
    return g_ascii_isupper(*at) ? 0.79 : 0.56;
}

static double width_of(const char *text)
{
    double width = 0;

    for (const char *at = text; *at; at = g_utf8_next_char(at))
        width += width_of_character(at);
    return width;
}

static void append_character(GString *out, const char *at)
{
    const gunichar c = g_utf8_get_char(at);
    const char *command = c == '-' && at[1] != '-' ? NULL : command_for(c);

    if (command)
        g_string_append(out, command);
    else if (strchr("#%&_", *at))
        g_string_append_printf(out, "\\%c", *at);
    else if (c < 0x80 || is_known_letter(c))
        g_string_append_unichar(out, c);
    else
        g_string_append_printf(out, "{[}U+%04X]", c);
}

static void append_text(GString *out, const char *text)
{
    for (const char *at = text; *at; at = g_utf8_next_char(at))
        append_character(out, at);
}

/* Returns where a line that starts at `text` ends: after punctuation if possible. */
static const char *line_end(const char *text, double room)
{
    const char *at = text, *after_punctuation = NULL;

    for (; *at; at = g_utf8_next_char(at)) {
        room -= width_of_character(at);
        if (room < 0 && at > text && *at != ' ')
            return after_punctuation ? after_punctuation : at;
        if (strchr(" :_,/=-", *at) && at[1] != *at && at[1] != ' ')
            after_punctuation = at + 1;
    }
    return at;
}

/* A text that is too wide becomes a table of its own, with a row for each line. */
static void append_wrapped(GString *out, const char *text, double room, bool grows_up, char side)
{
    if (!*line_end(text, room)) {
        append_text(out, text);
        return;
    }
    g_string_append_printf(out, "\\begin{tabular}[%c]{@{}%c@{}}", grows_up ? 'b' : 't', side);
    for (const char *start = text, *end; *start; start = end) {
        end = line_end(start, room);

        g_autofree char *line = g_strndup(start, (gsize)(end - start));

        append_text(out, g_strchomp(line));
        g_string_append(out, *end ? "\\\\" : "\\end{tabular}");
    }
}

/* Row 0 has the headings. */
static const char *text_at(const struct sheet *sheet, guint row, guint column)
{
    if (column >= sheet->columns->len)
        return "";
    if (row == 0)
        return sheet_column_of(sheet, column)->heading;
    return g_array_index(sheet->cells, struct sheet_cell, (row - 1) * sheet->columns->len + column)
        .text;
}

static struct paper lay_out(const struct sheet *sheet)
{
    const guint nr_keys = sheet->nr_key_columns, nr_others = sheet->columns->len - nr_keys;
    const guint nr_blocks = nr_keys ? (nr_others + MOST_BLOCK_COLUMNS - 1) / MOST_BLOCK_COLUMNS : 1;
    const guint per_block = (nr_others + nr_blocks - 1) / nr_blocks;
    const guint nr_rows = sheet->cells->len / sheet->columns->len;
    const struct paper paper = {
        .sheet = sheet,
        .nr_columns = nr_keys + per_block,
        .nr_block_rows = 1 + (sheet->nr_paper_rows ? MIN(nr_rows, sheet->nr_paper_rows) : nr_rows),
        .texts = g_ptr_array_new(),
    };

    for (guint row = 0; row < nr_blocks * paper.nr_block_rows; row++) {
        const guint shift = row / paper.nr_block_rows * per_block;

        for (guint i = 0; i < paper.nr_columns; i++)
            g_ptr_array_add(paper.texts, (char *)text_at(sheet, row % paper.nr_block_rows,
                                                         i < nr_keys ? i : i + shift));
    }
    return paper;
}

static bool is_heading(const struct paper *paper, guint index)
{
    g_assert(paper->nr_columns && paper->nr_block_rows);
    return index / paper->nr_columns % paper->nr_block_rows == 0;
}

static bool is_in_numbers(const struct paper *paper, guint index)
{
    return sheet_column_of(paper->sheet, index % paper->nr_columns)->is_number;
}

/* A number is never wrapped, nor a text within a word of ordinary length. */
static double least_width(const struct paper *paper, guint index)
{
    const char *text = paper->texts->pdata[index];

    if (!is_heading(paper, index) && is_in_numbers(paper, index))
        return width_of(text);

    g_auto(GStrv) words = g_strsplit_set(text, " -", -1);
    double widest = 0;

    for (char **word = words; *word; word++)
        widest = fmax(widest, width_of(*word));
    return fmin(widest + width_of("-"), fmin(width_of(text), LONGEST_WORD));
}

/* Returns the room of each column, narrowed until the table fits. More text keeps more room. */
static double *fit_columns(const struct paper *paper)
{
    const GPtrArray *texts = paper->texts;
    const guint nr_columns = paper->nr_columns;
    g_autofree double *least = g_new0(double, nr_columns);
    g_autofree double *ink = g_new0(double, nr_columns); /* the widths of all its texts */
    double *rooms = g_new0(double, nr_columns);
    double total = (nr_columns > MOST_LOOSE_COLUMNS ? TIGHT_GAP : COLUMN_GAP) * (nr_columns - 1);

    for (guint i = 0; i < texts->len; i++) {
        const guint column = i % nr_columns;

        ink[column] += width_of(texts->pdata[i]);
        least[column] = fmax(least[column], least_width(paper, i) + WIDTH_STEP);
        rooms[column] = CLAMP(width_of(texts->pdata[i]) + WIDTH_STEP, rooms[column], TABLE_WIDTH);
    }
    for (guint i = 0; i < nr_columns; i++)
        total += rooms[i];
    while (total > TABLE_WIDTH) {
        guint loosest = 0;

        for (guint i = 1; i < nr_columns; i++)
            if ((rooms[i] - least[i]) * ink[loosest] > (rooms[loosest] - least[loosest]) * ink[i])
                loosest = i;

        const double narrower = fmax(rooms[loosest] - WIDTH_STEP, least[loosest]);

        if (narrower >= rooms[loosest])
            break;
        total -= rooms[loosest] - narrower;
        rooms[loosest] = narrower;
    }
    return rooms;
}

static char side_of(const struct paper *paper, guint index)
{
    return is_in_numbers(paper, index) ? 'r' : 'l';
}

char *latex_of_sheet(const struct sheet *sheet)
{
    const struct paper paper = lay_out(sheet);
    const guint nr_columns = paper.nr_columns;
    g_autoptr(GPtrArray) texts = paper.texts;
    g_autofree double *rooms = fit_columns(&paper);
    GString *out = g_string_new(NULL);

    g_string_printf(out, "%% %s. %s\n%% Needs \\usepackage{booktabs}.\n\\begin{tabular}{@{}",
                    sheet->title, sheet->note);
    for (guint i = 0; i < nr_columns; i++)
        g_string_append_printf(out, "%s%c",
                               i && nr_columns > MOST_LOOSE_COLUMNS ? "@{\\enspace}" : "",
                               side_of(&paper, i));
    g_string_append(out, "@{}}\n\\toprule\n");
    for (guint i = 0; i < texts->len; i++) {
        const bool is_head = is_heading(&paper, i);

        append_wrapped(out, texts->pdata[i], rooms[i % nr_columns], is_head, side_of(&paper, i));
        g_string_append(out, (i + 1) % nr_columns ? " & " : " \\\\\n");
        if (i + 1 < texts->len && is_head != is_heading(&paper, i + 1))
            g_string_append(out, "\\midrule\n");
    }
    g_string_append(out, "\\bottomrule\n\\end{tabular}\n");
    return g_string_free(out, FALSE);
}
