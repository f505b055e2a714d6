#include "replay/report/timings.h"

#define ROW "  %-11s %9s %9s %9s %9s %9s\n"

static double cpu_share(const struct result *result)
{
    return (double)result->replayer_cpu_ns / (double)MAX(result->end.wall_ns, 1);
}

static void append_moments(GString *text, const char *name, const struct moments *moments)
{
    if (moments->count)
        g_string_append_printf(
            text, ROW, name, format_count(moments->count).text, format_time(moments->total).text,
            format_time((uint64_t)moments->mean).text,
            format_time((uint64_t)moments_deviation(moments)).text, format_time(moments->max).text);
}

void timings_append(GString *text, const struct result *result)
{
    g_string_append_printf(text, "  %-11s %s of one CPU\n", "replayer",
                           format_percent(cpu_share(result)).text);
    if (!result->pacer.nr_taken)
        return;
    g_string_append_printf(text, ROW, "phase", "count", "total", "mean", "deviation", "maximum");
    for (int phase = 0; phase < NR_PHASES; phase++)
        append_moments(text, phase_names[phase], &result->phases[phase]);
    append_moments(text, "(one call)", &result->calls);
    g_string_append_printf(text, ROW, "worker", "chunks", "steals", "pages", "busy", "idle");
    for (uint32_t i = 0; i < result->nr_workers; i++) {
        const struct worker_stats *worker = &result->workers[i];

        g_string_append_printf(text, ROW, format_count(i).text, format_count(worker->chunks).text,
                               format_count(worker->steals).text, format_count(worker->pages).text,
                               format_time(worker->busy_ns).text,
                               format_time(worker->idle_ns).text);
    }
}

static json_t *seconds(double ns, bool is_known)
{
    return is_known ? json_real(ns / NS_PER_S) : json_null();
}

static json_t *moments_json(const struct moments *moments)
{
    const bool any = moments->count > 0;

    return json_pack("{sI so so so so}", "count", (json_int_t)moments->count, "total_s",
                     seconds((double)moments->total, true), "mean_s", seconds(moments->mean, any),
                     "deviation_s", seconds(moments_deviation(moments), any), "max_s",
                     seconds((double)moments->max, any));
}

static json_t *worker_json(const struct worker_stats *worker)
{
    return json_pack("{sI sI sI so so}", "chunks", (json_int_t)worker->chunks, "steals",
                     (json_int_t)worker->steals, "pages", (json_int_t)worker->pages, "busy_s",
                     seconds((double)worker->busy_ns, true), "idle_s",
                     seconds((double)worker->idle_ns, true));
}

void timings_add(json_t *stats, const struct result *result)
{
    json_t *phases = json_object(), *workers = json_array();

    for (int phase = 0; phase < NR_PHASES; phase++)
        json_object_set_new(phases, phase_names[phase], moments_json(&result->phases[phase]));
    for (uint32_t i = 0; i < result->nr_workers; i++)
        json_array_append_new(workers, worker_json(&result->workers[i]));
    json_object_set_new(stats, "replayer_cpu_share", json_real(cpu_share(result)));
    json_object_set_new(stats, "phases", phases);
    json_object_set_new(stats, "calls", moments_json(&result->calls));
    json_object_set_new(stats, "workers", workers);
}
