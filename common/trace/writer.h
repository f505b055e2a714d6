/* common/trace/writer.h - write a trace, chunk by chunk. */
#ifndef COMMON_TRACE_WRITER_H
#define COMMON_TRACE_WRITER_H

#include "common/base/output.h"
#include "common/events/observation.h"
#include "common/events/samples.h"

/*
 * Events come in time order, stamped in TSC ticks. A full chunk is flushed at once. After a
 * failed write, everything else is dropped and flush and finish return the error, whose cause
 * is in the diag given at the start.
 */
struct trace_writer;

/* Writes the header. The output and the diag stay the caller's, and must outlive the writer. */
struct trace_writer *trace_writer_new(struct output *output, const json_t *header,
                                      struct diag *diag);

/* Of the memory that flushed chunks take until they are written. */
struct backlog_limits {
    uint64_t samples; /* from here on there is no room for samples */
    uint64_t all;     /* from here on a flush fails with -ENOBUFS */
};

/*
 * Leaves compressing and writing to a thread, so that no call waits for the output but rejoin,
 * finish and free. False, with nothing changed, if no thread can be started.
 */
bool trace_writer_detach(struct trace_writer *writer, struct backlog_limits limits);

/* Waits until the thread has written all that was flushed, and ends it. */
void trace_writer_rejoin(struct trace_writer *writer);

/* While this is false, leave samples out and count them as lost. Observations are still taken. */
bool trace_writer_has_room(const struct trace_writer *writer);

/* Returns the thread's CPU time since the last call. */
uint64_t trace_writer_take_cost(struct trace_writer *writer);

void trace_write_sample(struct trace_writer *writer, const struct sample *sample);
void trace_write_observation(struct trace_writer *writer, const struct observation *observation);

/* Makes a chunk of what is pending. Returns 0 or -errno. */
int trace_writer_flush(struct trace_writer *writer);

/* Flushes and writes the index, which marks the trace as whole. Returns 0 or -errno. */
int trace_writer_finish(struct trace_writer *writer);

/* Returns the error of an earlier write, or 0. */
int trace_writer_error(struct trace_writer *writer);

/* Not while it is detached. */
uint64_t trace_writer_size(const struct trace_writer *writer);
void trace_writer_free(struct trace_writer *writer);

#endif
