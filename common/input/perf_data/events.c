#include "common/input/perf_data/events.h"

#include "common/perf/decode.h"

enum {
    INTEL_LOAD_LATENCY = 0x01cd,
    INTEL_LOADS_AUX = 0x8203
};

struct encoding {
    uint64_t config;
    const char *name;
};

static const struct encoding software_events[] = {
    { PERF_COUNT_SW_PAGE_FAULTS, "page-faults" },
    { PERF_COUNT_SW_PAGE_FAULTS_MIN, "minor-faults" },
    { PERF_COUNT_SW_PAGE_FAULTS_MAJ, "major-faults" },
    { PERF_COUNT_SW_DUMMY, "dummy" },
    { 0 },
};

static const struct encoding hardware_events[] = {
    { PERF_COUNT_HW_CPU_CYCLES, "cycles" },
    { PERF_COUNT_HW_INSTRUCTIONS, "instructions" },
    { PERF_COUNT_HW_CACHE_MISSES, "cache-misses" },
    { PERF_COUNT_HW_BRANCH_INSTRUCTIONS, "branches" },
    { 0 },
};

/* Only Intel's PMUs sample these numbers precisely. */
static const struct encoding precise_events[] = {
    { INTEL_LOAD_LATENCY, "mem-loads" },
    { INTEL_LOADS_AUX, "mem-loads-aux" },
    { 0x81d0, "mem-loads" },
    { 0x82d0, "mem-stores" },
    { 0x02cd, "mem-stores" },
    { 0x20d1, "l3-miss-loads" },
    { 0x01d3, "l3-miss-loads-local-dram" },
    { 0x02d3, "l3-miss-loads-remote-dram" },
    { 0 },
};

static const char *look_up(const struct encoding *table, uint64_t config)
{
    while (table->name && table->config != config)
        table++;
    return table->name;
}

static const char *usual_name(const struct perf_event_attr *attr)
{
    if (attr->type == PERF_TYPE_SOFTWARE)
        return look_up(software_events, attr->config);
    if (attr->type == PERF_TYPE_HARDWARE) /* the upper half names a hybrid CPU's PMU */
        return look_up(hardware_events, attr->config & UINT32_MAX);
    return attr->type >= PERF_TYPE_RAW && attr->precise_ip ? look_up(precise_events, attr->config)
                                                           : NULL;
}

static uint32_t columns_of(const struct perf_event_attr *attr)
{
    static const struct {
        uint64_t field;
        uint32_t columns;
    } fields[] = {
        { PERF_SAMPLE_TIME, COLUMN_BIT(COLUMN_TIME) },
        { PERF_SAMPLE_ADDR, COLUMN_BIT(COLUMN_ADDRESS) },
        { PERF_SAMPLE_IP, COLUMN_BIT(COLUMN_IP) },
        { PERF_SAMPLE_TID, COLUMN_BIT(COLUMN_PID) | COLUMN_BIT(COLUMN_TID) },
        { PERF_SAMPLE_CPU, COLUMN_BIT(COLUMN_CPU) },
        { PERF_SAMPLE_PERIOD, COLUMN_BIT(COLUMN_PERIOD) },
        { PERF_SAMPLE_WEIGHT_TYPE, COLUMN_BIT(COLUMN_LATENCY) },
        { PERF_SAMPLE_DATA_SRC, COLUMN_BIT(COLUMN_DATA_SOURCE) | COLUMN_BIT(COLUMN_OPERATION) },
        { PERF_SAMPLE_DATA_PAGE_SIZE, COLUMN_BIT(COLUMN_PAGE_SIZE) },
    };
    uint32_t columns = attr->freq ? 0 : COLUMN_BIT(COLUMN_PERIOD);

    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        columns |= attr->sample_type & fields[i].field ? fields[i].columns : 0;
    return columns;
}

void declared_init(struct declared_events *events)
{
    events->all = g_ptr_array_new_with_free_func(g_free);
    events->by_id = g_hash_table_new(NULL, NULL);
}

void declared_release(struct declared_events *events)
{
    g_ptr_array_unref(events->all);
    g_hash_table_unref(events->by_id);
}

void declared_add(struct declared_events *events, struct file_bytes attr, struct cursor ids)
{
    struct declared_event *event = g_new0(struct declared_event, 1);
    struct event_tally *tally = &event->tally;

    memcpy(&event->attr, attr.data, MIN(attr.size, sizeof(event->attr)));
    tally->usual_name = usual_name(&event->attr);
    tally->columns = columns_of(&event->attr);
    if (tally->usual_name && event->attr.config == INTEL_LOAD_LATENCY)
        tally->threshold = event->attr.config1;
    if (tally->usual_name)
        g_strlcpy(tally->name, tally->usual_name, sizeof(tally->name));
    else
        g_snprintf(tally->name, sizeof(tally->name), "type=%u,config=0x%llx", event->attr.type,
                   event->attr.config);
    g_ptr_array_add(events->all, event);
    for (uint64_t id = take64(&ids); !ids.overrun; id = take64(&ids))
        g_hash_table_insert(events->by_id, GSIZE_TO_POINTER(id), event);
}

struct declared_event *declared_find(const struct declared_events *events, uint64_t id)
{
    return g_hash_table_lookup(events->by_id, GSIZE_TO_POINTER(id));
}

struct declared_event *declared_author(const struct declared_events *events,
                                       const struct perf_record *record)
{
    struct declared_event *first = events->all->pdata[0];

    if (events->all->len == 1)
        return first;

    struct declared_event *event =
        declared_find(events, perf_record_id(&first->attr, record->bytes));

    /* The records that perf makes up itself have no id, and the first event's layout. */
    return event || record->header.type == PERF_RECORD_SAMPLE ? event : first;
}
