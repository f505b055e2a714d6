/* record/scribe/scribe.h - finish what the follower delivers, count it, and write it to the trace.
 */
#ifndef RECORD_SCRIBE_SCRIBE_H
#define RECORD_SCRIBE_SCRIBE_H

#include "common/trace/writer.h"
#include "record/names/namer.h"
#include "record/scribe/anonymize.h"
#include "record/scribe/nodes.h"
#include "record/scribe/recent.h"
#include "record/scribe/tsc.h"
#include "record/sources/choice.h"
#include "record/sources/page_sizes.h"
#include "record/totals.h"

struct scribe {
    struct follower *follower;
    const struct source_choice *source;
    struct record_totals *totals;
    bool anonymizes;

    /* Owned. */
    struct page_sizes *page_sizes; /* may be NULL */
    struct namer *namer;           /* may be NULL */
    struct trace_writer *writer;
    struct tsc tsc;
    struct anonymizer anonymizer;
    struct recent recent;
    struct node_batch node_batch;
    uint64_t unwritten[MAX_STREAMS]; /* samples left out since their loss was last written */
};

struct follower_sink scribe_sink(struct scribe *scribe);

/* Writes the samples that wait for their nodes. Call it before sleeping: pages may move. */
void scribe_settle(struct scribe *scribe);

/* Writes an observation at the follower's time. Takes `values`. */
void scribe_write(struct scribe *scribe, enum observation_kind kind, json_t *values);

/* Writes the names that have been found; with `is_last`, waits for all. */
void scribe_write_names(struct scribe *scribe, bool is_last);

/* Writes the loss of the samples that the writer had no room for. */
void scribe_write_loss(struct scribe *scribe);

/* Ties the TSC to the system's clocks anew. */
void scribe_write_clock(struct scribe *scribe);

void scribe_release(struct scribe *scribe);

#endif
