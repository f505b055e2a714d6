/* record/pmu/models.h - the CPUs known by name, and the events that pact needs of each. */
#ifndef RECORD_PMU_MODELS_H
#define RECORD_PMU_MODELS_H

#include <stdint.h>

enum vendor {
    VENDOR_OTHER,
    VENDOR_INTEL,
    VENDOR_AMD
};

/* Cores of one design share their events. Bits, so that an event can name several. */
enum design {
    DESIGN_UNKNOWN = 0,
    SKYLAKE = 1 << 0,
    SKYLAKE_SP = 1 << 1,
    CASCADE_LAKE = 1 << 2,
    ICE_LAKE = 1 << 3,
    ICE_LAKE_SP = 1 << 4,
    SAPPHIRE_RAPIDS = 1 << 5,
    EMERALD_RAPIDS = 1 << 6,
    GRANITE_RAPIDS = 1 << 7,
    GOLDEN_COVE = 1 << 8, /* and Redwood Cove */
    LION_COVE = 1 << 9,
    GRACEMONT = 1 << 10,
    ZEN_3 = 1 << 11, /* and Zen 2 */
    ZEN_4 = 1 << 12, /* and Zen 5 */
};

struct cpu_id {
    enum vendor vendor;
    uint32_t family, model, stepping;
};

struct cpu_model {
    const char *name;
    enum design design;       /* of a hybrid's large cores */
    enum design small_design; /* of its small ones */
};

/* The three config words of a perf_event_attr. */
struct encoding {
    uint64_t config[3];
};

struct known_event {
    const char *name; /* the vendor's */
    uint32_t designs;
    struct encoding encoding;
    const char *unit; /* of its samples; NULL if they are not of loads or stores */
};

/* Returns NULL for a CPU that is not in the table. */
const struct cpu_model *model_find(const struct cpu_id *id);

/* Case does not matter, and ':' may stand for '.'. Each returns NULL if there is none. */
const struct known_event *model_event(enum design design, const char *name);
const struct known_event *model_event_by_config(enum design design, uint64_t config);

/* Returns the design's event for loads that go past the last cache, or NULL. */
const struct known_event *model_miss_event(enum design design);

#endif
