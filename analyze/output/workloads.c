#include "analyze/output/workloads.h"

#include "analyze/output/report.h"

char *workload_title(const json_t *reports, size_t index)
{
    const char *name = report_text(json_array_get(reports, index), "trace.name");
    const json_t *other;
    size_t i;

    json_array_foreach (reports, i, other)
        if (i != index && strcmp(report_text(other, "trace.name"), name) == 0)
            return g_strdup_printf("%s (%zu)", name, index + 1);
    return g_strdup(name);
}
