/* record/sources/ibs.c - AMD's instruction-based sampling, which tags micro-ops of every kind. */
#include <errno.h>
#include <inttypes.h>

#include "record/pmu/event_names.h"
#include "record/pmu/terms.h"
#include "record/sources/hardware.h"

enum {
    /* With a filter, only the tagged ops that pass it interrupt. Without, a rate bounds the cost.
     */
    FILTERED_PERIOD = 16 * 1021,
    UNFILTERED_FREQUENCY = 5000,
    PERIOD_STEP = 16,
    SHORTEST_PERIOD = 144,
    /* The thresholds that the hardware takes. */
    LOWEST_THRESHOLD = 128,
    HIGHEST_THRESHOLD = 2048,
    L3_MISS_ONLY = 1 << 16, /* in config */
    THRESHOLD_BITS = 0xfff, /* in config1 */
};

enum {
    STREAM_OF_LOADS,
    STREAM_OF_STORES
};

struct ibs {
    uint64_t threshold;
    bool memory_only; /* the hardware lets cache hits through, and they are not wanted */
    bool keeps_stores;
};

static int check_request(const struct host *host, const struct source_request *request,
                         struct diag *diag)
{
    if (host->id.vendor != VENDOR_AMD)
        return diag_set(diag, -ENODEV, "use --source auto", "IBS needs an AMD CPU");
    if (!host->ibs && host->is_virtual)
        return diag_set(diag, -ENODEV, "use a bare-metal instance, or record on the host",
                        "this virtual machine has no IBS");
    if (!host->ibs)
        return diag_set(diag, -ENODEV,
                        "enable IBS in the firmware's setup; then this lists it: grep -ow ibs "
                        "/proc/cpuinfo",
                        "the kernel offers no IBS on this CPU");
    if (request->store_period)
        return diag_set(diag, -EINVAL, "use --period",
                        "--store-period: IBS samples loads and stores with one period");
    return 0;
}

static int encode_named(const struct pmu *pmu, const char *name, struct encoding *encoding,
                        struct diag *diag)
{
    g_auto(GStrv) names = event_names_split(name);

    if (g_strv_length(names) != 1 || !g_str_has_prefix(name, "ibs_op/"))
        return diag_set(diag, -EINVAL, "write it as in --event ibs_op/l3missonly=0/",
                        "--event: on AMD only the one event ibs_op gives addresses");
    return event_names_encode(pmu, name, encoding, diag);
}

static int encode(const struct pmu *pmu, const struct source_request *request,
                  struct encoding *encoding, struct diag *diag)
{
    const uint64_t threshold = request->min_latency;
    int err = 0;

    if (request->events)
        err = encode_named(pmu, request->events, encoding, diag);
    else if (!threshold && pmu_has(pmu, "format", "l3missonly"))
        err = terms_set(pmu, "l3missonly", 1, encoding, diag);
    else if (threshold >= LOWEST_THRESHOLD && pmu_has(pmu, "format", "ldlat"))
        err = terms_set(pmu, "ldlat", MIN(threshold, HIGHEST_THRESHOLD), encoding, diag);
    if (!err && pmu_has(pmu, "format", "swfilt"))
        err = terms_set(pmu, "swfilt", 1, encoding, diag);
    /* The period counts ops and not cycles, so that a sample's weight is in ops. */
    return err ? err : terms_set(pmu, "cnt_ctl", 1, encoding, diag);
}

static uint64_t fit_period(uint64_t wanted, struct diag *diag)
{
    const uint64_t period = MAX(wanted - wanted % PERIOD_STEP, SHORTEST_PERIOD);

    if (period != wanted)
        diag_warn(diag, "an IBS period is a multiple of %d from %d on: using %" PRIu64, PERIOD_STEP,
                  SHORTEST_PERIOD, period);
    return period;
}

static struct event_request event_for(const struct pmu *pmu, const struct source_request *request,
                                      const struct encoding *encoding, struct diag *diag)
{
    const bool is_filtered = encoding->config[0] & L3_MISS_ONLY || encoding->config[1];
    const uint64_t usual_frequency = request->period || is_filtered ? 0 : UNFILTERED_FREQUENCY;
    struct event_request event = hardware_event(
        pmu, encoding, request->period ? fit_period(request->period, diag) : FILTERED_PERIOD,
        request->frequency ? request->frequency : usual_frequency);

    event.attr.sample_type |= PERF_SAMPLE_WEIGHT;
    /* The hardware cannot leave out the kernel; swfilt is the kernel's offer to do so. */
    event.attr.exclude_kernel = event.attr.exclude_hv = pmu_has(pmu, "format", "swfilt");
    return event;
}

static int create(const struct host *host, const struct source_request *request,
                  struct source_plan *plan, void **state, struct diag *diag)
{
    struct encoding encoding = { 0 };
    int err = check_request(host, request, diag);

    if (!err)
        err = encode(host->ibs, request, &encoding, diag);
    if (err)
        return err;

    struct event_request event = event_for(host->ibs, request, &encoding, diag);

    err = hardware_fit(host, &event, diag);
    if (err == -EINVAL && request->events && !request->frequency)
        return diag_set(diag, err, "check its fields with: man perf-amd-ibs",
                        "--event: the kernel refuses %s", request->events);
    if (err == -EINVAL && !event.attr.freq && !event.attr.exclude_kernel)
        return diag_set(diag, err, "boot Linux 6.2 or later",
                        "this kernel cannot limit IBS to one process");
    if (err)
        return err;

    const bool misses_only = encoding.config[0] & L3_MISS_ONLY;
    const uint64_t threshold = MAX(request->min_latency, encoding.config[1] & THRESHOLD_BITS);
    const struct ibs ibs = {
        .threshold = threshold,
        .memory_only = !misses_only && !threshold && !request->events,
        .keeps_stores = !request->no_stores && !encoding.config[1],
    };
    const char *loads = ibs.memory_only ? "ibs_op loads from memory" : "ibs_op loads";

    hardware_add(plan, &event, misses_only ? "ibs_op L3-miss loads" : loads, "ops")->threshold =
        threshold;
    if (ibs.keeps_stores)
        source_plan_add_stream(plan, misses_only ? "ibs_op L3-miss stores" : "ibs_op stores",
                               "stores", ROLE_ACCESS);
    *state = g_memdup2(&ibs, sizeof(ibs));
    return 0;
}

static bool came_from_memory(uint64_t data_source)
{
    const union perf_mem_data_src source = { .val = data_source };

    return source.mem_lvl &
               (PERF_MEM_LVL_LOC_RAM | PERF_MEM_LVL_REM_RAM1 | PERF_MEM_LVL_REM_RAM2) ||
           source.mem_lvl_num == PERF_MEM_LVLNUM_RAM ||
           source.mem_lvl_num == PERF_MEM_LVLNUM_PMEM || source.mem_lvl_num == PERF_MEM_LVLNUM_CXL;
}

static bool finish_sample(void *state, const struct spaces *spaces G_GNUC_UNUSED,
                          struct perf_sample *sample)
{
    const struct ibs *ibs = state;
    uint64_t *value = sample->sample.value;

    /* The ip is the op's own, whereas the record's mode is that of the later interrupt. */
    if (!address_is_usable(value[COLUMN_IP]) || !address_is_usable(value[COLUMN_ADDRESS]))
        return false;
    if (value[COLUMN_OPERATION] == OPERATION_STORE) {
        value[COLUMN_STREAM] = STREAM_OF_STORES;
        return ibs->keeps_stores;
    }
    return value[COLUMN_OPERATION] == OPERATION_LOAD && value[COLUMN_LATENCY] >= ibs->threshold &&
           (!ibs->memory_only || came_from_memory(value[COLUMN_DATA_SOURCE]));
}

const struct source_ops ibs_source = {
    .name = "ibs",
    .vendor = VENDOR_AMD,
    .trial_period = 16 * 257,
    .create = create,
    .finish_sample = finish_sample,
    .destroy = g_free,
};
