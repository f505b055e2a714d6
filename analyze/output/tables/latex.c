#include "analyze/output/tables/latex.h"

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

static void append_text(GString *out, const char *text)
{
    for (const char *at = text; *at; at = g_utf8_next_char(at)) {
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
}

static void append_cell(GString *out, const struct sheet *sheet, guint index, const char *text)
{
    append_text(out, text);
    g_string_append(out, sheet_ends_row(sheet, index) ? " \\\\\n" : " & ");
}

char *latex_of_sheet(const struct sheet *sheet)
{
    const guint most = sheet->nr_paper_rows * sheet->columns->len;
    const guint nr_cells = most ? MIN(most, sheet->cells->len) : sheet->cells->len;
    GString *out = g_string_new(NULL);

    g_string_printf(out, "%% %s. %s\n%% Needs \\usepackage{booktabs}.\n\\begin{tabular}{@{}",
                    sheet->title, sheet->note);
    for (guint i = 0; i < sheet->columns->len; i++)
        g_string_append_c(out, sheet_column_of(sheet, i)->is_number ? 'r' : 'l');
    g_string_append(out, "@{}}\n\\toprule\n");
    for (guint i = 0; i < sheet->columns->len; i++)
        append_cell(out, sheet, i, sheet_column_of(sheet, i)->heading);
    g_string_append(out, "\\midrule\n");
    for (guint i = 0; i < nr_cells; i++)
        append_cell(out, sheet, i, g_array_index(sheet->cells, struct sheet_cell, i).text);
    g_string_append(out, "\\bottomrule\n\\end{tabular}\n");
    return g_string_free(out, FALSE);
}
