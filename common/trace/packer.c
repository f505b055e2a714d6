#include "common/trace/packer.h"

#include <errno.h>
#include <inttypes.h>
#include <zstd.h>

#include "common/trace/planes.h"

enum {
    TEXT_LEVEL = 3,
    PLANES_LEVEL = 1,
    /* The least repeat that zstd can be told to look for; shorter ones are mostly chance. */
    PLANES_MIN_MATCH = 7,
    /* From here on a plane earns a Huffman table of its own. */
    SEPARATE_PLANE_BYTES = 256,
    /* Keeps the columns from sharing sets of the cache. */
    COLUMN_PADDING = 8
};

#define DELTA_COLUMNS (COLUMN_BIT(COLUMN_TIME) | COLUMN_BIT(COLUMN_ADDRESS) | COLUMN_BIT(COLUMN_IP))

struct packer {
    struct output *output;
    uint64_t size;
    uint32_t sequence;
    ZSTD_CCtx *zstd;
    GString *index; /* a line per chunk */

    /* The block in the making. */
    struct block block;
    GByteArray *frames;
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
    ZSTD_CCtx_setParameter(packer->zstd, ZSTD_c_checksumFlag, 1);
    return packer;
}

/* Appends one frame, with a zstd block ending after every `step` bytes. Returns zstd's result. */
static size_t compress(struct packer *packer, const uint8_t *data, size_t size, size_t step)
{
    const guint at = packer->frames->len;
    const size_t room = ZSTD_compressBound(step) * (step ? size / step : 1);
    ZSTD_outBuffer out = { g_byte_array_set_size(packer->frames, at + (guint)room)->data + at, room,
                           0 };
    ZSTD_inBuffer in = { data, 0, 0 };
    size_t result = ZSTD_CCtx_setPledgedSrcSize(packer->zstd, size);

    for (bool is_last = false; !is_last && !ZSTD_isError(result);) {
        in.size += step;
        is_last = in.size == size;
        result = ZSTD_compressStream2(packer->zstd, &out, &in, is_last ? ZSTD_e_end : ZSTD_e_flush);
    }
    g_byte_array_set_size(packer->frames, at + (guint)out.pos);
    return result;
}

static int add_part(struct packer *packer, struct block_part part, const void *data, size_t size,
                    struct diag *diag)
{
    const guint at = packer->frames->len;
    const bool is_text = part.encoding == ENCODING_TEXT;
    const size_t plane = part.width ? size / part.width : 0;

    if (size > MAX_PART_BYTES)
        return diag_set(diag, -EFBIG, "record a smaller part of the workload",
                        "one observation exceeds the trace's limit of %d MiB", MAX_PART_BYTES >> 20);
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

static int add_text(struct packer *packer, const char *text, size_t size, struct diag *diag)
{
    return add_part(packer, (struct block_part){ .id = PART_JSON, .base = size }, text, size, diag);
}

/* Returns the COLUMN_BITs of the columns that vary. Only those are filled. */
static uint32_t transpose(struct packer *packer, const struct chunk *chunk)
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

static int add_columns(struct packer *packer, const struct chunk *chunk, struct diag *diag)
{
    const uint32_t varying = transpose(packer, chunk);
    int err = 0;

    for (size_t c = 0; c < NR_COLUMNS && !err; c++) {
        struct block_part part = { .id = (uint8_t)c,
                                   .encoding = ENCODING_CONSTANT,
                                   .base = chunk->samples[0].value[c] };

        if (varying & COLUMN_BIT(c))
            planes_encode(packer->columns[c], chunk->nr_samples, DELTA_COLUMNS & COLUMN_BIT(c),
                          &part, packer->planes);
        if (part.width || part.base)
            err = add_part(packer, part, packer->planes, part.width * chunk->nr_samples, diag);
    }
    return err;
}

static int write_block(struct packer *packer, enum block_kind kind, struct diag *diag)
{
    g_autoptr(GByteArray) bytes = g_byte_array_new();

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
    const int err = add_text(packer, json, strlen(json), diag);

    return err ? err : write_block(packer, BLOCK_HEADER, diag);
}

int packer_write_chunk(struct packer *packer, const struct chunk *chunk, struct diag *diag)
{
    int err = chunk->nr_samples ? add_columns(packer, chunk, diag) : 0;

    if (!err && chunk->observations->len)
        err = add_text(packer, chunk->observations->str, chunk->observations->len, diag);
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
    g_free(packer);
}
