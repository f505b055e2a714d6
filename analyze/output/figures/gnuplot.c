#include "analyze/output/figures/gnuplot.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define ROOM_HINT "raise ulimit -f, or free some memory"

/* Files in memory stand for these, so that nothing is left however the two programs end. */
enum {
    SCRIPT,
    IMAGE,
    COMPLAINT,
    NR_STREAMS
};

static int open_streams(int streams[NR_STREAMS], const char *script, struct diag *diag)
{
    const size_t size = strlen(script);
    size_t done = 0;
    ssize_t written = 0;

    for (size_t i = 0; i < NR_STREAMS; i++)
        if ((streams[i] = memfd_create("pact-figure", MFD_CLOEXEC)) < 0)
            return diag_errno(diag, "raise ulimit -n", "cannot prepare a figure");
    for (; done < size && written >= 0; done += (size_t)written)
        written = pwrite(streams[SCRIPT], script + done, size - done, (off_t)done);
    return written < 0 ? diag_errno(diag, ROOM_HINT, "cannot prepare a figure") : 0;
}

/* Returns NULL if it is empty or cannot be read. */
static GBytes *contents_of(int fd)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(fd, FALSE, NULL);

    return file && g_mapped_file_get_length(file) ? g_mapped_file_get_bytes(file) : NULL;
}

static int explain(const char *name, int status, int complaint_fd, struct diag *diag)
{
    char complaint[300] = "";

    if (WIFSIGNALED(status))
        return diag_set(diag, -EIO, ROOM_HINT, "gnuplot was ended on the figure %s: %s", name,
                        g_strsignal(WTERMSIG(status)));
    if (pread(complaint_fd, complaint, sizeof(complaint) - 1, 0) <= 0)
        g_strlcpy(complaint, "it drew nothing", sizeof(complaint));
    return diag_set(diag, -EIO, "it takes gnuplot 5.4 or later, with cairo (gnuplot-nox)",
                    "gnuplot failed on the figure %s: %s", name,
                    g_strdelimit(g_strstrip(complaint), "\n", ' '));
}

static int run(const int streams[NR_STREAMS], const char *name, GBytes **image, struct diag *diag)
{
    char *argv[] = { "gnuplot", "--default-settings", NULL };
    int status = 0;
    GPid pid;

    if (!g_spawn_async_with_fds(NULL, argv, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD,
                                NULL, NULL, &pid, streams[SCRIPT], streams[IMAGE],
                                streams[COMPLAINT], NULL))
        return diag_set(diag, -ENOENT, "install it: apt install gnuplot-nox", "cannot run gnuplot");
    if (TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0)
        return diag_errno(diag, "run pact-analyze from a shell", "cannot wait for gnuplot");
    if (status == 0 && (*image = contents_of(streams[IMAGE])))
        return 0;
    return explain(name, status, streams[COMPLAINT], diag);
}

int gnuplot_draw(const struct figure *figure, const char *format, const char *width, GBytes **image,
                 struct diag *diag)
{
    g_autofree char *script = figure_script(figure, format, width, SCRIPT_PIPED);
    int streams[NR_STREAMS] = { -1, -1, -1 };
    int err = open_streams(streams, script, diag);

    if (!err)
        err = run(streams, figure->name, image, diag);
    for (size_t i = 0; i < NR_STREAMS && streams[i] >= 0; i++)
        close(streams[i]);
    return err;
}
