#include "common/input/perf/order.h"

#include <errno.h>

#include "common/base/units.h"

enum {
    STRETCH_EVENTS = 1024,
    BATCH_EVENTS = 4096
};

static bool is_delivered(const struct perf_event *event)
{
    return event->kind == EVENT_SAMPLE || event->kind == EVENT_OBSERVATION;
}

static uint64_t time_of(const struct perf_event *event)
{
    return event->kind == EVENT_SAMPLE ? event->sample.sample.value[COLUMN_TIME]
                                       : event->observation.time;
}

static struct perf_event *waiting_at(const struct event_order *order, guint index)
{
    return &g_array_index(order->waiting, struct perf_event, index);
}

void order_init(struct event_order *order)
{
    *order = (struct event_order){
        .earliest = g_array_new(FALSE, FALSE, sizeof(uint64_t)),
        .waiting = g_array_new(FALSE, FALSE, sizeof(struct perf_event)),
    };
}

void order_note(struct event_order *order, const struct perf_event *event)
{
    const uint64_t time = is_delivered(event) ? time_of(event) : UINT64_MAX;

    if (order->position++ % STRETCH_EVENTS == 0)
        g_array_append_val(order->earliest, time);

    uint64_t *earliest = &g_array_index(order->earliest, uint64_t, order->earliest->len - 1);

    *earliest = MIN(*earliest, time);
}

void order_seal(struct event_order *order, bool timed)
{
    uint64_t *earliest = (uint64_t *)order->earliest->data;

    for (guint i = order->earliest->len; i > 1; i--)
        earliest[i - 2] = MIN(earliest[i - 2], earliest[i - 1]);
    order->timed = timed;
    order_rewind(order);
}

static int compare_events(const void *left, const void *right)
{
    const struct perf_event *a = left, *b = right;

    if (time_of(a) != time_of(b))
        return time_of(a) < time_of(b) ? -1 : 1;
    return (a->kind == EVENT_SAMPLE) - (b->kind == EVENT_SAMPLE);
}

static void add_waiting(struct event_order *order, struct perf_event *event)
{
    const guint count = order->waiting->len;

    if (!order->timed && event->kind == EVENT_SAMPLE)
        event->sample.sample.value[COLUMN_TIME] = order->nr_samples++;
    else if (!order->timed)
        event->observation.time = order->nr_samples;
    if (count && compare_events(waiting_at(order, count - 1), event) > 0)
        order->sorted = false;
    g_array_append_vals(order->waiting, event, 1);
}

static bool is_ready(const struct event_order *order, const struct perf_event *event)
{
    const uint64_t stretch = order->position / STRETCH_EVENTS;

    return order->ended || !order->timed || stretch >= order->earliest->len ||
           time_of(event) < g_array_index(order->earliest, uint64_t, stretch);
}

/* Takes in at least as many events as are left waiting, so that each is sorted but a few times. */
static void refill(struct event_order *order, event_supplier *supply, void *context)
{
    g_array_remove_range(order->waiting, 0, order->nr_ready);
    order->next = order->nr_ready = 0;

    const guint wanted = CLAMP(2 * order->waiting->len, BATCH_EVENTS, MAX_WAITING_EVENTS);
    struct perf_event event;

    while (order->waiting->len < wanted && !(order->ended = !supply(context, &event))) {
        order->position++;
        if (is_delivered(&event))
            add_waiting(order, &event);
    }
    if (!order->sorted)
        g_array_sort(order->waiting, compare_events); /* stable */
    order->sorted = true;
    while (order->nr_ready < order->waiting->len &&
           is_ready(order, waiting_at(order, order->nr_ready)))
        order->nr_ready++;
}

int order_read(struct event_order *order, event_supplier *supply, void *context,
               struct batch *batch, struct diag *diag)
{
    while (order->next == order->nr_ready) {
        if (order->ended)
            return 0;
        if (order->waiting->len - order->nr_ready == MAX_WAITING_EVENTS)
            return diag_set(diag, -E2BIG,
                            "read a part of the recording, cut out with perf script --time, or "
                            "record with smaller buffers (perf record -m)",
                            "more than %s events are out of time order at once",
                            format_count(MAX_WAITING_EVENTS).text);
        refill(order, supply, context);
    }
    for (const guint end = MIN(order->nr_ready, order->next + BATCH_EVENTS); order->next < end;) {
        const struct perf_event *event = waiting_at(order, order->next++);

        order->last_time = time_of(event);
        if (event->kind == EVENT_SAMPLE)
            samples_append(&batch->samples, &event->sample.sample);
        else
            g_array_append_vals(batch->observations, &event->observation, 1);
    }
    return 1;
}

void order_rewind(struct event_order *order)
{
    g_array_set_size(order->waiting, 0);
    *order = (struct event_order){ .earliest = order->earliest,
                                   .timed = order->timed,
                                   .waiting = order->waiting,
                                   .sorted = true };
}

void order_release(struct event_order *order)
{
    g_array_unref(order->earliest);
    g_array_unref(order->waiting);
}
