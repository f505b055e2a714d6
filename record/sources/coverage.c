#include "record/sources/coverage.h"

#include "common/base/units.h"

#define LEAST_COVERAGE 0.95
#define SHORTEST_RUN_NS (20 * NS_PER_MS)

/* On a hybrid CPU, each kind of core covers its part of the time. */
static bool complements(const struct source_plan *plan, const struct event_request *event,
                        const struct event_request *other)
{
    return other->attr.type != event->attr.type &&
           g_str_equal(plan->streams[other->stream].unit, plan->streams[event->stream].unit);
}

json_t *coverage_audit(const struct source_plan *plan, const struct follower *follower,
                       struct diag *diag)
{
    const uint64_t cpu_ns = follower_cpu_ns(follower);
    uint64_t running_ns[MAX_STREAMS] = { 0 };
    json_t *by_stream = json_array();

    for (size_t i = 0; i < plan->nr_streams; i++)
        json_array_append_new(by_stream, json_null());
    for (size_t i = 0; i < plan->nr_events; i++) {
        running_ns[i] = feed_running_ns(follower->feed, plan->events[i].stream);
        json_array_set_new(by_stream, (size_t)plan->events[i].stream,
                           json_integer((json_int_t)running_ns[i]));
    }
    for (size_t i = 0; i < plan->nr_events && cpu_ns >= SHORTEST_RUN_NS; i++) {
        const struct event_request *event = &plan->events[i];
        uint64_t covered_ns = running_ns[i];

        for (size_t other = 0; other < plan->nr_events; other++)
            covered_ns += complements(plan, event, &plan->events[other]) ? running_ns[other] : 0;

        const double share = (double)covered_ns / (double)cpu_ns;

        if (event->attr.pinned && share < LEAST_COVERAGE)
            diag_warn(diag,
                      "%s had a counter for only %s of the workload's CPU time, and the rest went "
                      "unsampled; stop other profilers, or give --event fewer events that cover "
                      "every kind of core",
                      plan->streams[event->stream].event, format_percent(share).text);
    }
    if (follower->nr_throttles)
        diag_warn(diag,
                  "the kernel paused sampling %s times, so busy moments weigh too little; sample "
                  "less often, or raise kernel.perf_event_max_sample_rate",
                  format_count(follower->nr_throttles).text);
    return by_stream;
}
