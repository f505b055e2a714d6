#include "common/input/trace/unpacker.h"

#include <errno.h>

#include "common/base/speed.h"
#include "common/trace/bulk.h"
#include "common/trace/lookup.h"
#include "common/trace/records.h"

#define CHECKED_COLUMNS                                                                            \
    (COLUMN_BIT(COLUMN_TIME) | COLUMN_BIT(COLUMN_PERIOD) | COLUMN_BIT(COLUMN_STREAM))

/* A whole chunk's columns would push the analysis's tables out of the cache. */
enum {
    SLICE_SAMPLES = 2048
};

void unpacker_init(struct unpacker *unpacker)
{
    *unpacker = (struct unpacker){
        .zstd = ZSTD_createDCtx(),
        .text = g_byte_array_new(),
        .observations = g_array_new(FALSE, FALSE, sizeof(struct observation)),
    };
    for (size_t c = 0; c < NR_COLUMNS; c++)
        unpacker->unpacked[c] = g_byte_array_new();
}

void unpacker_close(struct unpacker *unpacker)
{
    while (unpacker->nr_observed < unpacker->observations->len)
        observation_clear(
            &g_array_index(unpacker->observations, struct observation, unpacker->nr_observed++));
    g_array_set_size(unpacker->observations, 0);
    unpacker->nr_observed = 0;
    unpacker->nr_samples = unpacker->nr_read = 0;
    for (size_t c = 0; c < NR_COLUMNS; c++)
        g_clear_pointer(&unpacker->looked_up[c], g_free);
}

void unpacker_release(struct unpacker *unpacker)
{
    unpacker_close(unpacker);
    ZSTD_freeDCtx(unpacker->zstd);
    g_byte_array_unref(unpacker->text);
    for (size_t c = 0; c < NR_COLUMNS; c++)
        g_byte_array_unref(unpacker->unpacked[c]);
    g_array_unref(unpacker->observations);
}

static bool unpack(struct unpacker *unpacker, const uint8_t *frame, size_t stored, uint64_t size,
                   GByteArray *plain)
{
    if (size > MAX_PART_BYTES)
        return false;
    g_byte_array_set_size(plain, (guint)size);
    return ZSTD_decompressDCtx(unpacker->zstd, plain->data, size, frame, stored) == size;
}

int unpacker_text(struct unpacker *unpacker, const struct block_part *part, const uint8_t *frame,
                  struct diag *diag)
{
    const size_t end = (size_t)(frame - unpacker->file) + part->stored;

    if (!unpack(unpacker, frame, part->stored, part->base, unpacker->text))
        return CHUNK_DAMAGED;
    unpacker->bulk += bulk_of(unpacker->text->data, unpacker->text->len);
    if (bulk_least_size(unpacker->bulk) > end)
        return diag_set(diag, -E2BIG,
                        "record it again; if another program wrote it, see docs/formats.md",
                        "the trace's first %s hold more JSON than the limit for that size",
                        format_size(end).text);
    return 0;
}

static int read_observations(struct unpacker *unpacker, const struct block_head *head,
                             struct diag *diag)
{
    if (!unpacker->text->len)
        return 0;

    const char *line = (const char *)unpacker->text->data;
    const char *end = line + unpacker->text->len;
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

        observation.time = tick_clock_ns(unpacker->clock, tsc);
        g_array_append_val(unpacker->observations, observation);
        if (tsc < previous || tsc > head->last ||
            (observation.kind == OBSERVED_LOSS &&
             observation.loss.stream >= (int32_t)unpacker->nr_streams))
            return CHUNK_DAMAGED;
        previous = tsc;
    }
    return 0;
}

static int open_column(struct unpacker *unpacker, const struct block_part *part,
                       const uint8_t *frame)
{
    GByteArray *plain = unpacker->unpacked[part->id];
    uint64_t **looked_up = &unpacker->looked_up[part->id];
    const size_t count = unpacker->nr_samples;
    const bool is_lookup = part->encoding == ENCODING_LOOKUP;
    const uint64_t size = is_lookup ? lookup_size(part, count) : part->width * count;

    if (part->width > sizeof(uint64_t) ||
        (part->width == 0) != (part->encoding == ENCODING_CONSTANT) ||
        (part->width && !unpack(unpacker, frame, part->stored, size, plain)))
        return CHUNK_DAMAGED;
    unpacker->planes[part->id] = planes_of(part, plain->data, count);
    if (!is_lookup)
        return 0;
    *looked_up = g_renew(uint64_t, *looked_up, count);
    return lookup_decode(part, plain->data, count, *looked_up) ? 0 : CHUNK_DAMAGED;
}

static bool repeats_a_part(const struct block *block)
{
    bool is_seen[UINT8_MAX + 1] = { false };

    for (size_t i = 0; i < block->head.nr_parts; i++) {
        if (is_seen[block->parts[i].id])
            return true;
        is_seen[block->parts[i].id] = true;
    }
    return false;
}

int unpacker_open(struct unpacker *unpacker, const struct block *block, const uint8_t *frames,
                  uint32_t columns, struct diag *diag)
{
    const struct block_head *head = &block->head;
    int result = 0;

    unpacker_close(unpacker);
    if (head->nr_samples > MAX_CHUNK_SAMPLES || head->last < head->first ||
        !tick_clock_reaches(unpacker->clock, head->last) || repeats_a_part(block))
        return CHUNK_DAMAGED;
    unpacker->columns = columns ? columns | CHECKED_COLUMNS : 0;
    unpacker->nr_samples = columns ? head->nr_samples : 0;
    unpacker->previous_tsc = head->first;
    unpacker->last_tsc = head->last;
    memset(unpacker->planes, 0, sizeof(unpacker->planes));
    for (size_t i = 0; i < head->nr_parts && result == 0; frames += block->parts[i++].stored) {
        const struct block_part *part = &block->parts[i];

        if (part->id == PART_JSON) {
            result = unpacker_text(unpacker, part, frames, diag);
            result = result ? result : read_observations(unpacker, head, diag);
        } else if (part->id < NR_COLUMNS && unpacker->columns & COLUMN_BIT(part->id)) {
            result = open_column(unpacker, part, frames);
        }
    }
    if (result)
        unpacker_close(unpacker);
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
TUNED_TO_CPU static bool turn_to_ns(struct unpacker *unpacker, uint64_t *times, size_t count)
{
    const struct tick_clock clock = unpacker->clock;
    uint64_t previous = unpacker->previous_tsc;
    bool falls = false;

    for (size_t i = 0; i < count; i++) {
        falls |= times[i] < previous;
        previous = times[i];
        times[i] = tick_clock_ns(clock, previous);
    }
    unpacker->previous_tsc = previous;
    return !falls && previous <= unpacker->last_tsc;
}

/* Returns whether the samples are all that later code relies on. */
static bool read_samples(struct unpacker *unpacker, struct samples *samples)
{
    samples->count = MIN(unpacker->nr_samples, SLICE_SAMPLES);
    samples_reserve(samples, samples->count);
    unpacker->nr_samples -= samples->count;
    for (enum column c = 0; c < NR_COLUMNS; c++) {
        if (!(unpacker->columns & COLUMN_BIT(c)))
            continue;
        if (!unpacker->planes[c].width && c != COLUMN_TIME) {
            samples_fill(samples, c, unpacker->planes[c].base);
            continue;
        }
        samples->constant &= ~COLUMN_BIT(c);
        if (unpacker->looked_up[c])
            memcpy(samples->column[c], unpacker->looked_up[c] + unpacker->nr_read,
                   samples->count * sizeof(uint64_t));
        else
            planes_decode(&unpacker->planes[c], samples->count, samples->column[c]);
    }
    unpacker->nr_read += samples->count;
    return turn_to_ns(unpacker, samples->column[COLUMN_TIME], samples->count) &&
           unpacker->nr_streams && is_within(samples, COLUMN_PERIOD, 1, UINT64_MAX) &&
           is_within(samples, COLUMN_STREAM, 0, unpacker->nr_streams - 1);
}

int unpacker_read(struct unpacker *unpacker, struct batch *batch)
{
    struct samples *samples = &batch->samples;

    if (unpacker->nr_samples && !read_samples(unpacker, samples)) {
        samples->count = 0;
        unpacker_close(unpacker);
        return CHUNK_DAMAGED;
    }
    for (; unpacker->nr_observed < unpacker->observations->len; unpacker->nr_observed++) {
        const struct observation *next =
            &g_array_index(unpacker->observations, struct observation, unpacker->nr_observed);

        if (unpacker->nr_samples && next->time > samples->column[COLUMN_TIME][samples->count - 1])
            break;
        g_array_append_vals(batch->observations, next, 1);
    }
    return 0;
}
