/* common/base/meter.h - time the phases of long work, and show a terminal how far it is. */
#ifndef COMMON_BASE_METER_H
#define COMMON_BASE_METER_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum {
    MAX_PHASES = 16
};

struct meter_phase {
    const char *name;
    uint32_t count; /* of the times that it was entered */
    uint64_t elapsed_ns, cpu_ns;
};

struct meter {
    FILE *terminal; /* NULL to show nothing */
    struct meter_phase phases[MAX_PHASES];
    struct meter_phase *current;
    uint64_t born, entered, cpu_at_entry;
    uint64_t pass_began, drawn_at; /* the latter is 0 while no line is up */
};

/* Shows a line on `stream` if that is a terminal, once the work has lasted a second. */
void meter_init(struct meter *meter, FILE *stream);

/*
 * Ends the current phase and clears the line. Then enters the named one, unless that is NULL.
 * This and the next do nothing to a NULL `meter`.
 */
void meter_enter(struct meter *meter, const char *name);

/* Tells which share of a pass is done. A pass begins at 0, and a phase may have several. */
void meter_update(struct meter *meter, double share);

/* Writes a line for each phase. */
void meter_print(const struct meter *meter, FILE *out);

#endif
