#include "record/scribe/tsc.h"

#include <cpuid.h>
#include <glib.h>
#include <math.h>

#include "common/base/clock.h"

enum {
    CALIBRATION_US = 10000,
    PAIR_ATTEMPTS = 16
};

/* How far a stated frequency may be from the measured one: hypervisors pass on stale figures. */
#define TOLERANCE 0.002

/* Keeps the attempt in which the two clocks were read closest together. */
static struct clock_pair read_pair(void)
{
    struct clock_pair best = { 0 };
    uint64_t narrowest = UINT64_MAX;

    for (int i = 0; i < PAIR_ATTEMPTS; i++) {
        const uint64_t before = __builtin_ia32_rdtsc();
        const uint64_t ns = clock_now();
        const uint64_t width = __builtin_ia32_rdtsc() - before;

        if (width < narrowest) {
            narrowest = width;
            best = (struct clock_pair){ before + width / 2, ns };
        }
    }
    return best;
}

static uint64_t hz_from_cpuid(void)
{
    uint32_t denominator, numerator, crystal_hz, unused;

    if (!__get_cpuid(0x15, &denominator, &numerator, &crystal_hz, &unused) || !denominator)
        return 0;
    return (uint64_t)crystal_hz * numerator / denominator;
}

static uint64_t hz_from_hypervisor(void)
{
    const uint32_t first_leaf = 0x40000000, timing_leaf = 0x40000010, has_hypervisor = 1U << 31;
    uint32_t a, b, c, d;

    __cpuid(1, a, b, c, d);
    if (!(c & has_hypervisor))
        return 0;
    __cpuid(first_leaf, a, b, c, d);
    if (a < timing_leaf)
        return 0;
    __cpuid(timing_leaf, a, b, c, d);
    return (uint64_t)a * 1000;
}

static uint64_t hz_from_kernel(void)
{
    g_autofree char *khz = NULL;

    if (!g_file_get_contents("/sys/devices/system/cpu/cpu0/tsc_freq_khz", &khz, NULL, NULL))
        return 0;
    return g_ascii_strtoull(khz, NULL, 10) * 1000;
}

void tsc_init(struct tsc *tsc)
{
    const struct clock_pair first = read_pair();
    const struct {
        const char *origin;
        uint64_t hz;
    } offers[] = {
        { "kernel", hz_from_kernel() },
        { "hypervisor", hz_from_hypervisor() },
        { "cpuid", hz_from_cpuid() },
    };

    g_usleep(CALIBRATION_US);
    *tsc = (struct tsc){ .pair = read_pair(), .origin = "calibrated" };
    tsc->last = tsc->pair.tsc;

    const double measured =
        (double)(tsc->pair.tsc - first.tsc) * (double)NS_PER_S / (double)(tsc->pair.ns - first.ns);

    tsc->hz = (uint64_t)llround(measured);
    for (size_t i = 0; i < G_N_ELEMENTS(offers); i++) {
        if (fabs((double)offers[i].hz / measured - 1) < TOLERANCE) {
            tsc->hz = offers[i].hz;
            tsc->origin = offers[i].origin;
            return;
        }
    }
}

void tsc_renew(struct tsc *tsc)
{
    tsc->pair = read_pair();
}

uint64_t tsc_stamp(struct tsc *tsc, uint64_t ns)
{
    /* Exact to a tick within weeks of the pair. */
    const int64_t ticks =
        (int64_t)((double)(int64_t)(ns - tsc->pair.ns) * (double)(int64_t)tsc->hz * 1e-9);

    tsc->last = MAX(tsc->last, tsc->pair.tsc + (uint64_t)ticks);
    return tsc->last;
}
