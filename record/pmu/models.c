#include "record/pmu/models.h"

#include <glib.h>

enum {
    BEFORE_ICE_LAKE = SKYLAKE | SKYLAKE_SP | CASCADE_LAKE,
    BEFORE_GOLDEN_COVE = BEFORE_ICE_LAKE | ICE_LAKE | ICE_LAKE_SP,
    RAPIDS = SAPPHIRE_RAPIDS | EMERALD_RAPIDS | GRANITE_RAPIDS,
    SINCE_GOLDEN_COVE = RAPIDS | GOLDEN_COVE | LION_COVE,
    LARGE_CORES = BEFORE_GOLDEN_COVE | SINCE_GOLDEN_COVE,
    BEFORE_LION_COVE = LARGE_CORES & ~LION_COVE,
    SKYLAKE_SERVERS = SKYLAKE_SP | CASCADE_LAKE,
    LATER_SERVERS = ICE_LAKE_SP | RAPIDS,
    SERVERS = SKYLAKE_SERVERS | LATER_SERVERS,
    WITH_PMEM = CASCADE_LAKE | ICE_LAKE_SP | SAPPHIRE_RAPIDS,
};

/* clang-format off */
/* The pattern is matched against FAMILY-MODEL-STEPPING, in hexadecimal. The first match wins. */
static const struct {
    enum vendor vendor;
    const char *pattern;
    struct cpu_model model;
} models[] = {
    { VENDOR_INTEL, "^6-55-[0-4]$",           { "Skylake-SP", SKYLAKE_SP, 0 } },
    { VENDOR_INTEL, "^6-55-",                 { "Cascade Lake", CASCADE_LAKE, 0 } },
    { VENDOR_INTEL, "^6-6[ac]-",              { "Ice Lake-SP", ICE_LAKE_SP, 0 } },
    { VENDOR_INTEL, "^6-8f-",                 { "Sapphire Rapids", SAPPHIRE_RAPIDS, 0 } },
    { VENDOR_INTEL, "^6-cf-",                 { "Emerald Rapids", EMERALD_RAPIDS, 0 } },
    { VENDOR_INTEL, "^6-a[de]-",              { "Granite Rapids", GRANITE_RAPIDS, 0 } },
    { VENDOR_INTEL, "^6-([4589]e|a[56])-",    { "Skylake to Comet Lake", SKYLAKE, 0 } },
    { VENDOR_INTEL, "^6-(7[de]|8[cd]|a7)-",   { "Ice Lake to Rocket Lake", ICE_LAKE, 0 } },
    { VENDOR_INTEL, "^6-(9[7a]|b[7af])-",     { "Alder or Raptor Lake", GOLDEN_COVE, GRACEMONT } },
    { VENDOR_INTEL, "^6-be-",                 { "Alder Lake-N", GRACEMONT, 0 } },
    { VENDOR_INTEL, "^6-(a[ac]|b5)-",         { "Meteor Lake", GOLDEN_COVE, 0 } },
    { VENDOR_INTEL, "^6-(bd|c[56])-",         { "Lunar or Arrow Lake", LION_COVE, 0 } },
    { VENDOR_AMD,   "^17-[3-9a-f].-",         { "Zen 2", ZEN_3, 0 } },
    { VENDOR_AMD,   "^19-[0245].-",           { "Zen 3", ZEN_3, 0 } },
    { VENDOR_AMD,   "^19-",                   { "Zen 4", ZEN_4, 0 } },
    { VENDOR_AMD,   "^1a-[012467].-",         { "Zen 5", ZEN_4, 0 } },
};

/*
 * A config is event | umask << 8 | cmask << 24, from Intel's perfmon tables and perf's for AMD.
 * libpfm4 4.13 knows no Granite Rapids, hybrid or Zen 5, and lacks some of these on the others.
 */
static const struct known_event events[] = {
    { "MEM_LOAD_RETIRED.L3_MISS", LARGE_CORES, {{ 0x20d1 }}, "misses" },
    { "MEM_LOAD_UOPS_RETIRED.DRAM_HIT", GRACEMONT, {{ 0x80d1 }}, "misses" },
    { "MEM_LOAD_L3_MISS_RETIRED.LOCAL_DRAM", SERVERS | GOLDEN_COVE, {{ 0x01d3 }}, "misses" },
    { "MEM_LOAD_L3_MISS_RETIRED.REMOTE_DRAM", SERVERS, {{ 0x02d3 }}, "misses" },
    { "MEM_LOAD_RETIRED.LOCAL_PMM", WITH_PMEM, {{ 0x80d1 }}, "misses" },
    { "MEM_LOAD_L3_MISS_RETIRED.REMOTE_PMM", WITH_PMEM, {{ 0x10d3 }}, "misses" },
    { "MEM_LOAD_RETIRED.LOCAL_CXL_MEM", GRANITE_RAPIDS, {{ 0x80d1 }}, "misses" },
    { "MEM_LOAD_L3_MISS_RETIRED.REMOTE_CXL_MEM", GRANITE_RAPIDS, {{ 0x10d3 }}, "misses" },
    { "MEM_INST_RETIRED.ALL_LOADS", LARGE_CORES, {{ 0x81d0 }}, "loads" },
    { "MEM_INST_RETIRED.ALL_STORES", LARGE_CORES, {{ 0x82d0 }}, "stores" },
    { "MEM_UOPS_RETIRED.ALL_LOADS", GRACEMONT, {{ 0x81d0 }}, "loads" },
    { "MEM_UOPS_RETIRED.ALL_STORES", GRACEMONT, {{ 0x82d0 }}, "stores" },
    { "MEM_TRANS_RETIRED.STORE_SAMPLE", SINCE_GOLDEN_COVE, {{ 0x02cd }}, "stores" },

    { "CYCLE_ACTIVITY.STALLS_L3_MISS", BEFORE_LION_COVE, {{ 0x060006a3 }}, NULL },
    { "CYCLE_ACTIVITY.STALLS_L2_MISS", BEFORE_LION_COVE, {{ 0x050005a3 }}, NULL },
    { "CYCLE_ACTIVITY.STALLS_L1D_MISS", BEFORE_LION_COVE, {{ 0x0c000ca3 }}, NULL },
    { "CYCLE_ACTIVITY.STALLS_MEM_ANY", BEFORE_GOLDEN_COVE, {{ 0x140014a3 }}, NULL },
    { "EXE_ACTIVITY.BOUND_ON_STORES", BEFORE_ICE_LAKE, {{ 0x40a6 }}, NULL },
    { "EXE_ACTIVITY.BOUND_ON_STORES", LARGE_CORES & ~BEFORE_ICE_LAKE, {{ 0x020040a6 }}, NULL },
    { "OFFCORE_REQUESTS.DEMAND_DATA_RD", BEFORE_GOLDEN_COVE, {{ 0x01b0 }}, NULL },
    { "OFFCORE_REQUESTS.DEMAND_DATA_RD", SINCE_GOLDEN_COVE, {{ 0x0121 }}, NULL },
    { "OFFCORE_REQUESTS_OUTSTANDING.DEMAND_DATA_RD", BEFORE_GOLDEN_COVE, {{ 0x0160 }}, NULL },
    { "OFFCORE_REQUESTS_OUTSTANDING.DEMAND_DATA_RD", SINCE_GOLDEN_COVE, {{ 0x0120 }}, NULL },
    { "OFFCORE_REQUESTS_OUTSTANDING.CYCLES_WITH_DEMAND_DATA_RD",
      BEFORE_GOLDEN_COVE, {{ 0x01000160 }}, NULL },
    { "OFFCORE_REQUESTS_OUTSTANDING.CYCLES_WITH_DEMAND_DATA_RD",
      SINCE_GOLDEN_COVE, {{ 0x01000120 }}, NULL },

    /* Of the CHAs. Skylake selects requests with a filter, its successors with a long umask. */
    { "UNC_CHA_TOR_OCCUPANCY.IA_MISS_DRD_LOCAL",
      SKYLAKE_SERVERS, {{ 0x2136, 0x4043200000000 }}, NULL },
    { "UNC_CHA_TOR_OCCUPANCY.IA_MISS_DRD_REMOTE",
      SKYLAKE_SERVERS, {{ 0x2136, 0x4043100000000 }}, NULL },
    { "UNC_CHA_TOR_INSERTS.IA_MISS_DRD_LOCAL",
      SKYLAKE_SERVERS, {{ 0x2135, 0x4043200000000 }}, NULL },
    { "UNC_CHA_TOR_INSERTS.IA_MISS_DRD_REMOTE",
      SKYLAKE_SERVERS, {{ 0x2135, 0x4043100000000 }}, NULL },
    { "UNC_CHA_TOR_OCCUPANCY.IA_MISS_DRD_LOCAL", LATER_SERVERS, {{ 0xc816fe00000136 }}, NULL },
    { "UNC_CHA_TOR_OCCUPANCY.IA_MISS_DRD_REMOTE", LATER_SERVERS, {{ 0xc8177e00000136 }}, NULL },
    { "UNC_CHA_TOR_INSERTS.IA_MISS_DRD_LOCAL", LATER_SERVERS, {{ 0xc816fe00000135 }}, NULL },
    { "UNC_CHA_TOR_INSERTS.IA_MISS_DRD_REMOTE", LATER_SERVERS, {{ 0xc8177e00000135 }}, NULL },

    { "ls_dmnd_fills_from_sys.dram_io_near", ZEN_3 | ZEN_4, {{ 0x0843 }}, NULL },
    { "ls_dmnd_fills_from_sys.dram_io_far", ZEN_3 | ZEN_4, {{ 0x4043 }}, NULL },
    { "ls_dmnd_fills_from_sys.alternate_memories", ZEN_4, {{ 0x8043 }}, NULL },
    { "ex_no_retire.load_not_complete", ZEN_4, {{ 0xa2d6 }}, NULL },
};
/* clang-format on */

const struct cpu_model *model_find(const struct cpu_id *id)
{
    g_autofree char *key = g_strdup_printf("%x-%02x-%x", id->family, id->model, id->stepping);

    for (size_t i = 0; i < G_N_ELEMENTS(models); i++)
        if (models[i].vendor == id->vendor && g_regex_match_simple(models[i].pattern, key, 0, 0))
            return &models[i].model;
    return NULL;
}

const struct known_event *model_event(enum design design, const char *name)
{
    g_autofree char *dotted = g_strdelimit(g_strdup(name), ":", '.');

    for (size_t i = 0; i < G_N_ELEMENTS(events); i++)
        if (events[i].designs & design && g_ascii_strcasecmp(events[i].name, dotted) == 0)
            return &events[i];
    return NULL;
}

const struct known_event *model_event_by_config(enum design design, uint64_t config)
{
    for (size_t i = 0; i < G_N_ELEMENTS(events); i++)
        if (events[i].designs & design && events[i].encoding.config[0] == config)
            return &events[i];
    return NULL;
}

const struct known_event *model_miss_event(enum design design)
{
    return model_event(design, design == GRACEMONT ? "MEM_LOAD_UOPS_RETIRED.DRAM_HIT"
                                                   : "MEM_LOAD_RETIRED.L3_MISS");
}
