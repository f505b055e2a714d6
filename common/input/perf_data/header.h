/* common/input/perf_data/header.h - what a perf.data says of itself, in file or pipe form. */
#ifndef COMMON_INPUT_PERF_DATA_HEADER_H
#define COMMON_INPUT_PERF_DATA_HEADER_H

#include "common/input/perf_data/events.h"

struct perf_header {
    struct declared_events events; /* at least one */
    struct file_bytes data;        /* the records, as far as the file has them */
    bool cut;                      /* the file is shorter than it says, or was never finished */
    bool has_spe;                  /* Arm SPE packets, which only perf decodes */
    bool heads_directory;          /* its samples are in the files beside it */
};

bool perf_header_has_magic(struct file_bytes file);

/* Returns 0, or -errno with diag filled. Release header->events in either case. */
int perf_header_read(struct file_bytes file, struct perf_header *header, struct diag *diag);

#endif
