#include "common/input/perf/order.h"

#include <errno.h>

#include "common/base/units.h"

enum {
    STRETCH_EVENTS = 1024,
    BATCH_EVENTS = 2048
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

void order_init(struct event_order *order)
{
    *order = (struct event_order){ .earliest = g_array_new(FALSE, FALSE, sizeof(uint64_t)) };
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

/* The columns that a row holds. */
struct layout {
    size_t count;
    uint8_t columns[NR_COLUMNS];
};

static struct layout layout_of(uint32_t columns)
{
    struct layout layout = { 0 };

    for (uint32_t c = 0; c < NR_COLUMNS; c++)
        if (c != COLUMN_TIME && (columns & COLUMN_BIT(c)))
            layout.columns[layout.count++] = (uint8_t)c;
    return layout;
}

static uint32_t pool_take(struct event_pool *pool, size_t slot_size)
{
    if (!pool->nr_free) {
        const uint32_t old = pool->room;

        pool->room = MAX(2 * old, BATCH_EVENTS);
        pool->slots = g_realloc_n(pool->slots, pool->room, MAX(slot_size, 1));
        pool->free = g_renew(uint32_t, pool->free, pool->room);
        for (uint32_t slot = pool->room; slot > old;)
            pool->free[pool->nr_free++] = --slot;
    }
    return pool->free[--pool->nr_free];
}

static void pool_release(struct event_pool *pool)
{
    g_free(pool->slots);
    g_free(pool->free);
}

static uint64_t *row_at(const struct event_order *order, const struct layout *layout, uint32_t slot)
{
    return (uint64_t *)order->rows.slots + slot * layout->count;
}

static struct observation *observation_at(const struct event_order *order, uint32_t slot)
{
    return (struct observation *)order->observations.slots + slot;
}

static void add_waiting(struct event_order *order, const struct layout *layout,
                        const struct perf_event *event)
{
    struct event_key *key = &order->waiting[order->nr_waiting++];

    key->time = order->timed ? time_of(event) : order->nr_samples;
    key->is_sample = event->kind == EVENT_SAMPLE;
    if (!key->is_sample) {
        key->slot = pool_take(&order->observations, sizeof(struct observation));
        *observation_at(order, key->slot) = event->observation;
        observation_at(order, key->slot)->time = key->time;
        return;
    }
    key->slot = pool_take(&order->rows, layout->count * sizeof(uint64_t));

    uint64_t *row = row_at(order, layout, key->slot);

    for (size_t i = 0; i < layout->count; i++)
        row[i] = event->sample.sample.value[layout->columns[i]];
    order->nr_samples++;
}

static bool precedes(const struct event_key *a, const struct event_key *b)
{
    return a->time != b->time ? a->time < b->time : a->is_sample < b->is_sample;
}

static const struct event_key *end_of_run(const struct event_key *key, const struct event_key *end)
{
    while (key < end && ++key < end && !precedes(key, key - 1))
        continue;
    return key;
}

/* Merges the two runs from `left` on, and returns where they end. */
static const struct event_key *merge_runs(const struct event_key *left, const struct event_key *end,
                                          struct event_key *to)
{
    const struct event_key *const middle = end_of_run(left, end), *right = middle;

    end = end_of_run(middle, end);
    while (left < middle && right < end) {
        const bool takes_right = precedes(right, left);

        *to++ = *(takes_right ? right : left);
        right += takes_right;
        left += !takes_right;
    }
    memcpy(to, left, (size_t)(middle - left) * sizeof(*to));
    memcpy(to, right, (size_t)(end - right) * sizeof(*to));
    return end;
}

/* Stable, and quick for the few long runs that the CPUs' buffers are. */
static void sort_waiting(struct event_order *order)
{
    for (;;) {
        struct event_key *from = order->waiting;
        const struct event_key *end = from + order->nr_waiting;

        if (end_of_run(from, end) == end)
            return;
        for (const struct event_key *next = from; next < end;)
            next = merge_runs(next, end, order->spare + (next - from));
        order->waiting = order->spare;
        order->spare = from;
    }
}

static uint32_t count_ready(const struct event_order *order)
{
    const uint64_t stretch = order->position / STRETCH_EVENTS;
    uint32_t count = 0;

    if (order->ended || !order->timed || stretch >= order->earliest->len)
        return order->nr_waiting;
    while (count < order->nr_waiting &&
           order->waiting[count].time < g_array_index(order->earliest, uint64_t, stretch))
        count++;
    return count;
}

static bool is_full_of_observations(const struct event_order *order)
{
    return order->observations.room - order->observations.nr_free == MAX_WAITING_OBSERVATIONS;
}

/* Takes in at least as many events as are left waiting, so that each is sorted but a few times. */
static void refill(struct event_order *order, const struct layout *layout, event_supplier *supply,
                   void *context)
{
    const uint32_t nr_left = order->nr_waiting - order->nr_ready;
    const uint32_t wanted = CLAMP(2 * nr_left, BATCH_EVENTS, MAX_WAITING_EVENTS);
    struct perf_event event;

    if (wanted > order->room) {
        order->room = wanted;
        order->waiting = g_renew(struct event_key, order->waiting, wanted);
        order->spare = g_renew(struct event_key, order->spare, wanted);
    }
    memmove(order->waiting, order->waiting + order->nr_ready, nr_left * sizeof(*order->waiting));
    order->nr_waiting = nr_left;
    while (order->nr_waiting < wanted && !is_full_of_observations(order) &&
           !(order->ended = !supply(context, &event))) {
        order->position++;
        if (is_delivered(&event))
            add_waiting(order, layout, &event);
    }
    sort_waiting(order);
    order->next = 0;
    order->nr_ready = count_ready(order);
}

static void deliver(struct event_order *order, const struct layout *layout, struct batch *batch)
{
    const uint32_t end = MIN(order->nr_ready, order->next + BATCH_EVENTS);
    struct samples *samples = &batch->samples;
    const uint64_t *rows[BATCH_EVENTS];
    size_t count = 0;

    samples_reserve(samples, BATCH_EVENTS);
    for (const struct event_key *key = order->waiting + order->next; key < order->waiting + end;
         key++) {
        struct event_pool *pool = key->is_sample ? &order->rows : &order->observations;

        pool->free[pool->nr_free++] = key->slot;
        if (key->is_sample) {
            samples->column[COLUMN_TIME][count] = key->time;
            rows[count++] = row_at(order, layout, key->slot);
        } else {
            g_array_append_vals(batch->observations, observation_at(order, key->slot), 1);
        }
    }
    for (size_t c = 0; c < layout->count; c++) {
        uint64_t *values = samples->column[layout->columns[c]];

        for (size_t i = 0; i < count; i++)
            values[i] = rows[i][c];
    }
    samples->count = count;
    order->last_time = order->waiting[end - 1].time;
    order->next = end;
}

int order_read(struct event_order *order, event_supplier *supply, void *context, uint32_t columns,
               struct batch *batch, struct diag *diag)
{
    const struct layout layout = layout_of(columns);

    while (order->next == order->nr_ready) {
        if (order->ended)
            return 0;

        const uint32_t nr_left = order->nr_waiting - order->nr_ready;

        if (nr_left == MAX_WAITING_EVENTS || is_full_of_observations(order))
            return diag_set(diag, -E2BIG,
                            "read a part of the recording, cut out with perf script --time, or "
                            "record with smaller buffers (perf record -m)",
                            "more than %s events are out of time order at once",
                            format_count(nr_left).text);
        refill(order, &layout, supply, context);
    }
    deliver(order, &layout, batch);
    return 1;
}

void order_rewind(struct event_order *order)
{
    pool_release(&order->rows);
    pool_release(&order->observations);
    g_free(order->waiting);
    g_free(order->spare);
    *order = (struct event_order){ .earliest = order->earliest, .timed = order->timed };
}

void order_release(struct event_order *order)
{
    order_rewind(order);
    g_array_unref(order->earliest);
}
