#include "common/trace/packer.h"

#include <errno.h>
#include <inttypes.h>
#include <zstd.h>

#include "common/base/speed.h"
#include "common/trace/bulk.h"
#include "common/trace/lookup.h"
#include "common/trace/planes.h"

enum {
    TEXT_LEVEL = 3,
    PLANES_LEVEL = 1,
    /* The least repeat that zstd can be told to look for; shorter ones are mostly chance. */
    PLANES_MIN_MATCH = 7,
    /* From here on a plane earns a Huffman table of its own. */
    SEPARATE_PLANE_BYTES = 256,
    /* A lookup takes a sort. */
    MAX_LOOKUP_SAMPLES = CHUNK_SAMPLES / 4,
    TRIAL_INTERVAL = 16,
    /* Keeps the columns from sharing sets of the cache. */
    COLUMN_PADDING = 8
};

/* Which encoding suits these depends on the workload. */
#define WIDE_COLUMNS                                                                               \
    (COLUMN_BIT(COLUMN_ADDRESS) | COLUMN_BIT(COLUMN_IP) | COLUMN_BIT(COLUMN_PERIOD))

struct packer {
    struct output *output;
    uint64_t size, bulk;
    uint32_t sequence;
    ZSTD_CCtx *zstd;
    GString *index; /* a line per chunk */
    uint64_t nr_full_chunks;
    uint8_t encodings[NR_COLUMNS]; /* the best at the last trial; 0 before */

    /* The block in the making. */
    struct block block;
    GByteArray *frames, *bytes;
    uint64_t columns[NR_COLUMNS][CHUNK_SAMPLES + COLUMN_PADDING];
    uint8_t planes[CHUNK_SAMPLES * sizeof(uint64_t)];
};

struct packer *packer_new(struct output *output)
{
    struct packer *packer = g_new0(struct packer, 1);

    packer->output = output;
    packer->zstd = ZSTD_createCCtx();
    packer->index = g_string_new(NULL);
    packer->frames = g_byte_array_new();
    packer->bytes = g_byte_array_new();
    ZSTD_CCtx_setParameter(packer->zstd, ZSTD_c_checksumFlag, 1);
    return packer;
}

/* Appends one frame, with a zstd block ending after every `step` bytes. Returns zstd's result. */
static size_t compress(struct packer *packer, const uint8_t *data, size_t size, size_t step)
{
    const guint at = packer->frames->len;
    const size_t room = ZSTD_compressBound(step) * (step ? (size + step - 1) / step : 1);
    ZSTD_outBuffer out = { g_byte_array_set_size(packer->frames, at + (guint)room)->data + at, room,
                           0 };
    ZSTD_inBuffer in = { data, 0, 0 };
    size_t result = ZSTD_CCtx_setPledgedSrcSize(packer->zstd, size);

    for (bool is_last = false; !is_last && !ZSTD_isError(result);) {
        in.size = MIN(in.size + step, size);
        is_last = in.size == size;
        result = ZSTD_compressStream2(packer->zstd, &out, &in, is_last ? ZSTD_e_end : ZSTD_e_flush);
    }
    g_byte_array_set_size(packer->frames, at + (guint)out.pos);
    return result;
}

static int add_part(struct packer *packer, struct block_part part, const void *data, size_t size,
                    size_t plane, struct diag *diag)
{
    const guint at = packer->frames->len;
    const bool is_text = part.encoding == ENCODING_TEXT;

    if (size > MAX_PART_BYTES)
        return diag_set(diag, -EFBIG, "record a smaller part of the workload",
                        "one observation exceeds the trace's limit of %d MiB",
                        MAX_PART_BYTES >> 20);
    if (part.encoding != ENCODING_CONSTANT) {
        ZSTD_CCtx_setParameter(packer->zstd, ZSTD_c_compressionLevel,
                               is_text ? TEXT_LEVEL : PLANES_LEVEL);
        ZSTD_CCtx_setParameter(packer->zstd, ZSTD_c_minMatch, is_text ? 0 : PLANES_MIN_MATCH);

        const size_t result =
            compress(packer, data, size, plane >= SEPARATE_PLANE_BYTES ? plane : size);

        if (result)
            return diag_set(diag, -ENOMEM, NULL, "cannot compress: %s", ZSTD_getErrorName(result));
    }
    part.stored = packer->frames->len - at;
    packer->block.parts[packer->block.head.nr_parts++] = part;
    return 0;
}

/* Lengthens the last part by a skippable frame. */
static void pad(struct packer *packer, uint32_t size)
{
    const uint32_t head[] = { ZSTD_MAGIC_SKIPPABLE_START, size };
    g_autofree uint8_t *zeros = g_malloc0(size);

    g_byte_array_append(packer->frames, (const uint8_t *)head, sizeof(head));
    g_byte_array_append(packer->frames, zeros, size);
    packer->block.parts[packer->block.head.nr_parts - 1].stored += (uint32_t)sizeof(head) + size;
}

static int add_text(struct packer *packer, const char *text, size_t size, struct diag *diag)
{
    return add_part(packer, (struct block_part){ .id = PART_JSON, .base = size }, text, size, 0,
                    diag);
}

/* Adds text that a reader will parse. */
static int add_json(struct packer *packer, const char *text, size_t size, struct diag *diag)
{
    const int err = add_text(packer, text, size, diag);
    const uint64_t reached = packer->size + packer->frames->len;

    packer->bulk += bulk_of((const uint8_t *)text, size);
    if (!err && reached < bulk_least_size(packer->bulk))
        pad(packer, (uint32_t)(bulk_least_size(packer->bulk) - reached));
    return err;
}

/* Returns the COLUMN_BITs of the columns that vary. Only those are filled. */
TUNED_TO_CPU static uint32_t transpose(struct packer *packer, const struct chunk *chunk)
{
    const struct sample *samples = chunk->samples;
    uint64_t differences[NR_COLUMNS] = { 0 };
    uint8_t varying[NR_COLUMNS];
    size_t nr_varying = 0;
    uint32_t mask = 0;

    for (size_t i = 1; i < chunk->nr_samples; i++)
        for (size_t c = 0; c < NR_COLUMNS; c++)
            differences[c] |= samples[i].value[c] ^ samples[0].value[c];
    for (size_t c = 0; c < NR_COLUMNS; c++) {
        if (differences[c]) {
            varying[nr_varying++] = (uint8_t)c;
            mask |= COLUMN_BIT(c);
        }
    }
    for (size_t i = 0; i < chunk->nr_samples; i++)
        for (size_t v = 0; v < nr_varying; v++)
            packer->columns[varying[v]][i] = samples[i].value[varying[v]];
    return mask;
}

static int add_column(struct packer *packer, enum column column, size_t count,
                      enum encoding encoding, struct diag *diag)
{
    struct block_part part = { .id = (uint8_t)column };
    const bool is_lookup = encoding == ENCODING_LOOKUP;

    if (is_lookup)
        lookup_encode(packer->columns[column], count, &part, packer->planes);
    else
        planes_encode(packer->columns[column], count, encoding == ENCODING_DELTA_PLANES, &part,
                      packer->planes);
    return add_part(packer, part, packer->planes,
                    is_lookup ? lookup_size(&part, count) : part.width * count, count, diag);
}

/* Tries every encoding, and keeps the smallest. */
static int add_smallest(struct packer *packer, enum column column, size_t count, struct diag *diag)
{
    const enum encoding last =
        count <= MAX_LOOKUP_SAMPLES ? ENCODING_LOOKUP : ENCODING_DELTA_PLANES;
    struct block_part *best = &packer->block.parts[packer->block.head.nr_parts];
    const guint at = packer->frames->len;
    int err = add_column(packer, column, count, ENCODING_PLANES, diag);

    for (enum encoding encoding = ENCODING_DELTA_PLANES; encoding <= last && !err; encoding++) {
        err = add_column(packer, column, count, encoding, diag);
        if (err)
            break;
        packer->block.head.nr_parts--;
        if (best[1].stored < best->stored) {
            g_byte_array_remove_range(packer->frames, at, best->stored);
            *best = best[1];
        }
        g_byte_array_set_size(packer->frames, at + best->stored);
    }
    packer->encodings[column] = best->encoding;
    return err;
}

/* Full chunks come at high rates, and mostly take what was best for an earlier one. */
static int add_columns(struct packer *packer, const struct chunk *chunk, struct diag *diag)
{
    const uint32_t varying = transpose(packer, chunk);
    const size_t count = chunk->nr_samples;
    const bool tries = count < CHUNK_SAMPLES || packer->nr_full_chunks++ % TRIAL_INTERVAL == 0;
    int err = 0;

    for (enum column c = 0; c < NR_COLUMNS && !err; c++) {
        const struct block_part constant = { .id = (uint8_t)c,
                                             .encoding = ENCODING_CONSTANT,
                                             .base = chunk->samples[0].value[c] };

        if (!(varying & COLUMN_BIT(c)))
            err = constant.base ? add_part(packer, constant, NULL, 0, 0, diag) : 0;
        else if (c == COLUMN_TIME)
            err = add_column(packer, c, count, ENCODING_DELTA_PLANES, diag);
        else if (!(WIDE_COLUMNS & COLUMN_BIT(c)))
            err = add_column(packer, c, count, ENCODING_PLANES, diag);
        else if (tries || !packer->encodings[c] || packer->encodings[c] == ENCODING_LOOKUP)
            err = add_smallest(packer, c, count, diag);
        else
            err = add_column(packer, c, count, packer->encodings[c], diag);
    }
    return err;
}

static int write_block(struct packer *packer, enum block_kind kind, struct diag *diag)
{
    GByteArray *bytes = g_byte_array_set_size(packer->bytes, 0);

    packer->block.head.version = TRACE_VERSION;
    packer->block.head.kind = (uint8_t)kind;
    packer->block.head.sequence = packer->sequence++;
    block_append(bytes, &packer->block, packer->frames->data);
    packer->block.head = (struct block_head){ 0 };
    g_byte_array_set_size(packer->frames, 0);

    const int err = output_write(packer->output, bytes->data, bytes->len, diag);

    packer->size += err ? 0 : bytes->len;
    return err;
}

int packer_write_header(struct packer *packer, const char *json, struct diag *diag)
{
    const int err = add_json(packer, json, strlen(json), diag);

    return err ? err : write_block(packer, BLOCK_HEADER, diag);
}

int packer_write_chunk(struct packer *packer, const struct chunk *chunk, struct diag *diag)
{
    int err = chunk->nr_samples ? add_columns(packer, chunk, diag) : 0;

    if (!err && chunk->observations->len)
        err = add_json(packer, chunk->observations->str, chunk->observations->len, diag);
    packer->block.head.nr_samples = (uint32_t)chunk->nr_samples;
    packer->block.head.first = chunk->first;
    packer->block.head.last = chunk->last;
    g_string_append_printf(packer->index, "[%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",%zu]\n",
                           packer->size, chunk->first, chunk->last, chunk->nr_samples);
    return err ? err : write_block(packer, BLOCK_CHUNK, diag);
}

int packer_write_index(struct packer *packer, struct diag *diag)
{
    const int err = add_text(packer, packer->index->str, packer->index->len, diag);

    return err ? err : write_block(packer, BLOCK_INDEX, diag);
}

uint64_t packer_size(const struct packer *packer)
{
    return packer->size;
}

void packer_free(struct packer *packer)
{
    ZSTD_freeCCtx(packer->zstd);
    g_string_free(packer->index, TRUE);
    g_byte_array_unref(packer->frames);
    g_byte_array_unref(packer->bytes);
    g_free(packer);
}
