/*
 * common/input/perf/order.h - put a file's events in time order, holding few of them at once.
 *
 * perf empties one CPU's buffer after another, so a file is in order only from round to round,
 * and a late record can break even that. A first pass notes the earliest time in each stretch of
 * the file. Later passes then know exactly which events nothing further on can precede.
 */
#ifndef COMMON_INPUT_PERF_ORDER_H
#define COMMON_INPUT_PERF_ORDER_H

#include "common/input/reader.h"
#include "common/perf/decode.h"

/* Together they keep the memory of what waits under 800 MiB. */
enum {
    MAX_WAITING_EVENTS = 1 << 22,
    MAX_WAITING_OBSERVATIONS = 1 << 20
};

/* Gives the file's next event; false at its end. Only samples and observations are delivered. */
typedef bool event_supplier(void *context, struct perf_event *event);

/* Of an event that waits: only these are sorted. */
struct event_key {
    uint64_t time;
    uint32_t slot; /* among the rows or the observations */
    uint32_t is_sample;
};

/* Slots of one size, which are used again. */
struct event_pool {
    uint8_t *slots;
    uint32_t *free; /* a stack */
    uint32_t nr_free, room;
};

struct event_order {
    GArray *earliest; /* uint64_t: in each stretch; once sealed, in it or any later one */
    bool timed;
    uint64_t position;   /* events noted, or supplied in this pass */
    uint64_t nr_samples; /* supplied in this pass */
    uint64_t last_time;  /* delivered in this pass */

    struct event_pool rows; /* of a sample's columns that are asked for, but its time */
    struct event_pool observations;
    struct event_key *waiting, *spare;
    uint32_t nr_waiting, room;
    uint32_t next, nr_ready;
    bool ended;
};

void order_init(struct event_order *order);

/* The first pass calls this for every event that the supplier will give, of whatever kind. */
void order_note(struct event_order *order, const struct perf_event *event);

/* Ends the first pass. Unless `timed`, the file's order stays and times are sample indexes. */
void order_seal(struct event_order *order, bool timed);

/* Does the work of reader_ops.read. The columns stay the same throughout a pass. */
int order_read(struct event_order *order, event_supplier *supply, void *context, uint32_t columns,
               struct batch *batch, struct diag *diag);

void order_rewind(struct event_order *order);
void order_release(struct event_order *order);

#endif
