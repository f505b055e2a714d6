#include "analyze/output/text_idle.h"

#include "analyze/output/report.h"
#include "common/base/text.h"
#include "common/base/units.h"

enum {
    NR_MAPPINGS_SHOWN = 3
};

static struct formatted time_at(const json_t *idle, const char *key)
{
    return format_time((uint64_t)MIN(report_number(idle, key) * NS_PER_S, 0x1p63));
}

static const char *qualifier(const char *bound)
{
    if (g_str_equal(bound, "lower"))
        return "at least ";
    if (g_str_equal(bound, "upper"))
        return "at most ";
    return g_str_equal(bound, "exact") ? "" : "about ";
}

void text_print_idle(const json_t *idle, FILE *out)
{
    if (!json_is_object(idle))
        return;

    g_autofree char *method = text_printable(report_text(idle, "method"));
    const json_t *mappings = report_at(idle, "mappings");

    fprintf(out, "\nUntouched for %s: %s%s of %s (%s)\n", time_at(idle, "time_s").text,
            qualifier(report_text(idle, "bound")),
            format_size(report_count(idle, "idle_bytes")).text,
            format_size(report_count(idle, "resident_bytes")).text,
            format_percent(report_number(idle, "share")).text);
    fprintf(out, "  Measured by the %s method, over the %s up to %s into the run\n", method,
            time_at(idle, "window_s").text, time_at(idle, "at_s").text);
    if (!json_is_true(report_at(idle, "tlb_flushed")))
        fputs("  A hot page that never leaves the TLB looks untouched too\n", out);
    for (size_t i = 0; i < MIN(json_array_size(mappings), NR_MAPPINGS_SHOWN); i++) {
        const json_t *mapping = json_array_get(mappings, i);

        fprintf(out, "  %10s of %10s  %-14s  pid %.0f\n",
                format_size(report_count(mapping, "idle_bytes")).text,
                format_size(report_count(mapping, "resident_bytes")).text,
                report_text(mapping, "start"), report_number(mapping, "pid"));
    }
}
