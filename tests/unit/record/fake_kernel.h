/*
 * tests/unit/record/fake_kernel.h - a stand-in for perf_event_open on a machine with a PMU.
 *
 * It refuses what Linux refuses. For a sampling event that it accepts, it opens the real kernel's
 * page faults, so that rings, groups and inheritance are real. Its definitions take the place of
 * those in common/perf/syscall.c and clock.c, which the linker then leaves out.
 */
#ifndef TESTS_UNIT_RECORD_FAKE_KERNEL_H
#define TESTS_UNIT_RECORD_FAKE_KERNEL_H

#include <errno.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/perf/clock.h"
#include "common/perf/syscall.h"
#include "record/sources/choice.h"
#include "tests/unit/record/fake_machines.h"

enum {
    MAX_CALLS = 16384
};

struct call {
    struct perf_event_attr attr;
    int32_t pid, cpu;
    int fd;
    const struct call *leader;
};

static struct fake_kernel {
    struct machine machine;
    int32_t paranoid;
    bool is_silent;               /* sampling events open and never fire */
    bool starves_stores;          /* a workload's store events never get a counter */
    bool hides_clock;             /* no cap_user_time_zero */
    uint64_t clock_error;         /* of the offset that it publishes */
    uint32_t broken_type;         /* a PMU that opens nothing */
    uint64_t reading[3];          /* of every counter: value, enabled, running */
    struct call calls[MAX_CALLS]; /* those accepted, for hardware events */
    size_t nr_calls;
} kernel;

static struct host host;
static struct source_choice choice;
static struct diag diag;

static inline uint64_t code_of(const struct perf_event_attr *attr)
{
    return attr->config & 0xffff;
}

static inline int generic_refusal(const struct call *call)
{
    const struct perf_event_attr *attr = &call->attr;
    const struct call *leader = call->leader;
    const uint32_t version = kernel.machine.linux_version;

    if ((version < 511 && attr->sample_type & PERF_SAMPLE_DATA_PAGE_SIZE) ||
        (version < 512 && attr->sample_type & PERF_SAMPLE_WEIGHT_STRUCT) ||
        (version < 600 && attr->read_format & READ_FORMAT_LOST))
        return -EINVAL;
    if (kernel.paranoid > 2 || (kernel.paranoid > 1 && !attr->exclude_kernel) ||
        (kernel.paranoid > 0 && call->pid == -1))
        return -EACCES;
    if (attr->freq && attr->sample_freq > 50000)
        return -EINVAL;
    if (leader &&
        (attr->pinned || leader->cpu != call->cpu || leader->pid != call->pid ||
         leader->attr.use_clockid != attr->use_clockid || leader->attr.clockid != attr->clockid))
        return -EINVAL;
    return 0;
}

static inline int core_refusal(const struct call *call, uint32_t type)
{
    const struct machine *machine = &kernel.machine;
    const struct perf_event_attr *attr = &call->attr;
    const bool is_load_latency = type == TYPE_CORE && code_of(attr) == 0x01cd;

    if (machine->is_hybrid && call->cpu >= 0 && (call->cpu == 0) != (type == TYPE_CORE))
        return -ENOENT;
    if (attr->precise_ip > machine->max_precise)
        return -EOPNOTSUPP;
    if (attr->precise_ip && !attr->sample_period)
        return -EINVAL;
    if (is_load_latency && machine->needs_auxiliary && attr->sample_type & PERF_SAMPLE_DATA_SRC &&
        !(call->leader && code_of(&call->leader->attr) == 0x8203))
        return -ENODATA;
    return is_load_latency && machine->has_golden_cove && attr->precise_ip == 3 ? -EINVAL : 0;
}

static inline int ibs_refusal(const struct call *call)
{
    const struct perf_event_attr *attr = &call->attr;
    const uint32_t version = kernel.machine.linux_version;
    const uint64_t known_bits = 1U << 19 | (kernel.machine.has_miss_filter ? 1U << 16 : 0);
    const bool filters = version >= 614 && attr->config2 & 1;
    const uint64_t threshold = attr->config1 & 0xfff;

    if (attr->config & ~known_bits || (version < 602 && call->pid != -1))
        return -EINVAL;
    if (attr->exclude_guest || attr->exclude_host || attr->exclude_idle ||
        (!filters && (attr->exclude_kernel || attr->exclude_user || attr->exclude_hv)))
        return -EINVAL;
    if (!attr->freq && (version < 615 ? attr->sample_period % 16 != 0 : attr->sample_period < 144))
        return -EINVAL;
    return threshold && (threshold < 128 || threshold > 2048) ? -EINVAL : 0;
}

static inline int refusal(const struct call *call)
{
    const struct perf_event_attr *attr = &call->attr;
    const uint32_t named_type = (uint32_t)(attr->config >> 32);
    const uint32_t generic_type = named_type ? named_type : TYPE_CORE;
    const uint32_t type = attr->type == PERF_TYPE_HARDWARE ? generic_type : attr->type;
    const int err = generic_refusal(call);

    if (err || type == PERF_TYPE_SOFTWARE)
        return err;
    if (kernel.machine.lacks_pmu || type == kernel.broken_type)
        return -ENOENT;
    if (type >= TYPE_FIRST_CHA)
        return call->cpu < 0 || attr->exclude_kernel || attr->sample_period ? -EINVAL : 0;
    return type == TYPE_IBS ? ibs_refusal(call) : core_refusal(call, type);
}

static inline int open_real(struct perf_event_attr attr, int32_t pid, int32_t cpu, int leader)
{
    attr.size = sizeof(attr);

    const long fd = syscall(SYS_perf_event_open, &attr, pid, cpu, leader, PERF_FLAG_FD_CLOEXEC);

    return fd < 0 ? -errno : (int)fd;
}

static inline int open_counter(void)
{
    const int fd = memfd_create("counter", MFD_CLOEXEC);

    for (off_t at = 0; at < 4096; at += (off_t)sizeof(kernel.reading))
        assert_int_equal(pwrite(fd, kernel.reading, sizeof(kernel.reading), at),
                         sizeof(kernel.reading));
    return fd;
}

static inline int open_substitute(const struct call *call, int leader)
{
    struct perf_event_attr attr = call->attr;
    const bool is_store = code_of(&attr) == 0x82d0 || code_of(&attr) == 0x02cd;
    const bool fires = attr.sample_period && !kernel.is_silent;

    if (!attr.sample_period && code_of(&attr) != 0x8203)
        return open_counter();
    attr.type = PERF_TYPE_SOFTWARE;
    attr.config = fires ? PERF_COUNT_SW_PAGE_FAULTS : PERF_COUNT_SW_DUMMY;
    attr.sample_period = fires;
    attr.freq = 0;
    attr.precise_ip = 0;
    attr.exclude_kernel = 1;
    if (is_store && kernel.starves_stores)
        attr.enable_on_exec = 0;
    /* Perf's own clock is played by one that is decades away from the recorder's. */
    if (!attr.use_clockid)
        attr.clockid = CLOCK_REALTIME;
    attr.use_clockid = 1;
    return open_real(attr, call->pid, call->cpu, leader);
}

int perf_syscall(const struct perf_event_attr *attr, int32_t pid, int32_t cpu, int leader)
{
    struct call call = { *attr, pid, cpu, -1, NULL };

    for (size_t i = 0; i < kernel.nr_calls; i++)
        if (kernel.calls[i].fd == leader)
            call.leader = &kernel.calls[i];

    const int err = refusal(&call);

    if (err)
        return err;
    if (attr->type == PERF_TYPE_SOFTWARE)
        return open_real(*attr, pid, cpu, leader);
    call.fd = open_substitute(&call, leader);
    assert_true(call.fd >= 0 && kernel.nr_calls < MAX_CALLS);
    kernel.calls[kernel.nr_calls++] = call;
    return call.fd;
}

bool perf_clock_offset(const volatile struct perf_event_mmap_page *control G_GNUC_UNUSED,
                       uint64_t *offset)
{
    uint64_t least = UINT64_MAX;

    /* Being preempted between the two readings only ever adds. */
    for (int i = 0; i < 5; i++) {
        const uint64_t real = clock_read(CLOCK_REALTIME);
        const uint64_t difference = clock_now() - real;

        least = MIN(least, difference);
    }
    if (!kernel.hides_clock)
        *offset = least + kernel.clock_error;
    return !kernel.hides_clock;
}

static inline void set_paranoia(const char *root, int32_t level)
{
    g_autofree char *text = g_strdup_printf("%d\n", level);

    kernel.paranoid = level;
    put_file(root, "proc/sys/kernel/perf_event_paranoid", text);
}

/* Makes `root` that machine, with `host` read from it. Skips the test without perf events. */
static inline void boot(const char *root, struct machine machine)
{
    const int fd = open_real(
        (struct perf_event_attr){ .type = PERF_TYPE_SOFTWARE, .exclude_kernel = 1 }, 0, -1, -1);
    g_autofree char *own_proc = g_strdup_printf("/proc/%d", getpid());
    g_autofree char *link = g_strconcat(root, own_proc, NULL);

    if (fd < 0)
        skip();
    close(fd);
    source_release(&choice);
    host_release(&host);
    diag_clear(&diag);
    diag = (struct diag){ 0 };
    assert_int_equal(nftw(root, remove_entry, 16, FTW_DEPTH | FTW_PHYS), 0);
    memset(&kernel, 0, sizeof(kernel));
    kernel.machine = machine;
    put_machine(root, &machine);
    set_paranoia(root, 2);
    if (machine.linux_version >= 607)
        assert_int_equal(symlink(own_proc, link), 0); /* for PAGEMAP_SCAN */
    host_read(&host, root);
}

static inline int choose(const char *name, struct source_request request)
{
    source_release(&choice);
    memset(&choice, 0, sizeof(choice));
    return source_choose(&choice, &host, name, &request, &diag);
}

/* Chooses a source and opens it on every CPU. Only those calls are left in kernel.calls. */
static inline void open_source(const char *name, struct source_request request)
{
    struct feed *feed;

    if (choose(name, request) < 0)
        fail_msg("%s", diag.cause);
    kernel.nr_calls = 0;
    /* Or a low locked-memory limit would have the feed open everything again. */
    for (size_t i = 0; i < choice.plan.nr_events; i++)
        choice.plan.events[i].ring_bytes = 16 * KIB;
    if (feed_open(&feed, choice.plan.events, choice.plan.nr_events, getpid(), &diag) < 0)
        fail_msg("%s", diag.cause);
    feed_close(feed);
}

static inline size_t count_calls(uint32_t type, uint64_t config)
{
    size_t count = 0;

    for (size_t i = 0; i < kernel.nr_calls; i++)
        count += kernel.calls[i].attr.type == type && kernel.calls[i].attr.config == config;
    return count;
}

/* Returns the first call that opened the event; fails the test if none did. */
static inline const struct call *opened(uint32_t type, uint64_t config)
{
    for (size_t i = 0; i < kernel.nr_calls; i++)
        if (kernel.calls[i].attr.type == type && kernel.calls[i].attr.config == config)
            return &kernel.calls[i];
    fail_msg("model %#x did not open %#llx on type %u", kernel.machine.model,
             (unsigned long long)config, type);
    return kernel.calls;
}

static inline void assert_units(const char *expected)
{
    g_autoptr(GString) units = g_string_new(NULL);

    for (size_t i = 0; i < choice.plan.nr_streams; i++)
        g_string_append_printf(units, "%s%s", i ? " " : "", choice.plan.streams[i].unit);
    assert_string_equal(units->str, expected);
}

static inline void assert_warned(const char *part)
{
    for (guint i = 0; diag.warnings && i < diag.warnings->len; i++)
        if (strstr(diag.warnings->pdata[i], part))
            return;
    fail_msg("no warning has \"%s\"", part);
}

static inline void assert_refused(const char *name, struct source_request request,
                                  const char *cause, const char *remedy)
{
    assert_true(choose(name, request) < 0);
    assert_null(choice.ops);
    assert_contains(diag.cause, cause);
    assert_contains(diag.remedy, remedy);
}

#define DEFAULTS ((struct source_request){ 0 })
#define REQUEST(...) ((struct source_request){ __VA_ARGS__ })

#endif
