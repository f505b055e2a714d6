#include "common/memory/stats.h"

#include <glib.h>

struct quantity_keys {
    const char *keys[4]; /* the first one present is used */
    bool has_parts;      /* failing that, keys[0] is summed over its reclaimers */
};

static const struct quantity_keys quantities[] = {
    [MEMORY_ANON] = { { "anon", "total_rss", "rss" }, false },
    [MEMORY_FILE] = { { "file", "total_cache", "cache" }, false },
    [MEMORY_RECLAIMED] = { { "pgsteal" }, true },
    [MEMORY_DEMOTED] = { { "pgdemote" }, true },
    [MEMORY_PROMOTED] = { { "pgpromote_success" }, false },
    [MEMORY_FAULTS] = { { "total_pgfault", "pgfault" }, false },
    [MEMORY_MAJOR_FAULTS] = { { "total_pgmajfault", "pgmajfault" }, false },
};

/* The _anon and _file keys split the same pages another way, so they are not among these. */
static const char *const reclaimers[] = { "kswapd", "direct", "khugepaged", "proactive" };

/* Before Linux 4.8, each reclaimer had one key per zone. */
static const char *const zones[] = {
    "", "_dma", "_dma32", "_normal", "_high", "_movable", "_device"
};

/* Returns NULL unless `text` is a decimal count. */
static json_t *parse_count(const char *text)
{
    if (!*text || text[strspn(text, G_CSET_DIGITS)])
        return NULL;
    return json_integer(g_ascii_strtoll(text, NULL, 10)); /* saturates */
}

json_t *memory_stats_parse(const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    json_t *stats = json_object();

    for (size_t i = 0; lines[i]; i++) {
        g_auto(GStrv) words = g_strsplit(g_strstrip(lines[i]), " ", 2);
        json_t *count = g_strv_length(words) == 2 ? parse_count(g_strchug(words[1])) : NULL;

        if (count)
            json_object_set_new(stats, words[0], count);
    }
    return stats;
}

/* A line is "KEY N0=1 N1=2" under v2, and "KEY=3 N0=1 N1=2" under v1. */
static void parse_numa_line(json_t *stats, const char *line)
{
    g_auto(GStrv) words = g_strsplit(line, " ", -1);
    json_auto_t *nodes = json_object();

    for (size_t i = 0; words[i]; i++) {
        char *equals = strchr(words[i], '=');

        if (!equals && i == 0)
            continue;

        json_t *count = equals ? parse_count(equals + 1) : NULL;

        if (!count)
            return;
        *equals = '\0';
        json_object_set_new(nodes, i == 0 ? "total" : words[i], count);
    }
    if (json_object_size(nodes))
        json_object_set(stats, words[0], nodes);
}

json_t *memory_numa_stats_parse(const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    json_t *stats = json_object();

    for (size_t i = 0; lines[i]; i++)
        parse_numa_line(stats, g_strstrip(lines[i]));
    return stats;
}

static bool read_count(const json_t *json, uint64_t *value)
{
    if (!json_is_integer(json) || json_integer_value(json) < 0)
        return false;
    *value = (uint64_t)json_integer_value(json);
    return true;
}

static bool sum_parts(const json_t *stats, const char *stem, uint64_t *value)
{
    uint64_t sum = 0;
    bool found = false;

    for (size_t r = 0; r < G_N_ELEMENTS(reclaimers); r++) {
        for (size_t z = 0; z < G_N_ELEMENTS(zones); z++) {
            g_autofree char *key = g_strconcat(stem, "_", reclaimers[r], zones[z], NULL);
            const json_t *part = json_object_get(stats, key);
            uint64_t count;

            if (!part)
                continue;
            if (!read_count(part, &count))
                return false;
            sum = MIN(sum + count, (uint64_t)INT64_MAX);
            found = true;
        }
    }
    if (found)
        *value = sum;
    return found;
}

bool memory_stats_total(const json_t *stats, enum memory_quantity quantity, uint64_t *value)
{
    const struct quantity_keys *wanted = &quantities[quantity];

    for (size_t i = 0; wanted->keys[i]; i++) {
        const json_t *whole = json_object_get(stats, wanted->keys[i]);

        if (whole)
            return read_count(whole, value);
    }
    return wanted->has_parts && sum_parts(stats, wanted->keys[0], value);
}
