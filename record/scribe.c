#include "record/scribe.h"

#include <numaif.h>

#include "common/clock/clock.h"

static uint64_t node_column(uint32_t tid, uint64_t address)
{
    void *page = (void *)(address & ~(uint64_t)(BASE_PAGE_SIZE - 1));
    int node = -1;

    move_pages((int)tid, 1, &page, NULL, &node, 0);
    return node < 0 ? 0 : (uint64_t)node + 1;
}

static void on_sample(void *context, struct perf_sample *sample)
{
    struct scribe *scribe = context;
    struct follower *follower = scribe->follower;
    struct spending *spending = &scribe->totals->overhead.spending;
    uint64_t *value = sample->sample.value;
    const struct space *space = spaces_find(&follower->spaces, (uint32_t)value[COLUMN_PID]);
    const bool is_access = scribe->source->plan.streams[value[COLUMN_STREAM]].role == ROLE_ACCESS;

    spending->nr_samples += is_access;
    spending->nr_touches += !is_access;
    if (is_access) {
        if (!scribe->source->ops->finish_sample(scribe->source->state, &follower->spaces, sample))
            return;
        scribe->totals->samples++;
        scribe->totals->usable_samples += address_is_usable(value[COLUMN_ADDRESS]);
        scribe->totals->scored_samples +=
            address_is_usable(value[COLUMN_ADDRESS]) &&
            source_plan_scores(&scribe->source->plan, value[COLUMN_STREAM]);
    }
    if (space && address_is_usable(value[COLUMN_ADDRESS])) {
        if (is_access)
            follower_note_access(follower, space->pid, value[COLUMN_ADDRESS]);
        else
            follower_note_touch(follower, space->pid);
        if (is_access && (scribe->source->plan.columns & COLUMN_BIT(COLUMN_NODE)))
            value[COLUMN_NODE] = node_column(space_live_thread(space), value[COLUMN_ADDRESS]);
        if (is_access && scribe->page_sizes && !value[COLUMN_PAGE_SIZE])
            value[COLUMN_PAGE_SIZE] =
                page_sizes_find(scribe->page_sizes, space, value[COLUMN_ADDRESS]);
        if (is_access && scribe->namer) {
            namer_ask(scribe->namer, space, NAME_OF_CODE, value[COLUMN_IP]);
            namer_ask(scribe->namer, space, NAME_OF_DATA, value[COLUMN_ADDRESS]);
        }
        if (!regions_find(&space->regions, value[COLUMN_ADDRESS]))
            follower_want_scan(follower);
    }
    value[COLUMN_TIME] = tsc_stamp(&scribe->tsc, value[COLUMN_TIME]);
    trace_write_sample(scribe->writer, &sample->sample);
}

static void on_observation(void *context, const struct observation *observation)
{
    struct scribe *scribe = context;
    struct observation stamped = *observation;

    if (observation->kind == OBSERVED_EXEC || observation->kind == OBSERVED_EXIT)
        page_sizes_forget(scribe->page_sizes, observation->pid);
    if (observation->kind == OBSERVED_ALLOCATE && scribe->namer)
        namer_ask_callers(scribe->namer, spaces_find(&scribe->follower->spaces, observation->pid),
                          &observation->allocation);
    if (observation->kind == OBSERVED_LOSS) {
        const int32_t stream = observation->loss.stream;

        if (stream == LOSS_OF_OBSERVATIONS)
            scribe->totals->lost_observations += observation->loss.count;
        else if (scribe->source->plan.streams[stream].role == ROLE_FIRST_TOUCH)
            scribe->totals->lost_touches += observation->loss.count;
        else
            scribe->totals->lost += observation->loss.count;
    }
    if (scribe->anonymizes)
        anonymize_observation(&scribe->anonymizer, &stamped);
    stamped.time = tsc_stamp(&scribe->tsc, observation->time);
    trace_write_observation(scribe->writer, &stamped);
}

void scribe_write(struct scribe *scribe, enum observation_kind kind, json_t *values)
{
    on_observation(scribe, &(struct observation){
                               .kind = kind, .time = scribe->follower->time, .values = values });
    json_decref(values);
}

void scribe_write_names(struct scribe *scribe, bool is_last)
{
    if (!scribe->namer)
        return;
    (is_last ? namer_finish : namer_submit)(scribe->namer);
    for (json_t *names; (names = namer_take(scribe->namer));)
        scribe_write(scribe, OBSERVED_NAMES, names);
    account_add(&scribe->totals->overhead.account, ACTIVITY_NAMES, namer_take_cost(scribe->namer));
}

void scribe_write_clock(struct scribe *scribe)
{
    tsc_renew(&scribe->tsc);
    scribe_write(scribe, OBSERVED_CLOCK,
                 json_pack("{sIsIsI}", "tsc", (json_int_t)scribe->tsc.pair.tsc, "monotonic_raw_ns",
                           (json_int_t)scribe->tsc.pair.ns, "realtime_ns",
                           (json_int_t)clock_read(CLOCK_REALTIME)));
}

struct follower_sink scribe_sink(struct scribe *scribe)
{
    return (struct follower_sink){ on_sample, on_observation, scribe };
}

void scribe_release(struct scribe *scribe)
{
    trace_writer_free(scribe->writer);
    namer_free(scribe->namer);
    anonymizer_release(&scribe->anonymizer);
    page_sizes_free(scribe->page_sizes);
}
