#include "record/pmu/counters.h"

#include <errno.h>
#include <unistd.h>

#include "common/base/units.h"
#include "common/perf/feed.h"
#include "common/perf/open.h"
#include "common/perf/syscall.h"

/* Long enough for every group to have had many turns. */
#define AUDIT_AFTER_NS NS_PER_S
/* Makes an occupancy count the cycles in which it is at least one. */
#define AT_LEAST_ONE (UINT64_C(1) << 24)

struct counter_spec {
    const char *name;
    const char *event; /* in the table of models; NULL for one of the kernel's generic events */
    uint64_t config;   /* that generic event, or bits to add */
    bool joins;        /* runs together with the one before, since their ratio matters */
};

/* clang-format off */
/* No group exceeds two: the samplers leave only two of the four counters that these can use. */
static const struct counter_spec core_specs[] = {
    { "cycles", NULL, PERF_COUNT_HW_CPU_CYCLES, false },
    { "instructions", NULL, PERF_COUNT_HW_INSTRUCTIONS, false },
    { "oro_demand_rd", "OFFCORE_REQUESTS_OUTSTANDING.DEMAND_DATA_RD", 0, false },
    { "oro_cycles_with_demand_rd",
      "OFFCORE_REQUESTS_OUTSTANDING.CYCLES_WITH_DEMAND_DATA_RD", 0, true },
    { "offcore_demand_rd", "OFFCORE_REQUESTS.DEMAND_DATA_RD", 0, false },
    { "llc_misses", "MEM_LOAD_RETIRED.L3_MISS", 0, false },
    { "llc_misses_local_dram", "MEM_LOAD_L3_MISS_RETIRED.LOCAL_DRAM", 0, false },
    { "llc_misses_local_dram", "MEM_LOAD_UOPS_RETIRED.DRAM_HIT", 0, false },
    { "llc_misses_remote_dram", "MEM_LOAD_L3_MISS_RETIRED.REMOTE_DRAM", 0, false },
    { "llc_misses_local_pmem", "MEM_LOAD_RETIRED.LOCAL_PMM", 0, false },
    { "llc_misses_remote_pmem", "MEM_LOAD_L3_MISS_RETIRED.REMOTE_PMM", 0, false },
    { "llc_misses_local_cxl", "MEM_LOAD_RETIRED.LOCAL_CXL_MEM", 0, false },
    { "llc_misses_remote_cxl", "MEM_LOAD_L3_MISS_RETIRED.REMOTE_CXL_MEM", 0, false },
    { "stalls_l3_miss", "CYCLE_ACTIVITY.STALLS_L3_MISS", 0, false },
    { "stalls_l2_miss", "CYCLE_ACTIVITY.STALLS_L2_MISS", 0, false },
    { "stalls_l1d_miss", "CYCLE_ACTIVITY.STALLS_L1D_MISS", 0, false },
    { "stalls_mem_any", "CYCLE_ACTIVITY.STALLS_MEM_ANY", 0, false },
    { "bound_on_stores", "EXE_ACTIVITY.BOUND_ON_STORES", 0, false },
    { "demand_fills_local_dram", "ls_dmnd_fills_from_sys.dram_io_near", 0, false },
    { "demand_fills_remote_dram", "ls_dmnd_fills_from_sys.dram_io_far", 0, false },
    { "demand_fills_extension", "ls_dmnd_fills_from_sys.alternate_memories", 0, false },
    { "stalls_load_not_complete", "ex_no_retire.load_not_complete", 0, false },
    { 0 },
};

/* Only a CHA's first counter can count an occupancy, so these four groups take turns. */
static const struct counter_spec cha_specs[] = {
    { "cha_occupancy_local", "UNC_CHA_TOR_OCCUPANCY.IA_MISS_DRD_LOCAL", 0, false },
    { "cha_inserts_local", "UNC_CHA_TOR_INSERTS.IA_MISS_DRD_LOCAL", 0, true },
    { "cha_busy_cycles_local", "UNC_CHA_TOR_OCCUPANCY.IA_MISS_DRD_LOCAL", AT_LEAST_ONE, false },
    { "cha_occupancy_remote", "UNC_CHA_TOR_OCCUPANCY.IA_MISS_DRD_REMOTE", 0, false },
    { "cha_inserts_remote", "UNC_CHA_TOR_INSERTS.IA_MISS_DRD_REMOTE", 0, true },
    { "cha_busy_cycles_remote", "UNC_CHA_TOR_OCCUPANCY.IA_MISS_DRD_REMOTE", AT_LEAST_ONE, false },
    { 0 },
};
/* clang-format on */

struct reading {
    uint64_t value, enabled_ns, running_ns;
};

struct counter {
    char *name;
    GArray *fds; /* one for each thread opened, or for each CHA of each socket */
    bool is_of_one_kind_of_core;
};

struct counters {
    GPtrArray *all;   /* struct counter */
    bool is_attached; /* a thread's counters start at once, not at its next exec */
};

/* Where a list of counters is opened. */
struct site {
    const struct host *host;
    const struct pmu *pmu;
    int32_t pid, cpu; /* one of them is -1 */
};

static void counter_free(void *data)
{
    struct counter *counter = data;

    for (guint i = 0; i < counter->fds->len; i++)
        close(g_array_index(counter->fds, int, i));
    g_array_unref(counter->fds);
    g_free(counter->name);
    g_free(counter);
}

static void add_fd(struct counters *counters, const struct site *site, const char *name, int fd)
{
    const bool is_partial = site->pid != -1 && host_is_hybrid(site->host);
    g_autofree char *full_name =
        is_partial ? g_strconcat(site->pmu->name, "/", name, NULL) : g_strdup(name);
    struct counter *counter = NULL;

    for (guint i = 0; i < counters->all->len && !counter; i++)
        if (g_str_equal(((struct counter *)counters->all->pdata[i])->name, full_name))
            counter = counters->all->pdata[i];
    if (!counter) {
        counter = g_new(struct counter, 1);
        *counter = (struct counter){ g_steal_pointer(&full_name),
                                     g_array_new(FALSE, FALSE, sizeof(int)), is_partial };
        g_ptr_array_add(counters->all, counter);
    }
    g_array_append_val(counter->fds, fd);
}

/* False if the site's PMU has no such event. */
static bool describe(const struct site *site, const struct counter_spec *spec, bool at_exec,
                     struct perf_event_attr *attr)
{
    const struct pmu *pmu = site->pmu;
    const struct known_event *known = spec->event ? model_event(pmu->design, spec->event) : NULL;
    const bool of_process = site->pid != -1;

    *attr = (struct perf_event_attr){
        .type = known ? pmu->type : PERF_TYPE_HARDWARE,
        .config = spec->config,
        .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
        .inherit = of_process,
        .disabled = of_process && at_exec && !spec->joins,
        .enable_on_exec = of_process && at_exec && !spec->joins,
        .exclude_kernel = of_process,
        .exclude_hv = of_process,
    };
    if (known) {
        attr->config |= known->encoding.config[0];
        attr->config1 = known->encoding.config[1];
    } else if (pmu->cpus) {
        attr->config |= (uint64_t)pmu->type << PERF_PMU_TYPE_SHIFT;
    }
    return known || !spec->event;
}

/* Opens all that it can. Returns 0, or the first failure with diag filled. */
static int open_site(struct counters *counters, const struct site *site,
                     const struct counter_spec *specs, struct diag *diag)
{
    int err = 0, previous = -1;

    for (const struct counter_spec *spec = specs; spec->name; spec++) {
        struct perf_event_attr attr;

        if (!describe(site, spec, !counters->is_attached, &attr) || (spec->joins && previous < 0)) {
            previous = -1;
            continue;
        }
        previous = perf_syscall(&attr, site->pid, site->cpu, spec->joins ? previous : -1);
        if (previous >= 0)
            add_fd(counters, site, spec->name, previous);
        else if (!err)
            err =
                diag_locate(diag, perf_explain(site->host->root, &attr, site->pid, previous, diag),
                            "%s", spec->name);
    }
    return err;
}

static int open_cores(struct counters *counters, const struct host *host, int32_t pid,
                      struct diag *diag)
{
    int err = 0;

    for (guint i = 0; i < host->cores->len; i++) {
        const int result = open_site(
            counters, &(struct site){ host, host->cores->pdata[i], pid, -1 }, core_specs, diag);

        err = result ? result : err;
    }
    return err;
}

/* All or none: a sum over some of the CHAs would pass for the whole. */
static int open_chas(struct counters *counters, const struct host *host, guint nr_chas,
                     struct diag *diag)
{
    const guint before = counters->all->len;
    int err = 0;

    for (guint i = 0; i < nr_chas && !err; i++) {
        const struct pmu *pmu = host->chas->pdata[i];

        for (guint socket = 0; socket < pmu->cpus->len && !err; socket++)
            err = open_site(
                counters,
                &(struct site){ host, pmu, -1, g_array_index(pmu->cpus, int32_t, socket) },
                cha_specs, diag);
    }
    if (err)
        g_ptr_array_set_size(counters->all, (gint)before);
    return err;
}

static struct counters *counters_new(void)
{
    struct counters *counters = g_new0(struct counters, 1);

    counters->all = g_ptr_array_new_with_free_func(counter_free);
    return counters;
}

struct counters *counters_open(const struct host *host, int32_t pid, struct diag *diag)
{
    struct counters *counters = counters_new();
    struct diag why = { 0 };

    counters->is_attached = pid == ATTACH_LATER;
    if (!counters->is_attached && open_cores(counters, host, pid, &why) < 0)
        diag_warn(diag, "recording without some counters: %s", why.cause);

    /* Few users may count a whole machine, so that refusal is left to --check. */
    const int err = open_chas(counters, host, host->chas->len, &why);

    if (err && err != -EACCES && err != -EPERM)
        diag_warn(diag, "recording without the CHA counters: %s", why.cause);
    return counters;
}

void counters_add_thread(struct counters *counters, const struct host *host, int32_t tid,
                         struct diag *diag)
{
    struct diag why = { 0 };
    const int err = counters ? open_cores(counters, host, tid, &why) : 0;

    if (err && err != -ESRCH)
        diag_warn(diag, "some counters leave out some threads: %s", why.cause);
}

static bool read_counter(const struct counter *counter, struct reading *sum)
{
    *sum = (struct reading){ 0 };
    for (guint i = 0; i < counter->fds->len; i++) {
        struct reading one;

        if (read(g_array_index(counter->fds, int, i), &one, sizeof(one)) != sizeof(one))
            return false;
        sum->value += one.value;
        sum->enabled_ns += one.enabled_ns;
        sum->running_ns += one.running_ns;
    }
    return true;
}

void counters_read(const struct counters *counters, json_t *values)
{
    for (guint i = 0; counters && i < counters->all->len; i++) {
        const struct counter *counter = counters->all->pdata[i];
        struct reading sum;

        if (read_counter(counter, &sum))
            json_object_set_new(values, counter->name,
                                json_pack("{sIsIsI}", "value", (json_int_t)sum.value, "enabled_ns",
                                          (json_int_t)sum.enabled_ns, "running_ns",
                                          (json_int_t)sum.running_ns));
    }
}

void counters_audit(const struct counters *counters, struct diag *diag)
{
    g_autoptr(GString) idle = g_string_new(NULL);

    for (guint i = 0; counters && i < counters->all->len; i++) {
        const struct counter *counter = counters->all->pdata[i];
        struct reading sum;

        /* A workload may well never run on one kind of core. */
        if (!counter->is_of_one_kind_of_core && read_counter(counter, &sum) &&
            sum.enabled_ns >= AUDIT_AFTER_NS * counter->fds->len && !sum.running_ns)
            g_string_append_printf(idle, "%s%s", idle->len ? ", " : "", counter->name);
    }
    if (idle->len)
        diag_warn(diag,
                  "no hardware counter was ever free for %s; stop other profilers, or sample "
                  "fewer events (--no-stores)",
                  idle->str);
}

void counters_close(struct counters *counters)
{
    if (counters)
        g_ptr_array_unref(counters->all);
    g_free(counters);
}

int counters_check_cores(const struct host *host, struct diag *diag)
{
    if (!host->cores->len)
        return host_lacks_pmu(host, diag);

    struct counters *counters = counters_new();
    const int err = open_cores(counters, host, 0, diag);

    counters_close(counters);
    return err;
}

int counters_check_chas(const struct host *host, struct diag *diag)
{
    if (!host->model || !model_event(host->model->design, cha_specs[0].event))
        return diag_set(diag, -ENODEV, NULL, "known only for Skylake-SP to Granite Rapids");
    if (!host->chas->len)
        return diag_set(diag, -ENODEV,
                        host->is_virtual ? "use a bare-metal instance, or record on the host"
                                         : "run: sudo modprobe intel_uncore",
                        "the kernel offers no CHA");

    struct counters *counters = counters_new();
    const int err = open_chas(counters, host, 1, diag);

    counters_close(counters);
    return err;
}
