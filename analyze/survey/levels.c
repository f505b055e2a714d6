#include "analyze/survey/levels.h"

#include <glib.h>

#include "common/memory/stats.h"

static struct memory_level fuller(struct memory_level a, struct memory_level b)
{
    return b.anon > a.anon ? b : a;
}

void levels_add(struct levels *levels, uint64_t time, const json_t *values)
{
    const json_t *stat = json_object_get(values, "memory.stat");
    struct memory_level reading = { .time = time };

    if (!memory_stats_total(stat, MEMORY_ANON, &reading.anon) ||
        !memory_stats_total(stat, MEMORY_FILE, &reading.file))
        return;
    if (levels->nr_seen >> levels->shift == MOST_READINGS) {
        for (size_t i = 0; i < MOST_READINGS / 2; i++)
            levels->kept[i] = fuller(levels->kept[2 * i], levels->kept[2 * i + 1]);
        levels->shift++;
    }

    const uint64_t index = levels->nr_seen >> levels->shift;
    const bool is_first = levels->nr_seen++ == index << levels->shift;

    levels->kept[index] = is_first ? reading : fuller(levels->kept[index], reading);
}

json_t *levels_json(const struct levels *levels)
{
    json_t *list = json_array();

    for (uint64_t i = 0; i << levels->shift < levels->nr_seen; i++) {
        const struct memory_level *it = &levels->kept[i];

        json_array_append_new(list, json_pack("{sI sI sI}", "time_ns",
                                              (json_int_t)MIN(it->time, INT64_MAX), "anon_bytes",
                                              (json_int_t)MIN(it->anon, INT64_MAX), "file_bytes",
                                              (json_int_t)MIN(it->file, INT64_MAX)));
    }
    return list;
}
