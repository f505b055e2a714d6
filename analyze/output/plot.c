#include "analyze/output/plot.h"

#include <errno.h>

#include "analyze/output/report.h"
#include "common/base/output.h"
#include "common/base/text.h"

/* The files of plots/, built in by CMakeLists.txt. */
extern const char style_gp[], hotness_gp[];

const char *const plot_formats[] = { "pdf", "svg", "png", "txt", NULL };

/* Within single quotes gnuplot substitutes nothing. */
static void append_variable(GString *script, const char *name, const char *value)
{
    g_autofree char *printable = text_printable(value);

    g_string_append_printf(script, "%s = '", name);
    for (const char *c = printable; *c; c++) {
        /* Spliced in, since gnuplot misreads some runs of doubled quotes. */
        if (*c == '\'')
            g_string_append(script, "'.\"'\".'");
        else
            g_string_append_c(script, *c);
    }
    g_string_append(script, "'\n");
}

static int save_in(const char *directory, const char *name, const char *extension,
                   const GString *text, const char *input, struct diag *diag)
{
    g_autofree char *path = g_strdup_printf("%s/%s.%s", directory, name, extension);

    if (output_is_same_file(path, input))
        return diag_set(diag, -EEXIST, "give --plot another folder",
                        "the figure would overwrite the input %s", input);
    return output_save(path, text->str, text->len, diag);
}

static GString *curve_data(const json_t *report)
{
    GString *data = g_string_new("# memory_share held_out bound\n");
    const json_t *point;
    size_t i;

    json_array_foreach (report_at(report, "hotness.curve"), i, point)
        g_string_append_printf(data, "%.12g %.12g %.12g\n", report_number(point, "memory_share"),
                               report_number(point, "held_out"), report_number(point, "bound"));
    return data;
}

static int run_gnuplot(const char *directory, const char *name, struct diag *diag)
{
    g_autofree char *script = g_strconcat(name, ".gp", NULL);
    char *argv[] = { "gnuplot", "--default-settings", script, NULL };
    g_autoptr(GError) error = NULL;
    g_autofree char *complaint = NULL;
    int status;

    if (!g_spawn_sync(directory, argv, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_STDOUT_TO_DEV_NULL, NULL,
                      NULL, NULL, &complaint, &status, &error))
        return diag_set(diag, -ENOENT, "install it (apt install gnuplot-nox) and run it there",
                        "cannot run gnuplot; the data and scripts are in %s", directory);
    if (status != 0)
        return diag_set(diag, -EIO, "try another --format", "gnuplot failed on %s/%s: %s",
                        directory, script, g_strdelimit(g_strstrip(complaint), "\n", ' '));
    return 0;
}

int plot_draw(const json_t *report, const char *directory, const char *format, size_t number,
              struct diag *diag)
{
    g_autofree char *name = number ? g_strdup_printf("hotness-%zu", number) : g_strdup("hotness");
    g_autoptr(GString) data = curve_data(report);
    g_autoptr(GString) script = g_string_new(NULL);
    const char *input = report_text(report, "input");

    if (!report_count(report, "trace.scored_samples")) {
        diag_warn(diag, "no figure is drawn, as there are no samples to draw");
        return 0;
    }
    if (g_mkdir_with_parents(directory, 0777) < 0)
        return diag_errno(diag, "give --plot a folder that you may write to", "cannot create %s",
                          directory);
    append_variable(script, "figure", name);
    append_variable(script, "format", format);
    append_variable(script, "workload", report_text(report, "trace.name"));
    append_variable(script, "weight", report_weight(report));
    g_string_append_printf(script, "\n%s\n%s", style_gp, hotness_gp);

    int err = save_in(directory, name, "dat", data, input, diag);

    if (!err)
        err = save_in(directory, name, "gp", script, input, diag);
    return err ? err : run_gnuplot(directory, name, diag);
}
