#include "record/pmu/libpfm.h"

#include <errno.h>
#include <perfmon/pfmlib.h>

/* Bits of the event select register that perf sets itself: user, kernel, interrupt and enable. */
#define KERNEL_MODE (UINT64_C(1) << 17)
#define CONTROL_BITS (UINT64_C(1) << 16 | KERNEL_MODE | UINT64_C(1) << 20 | UINT64_C(1) << 22)

/* Returns NULL to leave the choice to libpfm4. */
static const char *table_of(enum design design)
{
    switch (design) {
    case SKYLAKE:
        return "skl";
    case SKYLAKE_SP:
        return "skx";
    case CASCADE_LAKE:
        return "clx";
    case ICE_LAKE:
        return "icl";
    case ICE_LAKE_SP:
        return "icx";
    case SAPPHIRE_RAPIDS:
    case EMERALD_RAPIDS: /* the events that they share have the same codes */
        return "spr";
    default:
        return NULL;
    }
}

static bool start(void)
{
    /* libpfm4 otherwise refuses the table of a CPU that it does not recognise as this one. */
    static const char any_table[] = "LIBPFM_ENCODE_INACTIVE";
    const bool was_set = g_getenv(any_table) != NULL;

    g_setenv(any_table, "1", FALSE);

    const bool started = pfm_initialize() == PFM_SUCCESS;

    if (!was_set)
        g_unsetenv(any_table);
    return started;
}

/* False for an event of another CPU, of the other kind of core, or of the uncore. */
static bool belongs_to(const struct pmu *pmu, int event)
{
    pfm_event_info_t info = { .size = sizeof(info) };
    pfm_pmu_info_t owner = { .size = sizeof(owner) };
    const char *table = table_of(pmu->design);

    if (pfm_get_event_info(event, PFM_OS_NONE, &info) != PFM_SUCCESS ||
        pfm_get_pmu_info(info.pmu, &owner) != PFM_SUCCESS || owner.type != PFM_PMU_TYPE_CORE)
        return false;
    if (table)
        return g_str_equal(owner.name, table);
    if (pmu->cpus)
        return owner.is_present &&
               g_str_equal(owner.name, pmu->design == GRACEMONT ? "adl_grt" : "adl_glc") &&
               pmu->design & (GRACEMONT | GOLDEN_COVE);
    return owner.is_present;
}

int libpfm_encode(const struct pmu *pmu, const char *name, struct encoding *encoding,
                  struct diag *diag)
{
    const char *table = table_of(pmu->design);
    g_autofree char *full_name =
        table && !strstr(name, "::") ? g_strconcat(table, "::", name, NULL) : g_strdup(name);
    uint64_t codes[8] = { 0 };
    pfm_pmu_encode_arg_t result = { .codes = codes,
                                    .count = G_N_ELEMENTS(codes),
                                    .size = sizeof(result) };
    int err = start() ? pfm_get_os_event_encoding(full_name, PFM_PLM3, PFM_OS_NONE, &result)
                      : PFM_ERR_NOINIT;

    if (err == PFM_SUCCESS && !belongs_to(pmu, result.idx))
        err = PFM_ERR_NOTFOUND;
    if (err != PFM_SUCCESS)
        return diag_set(diag, -ENOENT,
                        "give its code from 'perf list --details', as in --event r20d1 or "
                        "--event cpu/event=0xd1,umask=0x20/",
                        "the PMU %s has no event '%s' (libpfm4: %s)", pmu->name, name,
                        pfm_strerror(err));
    if (codes[0] & KERNEL_MODE)
        return diag_set(diag, -EINVAL, "leave out :k", "only user mode is sampled");
    *encoding = (struct encoding){ { codes[0] & ~CONTROL_BITS, codes[1] } };
    /* libpfm4 4.13 adds the load-latency umask to MEM_TRANS_RETIRED:STORE_SAMPLE. */
    if (g_strcmp0(table, "spr") == 0 && (codes[0] & 0xffff) == 0x03cd)
        *encoding = (struct encoding){ { encoding->config[0] & ~UINT64_C(0x0100) } };
    return 0;
}
