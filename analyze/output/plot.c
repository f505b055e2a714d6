#include "analyze/output/plot.h"

#include <errno.h>

#include "analyze/output/figures/gnuplot.h"
#include "analyze/output/section.h"
#include "analyze/output/tables/latex.h"
#include "common/base/output.h"

const char *const plot_formats[] = { "pdf", "svg", "png", NULL };
const char *const plot_widths[] = { "single", "double", NULL };

struct folder {
    const struct request *request;
    const char *format, *width;
    struct diag *diag;
};

static int save(const struct folder *folder, const char *name, const char *extension,
                const void *data, size_t size)
{
    g_autofree char *path = g_strdup_printf("%s/%s.%s", folder->request->plot, name, extension);

    if (request_reads(folder->request, path))
        return diag_set(folder->diag, -EEXIST, "give --plot another folder",
                        "--plot would overwrite the input %s", path);
    return output_save(path, data, size, folder->diag);
}

static void warn_of_skip(const struct folder *folder, const struct figure *figure)
{
    g_autofree char *path =
        g_strdup_printf("%s/%s.%s", folder->request->plot, figure->name, folder->format);

    diag_warn(folder->diag, "figure %s is skipped: %s%s", figure->name, figure->skipped,
              g_file_test(path, G_FILE_TEST_EXISTS) ? "; its files are from an earlier call" : "");
}

static int save_sources(const struct folder *folder, const struct figure *figure)
{
    if (figure->skipped) {
        warn_of_skip(folder, figure);
        return 0;
    }

    g_autofree char *script = figure_script(figure, folder->format, folder->width);
    const int err = save(folder, figure->name, "dat", figure->data->str, figure->data->len);

    return err ? err : save(folder, figure->name, "gp", script, strlen(script));
}

static int save_sheet(const struct folder *folder, const struct sheet *sheet, size_t number)
{
    g_autofree char *name =
        number ? g_strdup_printf("%s-%zu", sheet->name, number) : g_strdup(sheet->name);
    g_autofree char *text = latex_of_sheet(sheet);

    return save(folder, name, "tex", text, strlen(text));
}

static int save_image(const struct folder *folder, const struct figure *figure)
{
    g_autoptr(GBytes) image = NULL;

    if (figure->skipped)
        return 0;

    const int err = gnuplot_draw(figure, folder->format, folder->width, &image, folder->diag);

    if (err)
        return diag_locate(folder->diag, err, "the data and scripts are in %s, not yet drawn",
                           folder->request->plot);
    return save(folder, figure->name, folder->format, g_bytes_get_data(image, NULL),
                g_bytes_get_size(image));
}

int plot_write(const GPtrArray *sections, const struct request *request, struct diag *diag)
{
    const struct folder folder = { request, request->format ? request->format : plot_formats[0],
                                   request->width ? request->width : plot_widths[0], diag };
    int err = 0;

    if (g_mkdir_with_parents(request->plot, 0777) < 0)
        return diag_errno(diag, "give --plot a folder that you may write to", "cannot create %s",
                          request->plot);
    for (guint s = 0; s < sections->len; s++) {
        const struct section *section = sections->pdata[s];

        for (guint i = 0; i < section->figures->len && !err; i++)
            err = save_sources(&folder, section->figures->pdata[i]);
        for (guint i = 0; i < section->sheets->len && !err; i++)
            err = save_sheet(&folder, section->sheets->pdata[i], section->number);
    }
    for (guint s = 0; s < sections->len; s++) {
        const struct section *section = sections->pdata[s];

        for (guint i = 0; i < section->figures->len && !err; i++)
            err = save_image(&folder, section->figures->pdata[i]);
    }
    return err;
}
