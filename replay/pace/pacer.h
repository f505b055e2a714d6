/*
 * replay/pace/pacer.h - decide when each step of a schedule is due.
 *
 * The *position* is how far the recorded run had got, on the chosen clock, when it was where the
 * workload is now. It runs with the workload's own clock, is set by each anchor that the workload
 * reaches, and waits for a while at one that is late.
 */
#ifndef REPLAY_PACE_PACER_H
#define REPLAY_PACE_PACER_H

#include "common/schedule/schedule.h"
#include "common/stats/moments.h"

/* A step without the clock's stamp goes by wall time. */
enum pace {
    PACE_AUTO, /* only as a request */
    PACE_INSTRUCTIONS,
    PACE_CPU,
    PACE_WALL,
    NR_PACES
};

extern const char *const pace_names[NR_PACES];

/* How far the workload has come since it began. */
struct progress {
    uint64_t wall_ns, cpu_ns, instructions;
};

/* Starts with the first four set and the rest zeroed. */
struct pacer {
    const struct schedule *schedule;
    enum pace pace;
    uint32_t nr_cpus; /* how much faster than the wall the CPU time can run */
    double speed;     /* recorded time for each unit of the workload's; not for instructions */

    uint32_t nr_taken, nr_taken_by_wall;
    struct moments lag; /* from a step's stamp to its being taken, in nanoseconds */
    uint32_t nr_anchors_seen;

    uint32_t first_anchor;   /* after the last that was reached */
    uint32_t awaited_anchor; /* the first that has not been given up either */
    bool is_lost;            /* one has been given up since, so none is waited for */
    uint64_t set_to, set_at; /* the position by the last anchor, and the clock then */
    uint64_t looked_at;      /* the clock at the last look for anchors */
};

/* Returns true if the schedule has a step with this clock's stamp. */
bool pacer_is_stamped(const struct schedule *schedule, enum pace pace);

/* For a workload that may have passed them before the replay began. */
void pacer_drop_anchors(struct pacer *pacer);

/* Gives the anchors, from `first` to before `end`, that the workload could have reached by now. */
void pacer_window(const struct pacer *pacer, struct progress now, uint32_t *first, uint32_t *end);

/* Takes the result of a look at that window: the last anchor that was reached, or NO_INDEX. */
void pacer_look(struct pacer *pacer, struct progress now, uint32_t reached);

/* Takes the next step if it is due. */
bool pacer_take(struct pacer *pacer, struct progress now, uint32_t *step);

/* Returns the wall time to let pass before asking again; UINT64_MAX after the last step. */
uint64_t pacer_pause(struct pacer *pacer, struct progress now);

/* CPU time from the last anchor that was reached, or else from the start, to the end. */
struct last_stretch {
    uint64_t recorded_ns, taken_ns;
};

/* Returns true if the two differ so much that the last step fell at another point of the work. */
bool pacer_has_drifted(const struct pacer *pacer, struct progress end,
                       struct last_stretch *stretch);

#endif
