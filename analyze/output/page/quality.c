#include "analyze/output/page/quality.h"

#include "analyze/output/page/markup.h"
#include "analyze/output/view.h"

G_GNUC_PRINTF(3, 4)
static void append_fact(GString *out, const char *name, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    markup_append(out, "fact", "name", name, "text", text, NULL);
}

/* What the policies had to assume. */
static void append_notes(GString *out, const json_t *report)
{
    const json_t *row, *note;
    size_t i, j;

    json_array_foreach (report_at(report, "policies"), i, row) {
        if (report_count(row, "size_index"))
            continue;
        json_array_foreach (report_at(row, "notes"), j, note)
            append_fact(out, report_text(row, "policy"), "%s", report_text(note, ""));
    }
}

void quality_append(GString *out, const json_t *report)
{
    const json_t *trace = report_at(report, "trace"), *warning;
    g_autofree char *model = slowdown_model_of(report);
    g_autoptr(GString) warnings = g_string_new(NULL);
    g_autoptr(GString) facts = g_string_new(NULL);
    size_t i;

    json_array_foreach (report_at(report, "warnings"), i, warning)
        markup_append(warnings, "warning", "text", report_text(warning, ""), NULL);
    append_fact(facts, "Input", "%s, %s%s", report_text(report, "input"),
                report_text(report, "checksum"),
                json_is_true(report_at(trace, "truncated")) ? "; the file is not whole" : "");
    append_fact(facts, "Source", "%s, weighed by %s", report_text(trace, "source"),
                *weight_of(report) ? weight_of(report) : "nothing");
    append_fact(facts, "Duration", "%s",
                json_is_number(report_at(trace, "duration_s")) ? SECONDS(trace, "duration_s")
                                                               : "unknown");
    if (report_ns(report, "trace.start_s"))
        append_fact(facts, "Start", "%s into the run", SECONDS(report, "trace.start_s"));
    append_fact(facts, "Samples", "%s; %s with a user address, %s scored, %s lost",
                COUNT(trace, "samples"), COUNT(trace, "usable_samples"),
                COUNT(trace, "scored_samples"), COUNT(trace, "lost"));
    append_fact(facts, "Pages", "%s of %s sampled", COUNT(trace, "pages"),
                SIZE(trace, "page_size"));
    append_fact(facts, "Footprint", "%s at the peak (%s)", SIZE(trace, "footprint_bytes"),
                footprint_basis_of(report));
    if (*report_text(report, "policies.0.slowdown_basis"))
        append_fact(facts, "Slowdown", "%s", model);
    append_notes(facts, report);
    markup_append(out, "quality", "warnings", warnings->str, "facts", facts->str, NULL);
}
