#include "common/target/pending.h"

struct span {
    uint64_t start, end;
};

struct pending {
    uint32_t pid;
    GArray *spans;
    bool has_exec;
};

static void note_event(void *context, struct perf_event *event)
{
    struct pending *pending = context;
    const struct observation *seen = &event->observation;

    if (event->kind != EVENT_OBSERVATION || seen->pid != pending->pid)
        return;
    pending->has_exec |= seen->kind == OBSERVED_EXEC;
    if (seen->kind == OBSERVED_MAP)
        g_array_append_vals(pending->spans,
                            &(struct span){ seen->mapping.start, seen->mapping.end }, 1);
}

static int by_start(const void *a, const void *b)
{
    const struct span *x = a, *y = b;

    return (x->start > y->start) - (x->start < y->start);
}

static void append_part(GArray *mappings, const struct mapping *mapping, struct span span)
{
    struct mapping part = *mapping;

    part.start = MAX(mapping->start, span.start);
    part.end = MIN(mapping->end, span.end);
    if (mapping_has_file(mapping))
        part.offset += part.start - mapping->start;
    if (part.start < part.end)
        g_array_append_val(mappings, part);
}

/* Appends what `from` has in the span. Spans come in address order, and *next follows them. */
static void copy_span(GArray *to, const GArray *from, guint *next, struct span span)
{
    for (; span.start < span.end && *next < from->len; ++*next) {
        const struct mapping *mapping = &g_array_index(from, struct mapping, *next);

        append_part(to, mapping, span);
        if (mapping->end > span.end)
            return;
    }
}

static GArray *known_mappings(const struct regions *regions)
{
    GArray *known = g_array_new(FALSE, FALSE, sizeof(struct mapping));

    for (GTreeNode *node = g_tree_node_first(regions->extents); node; node = g_tree_node_next(node))
        g_array_append_val(known, ((const struct extent *)g_tree_node_value(node))->mapping);
    return known;
}

bool pending_hold_back(struct feed *feed, const struct space *space, GArray *mappings)
{
    g_autoptr(GArray) spans = g_array_new(FALSE, FALSE, sizeof(struct span));
    struct pending pending = { .pid = space->pid, .spans = spans };

    feed_peek(feed, note_event, &pending);
    if (pending.has_exec || !spans->len)
        return !pending.has_exec;

    g_autoptr(GArray) seen = g_array_copy(mappings);
    g_autoptr(GArray) known = known_mappings(&space->regions);
    guint next_seen = 0, next_known = 0;
    uint64_t at = 0;

    g_array_sort(spans, by_start);
    g_array_set_size(mappings, 0);
    for (guint i = 0; i < spans->len; i++) {
        const struct span span = g_array_index(spans, struct span, i);

        copy_span(mappings, seen, &next_seen, (struct span){ at, span.start });
        copy_span(mappings, known, &next_known, (struct span){ MAX(at, span.start), span.end });
        at = MAX(at, span.end);
    }
    copy_span(mappings, seen, &next_seen, (struct span){ at, UINT64_MAX });
    return true;
}
