#include "analyze/survey/readings.h"

#include <glib.h>

#include "common/memory/stats.h"

static struct reading fuller(struct reading a, struct reading b)
{
    return b.anon > a.anon ? b : a;
}

void readings_add(struct readings *readings, uint64_t time, const json_t *values)
{
    const json_t *stat = json_object_get(values, "memory.stat");
    struct reading reading = { .time = time };

    if (!memory_stats_total(stat, MEMORY_ANON, &reading.anon) ||
        !memory_stats_total(stat, MEMORY_FILE, &reading.file))
        return;
    if (readings->nr_seen >> readings->shift == MOST_READINGS) {
        for (size_t i = 0; i < MOST_READINGS / 2; i++)
            readings->kept[i] = fuller(readings->kept[2 * i], readings->kept[2 * i + 1]);
        readings->shift++;
    }

    const uint64_t index = readings->nr_seen >> readings->shift;
    const bool is_first = readings->nr_seen++ == index << readings->shift;

    readings->kept[index] = is_first ? reading : fuller(readings->kept[index], reading);
}

json_t *readings_json(const struct readings *readings)
{
    json_t *list = json_array();

    for (uint64_t i = 0; i << readings->shift < readings->nr_seen; i++) {
        const struct reading *it = &readings->kept[i];

        json_array_append_new(list, json_pack("{sI sI sI}", "time_ns",
                                              (json_int_t)MIN(it->time, INT64_MAX), "anon_bytes",
                                              (json_int_t)MIN(it->anon, INT64_MAX), "file_bytes",
                                              (json_int_t)MIN(it->file, INT64_MAX)));
    }
    return list;
}
