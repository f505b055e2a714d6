#include "common/trace/writer.h"

#include <errno.h>
#include <stdatomic.h>

#include "common/base/clock.h"
#include "common/trace/packer.h"
#include "common/trace/records.h"

enum {
    CHUNK_TEXT_BYTES = 1 << 22,
    FIRST_CAPACITY = 256
};

struct trace_writer {
    struct diag *diag;
    int error;
    struct chunk *chunk; /* in the making */
    struct backlog_limits limits;
    GThread *thread; /* NULL while the caller does the writing */

    /* Whoever writes owns these; the diag is anyone's once `failure` is set. */
    struct packer *packer;
    struct diag failure_diag;

    /* Shared. */
    GAsyncQueue *queue; /* struct chunk; the writer itself ends the thread */
    _Atomic(struct chunk *) spare;
    _Atomic uint64_t backlog; /* the memory of the chunks that are queued or being written */
    _Atomic uint64_t cost_ns;
    _Atomic int failure;
};

static struct chunk *fresh_chunk(struct trace_writer *writer)
{
    struct chunk *chunk = atomic_exchange(&writer->spare, NULL);

    if (!chunk) {
        chunk = g_new0(struct chunk, 1);
        chunk->observations = g_string_new(NULL);
    }
    chunk->nr_samples = 0;
    chunk->first = UINT64_MAX;
    g_string_truncate(chunk->observations, 0);
    return chunk;
}

static void chunk_free(struct chunk *chunk)
{
    if (!chunk)
        return;
    g_free(chunk->samples);
    g_string_free(chunk->observations, TRUE);
    g_free(chunk);
}

static uint64_t memory_of(const struct chunk *chunk)
{
    return chunk->capacity * sizeof(struct sample) + chunk->observations->allocated_len;
}

struct trace_writer *trace_writer_new(struct output *output, const json_t *header,
                                      struct diag *diag)
{
    struct trace_writer *writer = g_new0(struct trace_writer, 1);
    g_autofree char *text = json_dumps(header, JSON_COMPACT);

    writer->diag = diag;
    writer->limits = (struct backlog_limits){ UINT64_MAX, UINT64_MAX };
    writer->chunk = fresh_chunk(writer);
    writer->packer = packer_new(output);
    writer->error = packer_write_header(writer->packer, text, diag);
    return writer;
}

/* Takes the chunk, and keeps it as the spare. */
static void write_chunk(struct trace_writer *writer, struct chunk *chunk)
{
    const uint64_t memory = memory_of(chunk);

    if (!writer->failure)
        writer->failure = packer_write_chunk(writer->packer, chunk, &writer->failure_diag);
    chunk_free(atomic_exchange(&writer->spare, chunk));
    writer->backlog -= memory;
}

static void *work(void *context)
{
    struct trace_writer *writer = context;
    uint64_t spent = 0;

    for (void *chunk; (chunk = g_async_queue_pop(writer->queue)) != writer;) {
        write_chunk(writer, chunk);

        const uint64_t now = clock_spent();

        writer->cost_ns += now - spent;
        spent = now;
    }
    return NULL;
}

bool trace_writer_detach(struct trace_writer *writer, struct backlog_limits limits)
{
    writer->limits = limits;
    writer->queue = g_async_queue_new();
    writer->thread = g_thread_try_new("writer", work, writer, NULL);
    return writer->thread != NULL;
}

bool trace_writer_has_room(const struct trace_writer *writer)
{
    return atomic_load_explicit(&writer->backlog, memory_order_relaxed) < writer->limits.samples;
}

static void added_event(struct trace_writer *writer, uint64_t time)
{
    struct chunk *chunk = writer->chunk;

    chunk->first = MIN(chunk->first, time);
    chunk->last = time;
    if (chunk->nr_samples == CHUNK_SAMPLES || chunk->observations->len >= CHUNK_TEXT_BYTES)
        trace_writer_flush(writer);
}

void trace_write_sample(struct trace_writer *writer, const struct sample *sample)
{
    struct chunk *chunk = writer->chunk;

    if (chunk->nr_samples == chunk->capacity) {
        chunk->capacity = MAX(2 * chunk->capacity, FIRST_CAPACITY);
        chunk->samples = g_renew(struct sample, chunk->samples, chunk->capacity);
    }
    chunk->samples[chunk->nr_samples++] = *sample;
    added_event(writer, sample->value[COLUMN_TIME]);
}

void trace_write_observation(struct trace_writer *writer, const struct observation *observation)
{
    record_append(writer->chunk->observations, observation);
    added_event(writer, observation->time);
}

int trace_writer_flush(struct trace_writer *writer)
{
    struct chunk *chunk = writer->chunk;

    if (!chunk->nr_samples && !chunk->observations->len)
        return trace_writer_error(writer);
    if (!trace_writer_error(writer) && writer->backlog >= writer->limits.all)
        writer->error = diag_set(writer->diag, -ENOBUFS, "write the trace to a faster disk",
                                 "the recording ends early: %s wait to be written",
                                 format_size(writer->backlog).text);
    if (writer->error) {
        chunk_free(chunk);
    } else {
        writer->backlog += memory_of(chunk);
        if (writer->thread)
            g_async_queue_push(writer->queue, chunk);
        else
            write_chunk(writer, chunk);
    }
    writer->chunk = fresh_chunk(writer);
    return trace_writer_error(writer);
}

void trace_writer_rejoin(struct trace_writer *writer)
{
    if (!writer->thread)
        return;
    g_async_queue_push(writer->queue, writer);
    g_thread_join(g_steal_pointer(&writer->thread));
}

int trace_writer_finish(struct trace_writer *writer)
{
    trace_writer_rejoin(writer);
    if (!trace_writer_flush(writer))
        writer->error = packer_write_index(writer->packer, writer->diag);
    return writer->error;
}

int trace_writer_error(struct trace_writer *writer)
{
    if (!writer->error && writer->failure)
        writer->error = diag_set(writer->diag, writer->failure, writer->failure_diag.remedy, "%s",
                                 writer->failure_diag.cause);
    return writer->error;
}

uint64_t trace_writer_take_cost(struct trace_writer *writer)
{
    return atomic_exchange(&writer->cost_ns, 0);
}

uint64_t trace_writer_size(const struct trace_writer *writer)
{
    return packer_size(writer->packer);
}

void trace_writer_free(struct trace_writer *writer)
{
    if (!writer)
        return;
    trace_writer_rejoin(writer);
    g_clear_pointer(&writer->queue, g_async_queue_unref);
    packer_free(writer->packer);
    chunk_free(writer->chunk);
    chunk_free(writer->spare);
    g_free(writer);
}
