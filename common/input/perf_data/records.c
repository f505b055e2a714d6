#include "common/input/perf_data/records.h"

enum {
    PLAIN_BYTES = 256 * 1024, /* several times the largest record */
    BYTES_AHEAD = 2048        /* the processor's own prefetching stops at each page's end */
};

enum framing {
    WHOLE,
    INCOMPLETE,
    DAMAGED
};

void perf_records_init(struct perf_records *records, struct file_bytes data)
{
    *records = (struct perf_records){
        .data = data,
        .zstd = ZSTD_createDCtx(),
        .plain = { g_malloc(PLAIN_BYTES), PLAIN_BYTES, 0 },
    };
}

void perf_records_rewind(struct perf_records *records)
{
    records->at = records->plain_at = records->plain.pos = 0;
    records->broken = false;
    records->packed = (ZSTD_inBuffer){ 0 };
    ZSTD_DCtx_reset(records->zstd, ZSTD_reset_session_only);
}

void perf_records_release(struct perf_records *records)
{
    ZSTD_freeDCtx(records->zstd);
    g_free(records->plain.dst);
}

static enum framing frame(const uint8_t *bytes, size_t size, struct perf_record *record)
{
    struct perf_event_header *header = &record->header;

    if (size < sizeof(*header))
        return INCOMPLETE;
    memcpy(header, bytes, sizeof(*header));
    if (header->size < sizeof(*header) || header->type == 0 || header->type >= RECORD_TYPE_LIMIT)
        return DAMAGED;
    if (header->size > size)
        return INCOMPLETE;
    record->bytes = bytes;
    record->body = (struct cursor){ .at = bytes + sizeof(*header), .end = bytes + header->size };
    return WHOLE;
}

/* Returns the size of the data that follows the record without being counted in its header. */
static uint64_t attachment_size(struct perf_record record)
{
    if (record.header.type == RECORD_AUXTRACE)
        return take64(&record.body);
    return record.header.type == RECORD_TRACING_DATA ? take32(&record.body) : 0;
}

bool perf_records_next_stored(struct perf_records *records, struct perf_record *record)
{
    const size_t left = records->data.size - records->at;

    if (left == 0)
        return false;
    __builtin_prefetch(records->data.data + records->at + MIN(left, BYTES_AHEAD));
    if (frame(records->data.data + records->at, left, record) != WHOLE ||
        attachment_size(*record) > left - record->header.size) {
        records->broken = true;
        return false;
    }
    records->at += record->header.size + attachment_size(*record);
    return true;
}

/* Returns whether that gave more plain bytes, or may if it is tried again. */
static bool unpack(struct perf_records *records)
{
    uint8_t *plain = records->plain.dst;
    const size_t kept = records->plain.pos - records->plain_at;

    memmove(plain, plain + records->plain_at, kept);
    records->plain_at = 0;
    records->plain.pos = kept;
    if (ZSTD_isError(ZSTD_decompressStream(records->zstd, &records->plain, &records->packed)))
        records->broken = true;
    return records->plain.pos > kept || records->packed.pos < records->packed.size;
}

static void start_unpacking(struct perf_records *records, struct perf_record *record)
{
    struct cursor *body = &record->body;
    const uint64_t size = record->header.type == RECORD_COMPRESSED_ALIGNED
                              ? take64(body)
                              : (uint64_t)(body->end - body->at);

    records->packed = (ZSTD_inBuffer){ take(body, size, 1), size, 0 };
    records->broken = body->overrun;
}

bool perf_records_next(struct perf_records *records, struct perf_record *record)
{
    while (!records->broken) {
        const size_t left = records->plain.pos - records->plain_at;
        const enum framing framing =
            frame((const uint8_t *)records->plain.dst + records->plain_at, left, record);

        if (framing == WHOLE) {
            records->plain_at += record->header.size;
            return true;
        }
        if (framing == DAMAGED) {
            records->broken = true;
        } else if (records->packed.src) {
            if (!unpack(records))
                records->packed = (ZSTD_inBuffer){ 0 };
        } else if (!perf_records_next_stored(records, record)) {
            records->broken = records->broken || left > 0;
            return false;
        } else if (record->header.type == RECORD_COMPRESSED ||
                   record->header.type == RECORD_COMPRESSED_ALIGNED) {
            start_unpacking(records, record);
        } else {
            return true;
        }
    }
    return false;
}
