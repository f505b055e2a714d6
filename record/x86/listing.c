#include "record/x86/listing.h"

#include <glib.h>
#include <stdlib.h>

enum {
    /* Sweeping more at once would keep the recorder from its ring buffers for too long. */
    MAX_FUNCTION_BYTES = 256 * 1024,
    /* Decoding that starts mid-instruction has all but always found its step by then. */
    WINDOW_BYTES_BEFORE = 64,
    /* Far enough to meet the jump that closes a loop around the sample. */
    WINDOW_BYTES_AFTER = 256,
    MAX_CACHED_LINES = 64 * 1024 * 1024 / sizeof(struct code_line)
};

/* Keys are offsets. Sweeps are GArrays of struct code_line. */
struct listing {
    struct code_image *image;
    GHashTable *functions; /* sweeps, by where they start */
    GPtrArray *windows;    /* sweeps around offsets that no function explains */
    GHashTable *found;     /* the lines asked for so far */
    size_t nr_lines;
};

static int locate_in_line(const void *key, const void *element)
{
    const uint64_t offset = *(const uint64_t *)key;
    const struct instruction *instruction = &((const struct code_line *)element)->instruction;

    return offset < instruction->offset ? -1 : offset - instruction->offset >= instruction->length;
}

static struct code_line *line_around(const GArray *lines, uint64_t offset)
{
    return bsearch(&offset, lines->data, lines->len, sizeof(struct code_line), locate_in_line);
}

static const struct code_line *line_at(const GArray *lines, uint64_t offset)
{
    const struct code_line *line = line_around(lines, offset);

    return line && line->instruction.offset == offset ? line : NULL;
}

/* Makes a filler of an instruction that would run over a known start, so as to resume there. */
static void stop_at_known_start(struct instruction *instruction, const bool *is_start)
{
    for (uint8_t length = 1; length < instruction->length; length++) {
        if (is_start[length]) {
            *instruction = (struct instruction){
                .offset = instruction->offset,
                .length = length,
                .flow = FLOW_STOP,
            };
            return;
        }
    }
}

/* Data can only lie where control does not fall in, so only there do jumps overrule the sweep. */
static GArray *decode_span(const struct code_span *span, uint64_t known_start)
{
    const uint64_t size = span->end - span->start;
    GArray *lines = g_array_new(FALSE, FALSE, sizeof(struct code_line));
    g_autofree bool *is_start = g_new0(bool, size);
    bool may_be_data = false;

    is_start[known_start - span->start] = true;
    for (uint64_t at = 0; at < size;) {
        struct code_line line = { 0 };
        struct instruction *instruction = &line.instruction;

        if (is_start[at])
            may_be_data = false;
        if (!instruction_decode(span->bytes + at, size - at, span->start + at, instruction))
            may_be_data = true;
        if (may_be_data)
            stop_at_known_start(instruction, is_start + at);
        if (instruction_has_target(instruction) &&
            instruction_target(instruction) - span->start < size)
            is_start[instruction_target(instruction) - span->start] = true;
        if (instruction->flow == FLOW_JUMP || instruction->flow == FLOW_STOP)
            may_be_data = true;
        at += instruction->length;
        g_array_append_val(lines, line);
    }

    const struct code_line end = { .instruction = { .offset = span->end, .flow = FLOW_STOP } };

    return g_array_append_val(lines, end);
}

static void link_jumps(GArray *lines)
{
    for (guint i = 0; i < lines->len; i++) {
        struct code_line *jump = &g_array_index(lines, struct code_line, i);

        if (!instruction_has_target(&jump->instruction))
            continue;

        /* A jump over a lock prefix lands inside a line, and still is a way into it. */
        const uint64_t offset = instruction_target(&jump->instruction);
        struct code_line *target = line_around(lines, offset);

        if (!target)
            continue;
        jump->fellow_jump = target->first_jump;
        target->first_jump = jump;
        if (target->instruction.offset == offset)
            jump->target = target;
    }
}

static enum line_entry entry_after(const struct code_line *line)
{
    switch (line->instruction.flow) {
    case FLOW_JUMP:
    case FLOW_STOP:
        return ENTRY_NONE;
    case FLOW_CALL:
        return ENTRY_UNKNOWN;
    default:
        /* Padding that nothing leads to never runs. */
        if (line->instruction.effect == EFFECT_PADDING && line->entry == ENTRY_NONE &&
            !line->first_jump)
            return ENTRY_NONE;
        return ENTRY_PREVIOUS;
    }
}

static GArray *sweep(struct listing *listing, const struct code_span *span, uint64_t known_start)
{
    GArray *lines = decode_span(span, known_start);
    struct code_line *line = &g_array_index(lines, struct code_line, 0);

    link_jumps(lines);
    line[0].entry = ENTRY_UNKNOWN;
    for (guint i = 1; i < lines->len; i++)
        line[i].entry = entry_after(&line[i - 1]);
    listing->nr_lines += lines->len;
    return lines;
}

static const struct code_line *find_in_function(struct listing *listing, uint64_t offset)
{
    struct code_span function;

    if (!code_image_function(listing->image, offset, &function) ||
        function.end - function.start > MAX_FUNCTION_BYTES)
        return NULL;

    GArray *lines = g_hash_table_lookup(listing->functions, GSIZE_TO_POINTER(function.start));

    if (!lines) {
        lines = sweep(listing, &function, function.start);
        g_hash_table_insert(listing->functions, GSIZE_TO_POINTER(function.start), lines);
    }
    return line_at(lines, offset);
}

/* Returns the earliest nearby offset from which whole instructions lead up to `offset`. */
static uint64_t window_start(const struct code_span *segment, uint64_t offset)
{
    const size_t reach = MIN(offset - segment->start, WINDOW_BYTES_BEFORE);
    const uint8_t *end = segment->bytes + (offset - segment->start);
    bool lands[WINDOW_BYTES_BEFORE + 1] = { true }; /* by distance from `offset` */
    size_t farthest = 0;

    for (size_t distance = 1; distance <= reach; distance++) {
        const size_t length = instruction_length(end - distance, distance);

        lands[distance] = length && lands[distance - length];
        if (lands[distance])
            farthest = distance;
    }
    return offset - farthest;
}

static const struct code_line *find_in_window(struct listing *listing,
                                              const struct code_span *segment, uint64_t offset)
{
    const struct code_span window = code_span_part(segment, window_start(segment, offset),
                                                   MIN(offset + WINDOW_BYTES_AFTER, segment->end));
    GArray *lines = sweep(listing, &window, offset);

    g_ptr_array_add(listing->windows, lines);
    return line_at(lines, offset);
}

const struct code_line *listing_find(struct listing *listing, uint64_t offset)
{
    struct code_span segment;
    void *cached;

    if (g_hash_table_lookup_extended(listing->found, GSIZE_TO_POINTER(offset), NULL, &cached))
        return cached;
    if (!code_image_segment(listing->image, offset, &segment))
        return NULL;

    const struct code_line *line = find_in_function(listing, offset);

    if (!line)
        line = find_in_window(listing, &segment, offset);
    g_hash_table_insert(listing->found, GSIZE_TO_POINTER(offset), (void *)line);
    return line;
}

const struct code_line *listing_follow(struct listing *listing, const struct code_line *jump)
{
    const uint64_t target = instruction_target(&jump->instruction);
    struct code_span segment;

    if (jump->target)
        return jump->target;
    /* Distances in the file are those in memory only within a segment. */
    if (!code_image_segment(listing->image, jump->instruction.offset, &segment) ||
        target < segment.start || target >= segment.end)
        return NULL;
    return listing_find(listing, target);
}

void listing_trim(struct listing *listing)
{
    if (listing->nr_lines <= MAX_CACHED_LINES)
        return;
    g_hash_table_remove_all(listing->found);
    g_hash_table_remove_all(listing->functions);
    g_ptr_array_set_size(listing->windows, 0);
    listing->nr_lines = 0;
}

static void free_sweep(void *lines)
{
    g_array_unref(lines);
}

struct listing *listing_new(struct code_image *image)
{
    struct listing *listing = g_new(struct listing, 1);

    *listing = (struct listing){
        .image = image,
        .functions = g_hash_table_new_full(NULL, NULL, NULL, free_sweep),
        .windows = g_ptr_array_new_with_free_func(free_sweep),
        .found = g_hash_table_new(NULL, NULL),
    };
    return listing;
}

void listing_free(struct listing *listing)
{
    g_hash_table_unref(listing->found);
    g_hash_table_unref(listing->functions);
    g_ptr_array_unref(listing->windows);
    code_image_free(listing->image);
    g_free(listing);
}
