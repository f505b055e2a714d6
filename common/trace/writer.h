/* common/trace/writer.h - write a trace, chunk by chunk. */
#ifndef COMMON_TRACE_WRITER_H
#define COMMON_TRACE_WRITER_H

#include "common/base/output.h"
#include "common/events/observation.h"
#include "common/events/samples.h"

/*
 * Events come in time order, stamped in TSC ticks. A full chunk is written at once. After a
 * failed write, everything else is dropped and flush and finish return the error, whose cause
 * is in the diag given at the start.
 */
struct trace_writer;

/* Writes the header. The output and the diag stay the caller's, and must outlive the writer. */
struct trace_writer *trace_writer_new(struct output *output, const json_t *header,
                                      struct diag *diag);

void trace_write_sample(struct trace_writer *writer, const struct sample *sample);
void trace_write_observation(struct trace_writer *writer, const struct observation *observation);

/* Writes what is pending as a chunk. Returns 0 or -errno. */
int trace_writer_flush(struct trace_writer *writer);

/* Flushes and writes the index, which marks the trace as whole. Returns 0 or -errno. */
int trace_writer_finish(struct trace_writer *writer);

/* Returns the error of an earlier write, or 0. */
int trace_writer_error(const struct trace_writer *writer);

uint64_t trace_writer_size(const struct trace_writer *writer);
void trace_writer_free(struct trace_writer *writer);

#endif
