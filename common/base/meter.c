#include "common/base/meter.h"

#include <glib.h>
#include <unistd.h>

#include "common/base/clock.h"

#define QUIET_NS NS_PER_S
#define REDRAW_NS (250 * NS_PER_MS)
#define CLEAR_LINE "\r\033[K"

void meter_init(struct meter *meter, FILE *stream)
{
    *meter =
        (struct meter){ .terminal = isatty(fileno(stream)) ? stream : NULL, .born = clock_now() };
}

static bool is_due(const struct meter *meter, uint64_t now)
{
    return meter->terminal && meter->current && now - meter->born >= QUIET_NS &&
           now - meter->drawn_at >= REDRAW_NS;
}

static struct meter_phase *phase_named(struct meter *meter, const char *name)
{
    struct meter_phase *phase = meter->phases;

    while (phase->name && strcmp(phase->name, name) != 0 && phase < meter->phases + MAX_PHASES - 1)
        phase++;
    phase->name = name;
    phase->count++;
    return phase;
}

void meter_enter(struct meter *meter, const char *name)
{
    if (!meter)
        return;

    const uint64_t now = clock_now(), cpu = clock_read(CLOCK_PROCESS_CPUTIME_ID);

    if (meter->current) {
        meter->current->elapsed_ns += now - meter->entered;
        meter->current->cpu_ns += cpu - meter->cpu_at_entry;
    }
    if (meter->drawn_at)
        fputs(CLEAR_LINE, meter->terminal);
    meter->drawn_at = 0;
    meter->current = name ? phase_named(meter, name) : NULL;
    meter->entered = now;
    meter->cpu_at_entry = cpu;
    if (is_due(meter, now)) {
        fputs(name, meter->terminal);
        meter->drawn_at = now;
    }
}

void meter_update(struct meter *meter, double share)
{
    if (!meter || !meter->terminal)
        return;

    const uint64_t now = clock_now();

    if (share <= 0)
        meter->pass_began = now;
    if (share <= 0 || !is_due(meter, now))
        return;

    const double left = (double)(now - meter->pass_began) * (1 - share) / share / NS_PER_S;

    fprintf(meter->terminal, CLEAR_LINE "%s: %.0f%%, about %.0f %s left in this pass",
            meter->current->name, 100 * share, MAX(left > 120 ? left / 60 : left, 1),
            left > 120 ? "min" : "s");
    meter->drawn_at = now;
}

void meter_print(const struct meter *meter, FILE *out)
{
    fprintf(out, "%-12s %6s %10s %10s\n", "phase", "times", "elapsed s", "CPU s");
    for (const struct meter_phase *it = meter->phases; it < meter->phases + MAX_PHASES && it->name;
         it++)
        fprintf(out, "%-12s %6u %10.3f %10.3f\n", it->name, it->count,
                (double)it->elapsed_ns / NS_PER_S, (double)it->cpu_ns / NS_PER_S);
}
