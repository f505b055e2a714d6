#include "record/sources/trial.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/perf/clock.h"
#include "common/perf/open.h"
#include "common/perf/ring.h"

#define LONGEST_TRIAL_NS (50 * NS_PER_MS)
#define CLOCK_TOLERANCE_NS UINT64_C(100000)
#define RING_BYTES (16 * KIB)
#define BAIT_BYTES (256 * KIB)

enum {
    LINE_BYTES = 64,
    LINE_STEP = 1031 * LINE_BYTES /* visits every line, in an order that is not prefetched */
};

/* One for each kind of core, since this thread may run on any. */
struct tap {
    struct perf_event_attr attr;
    struct perf_group group;
    struct ring ring;
    bool batched;
};

static int tap_open(struct tap *tap, const struct host *host, const struct event_request *event,
                    struct diag *diag)
{
    *tap = (struct tap){ .attr = event->attr, .batched = event->batched };
    tap->attr.disabled = 1;
    tap->attr.sample_type |= PERF_SAMPLE_TID | PERF_SAMPLE_TIME;

    int err = perf_group_open(&tap->group, &tap->attr, event->auxiliary, 0, -1);

    if (err)
        return perf_explain(host->root, &tap->attr, 0, err, diag);
    err = ring_map(&tap->ring, tap->group.event, RING_BYTES);
    if (err)
        return diag_set(diag, err, "raise ulimit -l or kernel.perf_event_mlock_kb",
                        "cannot map even a small sample buffer (locked-memory limit): %s",
                        g_strerror(-err));
    perf_group_switch(&tap->group, true);
    return 0;
}

static void miss_caches(volatile uint8_t *bait)
{
    for (size_t at = 0; at < BAIT_BYTES; at += LINE_BYTES) {
        bait[at] = 1;
        __builtin_ia32_clflush((const void *)&bait[at]);
    }
    __builtin_ia32_mfence();
    for (size_t i = 0; i < BAIT_BYTES / LINE_BYTES; i++)
        (void)bait[i * LINE_STEP % BAIT_BYTES];
}

static bool is_timely(const struct tap *tap, uint64_t time, uint64_t start)
{
    uint64_t offset;

    return perf_clock_offset(tap->ring.control, &offset) &&
           time + offset + CLOCK_TOLERANCE_NS >= start &&
           time + offset <= clock_now() + CLOCK_TOLERANCE_NS;
}

static void judge(struct tap *tap, const uint8_t *bait, uint64_t start, struct trial *trial)
{
    g_autoptr(GByteArray) records = g_byte_array_new();
    uint64_t count;

    /* Reading flushes a batch, and gives nothing if others hold the counter. */
    if (read(tap->group.event, &count, sizeof(count)) <= 0)
        return;
    ring_take(&tap->ring, records);
    for (size_t at = 0; at < records->len && !trial->delivered;
         at += ((const struct perf_event_header *)(records->data + at))->size) {
        struct perf_event event;
        const uint64_t *value = event.sample.sample.value;

        perf_decode(&tap->attr, 0, records->data + at, &event);
        if (event.kind != EVENT_SAMPLE)
            continue;
        trial->delivered = !(tap->attr.sample_type & PERF_SAMPLE_ADDR) ||
                           value[COLUMN_ADDRESS] - (uintptr_t)bait < BAIT_BYTES;
        trial->can_batch =
            trial->delivered && tap->batched && is_timely(tap, value[COLUMN_TIME], start);
    }
}

static int sample_bait(const struct host *host, const struct source_plan *plan, uint8_t *bait,
                       struct trial *trial, struct diag *diag)
{
    g_autofree struct tap *taps = g_new0(struct tap, plan->nr_events);
    const uint64_t start = clock_now();
    size_t nr_taps = 0;
    int err = 0;

    for (; nr_taps < plan->nr_events && !err; nr_taps++)
        err = tap_open(&taps[nr_taps], host, &plan->events[nr_taps], diag);
    miss_caches(bait);

    /* On an emulated CPU, opening events and faulting in the bait can take longer than this. */
    const uint64_t end = clock_spent() + LONGEST_TRIAL_NS;

    while (!err && !trial->delivered && clock_spent() < end) {
        miss_caches(bait);
        for (size_t i = 0; i < nr_taps; i++)
            judge(&taps[i], bait, start, trial);
    }
    for (size_t i = 0; i < nr_taps; i++) {
        ring_unmap(&taps[i].ring);
        perf_group_close(&taps[i].group);
    }
    return err;
}

int trial_run(const struct source_ops *source, const struct host *host, struct trial *trial,
              struct diag *diag)
{
    const struct source_request request = { .period = source->trial_period,
                                            .no_stores = true,
                                            .may_batch = true };
    g_autofree struct source_plan *plan = g_new0(struct source_plan, 1);
    void *state = NULL;
    int err = source->create(host, &request, plan, &state, diag);

    *trial = (struct trial){ 0 };
    if (err)
        return err;
    source->destroy(state);

    uint8_t *bait =
        mmap(NULL, BAIT_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (bait == MAP_FAILED)
        return diag_errno(diag, "free some memory", "cannot try the source %s", source->name);
    err = sample_bait(host, plan, bait, trial, diag);
    munmap(bait, BAIT_BYTES);
    return err;
}
