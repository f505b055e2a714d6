#include "record/overhead/price.h"

#include <math.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/perf/open.h"
#include "common/perf/ring.h"

#define RING_BYTES (64 * KIB)
#define BAIT_BYTES (128 * (size_t)BASE_PAGE_SIZE)

enum {
    NR_PAIRS = 15,
    NR_ATTEMPTS = 4, /* noise can hide the price */
    NR_MISSES = 3072,
    MISS_STEP = 1031 * 64 /* in an order that is not prefetched */
};

struct bench {
    struct perf_group group;
    struct ring ring;
    volatile uint8_t *bait;
    bool takes_faults;
};

static uint64_t time_slice(const struct bench *bench)
{
    if (bench->takes_faults)
        madvise((void *)bench->bait, BAIT_BYTES, MADV_DONTNEED);

    const uint64_t start = clock_now();

    for (size_t at = 0; bench->takes_faults && at < BAIT_BYTES; at += BASE_PAGE_SIZE)
        bench->bait[at] = 1;
    for (size_t i = 0; !bench->takes_faults && i < NR_MISSES; i++) {
        volatile uint8_t *byte = &bench->bait[i * MISS_STEP % BAIT_BYTES];

        __builtin_ia32_clflush((const void *)byte);
        __builtin_ia32_mfence();
        (void)*byte;
    }
    return clock_now() - start;
}

static uint64_t take_samples(struct bench *bench)
{
    g_autoptr(GByteArray) records = g_byte_array_new();
    uint64_t count = 0;

    ring_take(&bench->ring, records);
    for (size_t at = 0; at < records->len;) {
        const struct perf_event_header *header = (const void *)(records->data + at);

        count += header->type == PERF_RECORD_SAMPLE;
        at += header->size;
    }
    return count;
}

static int ascending(const void *a, const void *b)
{
    const double x = *(const double *)a, y = *(const double *)b;

    return (x > y) - (x < y);
}

static double median_price(struct bench *bench)
{
    double prices[NR_PAIRS];
    size_t count = 0;

    memset((void *)bench->bait, 1, BAIT_BYTES);
    for (size_t pair = 0; pair < NR_PAIRS; pair++) {
        const uint64_t without = time_slice(bench);

        perf_group_switch(&bench->group, true);

        const uint64_t with = time_slice(bench);

        perf_group_switch(&bench->group, false);

        const uint64_t nr_samples = take_samples(bench);

        if (nr_samples)
            prices[count++] = ((double)with - (double)without) / (double)nr_samples;
    }
    qsort(prices, count, sizeof(*prices), ascending);
    /* A fault's event may really cost next to nothing; an interrupt cannot. */
    return count && (prices[count / 2] > 0 || bench->takes_faults) ? MAX(prices[count / 2], 0)
                                                                   : NAN;
}

double price_measure(const struct event_request *event, uint64_t period)
{
    struct perf_event_attr attr = event->attr;
    struct bench bench = {
        .bait = mmap(NULL, BAIT_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
        .takes_faults = attr.type == PERF_TYPE_SOFTWARE && attr.config == PERF_COUNT_SW_PAGE_FAULTS,
    };
    double price = NAN;

    if (bench.bait == MAP_FAILED)
        return NAN;
    attr.sample_type |= PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
    attr.sample_period = period;
    attr.freq = 0;
    attr.disabled = 1;
    attr.use_clockid = !event->batched;
    attr.clockid = event->batched ? 0 : PACT_CLOCK;
    if (perf_group_open(&bench.group, &attr, event->auxiliary, 0, -1) == 0 &&
        ring_map(&bench.ring, bench.group.event, RING_BYTES) == 0)
        for (size_t attempt = 0; attempt < NR_ATTEMPTS && isnan(price); attempt++)
            price = median_price(&bench);
    ring_unmap(&bench.ring);
    perf_group_close(&bench.group);
    munmap((void *)bench.bait, BAIT_BYTES);
    return price;
}
