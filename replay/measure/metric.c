#include "replay/measure/metric.h"

#include <errno.h>

#include "common/base/output.h"
#include "common/base/units.h"

#define EXAMPLE "put the number in a group, as in --metric 'Average Time: *([0-9.]+)'"
#define FLAGS (G_REGEX_RAW | G_REGEX_MULTILINE)

int metric_check(const char *pattern, struct diag *diag)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GRegex) regex = g_regex_new(pattern, FLAGS, 0, &error);

    if (!regex)
        return diag_set(diag, -EINVAL, EXAMPLE, "--metric: %s", error->message);
    return g_regex_get_capture_count(regex) == 1
               ? 0
               : diag_set(diag, -EINVAL, EXAMPLE, "--metric: the pattern needs exactly one group");
}

int metric_find(const char *text, size_t size, const char *pattern, double *figure,
                struct diag *diag)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, FLAGS, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autofree char *last = NULL;

    g_regex_match_full(regex, size ? text : "", (gssize)size, 0, 0, &match, NULL);
    for (; g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_free(last);
        last = g_match_info_fetch(match, 1);
    }
    if (!last)
        return diag_set(diag, -ENOENT, "check the pattern; for stderr, run sh -c 'COMMAND 2>&1'",
                        "--metric: nothing on the workload's stdout matches");
    if (!parse_real(g_strstrip(last), figure) || *figure <= 0)
        return diag_set(diag, -EINVAL, EXAMPLE, "--metric: '%s' is not a positive number", last);
    return 0;
}

int metric_take(int fd, const char *pattern, double *figure, struct diag *diag)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(fd, FALSE, &error);

    if (!file)
        return diag_set(diag, -EIO, NULL, "--metric: %s", error->message);

    const char *text = g_mapped_file_get_contents(file);
    const size_t size = g_mapped_file_get_length(file);
    const int err = output_print(text, size, diag);

    return err || !figure ? err : metric_find(text, size, pattern, figure, diag);
}
