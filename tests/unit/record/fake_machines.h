/* tests/unit/record/fake_machines.h - /proc and /sys as Linux presents machines with PMUs. */
#ifndef TESTS_UNIT_RECORD_FAKE_MACHINES_H
#define TESTS_UNIT_RECORD_FAKE_MACHINES_H

#include <stdbool.h>

#include "tests/unit/common/fake_root.h"

enum {
    TYPE_CORE = 4,
    TYPE_ATOM = 10,
    TYPE_IBS = 11,
    TYPE_FIRST_CHA = 20,
    NR_CHAS = 3
};

struct machine {
    uint32_t family, model, stepping; /* AMD if the family is above 6 */
    uint32_t linux_version;           /* 612 for 6.12 */
    uint32_t max_precise;
    bool is_hybrid, has_chas, is_virtual, lacks_pmu, is_new_to_kernel;
    bool has_golden_cove; /* or later: other counter constraints, and another store event */
    bool needs_auxiliary;
    bool has_miss_filter, has_latency_filter; /* of IBS */
};

/* clang-format off */
#define INTEL(number) .family = 6, .model = (number), .linux_version = 612, .max_precise = 3
#define SKX ((struct machine){ INTEL(0x55), .stepping = 4, .has_chas = true })
#define CLX ((struct machine){ INTEL(0x55), .stepping = 7, .has_chas = true })
#define ICX ((struct machine){ INTEL(0x6a), .has_chas = true })
#define SPR ((struct machine){ INTEL(0x8f), .has_chas = true, .has_golden_cove = true, \
                               .needs_auxiliary = true })
#define EMR ((struct machine){ INTEL(0xcf), .has_chas = true, .has_golden_cove = true, \
                               .needs_auxiliary = true })
#define GNR ((struct machine){ INTEL(0xad), .has_chas = true, .has_golden_cove = true })
#define ADL ((struct machine){ INTEL(0x97), .is_hybrid = true, .has_golden_cove = true, \
                               .needs_auxiliary = true })
#define MTL ((struct machine){ INTEL(0xaa), .is_hybrid = true, .has_golden_cove = true })
#define ZEN3 ((struct machine){ .family = 0x19, .model = 0x01, .linux_version = 612 })
#define ZEN5 ((struct machine){ .family = 0x1a, .model = 0x02, .linux_version = 615, \
                                .has_miss_filter = true, .has_latency_filter = true })
/* clang-format on */

static inline void put_pmu_file(const char *root, const char *pmu, const char *name,
                                const char *line)
{
    g_autofree char *path = g_strdup_printf("sys/bus/event_source/devices/%s/%s", pmu, name);
    g_autofree char *text = g_strconcat(line, "\n", NULL);

    put_file(root, path, text);
}

static inline void put_pmu(const char *root, const char *pmu, uint32_t type)
{
    g_autofree char *number = g_strdup_printf("%u", type);

    put_pmu_file(root, pmu, "type", number);
}

static inline void put_intel_core(const char *root, const struct machine *machine, const char *pmu,
                                  uint32_t type)
{
    const char *stores =
        machine->has_golden_cove ? "event=0xcd,umask=0x2" : "event=0xd0,umask=0x82";

    put_pmu(root, pmu, type);
    put_pmu_file(root, pmu, "format/event", "config:0-7");
    put_pmu_file(root, pmu, "format/umask", "config:8-15");
    put_pmu_file(root, pmu, "format/inv", "config:23");
    put_pmu_file(root, pmu, "format/cmask", "config:24-31");
    put_pmu_file(root, pmu, "caps/pmu_name",
                 machine->is_new_to_kernel ? "generic_arch_v5+" : "known");
    if (!machine->max_precise || machine->is_new_to_kernel)
        return;
    put_pmu_file(root, pmu, "format/ldlat", "config1:0-15");
    put_pmu_file(root, pmu, "events/mem-loads",
                 type == TYPE_ATOM ? "event=0xd0,umask=0x5,ldlat=3"
                                   : "event=0xcd,umask=0x1,ldlat=3");
    put_pmu_file(root, pmu, "events/mem-stores",
                 type == TYPE_ATOM ? "event=0xd0,umask=0x6" : stores);
    if (machine->needs_auxiliary && type != TYPE_ATOM)
        put_pmu_file(root, pmu, "events/mem-loads-aux", "event=0x03,umask=0x82");
}

static inline void put_intel_pmus(const char *root, const struct machine *machine)
{
    put_intel_core(root, machine, machine->is_hybrid ? "cpu_core" : "cpu", TYPE_CORE);
    if (machine->is_hybrid) {
        put_intel_core(root, machine, "cpu_atom", TYPE_ATOM);
        put_pmu_file(root, "cpu_core", "cpus", "0");
        put_pmu_file(root, "cpu_atom", "cpus", "1-4095");
    }
    for (uint32_t i = 0; machine->has_chas && i < NR_CHAS; i++) {
        g_autofree char *name = g_strdup_printf("uncore_cha_%u", i);

        put_pmu(root, name, TYPE_FIRST_CHA + i);
        put_pmu_file(root, name, "cpumask", "0,28");
    }
}

static inline void put_amd_pmus(const char *root, const struct machine *machine)
{
    put_pmu(root, "cpu", TYPE_CORE);
    put_pmu_file(root, "cpu", "format/event", "config:0-7,32-35");
    put_pmu(root, "ibs_op", TYPE_IBS);
    put_pmu_file(root, "ibs_op", "format/cnt_ctl", "config:19");
    if (machine->has_miss_filter)
        put_pmu_file(root, "ibs_op", "format/l3missonly", "config:16");
    if (machine->linux_version >= 614)
        put_pmu_file(root, "ibs_op", "format/swfilt", "config2:0");
    if (machine->has_latency_filter && machine->linux_version >= 615)
        put_pmu_file(root, "ibs_op", "format/ldlat", "config1:0-11");
}

static inline void put_machine(const char *root, const struct machine *machine)
{
    const bool is_amd = machine->family > 6;
    g_autofree char *cpuinfo =
        g_strdup_printf("processor\t: 0\nvendor_id\t: %s\ncpu family\t: %u\nmodel\t\t: %u\n"
                        "model name\t: Test CPU\nstepping\t: %u\nflags\t\t: fpu%s sse\n\n",
                        is_amd ? "AuthenticAMD" : "GenuineIntel", machine->family, machine->model,
                        machine->stepping, machine->is_virtual ? " hypervisor" : "");

    put_file(root, "proc/cpuinfo", cpuinfo);
    put_file(root, "proc/sys/kernel/perf_event_max_sample_rate", "50000\n");
    if (!machine->lacks_pmu)
        (is_amd ? put_amd_pmus : put_intel_pmus)(root, machine);
}

#endif
