/* replay/measure/probe.h - time one node's memory from the CPUs of the calling thread. */
#ifndef REPLAY_MEASURE_PROBE_H
#define REPLAY_MEASURE_PROBE_H

#include <stdint.h>

#include "common/base/diag.h"

/* What could not be measured is NAN. */
struct probe {
    int32_t node;
    uint64_t bytes;                     /* of the buffer */
    double latency_ns;                  /* of dependent loads, on an idle node */
    double gb_per_s;                    /* read by all the CPUs at once */
    double small_move_ns, huge_move_ns; /* to the home node and back, per page and move */
};

/* Fills in the rest for probe->node. Returns 0, or -errno with diag filled. */
int probe_node(struct probe *probe, int32_t home, struct diag *diag);

#endif
