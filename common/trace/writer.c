#include "common/trace/writer.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <zstd.h>

#include "common/trace/planes.h"
#include "common/trace/records.h"

enum {
    CHUNK_SAMPLES = 1 << 16,
    CHUNK_TEXT_BYTES = 1 << 22,
    COMPRESSION_LEVEL = 3
};

#define DELTA_COLUMNS (COLUMN_BIT(COLUMN_TIME) | COLUMN_BIT(COLUMN_ADDRESS) | COLUMN_BIT(COLUMN_IP))

struct trace_writer {
    struct output *output;
    struct diag *diag;
    int error;
    uint64_t size;
    uint32_t sequence;
    ZSTD_CCtx *zstd;
    GString *index; /* a line per chunk */

    /* The block in the making. */
    struct samples samples;
    GString *observations;
    uint64_t first, last;
    struct block block;
    GByteArray *frames;
    uint8_t planes[CHUNK_SAMPLES * sizeof(uint64_t)];
};

static void add_part(struct trace_writer *writer, struct block_part part, const void *data,
                     size_t size)
{
    const guint at = writer->frames->len;

    if (size > MAX_PART_BYTES) {
        writer->error =
            diag_set(writer->diag, -EFBIG, "record a smaller part of the workload",
                     "one observation exceeds the trace's limit of %d MiB", MAX_PART_BYTES >> 20);
        return;
    }
    if (part.encoding != ENCODING_CONSTANT) {
        const size_t room = ZSTD_compressBound(size);

        g_byte_array_set_size(writer->frames, at + (guint)room);

        const size_t stored =
            ZSTD_compress2(writer->zstd, writer->frames->data + at, room, data, size);

        if (ZSTD_isError(stored)) {
            writer->error = diag_set(writer->diag, -ENOMEM, NULL, "cannot compress: %s",
                                     ZSTD_getErrorName(stored));
            return;
        }
        part.stored = (uint32_t)stored;
        g_byte_array_set_size(writer->frames, at + part.stored);
    }
    writer->block.parts[writer->block.head.nr_parts++] = part;
}

static void add_text(struct trace_writer *writer, const char *text, size_t size)
{
    add_part(writer, (struct block_part){ .id = PART_JSON, .base = size }, text, size);
}

static int write_block(struct trace_writer *writer, enum block_kind kind)
{
    g_autoptr(GByteArray) bytes = g_byte_array_new();

    writer->block.head.version = TRACE_VERSION;
    writer->block.head.kind = (uint8_t)kind;
    writer->block.head.sequence = writer->sequence++;
    block_append(bytes, &writer->block, writer->frames->data);
    if (!writer->error)
        writer->error = output_write(writer->output, bytes->data, bytes->len, writer->diag);
    if (!writer->error)
        writer->size += bytes->len;
    writer->block.head = (struct block_head){ 0 };
    g_byte_array_set_size(writer->frames, 0);
    return writer->error;
}

struct trace_writer *trace_writer_new(struct output *output, const json_t *header,
                                      struct diag *diag)
{
    struct trace_writer *writer = g_new0(struct trace_writer, 1);
    char *text = json_dumps(header, JSON_COMPACT);

    writer->output = output;
    writer->diag = diag;
    writer->zstd = ZSTD_createCCtx();
    writer->index = g_string_new(NULL);
    writer->observations = g_string_new(NULL);
    writer->frames = g_byte_array_new();
    writer->first = UINT64_MAX;
    ZSTD_CCtx_setParameter(writer->zstd, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
    ZSTD_CCtx_setParameter(writer->zstd, ZSTD_c_checksumFlag, 1);
    add_text(writer, text, strlen(text));
    write_block(writer, BLOCK_HEADER);
    free(text);
    return writer;
}

static void added_event(struct trace_writer *writer, uint64_t time)
{
    writer->first = MIN(writer->first, time);
    writer->last = time;
    if (writer->samples.count == CHUNK_SAMPLES || writer->observations->len >= CHUNK_TEXT_BYTES)
        trace_writer_flush(writer);
}

void trace_write_sample(struct trace_writer *writer, const struct sample *sample)
{
    samples_append(&writer->samples, sample);
    added_event(writer, sample->value[COLUMN_TIME]);
}

void trace_write_observation(struct trace_writer *writer, const struct observation *observation)
{
    record_append(writer->observations, observation);
    added_event(writer, observation->time);
}

int trace_writer_flush(struct trace_writer *writer)
{
    const size_t count = writer->samples.count;

    if (count == 0 && writer->observations->len == 0)
        return writer->error;
    for (size_t c = 0; count > 0 && c < NR_COLUMNS; c++) {
        struct block_part part = { .id = (uint8_t)c };

        planes_encode(writer->samples.column[c], count, DELTA_COLUMNS & COLUMN_BIT(c), &part,
                      writer->planes);
        if (part.width || part.base)
            add_part(writer, part, writer->planes, part.width * count);
    }
    if (writer->observations->len)
        add_text(writer, writer->observations->str, writer->observations->len);
    writer->block.head.nr_samples = (uint32_t)count;
    writer->block.head.first = writer->first;
    writer->block.head.last = writer->last;
    g_string_append_printf(writer->index, "[%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",%zu]\n",
                           writer->size, writer->first, writer->last, count);
    writer->samples.count = 0;
    writer->first = UINT64_MAX;
    g_string_truncate(writer->observations, 0);
    return write_block(writer, BLOCK_CHUNK);
}

int trace_writer_finish(struct trace_writer *writer)
{
    trace_writer_flush(writer);
    add_text(writer, writer->index->str, writer->index->len);
    return write_block(writer, BLOCK_INDEX);
}

int trace_writer_error(const struct trace_writer *writer)
{
    return writer->error;
}

uint64_t trace_writer_size(const struct trace_writer *writer)
{
    return writer->size;
}

void trace_writer_free(struct trace_writer *writer)
{
    if (!writer)
        return;
    ZSTD_freeCCtx(writer->zstd);
    g_string_free(writer->index, TRUE);
    g_string_free(writer->observations, TRUE);
    g_byte_array_unref(writer->frames);
    samples_release(&writer->samples);
    g_free(writer);
}
