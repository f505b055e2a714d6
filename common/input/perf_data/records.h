/* common/input/perf_data/records.h - split a perf.data's data into records, unpacking as needed. */
#ifndef COMMON_INPUT_PERF_DATA_RECORDS_H
#define COMMON_INPUT_PERF_DATA_RECORDS_H

#include <linux/perf_event.h>
#include <zstd.h>

#include "common/input/reader.h"
#include "common/perf/cursor.h"

/* The records that perf adds to the kernel's. */
enum tool_record {
    RECORD_FIRST_OF_TOOL = 64,
    RECORD_ATTR = 64,
    RECORD_TRACING_DATA = 66,
    RECORD_AUXTRACE_INFO = 70,
    RECORD_AUXTRACE = 71,
    RECORD_EVENT_UPDATE = 78,
    RECORD_FEATURE = 80,
    RECORD_COMPRESSED = 81,
    RECORD_COMPRESSED_ALIGNED = 83,
    RECORD_TYPE_LIMIT = 256 /* far past any in use: such a type is not a record's */
};

/* Valid until the next is taken. */
struct perf_record {
    struct perf_event_header header;
    const uint8_t *bytes; /* from the header on, at any alignment */
    struct cursor body;
};

struct perf_records {
    struct file_bytes data;
    size_t at;
    bool broken; /* the records stopped before the data did */

    /* All compressed records are one zstd stream, which is cut anywhere, even inside a record. */
    ZSTD_DCtx *zstd;
    ZSTD_inBuffer packed;
    ZSTD_outBuffer plain;
    size_t plain_at;
};

void perf_records_init(struct perf_records *records, struct file_bytes data);
void perf_records_rewind(struct perf_records *records);
void perf_records_release(struct perf_records *records);

/* Takes the next record. False at the end, and at the first that is cut or damaged. */
bool perf_records_next(struct perf_records *records, struct perf_record *record);

/* The same, but compressed records are given as they are. */
bool perf_records_next_stored(struct perf_records *records, struct perf_record *record);

#endif
