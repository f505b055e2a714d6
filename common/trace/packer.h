/* common/trace/packer.h - compress chunks into a trace's blocks, and write those. */
#ifndef COMMON_TRACE_PACKER_H
#define COMMON_TRACE_PACKER_H

#include "common/base/output.h"
#include "common/events/samples.h"

enum {
    CHUNK_SAMPLES = 1 << 16
};

struct chunk {
    struct sample *samples; /* at most CHUNK_SAMPLES */
    size_t nr_samples, capacity;
    GString *observations; /* their records */
    uint64_t first, last;  /* TSC */
};

struct packer;

/* The output stays the caller's, and must outlive the packer. */
struct packer *packer_new(struct output *output);

/* Each writes one block. They return 0, or -errno with diag filled. */
int packer_write_header(struct packer *packer, const char *json, struct diag *diag);
int packer_write_chunk(struct packer *packer, const struct chunk *chunk, struct diag *diag);
int packer_write_index(struct packer *packer, struct diag *diag);

/* Returns the bytes written so far. */
uint64_t packer_size(const struct packer *packer);

void packer_free(struct packer *packer);

#endif
