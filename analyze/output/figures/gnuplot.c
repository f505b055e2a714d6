#include "analyze/output/figures/gnuplot.h"

#include <errno.h>
#include <glib/gstdio.h>

#include "common/base/output.h"

static int run(const char *folder, const char *script, const char *name, struct diag *diag)
{
    char *argv[] = { "gnuplot", "--default-settings", (char *)script, NULL };
    g_autofree char *complaint = NULL;
    int status;

    if (!g_spawn_sync(folder, argv, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_STDOUT_TO_DEV_NULL, NULL,
                      NULL, NULL, &complaint, &status, NULL))
        return diag_set(diag, -ENOENT, "install it: apt install gnuplot-nox", "cannot run gnuplot");
    if (status != 0)
        return diag_set(diag, -EIO, "it takes gnuplot 5.4 or later, with cairo (gnuplot-nox)",
                        "gnuplot failed on the figure %s: %s", name,
                        g_strdelimit(g_strstrip(complaint), "\n", ' '));
    return 0;
}

static int read_image(const char *path, GBytes **image, struct diag *diag)
{
    g_autoptr(GError) error = NULL;
    char *bytes;
    gsize size;

    if (!g_file_get_contents(path, &bytes, &size, &error))
        return diag_set(diag, -EIO, "check that TMPDIR has room", "%s", error->message);
    *image = g_bytes_new_take(bytes, size);
    return 0;
}

int gnuplot_draw(const struct figure *figure, const char *format, const char *width, GBytes **image,
                 struct diag *diag)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *folder = g_dir_make_tmp("pact-XXXXXX", &error);

    if (!folder)
        return diag_set(diag, -EIO, "set TMPDIR to a folder that you may write to", "%s",
                        error->message);

    g_autofree char *script = figure_script(figure, format, width);
    g_autofree char *script_name = g_strconcat(figure->name, ".gp", NULL);
    g_autofree char *script_path = g_build_filename(folder, script_name, NULL);
    g_autofree char *data_path = g_strdup_printf("%s/%s.dat", folder, figure->name);
    g_autofree char *image_path = g_strdup_printf("%s/%s.%s", folder, figure->name, format);
    int err = output_save(script_path, script, strlen(script), diag);

    if (!err)
        err = output_save(data_path, figure->data->str, figure->data->len, diag);
    if (!err)
        err = run(folder, script_name, figure->name, diag);
    if (!err)
        err = read_image(image_path, image, diag);
    g_remove(script_path);
    g_remove(data_path);
    g_remove(image_path);
    g_rmdir(folder);
    return err;
}
