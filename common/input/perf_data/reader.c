/* common/input/perf_data/reader.c - deliver the samples and observations of a perf.data. */
#include <errno.h>

#include "common/base/units.h"
#include "common/input/perf/order.h"
#include "common/input/perf_data/header.h"

/* PERF_RECORD_MISC_LOST_SAMPLES_BPF: the user's own filter dropped them. */
enum {
    MISC_FILTERED = 1U << 15
};

struct perf_input {
    struct perf_header header;
    struct perf_records records;
    struct event_order order;
    uint64_t latest; /* the latest time so far in this pass */
    bool ended;

    /* From the first pass. */
    uint64_t start; /* the earliest time that is not 0 */
    uint64_t nr_samples, nr_malformed, nr_throttles;
    bool has_loss_totals;
};

/* Where an event came from. */
struct origin {
    struct perf_event_header header;
    struct declared_event *author; /* set for samples and observations */
    bool made_up;                  /* by perf, and so without a time */
};

static void mend_observation(struct perf_input *input, struct perf_event *event,
                             struct origin *origin)
{
    const struct perf_event_attr *attr = &origin->author->attr;
    struct observation *seen = &event->observation;
    const bool stamped = attr->sample_id_all && (attr->sample_type & PERF_SAMPLE_TIME);

    origin->made_up = stamped && (seen->time == 0 || seen->time == UINT64_MAX);
    if (!stamped || (origin->made_up && seen->kind == OBSERVED_LOSS))
        seen->time = input->latest;
    else if (origin->made_up)
        seen->time = 0;
    input->latest = MAX(input->latest, seen->time);

    /* A process that was already running has its own mappings listed, not its parent's. */
    if (seen->kind == OBSERVED_FORK && seen->pid == seen->tid &&
        (origin->made_up || (origin->header.misc & PERF_RECORD_MISC_FORK_EXEC)))
        event->kind = EVENT_OTHER;
    if (seen->kind == OBSERVED_LOSS && (!seen->loss.count || (origin->header.misc & MISC_FILTERED)))
        event->kind = EVENT_OTHER;
}

static bool decode_next(struct perf_input *input, struct perf_event *event, struct origin *origin)
{
    struct perf_record record;

    if (!perf_records_next(&input->records, &record))
        return false;
    *origin = (struct origin){ .header = record.header };
    if (record.header.type >= RECORD_FIRST_OF_TOOL) {
        event->kind = EVENT_OTHER;
        return true;
    }
    origin->author = declared_author(&input->header.events, &record);
    if (!origin->author) {
        event->kind = EVENT_MALFORMED;
        return true;
    }
    perf_decode(&origin->author->attr, origin->author->tally.stream, record.bytes, event);
    if (event->kind == EVENT_SAMPLE)
        input->latest = MAX(input->latest, event->sample.sample.value[COLUMN_TIME]);
    else if (event->kind == EVENT_OBSERVATION)
        mend_observation(input, event, origin);
    return true;
}

static void survey(struct perf_input *input, struct hold *hold)
{
    struct perf_event event;
    struct origin origin;
    uint64_t start = UINT64_MAX;

    while (decode_next(input, &event, &origin)) {
        uint64_t time = 0;

        input->nr_malformed += event.kind == EVENT_MALFORMED;
        input->nr_throttles += event.kind == EVENT_THROTTLE;
        if (event.kind == EVENT_SAMPLE) {
            struct event_tally *tally = &origin.author->tally;

            time = event.sample.sample.value[COLUMN_TIME];
            input->nr_samples++;
            tally->nr_samples++;
            tally->nr_addressed += event.sample.sample.value[COLUMN_ADDRESS] != 0;
            /* An event without times is no stream of a timed input, and must not hold it up. */
            if (!(tally->columns & COLUMN_BIT(COLUMN_TIME)))
                event.kind = EVENT_OTHER;
            else
                start = MIN(start, time);
        } else if (event.kind == EVENT_OBSERVATION) {
            time = event.observation.time;
            start = time ? MIN(start, time) : start;
            if (origin.made_up && origin.header.type == PERF_RECORD_LOST_SAMPLES)
                input->has_loss_totals = true;
        }
        order_note(&input->order, &event);
        hold_near(hold, input->records.at);
    }
    input->start = start;
}

/*
 * The kernel reports what a buffer dropped, of all the events that share it. Recent perf adds
 * each event's exact total at the end, which counts the same records again.
 */
static bool assign_loss(const struct perf_input *input, const struct origin *origin,
                        struct observation *seen)
{
    const struct declared_event *author = origin->author;

    if (origin->header.type == PERF_RECORD_LOST) {
        seen->loss.stream = MAX(author->tally.stream, 0);
        return !input->has_loss_totals;
    }
    if (author->tally.stream != NO_STREAM)
        return true;
    seen->loss.stream = LOSS_OF_OBSERVATIONS;
    return origin->made_up && author->attr.mmap && !author->tally.nr_samples;
}

static bool supply(void *context, struct perf_event *event)
{
    struct perf_input *input = context;
    struct origin origin;

    if (!decode_next(input, event, &origin))
        return false;
    if (event->kind == EVENT_SAMPLE && origin.author->tally.stream == NO_STREAM) {
        event->kind = EVENT_OTHER;
    } else if (event->kind == EVENT_OBSERVATION) {
        struct observation *seen = &event->observation;

        seen->time = MAX(seen->time, input->start);
        if (seen->kind == OBSERVED_LOSS && !assign_loss(input, &origin, seen))
            event->kind = EVENT_OTHER;
    }
    return true;
}

#define SPE_HINT                                                                                   \
    "have perf decode them: perf script -i FILE --itrace=M " PERF_SCRIPT_FIELDS                    \
    ",data_src,weight,ip > samples.txt"

static int explain_no_stream(const struct perf_input *input, bool truncated, struct diag *diag)
{
    if (input->header.has_spe)
        return diag_set(diag, -ENOTSUP, SPE_HINT, "the perf.data holds raw Arm SPE packets");
    if (input->header.heads_directory && !input->nr_samples)
        return diag_set(diag, -ENOTSUP, PERF_FOLDER_HINT,
                        "the samples of perf record --threads are in the files beside this one");
    if (truncated && !input->nr_samples)
        return diag_set(diag, -EINVAL, "copy the file again, or record it again",
                        "the perf.data is cut or damaged before its first sample");
    return diag_set(diag, -ENODATA, PERF_RECORD_HINT,
                    "the perf.data has %s sample%s and no data addresses",
                    format_count(input->nr_samples).text, input->nr_samples == 1 ? "" : "s");
}

static void warn(const struct perf_input *input, struct diag *diag)
{
    if (input->header.cut || input->records.broken)
        diag_warn(diag, "the perf.data is cut, damaged or unfinished; the records up to there "
                        "are used");
    if (input->nr_malformed)
        diag_warn(diag, "damaged records of the perf.data (%s) are left out",
                  format_count(input->nr_malformed).text);
    if (input->header.has_spe)
        diag_warn(diag, "raw Arm SPE packets are left out; " SPE_HINT);
}

static void rewind_input(void *state)
{
    struct perf_input *input = state;

    perf_records_rewind(&input->records);
    order_rewind(&input->order);
    input->latest = 0;
    input->ended = false;
}

static void close_input(void *state)
{
    struct perf_input *input = state;

    declared_release(&input->header.events);
    perf_records_release(&input->records);
    order_release(&input->order);
    g_free(input);
}

static int open_input(struct file_bytes file, struct input_info *info, void **state,
                      struct diag *diag)
{
    struct perf_input *input = g_new0(struct perf_input, 1);
    int err = perf_header_read(file, &input->header, diag);

    perf_records_init(&input->records, input->header.data);
    order_init(&input->order);
    if (!err) {
        survey(input, &info->hold);
        info->truncated = input->header.cut || input->records.broken || input->nr_malformed;
        err = streams_choose(input->header.events.all, info, diag);
    }
    if (!err && info->nr_streams == 0)
        err = explain_no_stream(input, info->truncated, diag);
    if (err) {
        close_input(input);
        return err;
    }
    warn(input, diag);
    g_strlcpy(info->source, "perf.data", sizeof(info->source));
    order_seal(&input->order, info->columns & COLUMN_BIT(COLUMN_TIME));
    rewind_input(input);
    *state = input;
    return 0;
}

static int read_batch(void *state, uint32_t columns, struct batch *batch, struct diag *diag)
{
    struct perf_input *input = state;
    const int result = order_read(&input->order, supply, input, columns, batch, diag);

    if (result != 0 || input->ended || !input->nr_throttles)
        return result;

    /* As in a trace, the last observation counts the times that the kernel paused sampling. */
    const struct observation end = {
        .kind = OBSERVED_END,
        .time = input->order.last_time + (input->order.last_time < UINT64_MAX),
        .values = json_pack("{sI}", "throttles", (json_int_t)input->nr_throttles),
    };

    input->ended = true;
    g_array_append_val(batch->observations, end);
    return 1;
}

static size_t position(const void *state)
{
    return ((const struct perf_input *)state)->records.at;
}

const struct reader_ops perf_data_reader = {
    .recognises = perf_header_has_magic,
    .open = open_input,
    .read = read_batch,
    .position = position,
    .rewind = rewind_input,
    .close = close_input,
};
