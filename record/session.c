#include "record/session.h"

#include <errno.h>
#include <numaif.h>
#include <sched.h>

#include "common/base/text.h"
#include "common/clock/clock.h"
#include "common/trace/writer.h"
#include "record/anonymize.h"
#include "record/counters.h"
#include "record/header.h"
#include "record/snapshot.h"
#include "record/sources/choice.h"
#include "record/sources/coverage.h"
#include "record/sources/page_sizes.h"

/* Under a second, so that a chunk reaches the file every second even after a late wake-up. */
#define FLUSH_INTERVAL (900 * NS_PER_MS)
#define COUNTER_INTERVAL (100 * NS_PER_MS)

#define COLUMNS_OF_EVERY_SOURCE                                                                    \
    (COLUMN_BIT(COLUMN_TIME) | COLUMN_BIT(COLUMN_ADDRESS) | COLUMN_BIT(COLUMN_PID) |               \
     COLUMN_BIT(COLUMN_TID) | COLUMN_BIT(COLUMN_CPU) | COLUMN_BIT(COLUMN_PERIOD) |                 \
     COLUMN_BIT(COLUMN_STREAM))

struct session {
    const struct record_options *options;
    struct workload *workload;
    struct record_totals *totals;
    struct diag *diag;

    struct host host;
    struct source_choice source;
    struct counters *counters;
    struct page_sizes *page_sizes;
    struct topology topology;
    struct cgroup cgroup;
    struct tsc tsc;
    struct follower follower;
    struct output output;
    struct trace_writer *writer;
    struct anonymizer anonymizer;
};

static void add_first_touches(struct source_plan *plan)
{
    struct event_request *event = source_plan_add(plan, "page-faults", "faults", ROLE_FIRST_TOUCH);

    event->ring_bytes = 2 * MIB;
    event->attr = (struct perf_event_attr){
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_PAGE_FAULTS,
        .sample_period = 1,
        .sample_type = PERF_SAMPLE_ADDR,
        .exclude_kernel = 1,
        .exclude_hv = 1,
    };
}

static uint64_t node_column(uint32_t tid, uint64_t address)
{
    void *page = (void *)(address & ~(uint64_t)(BASE_PAGE_SIZE - 1));
    int node = -1;

    move_pages((int)tid, 1, &page, NULL, &node, 0);
    return node < 0 ? 0 : (uint64_t)node + 1;
}

static void on_sample(void *context, struct perf_sample *sample)
{
    struct session *session = context;
    struct follower *follower = &session->follower;
    uint64_t *value = sample->sample.value;
    const struct space *space = spaces_find(&follower->spaces, (uint32_t)value[COLUMN_PID]);
    const bool is_access = session->source.plan.streams[value[COLUMN_STREAM]].role == ROLE_ACCESS;

    if (is_access) {
        if (!session->source.ops->finish_sample(session->source.state, &follower->spaces, sample))
            return;
        session->totals->samples++;
        session->totals->usable_samples += address_is_usable(value[COLUMN_ADDRESS]);
        session->totals->scored_samples +=
            address_is_usable(value[COLUMN_ADDRESS]) &&
            source_plan_scores(&session->source.plan, value[COLUMN_STREAM]);
    }
    if (space && address_is_usable(value[COLUMN_ADDRESS])) {
        if (is_access)
            follower_note_access(follower, space->pid, value[COLUMN_ADDRESS]);
        else
            follower_note_touch(follower, space->pid);
        if (is_access && (session->source.plan.columns & COLUMN_BIT(COLUMN_NODE)))
            value[COLUMN_NODE] = node_column(space_live_thread(space), value[COLUMN_ADDRESS]);
        if (is_access && session->page_sizes && !value[COLUMN_PAGE_SIZE])
            value[COLUMN_PAGE_SIZE] =
                page_sizes_find(session->page_sizes, space, value[COLUMN_ADDRESS]);
        if (!regions_find(&space->regions, value[COLUMN_ADDRESS]))
            follower_want_scan(follower);
    }
    value[COLUMN_TIME] = tsc_stamp(&session->tsc, value[COLUMN_TIME]);
    trace_write_sample(session->writer, &sample->sample);
}

static void on_observation(void *context, const struct observation *observation)
{
    struct session *session = context;
    struct observation stamped = *observation;

    if (observation->kind == OBSERVED_EXEC || observation->kind == OBSERVED_EXIT)
        page_sizes_forget(session->page_sizes, observation->pid);
    if (observation->kind == OBSERVED_LOSS) {
        const int32_t stream = observation->loss.stream;

        if (stream == LOSS_OF_OBSERVATIONS)
            session->totals->lost_observations += observation->loss.count;
        else if (session->source.plan.streams[stream].role == ROLE_FIRST_TOUCH)
            session->totals->lost_touches += observation->loss.count;
        else
            session->totals->lost += observation->loss.count;
    }
    if (session->options->anonymize)
        anonymize_observation(&session->anonymizer, &stamped);
    stamped.time = tsc_stamp(&session->tsc, observation->time);
    trace_write_observation(session->writer, &stamped);
}

/* Takes `values`. */
static void write_values(struct session *session, enum observation_kind kind, json_t *values)
{
    on_observation(session, &(struct observation){
                                .kind = kind, .time = session->follower.time, .values = values });
    json_decref(values);
}

static void write_snapshot(struct session *session)
{
    write_values(session, OBSERVED_SNAPSHOT,
                 snapshot_take(&session->cgroup, "/proc", &session->follower.spaces));
}

static void write_counters(struct session *session)
{
    json_t *values = json_pack("{sI}", "cpu_ns", (json_int_t)follower_cpu_ns(&session->follower));

    counters_read(session->counters, values);
    write_values(session, OBSERVED_COUNTERS, values);
}

static void write_clock(struct session *session)
{
    tsc_renew(&session->tsc);
    write_values(session, OBSERVED_CLOCK,
                 json_pack("{sIsIsI}", "tsc", (json_int_t)session->tsc.pair.tsc, "monotonic_raw_ns",
                           (json_int_t)session->tsc.pair.ns, "realtime_ns",
                           (json_int_t)clock_read(CLOCK_REALTIME)));
}

static void flush(struct session *session)
{
    write_clock(session);
    trace_writer_flush(session->writer);
}

static int pin_recorder(uint64_t cpu, struct diag *diag)
{
    cpu_set_t *set = CPU_ALLOC(cpu + 1);
    const size_t size = CPU_ALLOC_SIZE(cpu + 1);

    CPU_ZERO_S(size, set);
    CPU_SET_S(cpu, size, set);

    const int err = sched_setaffinity(0, size, set);

    CPU_FREE(set);
    return err ? diag_set(diag, -EINVAL, "choose a CPU that 'taskset -cp $$' lists",
                          "--cpu: the recorder may not run on CPU %s", format_count(cpu).text)
               : 0;
}

static int plan_events(struct session *session)
{
    const struct record_options *options = session->options;

    host_read(&session->host, options->root);

    const int err = source_choose(&session->source, &session->host, options->source,
                                  &options->request, session->diag);

    if (err)
        return err;
    session->totals->source = session->source.ops->name;
    g_strlcpy(session->totals->source_reason, session->source.reason,
              sizeof(session->totals->source_reason));
    session->page_sizes = page_sizes_new("");
    if (session->page_sizes)
        session->source.plan.columns |= COLUMN_BIT(COLUMN_PAGE_SIZE);
    add_first_touches(&session->source.plan);
    session->source.plan.columns |= COLUMNS_OF_EVERY_SOURCE;
    if (topology_memory_nodes(&session->topology) > 1)
        session->source.plan.columns |= COLUMN_BIT(COLUMN_NODE);
    return 0;
}

/* Does all that can fail before the workload runs. */
static int prepare(struct session *session)
{
    const struct record_options *options = session->options;
    struct diag *diag = session->diag;
    struct diag aside = { 0 };
    int err = options->cpu == UINT64_MAX ? 0 : pin_recorder(options->cpu, diag);

    if (topology_read(&session->topology, TOPOLOGY_NODE_DIR, &aside) < 0)
        diag_warn(diag, "recording without the NUMA topology: %s", aside.cause);
    if (!err)
        err = plan_events(session);
    if (!err)
        err = output_open(&session->output, options->output, 0600, diag);
    if (err)
        return err;
    if (cgroup_find(&session->cgroup, "", session->workload->pid, &aside) < 0)
        diag_warn(diag, "recording without memory.stat: %s", aside.cause);
    tsc_init(&session->tsc);
    err = follower_open(&session->follower, session->workload->pid, session->source.plan.events,
                        session->source.plan.nr_events,
                        (struct follower_sink){ on_sample, on_observation, session }, diag);
    if (err)
        return err;
    if (!options->no_counters)
        session->counters = counters_open(&session->host, session->workload->pid, diag);
    tsc_stamp(&session->tsc, session->follower.time);

    json_auto_t *header = header_build(&(struct header_facts){
        options->name, options->command, session->source.ops->name, &session->source.plan,
        &session->tsc, &session->cgroup, &session->topology });

    json_object_set_new(header, "source_reason", text_json(session->source.reason));
    if (options->anonymize)
        anonymize_header(header);
    session->writer = trace_writer_new(&session->output, header, diag);
    write_clock(session);
    write_snapshot(session);
    return trace_writer_error(session->writer);
}

static void run(struct session *session, void (*warn)(struct diag *diag))
{
    const struct record_options *options = session->options;
    struct follower *follower = &session->follower;
    const uint64_t end = options->duration ? follower->start + options->duration : UINT64_MAX;
    struct chore {
        void (*run)(struct session *session);
        uint64_t interval, due;
    } chores[] = {
        { write_snapshot, options->snapshot_interval,
          follower->start + options->snapshot_interval },
        { write_counters, COUNTER_INTERVAL, follower->start },
        { flush, FLUSH_INTERVAL, follower->start + FLUSH_INTERVAL },
    };

    while (workload_check(session->workload, session->diag) == WORKLOAD_RUNNING &&
           clock_now() < end) {
        const uint64_t now = clock_now();
        uint64_t deadline = end;

        for (struct chore *chore = chores; chore < chores + G_N_ELEMENTS(chores); chore++) {
            if (chore->due <= now) {
                chore->run(session);
                chore->due += ((now - chore->due) / chore->interval + 1) * chore->interval;
            }
            deadline = MIN(deadline, chore->due);
        }
        if (trace_writer_error(session->writer))
            return;
        warn(session->diag);
        follower_advance(follower, session->workload->events, deadline);
    }
}

static int finish(struct session *session)
{
    struct follower *follower = &session->follower;
    const struct workload *workload = session->workload;
    json_t *end = json_object();

    follower_stop(follower);
    write_snapshot(session);
    write_counters(session);
    write_clock(session);
    json_object_set_new(end, "throttles", json_integer((json_int_t)follower->nr_throttles));
    json_object_set_new(end, "sampled_ns",
                        coverage_audit(&session->source.plan, follower, session->diag));
    counters_audit(session->counters, session->diag);
    if (workload->first_exited) {
        json_object_set_new(end, "status", json_integer(workload->status));
        json_object_set_new(end, "largest_rss", json_integer((json_int_t)workload->largest_rss));
    }
    write_values(session, OBSERVED_END, end);

    const int err = trace_writer_finish(session->writer);

    session->totals->duration_ns = follower->time - follower->start;
    session->totals->bytes = trace_writer_size(session->writer);
    return err;
}

int session_record(const struct record_options *options, struct workload *workload,
                   struct record_totals *totals, void (*warn)(struct diag *diag), struct diag *diag)
{
    g_autofree struct session *session = g_new(struct session, 1);

    *session = (struct session){
        .options = options, .workload = workload, .totals = totals, .diag = diag
    };

    int err = prepare(session);

    if (!err)
        err = workload_start(workload, diag);
    /* Only now, so that a mistyped command does not push an earlier trace aside. */
    if (!err)
        err = output_publish(&session->output, true, diag);
    if (!err) {
        run(session, warn);
        err = finish(session);
    }
    trace_writer_free(session->writer);
    anonymizer_release(&session->anonymizer);
    output_close(&session->output);
    follower_close(&session->follower);
    cgroup_release(&session->cgroup);
    topology_release(&session->topology);
    counters_close(session->counters);
    page_sizes_free(session->page_sizes);
    source_release(&session->source);
    host_release(&session->host);
    return err;
}
