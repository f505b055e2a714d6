#include "common/trace/chunk.h"

#include <errno.h>

#include "common/trace/records.h"

#define CHECKED_COLUMNS                                                                            \
    (COLUMN_BIT(COLUMN_TIME) | COLUMN_BIT(COLUMN_PERIOD) | COLUMN_BIT(COLUMN_STREAM))

/* A whole chunk's columns would push the analysis's tables out of the cache. */
enum {
    SLICE_SAMPLES = 2048
};

void chunk_init(struct chunk *chunk)
{
    *chunk = (struct chunk){
        .zstd = ZSTD_createDCtx(),
        .text = g_byte_array_new(),
        .observations = g_array_new(FALSE, FALSE, sizeof(struct observation)),
    };
    for (size_t c = 0; c < NR_COLUMNS; c++)
        chunk->unpacked[c] = g_byte_array_new();
}

void chunk_close(struct chunk *chunk)
{
    while (chunk->nr_observed < chunk->observations->len)
        observation_clear(
            &g_array_index(chunk->observations, struct observation, chunk->nr_observed++));
    g_array_set_size(chunk->observations, 0);
    chunk->nr_observed = 0;
    chunk->nr_samples = 0;
}

void chunk_release(struct chunk *chunk)
{
    chunk_close(chunk);
    ZSTD_freeDCtx(chunk->zstd);
    g_byte_array_unref(chunk->text);
    for (size_t c = 0; c < NR_COLUMNS; c++)
        g_byte_array_unref(chunk->unpacked[c]);
    g_array_unref(chunk->observations);
}

static bool unpack(struct chunk *chunk, const uint8_t *frame, size_t stored, uint64_t size,
                   GByteArray *plain)
{
    if (size > MAX_PART_BYTES)
        return false;
    g_byte_array_set_size(plain, (guint)size);
    return ZSTD_decompressDCtx(chunk->zstd, plain->data, size, frame, stored) == size;
}

bool chunk_unpack_text(struct chunk *chunk, const struct block_part *part, const uint8_t *frame)
{
    return unpack(chunk, frame, part->stored, part->base, chunk->text);
}

static int read_observations(struct chunk *chunk, const struct block_head *head, struct diag *diag)
{
    const char *line = (const char *)chunk->text->data;
    const char *end = line + chunk->text->len;
    uint64_t previous = head->first;

    while (line < end) {
        const char *newline = memchr(line, '\n', (size_t)(end - line));
        struct observation observation;

        if (!newline)
            return CHUNK_DAMAGED;

        const enum record_result result =
            record_parse(line, (size_t)(newline - line), &observation);

        line = newline + 1;
        if (result == RECORD_UNKNOWN_BUT_REQUIRED)
            return diag_set(diag, -ENOTSUP, UPGRADE_HINT,
                            "the trace needs an unknown kind of record");
        if (result == RECORD_MALFORMED)
            return CHUNK_DAMAGED;
        if (result == RECORD_SKIPPED)
            continue;

        const uint64_t tsc = observation.time;

        observation.time = tick_clock_ns(chunk->clock, tsc);
        g_array_append_val(chunk->observations, observation);
        if (tsc < previous || tsc > head->last ||
            (observation.kind == OBSERVED_LOSS &&
             observation.loss.stream >= (int32_t)chunk->nr_streams))
            return CHUNK_DAMAGED;
        previous = tsc;
    }
    return 0;
}

static int open_column(struct chunk *chunk, const struct block_part *part, const uint8_t *frame)
{
    GByteArray *plain = chunk->unpacked[part->id];

    if (part->width > sizeof(uint64_t) ||
        (part->width == 0) != (part->encoding == ENCODING_CONSTANT) ||
        (part->width &&
         !unpack(chunk, frame, part->stored, part->width * chunk->nr_samples, plain)))
        return CHUNK_DAMAGED;
    chunk->planes[part->id] = planes_of(part, plain->data, chunk->nr_samples);
    return 0;
}

int chunk_open(struct chunk *chunk, const struct block *block, const uint8_t *frames,
               uint32_t columns, struct diag *diag)
{
    const struct block_head *head = &block->head;
    int result = 0;

    chunk_close(chunk);
    if (head->nr_samples > MAX_CHUNK_SAMPLES || head->last < head->first)
        return CHUNK_DAMAGED;
    chunk->columns = columns ? columns | CHECKED_COLUMNS : 0;
    chunk->nr_samples = columns ? head->nr_samples : 0;
    chunk->previous_tsc = head->first;
    chunk->last_tsc = head->last;
    memset(chunk->planes, 0, sizeof(chunk->planes));
    for (size_t i = 0; i < head->nr_parts && result == 0; frames += block->parts[i++].stored) {
        const struct block_part *part = &block->parts[i];

        if (part->id == PART_JSON)
            result = chunk_unpack_text(chunk, part, frames) ? read_observations(chunk, head, diag)
                                                            : CHUNK_DAMAGED;
        else if (part->id < NR_COLUMNS && chunk->columns & COLUMN_BIT(part->id))
            result = open_column(chunk, part, frames);
    }
    if (result)
        chunk_close(chunk);
    return result;
}

static bool is_within(const struct samples *samples, enum column column, uint64_t least,
                      uint64_t most)
{
    const size_t count = samples->constant & COLUMN_BIT(column) ? 1 : samples->count;
    bool is_outside = false;

    for (size_t i = 0; i < count; i++)
        is_outside |= samples->column[column][i] - least > most - least;
    return !is_outside;
}

/* Returns whether they are in order and within the chunk's range. */
static bool turn_to_ns(struct chunk *chunk, uint64_t *times, size_t count)
{
    const struct tick_clock clock = chunk->clock;
    uint64_t previous = chunk->previous_tsc;
    bool falls = false;

    for (size_t i = 0; i < count; i++) {
        falls |= times[i] < previous;
        previous = times[i];
        times[i] = tick_clock_ns(clock, previous);
    }
    chunk->previous_tsc = previous;
    return !falls && previous <= chunk->last_tsc;
}

/* Returns whether the samples are all that later code relies on. */
static bool read_samples(struct chunk *chunk, struct samples *samples)
{
    samples->count = MIN(chunk->nr_samples, SLICE_SAMPLES);
    samples_reserve(samples, samples->count);
    chunk->nr_samples -= samples->count;
    for (enum column c = 0; c < NR_COLUMNS; c++) {
        if (!(chunk->columns & COLUMN_BIT(c)))
            continue;
        if (!chunk->planes[c].width && c != COLUMN_TIME) {
            samples_fill(samples, c, chunk->planes[c].base);
        } else {
            samples->constant &= ~COLUMN_BIT(c);
            planes_decode(&chunk->planes[c], samples->count, samples->column[c]);
        }
    }
    return turn_to_ns(chunk, samples->column[COLUMN_TIME], samples->count) && chunk->nr_streams &&
           is_within(samples, COLUMN_PERIOD, 1, UINT64_MAX) &&
           is_within(samples, COLUMN_STREAM, 0, chunk->nr_streams - 1);
}

int chunk_read(struct chunk *chunk, struct batch *batch)
{
    struct samples *samples = &batch->samples;

    if (chunk->nr_samples && !read_samples(chunk, samples)) {
        samples->count = 0;
        chunk_close(chunk);
        return CHUNK_DAMAGED;
    }
    for (; chunk->nr_observed < chunk->observations->len; chunk->nr_observed++) {
        const struct observation *next =
            &g_array_index(chunk->observations, struct observation, chunk->nr_observed);

        if (chunk->nr_samples && next->time > samples->column[COLUMN_TIME][samples->count - 1])
            break;
        g_array_append_vals(batch->observations, next, 1);
    }
    return 0;
}
