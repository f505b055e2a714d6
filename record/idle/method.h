/* record/idle/method.h - a way to read and clear the accessed bits of a workload's pages. */
#ifndef RECORD_IDLE_METHOD_H
#define RECORD_IDLE_METHOD_H

#include "common/space/spaces.h"
#include "common/target/scan.h"

/* What one scan found. The arrays are those of an idle record (docs/formats.md). */
struct idle_findings {
    json_t *windows_ns;
    json_t *mappings;
    bool tlb_flushed;
};

struct idle_method {
    const char *name;

    /* `root` goes before /proc and /sys. Returns NULL where the method is not to be had. */
    void *(*create)(const char *root);

    /* Appends to the findings' arrays. `live` lists the spaces. */
    void (*scan)(void *state, const GList *live, uint64_t now, struct pause pause,
                 struct idle_findings *findings);

    void (*destroy)(void *state);
};

/* Takes `idle_bytes`. */
static inline void idle_findings_add(struct idle_findings *findings, uint32_t pid,
                                     const struct mapping *mapping, uint64_t resident_bytes,
                                     uint64_t estimated_bytes, json_t *idle_bytes)
{
    json_array_append_new(findings->mappings,
                          json_pack("[IIIIIo]", (json_int_t)pid, (json_int_t)mapping->start,
                                    (json_int_t)(mapping->end - mapping->start),
                                    (json_int_t)resident_bytes, (json_int_t)estimated_bytes,
                                    idle_bytes));
}

extern const struct idle_method page_idle_method, referenced_method;

#endif
