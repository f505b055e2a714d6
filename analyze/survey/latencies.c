#include "analyze/survey/latencies.h"

#include <linux/perf_event.h>

#include "analyze/survey/weighing.h"

static const char *const names[NR_SERVERS] = {
    [SERVED_BY_L1] = "L1",
    [SERVED_BY_FILL_BUFFER] = "fill buffer",
    [SERVED_BY_L2] = "L2",
    [SERVED_BY_L3] = "L3",
    [SERVED_BY_OTHER_CACHE] = "other cache",
    [SERVED_BY_DRAM] = "local DRAM",
    [SERVED_BY_REMOTE_DRAM] = "remote DRAM",
    [SERVED_BY_CXL_OR_PMEM] = "CXL or PMEM",
    [SERVED_BY_UNKNOWN] = "unknown source",
};

static enum served_by cache_of(union perf_mem_data_src source)
{
    if (source.mem_remote || (source.mem_lvl & (PERF_MEM_LVL_REM_CCE1 | PERF_MEM_LVL_REM_CCE2)))
        return SERVED_BY_OTHER_CACHE;
    if (source.mem_lvl_num == PERF_MEM_LVLNUM_LFB || (source.mem_lvl & PERF_MEM_LVL_LFB))
        return SERVED_BY_FILL_BUFFER;
    if (source.mem_lvl_num == PERF_MEM_LVLNUM_L1 || (source.mem_lvl & PERF_MEM_LVL_L1))
        return SERVED_BY_L1;
    if (source.mem_lvl_num == PERF_MEM_LVLNUM_L2 || (source.mem_lvl & PERF_MEM_LVL_L2))
        return SERVED_BY_L2;
    if (source.mem_lvl_num == PERF_MEM_LVLNUM_L3 || (source.mem_lvl & PERF_MEM_LVL_L3))
        return SERVED_BY_L3;
    return SERVED_BY_OTHER_CACHE;
}

static enum served_by server_of(const struct samples *samples, size_t index)
{
    const union perf_mem_data_src source = { .val = samples->column[COLUMN_DATA_SOURCE][index] };

    if (!sample_is_memory_load(samples, index))
        return sample_is_cache_hit(samples, index) ? cache_of(source) : SERVED_BY_UNKNOWN;
    if (source.mem_lvl_num == PERF_MEM_LVLNUM_PMEM || source.mem_lvl_num == LEVEL_CXL)
        return SERVED_BY_CXL_OR_PMEM;
    if (source.mem_remote || (source.mem_lvl & (PERF_MEM_LVL_REM_RAM1 | PERF_MEM_LVL_REM_RAM2)))
        return SERVED_BY_REMOTE_DRAM;
    return SERVED_BY_DRAM;
}

void latencies_add(struct latencies *latencies, const struct samples *samples, size_t index)
{
    const uint64_t latency = samples->column[COLUMN_LATENCY][index];

    if (latency)
        histogram_add(&latencies->by_source[server_of(samples, index)], MIN(latency, UINT32_MAX),
                      1);
}

json_t *latencies_json(const struct latencies *latencies)
{
    json_t *list = json_array();

    for (int i = 0; i < NR_SERVERS; i++)
        if (latencies->by_source[i].count)
            json_array_append_new(list, json_pack("{ss si so}", "source", names[i], "index", i,
                                                  "histogram",
                                                  histogram_to_json(&latencies->by_source[i])));
    return list;
}

void latencies_release(struct latencies *latencies)
{
    for (int i = 0; i < NR_SERVERS; i++)
        histogram_release(&latencies->by_source[i]);
}
