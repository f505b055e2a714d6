/* record/sources/pebs.c - Intel's precise events: the loads that miss every cache, and stores. */
#include <errno.h>

#include "record/pmu/event_names.h"
#include "record/pmu/terms.h"
#include "record/sources/hardware.h"

/* Primes, to keep out of step with loops. */
enum {
    MISS_PERIOD = 10007,
    SLOW_LOAD_PERIOD = 2003,
    COMMON_EVENT_PERIOD = 100003,
    ACCESS_PERIOD = 2000003, /* for all loads, or all stores */
};

enum {
    /* Level 3 needs counter 0 from Sapphire Rapids on, which the stores need and latency lacks. */
    PRECISION = 2,
    SLOW_LOAD_CYCLES = 64,
    PAST_CACHES_CYCLES = 128,
    MAX_NAMED_EVENTS = 4, /* most precise events have only counters 0 to 3 */
    EVENT_AND_UMASK = 0xffff,
    THRESHOLD_BITS = 0xffff,
};

struct planner {
    const struct host *host;
    const struct source_request *request;
    struct source_plan *plan;
    struct diag *diag;
};

/* What an event samples, and how often by default. */
struct traits {
    const char *unit;
    uint64_t period;
    bool has_threshold, has_latency;
};

struct pebs {
    enum operation operations[MAX_STREAMS];
};

static bool is_alias(const struct pmu *pmu, const char *alias, const struct encoding *encoding)
{
    struct encoding named;

    return terms_of_alias(pmu, alias, &named) &&
           named.config[0] == (encoding->config[0] & EVENT_AND_UMASK);
}

static struct traits traits_of(const struct pmu *pmu, const struct encoding *encoding)
{
    const struct known_event *known = model_event_by_config(pmu->design, encoding->config[0]);
    const bool is_slow = (encoding->config[1] & THRESHOLD_BITS) >= SLOW_LOAD_CYCLES;

    if (is_alias(pmu, "mem-loads", encoding))
        return (struct traits){ "loads", is_slow ? SLOW_LOAD_PERIOD : COMMON_EVENT_PERIOD, true,
                                true };
    /* Where it is the plain count of all stores, 0x82d0, the record holds no latency. */
    if (is_alias(pmu, "mem-stores", encoding))
        return (struct traits){ "stores", ACCESS_PERIOD, false, encoding->config[0] != 0x82d0 };
    if (!known || !known->unit)
        return (struct traits){ .unit = "events", .period = COMMON_EVENT_PERIOD };
    return (struct traits){ .unit = known->unit,
                            .period =
                                g_str_equal(known->unit, "misses") ? MISS_PERIOD : ACCESS_PERIOD };
}

static struct event_request event_for(const struct source_request *request, const struct pmu *pmu,
                                      const struct encoding *encoding, const struct traits *traits)
{
    const bool is_store = g_str_equal(traits->unit, "stores");
    /* --period is for the loads, unless the user has named the events. */
    const uint64_t general = is_store && !request->events ? 0 : request->period;
    const uint64_t period = is_store && request->store_period ? request->store_period : general;
    struct event_request event = hardware_event(pmu, encoding, period ? period : traits->period,
                                                period ? 0 : request->frequency);
    struct encoding auxiliary;

    event.attr.precise_ip = PRECISION;
    if (traits->has_latency)
        event.attr.sample_type |= PERF_SAMPLE_WEIGHT;
    if (traits->has_threshold && terms_of_alias(pmu, "mem-loads-aux", &auxiliary))
        event.auxiliary = auxiliary.config[0];
    /* The page size, like a frequency, costs an interrupt per sample. */
    event.batched = request->may_batch && !request->frequency;
    if (event.batched)
        event.attr.sample_type &= ~(uint64_t)PERF_SAMPLE_DATA_PAGE_SIZE;
    return event;
}

static int lacks_pebs(const struct planner *planner)
{
    if (planner->host->is_virtual)
        return diag_set(planner->diag, -EOPNOTSUPP,
                        "use a bare-metal instance, or on a KVM host since Ice Lake start the "
                        "guest with: qemu-system-x86_64 -enable-kvm -cpu host,pmu=on,migratable=no",
                        "this virtual machine's PMU has no PEBS");
    return diag_set(planner->diag, -EOPNOTSUPP, "see why with: sudo dmesg | grep -i pebs",
                    "the kernel offers no PEBS on this CPU");
}

static int add_event(const struct planner *planner, const struct pmu *pmu, const char *name,
                     const struct encoding *encoding)
{
    const struct traits traits = traits_of(pmu, encoding);
    struct event_request event = event_for(planner->request, pmu, encoding, &traits);
    g_autofree char *label = host_is_hybrid(planner->host) && !event_names_has_pmu(name)
                                 ? g_strdup_printf("%s/%s/", pmu->name, name)
                                 : g_strdup(name);
    const int err = hardware_fit(planner->host, &event, planner->diag);

    if (err == -EOPNOTSUPP)
        return lacks_pebs(planner);
    if (err == -EINVAL && !event.attr.freq)
        return diag_set(planner->diag, err,
                        "name an event that 'perf list' calls precise, or give a longer --period",
                        "the kernel will not sample %s precisely", label);
    if (err)
        return err;
    hardware_add(planner->plan, &event, label, traits.unit)->threshold =
        traits.has_threshold ? encoding->config[1] & THRESHOLD_BITS : 0;
    return 0;
}

static int add_slow_loads(const struct planner *planner, const struct pmu *pmu, uint64_t threshold)
{
    struct encoding encoding;

    if (!terms_of_alias(pmu, "mem-loads", &encoding))
        return lacks_pebs(planner);

    const int err = terms_set(pmu, "ldlat", threshold, &encoding, planner->diag);

    return err ? err : add_event(planner, pmu, "mem-loads", &encoding);
}

/* Every kind of core samples in one unit, or the loads of some would go unscored. */
static int add_loads(const struct planner *planner)
{
    const GPtrArray *cores = planner->host->cores;
    uint64_t threshold = planner->request->min_latency;
    int err = 0;

    for (guint i = 0; i < cores->len && !threshold; i++)
        if (!model_miss_event(((const struct pmu *)cores->pdata[i])->design))
            threshold = PAST_CACHES_CYCLES;
    for (guint i = 0; i < cores->len && !err; i++) {
        const struct pmu *pmu = cores->pdata[i];
        const struct known_event *misses = model_miss_event(pmu->design);

        err = threshold ? add_slow_loads(planner, pmu, threshold)
                        : add_event(planner, pmu, misses->name, &misses->encoding);
    }
    return err;
}

static void add_stores(const struct planner *planner)
{
    for (guint i = 0; i < planner->host->cores->len; i++) {
        const struct pmu *pmu = planner->host->cores->pdata[i];
        struct diag why = { .cause = "the kernel names no such event" };
        const struct planner aside = { planner->host, planner->request, planner->plan, &why };
        struct encoding encoding;

        if (!terms_of_alias(pmu, "mem-stores", &encoding) ||
            add_event(&aside, pmu, "mem-stores", &encoding) < 0)
            diag_warn(planner->diag, "recording without the stores of the PMU %s: %s", pmu->name,
                      why.cause);
    }
}

/* Adds the event on each kind of core that has it. */
static int add_named(const struct planner *planner, const char *name)
{
    const size_t before = planner->plan->nr_events;
    struct diag why = { 0 };

    if (host_is_hybrid(planner->host) && event_names_is_raw(name))
        return diag_set(planner->diag, -EINVAL, "name the PMU, as in --event cpu_core/r20d1/",
                        "'%s' means another event on each kind of core", name);
    for (guint i = 0; i < planner->host->cores->len; i++) {
        const struct pmu *pmu = planner->host->cores->pdata[i];
        struct encoding encoding;
        struct diag here = { 0 };
        int err = event_names_encode(pmu, name, &encoding, &here);

        if (err && (err != -ENXIO || !why.cause[0]))
            why = here;
        if (err)
            continue;
        err = add_event(planner, pmu, name, &encoding);
        if (err)
            return err;
    }
    return planner->plan->nr_events > before
               ? 0
               : diag_set(planner->diag, -EINVAL, why.remedy, "--event: %s", why.cause);
}

static int add_all_named(const struct planner *planner)
{
    g_auto(GStrv) names = event_names_split(planner->request->events);
    const guint limit = MAX_NAMED_EVENTS * planner->host->cores->len;
    int err = 0;

    if (!names[0] || g_strv_length(names) > limit)
        return diag_set(planner->diag, -EINVAL, "give each kind of core one to four",
                        "--event: cannot sample %u events at once", g_strv_length(names));
    for (size_t i = 0; names[i] && !err; i++)
        err = add_named(planner, names[i]);
    return err;
}

static int check_host(const struct host *host, struct diag *diag)
{
    if (host->id.vendor != VENDOR_INTEL)
        return diag_set(diag, -ENODEV, "use --source auto", "PEBS needs an Intel CPU");
    if (!host->cores->len)
        return host_lacks_pmu(host, diag);
    if (host->is_new_to_kernel)
        return diag_set(diag, -ENODEV, "boot a kernel that is newer than the CPU",
                        "the kernel does not know this CPU's events");
    return 0;
}

static enum operation operation_of(const struct stream *stream)
{
    if (g_str_equal(stream->unit, "events"))
        return OPERATION_UNKNOWN;
    return g_str_equal(stream->unit, "stores") ? OPERATION_STORE : OPERATION_LOAD;
}

static int create(const struct host *host, const struct source_request *request,
                  struct source_plan *plan, void **state, struct diag *diag)
{
    const struct planner planner = { host, request, plan, diag };
    int err = check_host(host, diag);

    if (!err)
        err = request->events ? add_all_named(&planner) : add_loads(&planner);
    if (err)
        return err;
    if (!request->events && !request->no_stores)
        add_stores(&planner);

    struct pebs *pebs = g_new0(struct pebs, 1);

    for (size_t i = 0; i < plan->nr_streams; i++)
        pebs->operations[i] = operation_of(&plan->streams[i]);
    *state = pebs;
    return 0;
}

/* For some events the kernel's data source does not tell a load from a store. */
static bool finish_sample(void *state, const struct spaces *spaces G_GNUC_UNUSED,
                          struct perf_sample *sample)
{
    const struct pebs *pebs = state;
    uint64_t *value = sample->sample.value;

    if (value[COLUMN_OPERATION] == OPERATION_UNKNOWN)
        value[COLUMN_OPERATION] = pebs->operations[value[COLUMN_STREAM]];
    return true;
}

const struct source_ops pebs_source = {
    .name = "pebs",
    .vendor = VENDOR_INTEL,
    .trial_period = 211,
    .create = create,
    .finish_sample = finish_sample,
    .destroy = g_free,
};
