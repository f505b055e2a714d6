#include "record/sources/source.h"

#include <errno.h>

/* Best first. */
static const struct source_ops *const sources[] = { &timer_source };

const struct source_ops *source_find(const char *name, struct diag *diag)
{
    for (size_t i = 0; i < G_N_ELEMENTS(sources); i++)
        if (strcmp(name, "auto") == 0 || strcmp(name, sources[i]->name) == 0)
            return sources[i];
    diag_set(diag, -EINVAL, "use --source auto or timer", "there is no source '%s'", name);
    return NULL;
}

struct event_request *source_plan_add(struct source_plan *plan, const char *event, const char *unit,
                                      enum stream_role role)
{
    struct stream *stream = &plan->streams[plan->nr_streams];
    struct event_request *request = &plan->events[plan->nr_streams];

    g_strlcpy(stream->event, event, sizeof(stream->event));
    g_strlcpy(stream->unit, unit, sizeof(stream->unit));
    stream->role = role;
    request->stream = (int32_t)plan->nr_streams++;
    return request;
}
