/* common/trace/reader.c - read every intact chunk of a trace, and say what is not. */
#include <errno.h>
#include <zstd.h>

#include "common/base/units.h"
#include "common/input/reader.h"
#include "common/trace/lookup.h"
#include "common/trace/planes.h"
#include "common/trace/records.h"

#define UPGRADE "read it with a newer pact"
#define CHECKED_COLUMNS                                                                            \
    (COLUMN_BIT(COLUMN_TIME) | COLUMN_BIT(COLUMN_PERIOD) | COLUMN_BIT(COLUMN_STREAM))

/* Besides 0 and -errno: this block cannot be used, but the next may. */
enum {
    DAMAGED = 1
};

struct reader {
    struct file_bytes file;
    struct input_info *info;
    ZSTD_DCtx *zstd;
    GByteArray *plain; /* the part last unpacked */
    uint64_t start_tsc, hz;
    uint64_t tick_ns, tick_fraction; /* a tick's length: whole nanoseconds, and 2^-64ths */
    size_t first_chunk;
    size_t checked; /* an earlier pass found all frames up to here intact */

    size_t at;
    uint32_t sequence; /* the block that should come next */
    bool seen_index;
    uint64_t last_tsc;
};

static bool recognises(struct file_bytes file)
{
    return block_starts_trace(file.data, file.size);
}

static bool unpack(struct reader *reader, const uint8_t *frame, size_t stored, uint64_t size)
{
    if (size > MAX_PART_BYTES)
        return false;
    g_byte_array_set_size(reader->plain, (guint)size);
    return ZSTD_decompressDCtx(reader->zstd, reader->plain->data, size, frame, stored) == size;
}

static bool parse_header(struct reader *reader)
{
    struct input_info *info = reader->info;
    json_int_t hz, start, page_size = 0;
    const char *source;
    json_t *streams, *columns, *entry;
    size_t i;

    info->header = json_loadb((const char *)reader->plain->data, reader->plain->len, 0, NULL);
    if (json_unpack(info->header, "{sssosos{sIsI}s?{s?I}}", "source", &source, "streams", &streams,
                    "columns", &columns, "tsc", "hz", &hz, "start", &start, "machine", "page_size",
                    &page_size) < 0 ||
        hz < 1000 || page_size < 0 || (page_size & (page_size - 1)) ||
        json_array_size(streams) > MAX_STREAMS)
        return false;
    json_array_foreach (streams, i, entry)
        if (!stream_from_json(entry, &info->streams[info->nr_streams++]))
            return false;
    json_array_foreach (columns, i, entry)
        if (json_is_integer(entry) && (uint64_t)json_integer_value(entry) < NR_COLUMNS)
            info->columns |= COLUMN_BIT(json_integer_value(entry));
    g_strlcpy(info->source, source, sizeof(info->source));
    entry = json_object_get(json_object_get(info->header, "tsc"), "origin");
    reader->hz = (uint64_t)hz;
    reader->tick_ns = NS_PER_S / reader->hz;
    reader->tick_fraction =
        (uint64_t)(((unsigned __int128)(NS_PER_S % reader->hz) << 64) / reader->hz);
    info->tsc_hz = g_strcmp0(json_string_value(entry), TSC_ORIGIN_NONE) == 0 ? 0 : reader->hz;
    info->page_size = (uint64_t)page_size;
    reader->start_tsc = (uint64_t)start;
    return true;
}

/* Returns 0, or -ENOTSUP if the block needs something that this reader does not know. */
static int check_known(const struct block *block, struct diag *diag)
{
    if (block->head.version > TRACE_VERSION)
        return diag_set(diag, -ENOTSUP, UPGRADE,
                        "the trace has format version %d, and this pact reads up to %d",
                        block->head.version, TRACE_VERSION);
    if (block->head.kind > BLOCK_INDEX)
        return block->head.flags & FLAG_REQUIRED
                   ? diag_set(diag, -ENOTSUP, UPGRADE, "the trace needs an unknown kind of block")
                   : 0;
    for (size_t i = 0; i < block->head.nr_parts; i++) {
        const struct block_part *part = &block->parts[i];
        const bool is_text = part->id == PART_JSON;

        if (!is_text && part->id >= NR_COLUMNS) {
            if (part->flags & FLAG_REQUIRED)
                return diag_set(diag, -ENOTSUP, UPGRADE, "the trace needs the unknown part %d",
                                part->id);
        } else if (is_text != (part->encoding == ENCODING_TEXT) ||
                   part->encoding > ENCODING_LOOKUP) {
            return diag_set(diag, -ENOTSUP, UPGRADE, "part %d has the unknown encoding %d",
                            part->id, part->encoding);
        }
    }
    return 0;
}

static int read_header(struct reader *reader, struct diag *diag)
{
    const struct file_bytes file = reader->file;
    struct block block;
    const size_t size = block_parse(file.data, file.size, &block);

    if (size && check_known(&block, diag) < 0)
        return -ENOTSUP;
    if (size ? size + block_stored_size(&block) > file.size
             : file.size < sizeof(block.head) + sizeof(block.parts[0]) + sizeof(uint32_t)) {
        /* Cut before its first chunk: a trace with nothing in it. */
        g_strlcpy(reader->info->source, "unknown", sizeof(reader->info->source));
        reader->first_chunk = file.size;
        return 0;
    }
    if (!size || block.head.kind != BLOCK_HEADER || block.head.nr_parts == 0 ||
        !block_frames_intact(&block, file.data + size, file.size - size) ||
        !unpack(reader, file.data + size, block.parts[0].stored, block.parts[0].base) ||
        !parse_header(reader))
        return diag_set(diag, -EINVAL, "copy the trace again, or record it again",
                        "the trace's header is damaged");
    reader->first_chunk = size + block_stored_size(&block);
    return 0;
}

static void rewind_trace(void *state)
{
    struct reader *reader = state;

    reader->at = reader->first_chunk;
    reader->sequence = 1;
    reader->seen_index = false;
    reader->last_tsc = reader->start_tsc;
}

static void close_trace(void *state)
{
    struct reader *reader = state;

    ZSTD_freeDCtx(reader->zstd);
    g_byte_array_unref(reader->plain);
    g_free(reader);
}

static int open_trace(struct file_bytes file, struct input_info *info, void **state,
                      struct diag *diag)
{
    struct reader *reader = g_new0(struct reader, 1);

    reader->file = file;
    reader->info = info;
    reader->zstd = ZSTD_createDCtx();
    reader->plain = g_byte_array_new();

    const int err = read_header(reader, diag);

    if (err) {
        g_clear_pointer(&info->header, json_decref);
        close_trace(reader);
        return err;
    }
    reader->checked = reader->first_chunk;
    rewind_trace(reader);
    *state = reader;
    return 0;
}

/* Rounds down exactly, without a division: the product is at most one short. */
static uint64_t tsc_to_ns(const struct reader *reader, uint64_t tsc)
{
    const uint64_t ticks = tsc - reader->start_tsc;
    const uint64_t ns = ticks * reader->tick_ns +
                        (uint64_t)((unsigned __int128)ticks * reader->tick_fraction >> 64);

    return ns + (ticks * NS_PER_S - ns * reader->hz >= reader->hz);
}

static int read_observations(struct reader *reader, const struct block_head *head,
                             GArray *observations, struct diag *diag)
{
    const char *line = (const char *)reader->plain->data;
    const char *end = line + reader->plain->len;
    uint64_t previous = head->first;

    while (line < end) {
        const char *newline = memchr(line, '\n', (size_t)(end - line));
        struct observation observation;

        if (!newline)
            return DAMAGED;

        const enum record_result result =
            record_parse(line, (size_t)(newline - line), &observation);

        line = newline + 1;
        if (result == RECORD_UNKNOWN_BUT_REQUIRED)
            return diag_set(diag, -ENOTSUP, UPGRADE, "the trace needs an unknown kind of record");
        if (result == RECORD_MALFORMED)
            return DAMAGED;
        if (result == RECORD_SKIPPED)
            continue;

        const uint64_t tsc = observation.time;

        observation.time = tsc_to_ns(reader, tsc);
        g_array_append_val(observations, observation);
        if (tsc < previous || tsc > head->last ||
            (observation.kind == OBSERVED_LOSS &&
             observation.loss.stream >= (int32_t)reader->info->nr_streams))
            return DAMAGED;
        previous = tsc;
    }
    return 0;
}

static int read_column(struct reader *reader, const struct block_part *part, const uint8_t *frame,
                       struct samples *samples)
{
    const bool is_lookup = part->encoding == ENCODING_LOOKUP;
    const uint64_t size =
        is_lookup ? lookup_size(part, samples->count) : part->width * samples->count;

    if (part->width > sizeof(uint64_t) ||
        (part->width == 0) != (part->encoding == ENCODING_CONSTANT) ||
        (part->width && !unpack(reader, frame, part->stored, size)))
        return DAMAGED;
    if (part->encoding == ENCODING_CONSTANT && part->id != COLUMN_TIME) {
        samples_fill(samples, part->id, part->base);
        return 0;
    }
    samples->constant &= ~COLUMN_BIT(part->id);
    if (is_lookup)
        return lookup_decode(part, reader->plain->data, samples->count, samples->column[part->id])
                   ? 0
                   : DAMAGED;
    planes_decode(part, reader->plain->data, samples->count, samples->column[part->id]);
    return 0;
}

static bool is_within(const struct samples *samples, enum column column, uint64_t least,
                      uint64_t most)
{
    const size_t count =
        samples->constant & COLUMN_BIT(column) ? MIN(samples->count, 1) : samples->count;
    bool is_outside = false;

    for (size_t i = 0; i < count; i++)
        is_outside |= samples->column[column][i] - least > most - least;
    return !is_outside;
}

/* Checks what later code relies on, and turns ticks into nanoseconds. */
static int finish_samples(const struct reader *reader, const struct block_head *head,
                          struct samples *samples)
{
    const size_t count = samples->count;
    uint64_t *restrict times = samples->column[COLUMN_TIME];
    const struct reader clock = *reader;
    uint64_t previous = head->first;
    bool falls = false;

    for (size_t i = 0; i < count; i++) {
        falls |= times[i] < previous;
        previous = times[i];
        times[i] = tsc_to_ns(&clock, previous);
    }
    if (falls || previous > head->last || (count && !reader->info->nr_streams))
        return DAMAGED;
    return is_within(samples, COLUMN_PERIOD, 1, UINT64_MAX) &&
                   is_within(samples, COLUMN_STREAM, 0, reader->info->nr_streams - 1)
               ? 0
               : DAMAGED;
}

static int read_chunk(struct reader *reader, const struct block *block, const uint8_t *frame,
                      uint32_t columns, struct batch *batch, struct diag *diag)
{
    const struct block_head *head = &block->head;
    uint32_t missing = columns ? columns | CHECKED_COLUMNS : 0;
    int result = 0;

    if (head->nr_samples > MAX_CHUNK_SAMPLES || head->first < reader->last_tsc ||
        head->last < head->first)
        return DAMAGED;
    samples_reserve(&batch->samples, MAX(head->nr_samples, 1));
    batch->samples.count = columns ? head->nr_samples : 0;
    for (size_t i = 0; i < head->nr_parts && result == 0; frame += block->parts[i++].stored) {
        const struct block_part *part = &block->parts[i];

        if (part->id == PART_JSON) {
            result = unpack(reader, frame, part->stored, part->base)
                         ? read_observations(reader, head, batch->observations, diag)
                         : DAMAGED;
        } else if (part->id < NR_COLUMNS && missing & COLUMN_BIT(part->id)) {
            result = read_column(reader, part, frame, &batch->samples);
            missing &= ~COLUMN_BIT(part->id);
        }
    }
    for (uint8_t c = 0; c < NR_COLUMNS && result == 0; c++)
        if (missing & COLUMN_BIT(c))
            read_column(reader, &(struct block_part){ .id = c, .encoding = ENCODING_CONSTANT },
                        NULL, &batch->samples);
    return result ? result : finish_samples(reader, head, &batch->samples);
}

static void report_damage(struct reader *reader, size_t offset, struct diag *diag)
{
    reader->info->truncated = true;
    diag_warn(diag, "the trace is damaged at byte %zu; the samples there are left out", offset);
}

/*
 * Moves past the next whole block, and returns its frames; NULL at the end of the file. All the
 * frames are checked, so that passes which ask for different columns see the same samples.
 */
static const uint8_t *next_block(struct reader *reader, struct block *block, struct diag *diag)
{
    const struct file_bytes file = reader->file;
    const size_t expected = reader->at;

    while (reader->at < file.size) {
        const size_t start = reader->at;
        const size_t size = block_parse(file.data + start, file.size - start, block);

        if (size && block->head.sequence >= reader->sequence &&
            (start + size + block_stored_size(block) <= reader->checked ||
             block_frames_intact(block, file.data + start + size, file.size - start - size))) {
            if (start != expected || block->head.sequence != reader->sequence)
                report_damage(reader, expected, diag);
            reader->sequence = block->head.sequence + 1;
            reader->at += size + block_stored_size(block);
            if (start == reader->checked)
                reader->checked = reader->at;
            return file.data + start + size;
        }
        reader->at += 1 + block_search(file.data + start + 1, file.size - start - 1);
    }
    return NULL;
}

static int read_trace(void *state, uint32_t columns, struct batch *batch, struct diag *diag)
{
    struct reader *reader = state;
    struct block block;
    const uint8_t *frames;

    while (!reader->seen_index && (frames = next_block(reader, &block, diag))) {
        reader->seen_index = block.head.kind == BLOCK_INDEX;
        if (check_known(&block, diag) < 0)
            return -ENOTSUP;
        if (block.head.kind != BLOCK_CHUNK)
            continue;

        const int result = read_chunk(reader, &block, frames, columns, batch, diag);

        if (result == 0)
            reader->last_tsc = block.head.last;
        if (result != DAMAGED)
            return result < 0 ? result : 1;
        report_damage(reader, (size_t)(frames - reader->file.data), diag);
        batch->samples.count = 0;
        g_array_set_size(batch->observations, 0);
    }
    if (!reader->seen_index) {
        reader->info->truncated = true;
        diag_warn(diag, "the trace is truncated (a cut copy, a full disk or a killed recorder); "
                        "its whole chunks are used");
    } else if (reader->at < reader->file.size) {
        diag_warn(diag, "%zu bytes follow the end of the trace and are ignored",
                  reader->file.size - reader->at);
    }
    return 0;
}

static size_t position(const void *state)
{
    return ((const struct reader *)state)->at;
}

const struct reader_ops trace_reader = {
    .recognises = recognises,
    .open = open_trace,
    .read = read_trace,
    .position = position,
    .rewind = rewind_trace,
    .close = close_trace,
};
