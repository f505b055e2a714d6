#include "record/sources/source.h"

struct stream *source_plan_add_stream(struct source_plan *plan, const char *event, const char *unit,
                                      enum stream_role role)
{
    struct stream *stream = &plan->streams[plan->nr_streams++];

    g_strlcpy(stream->event, event, sizeof(stream->event));
    g_strlcpy(stream->unit, unit, sizeof(stream->unit));
    stream->role = role;
    return stream;
}

struct event_request *source_plan_add(struct source_plan *plan, const char *event, const char *unit,
                                      enum stream_role role)
{
    struct event_request *request = &plan->events[plan->nr_events++];

    request->stream = (int32_t)plan->nr_streams;
    source_plan_add_stream(plan, event, unit, role);
    return request;
}

bool source_plan_scores(const struct source_plan *plan, size_t stream)
{
    return stream == 0 || g_str_equal(plan->streams[stream].unit, plan->streams[0].unit);
}
