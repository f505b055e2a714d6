#include "replay/launch.h"

#include <errno.h>
#include <numa.h>
#include <numaif.h>
#include <sys/prctl.h>

#include "common/target/tracker.h"
#include "replay/move/rehearsal.h"

/* MPOL_PREFERRED_MANY of Linux 5.15, which older headers lack. */
enum {
    POLICY_PREFERRED_MANY = 5
};

static void imagine_tiers(struct tiers *tiers)
{
    tiers_release(tiers);
    *tiers = (struct tiers){ .fast = id_list_new(), .slow = id_list_new(), .cpus = id_list_new() };
    g_array_append_vals(tiers->fast, &(int32_t){ REHEARSAL_FAST_NODE }, 1);
    g_array_append_vals(tiers->slow, &(int32_t){ REHEARSAL_SLOW_NODE }, 1);
}

static int choose_tiers(struct tiers *tiers, const struct launch_request *request,
                        struct diag *diag)
{
    struct topology topology;

    if (request->dry_run && !request->fast_list && !request->slow_list)
        return 0;

    int err = topology_read(&topology, TOPOLOGY_NODE_DIR, diag);

    if (!err && request->dry_run && topology_memory_nodes(&topology) < 2)
        diag_warn(diag, "--fast-node and --slow-node are not checked on a machine with one node");
    else if (!err)
        err = tiers_choose(tiers, &topology, request->fast_list, request->slow_list, diag);
    topology_release(&topology);
    return err;
}

static int check_cpuset(const GArray *nodes, struct diag *diag)
{
    struct bitmask *allowed = numa_get_mems_allowed();
    int err = 0;

    for (guint i = 0; i < nodes->len && !err; i++) {
        const int32_t node = g_array_index(nodes, int32_t, i);

        if (!numa_bitmask_isbitset(allowed, (unsigned)node))
            err = diag_set(diag, -EACCES,
                           "add it to cpuset.mems (Slurm: --mem-bind=none), or name other nodes "
                           "with --fast-node and --slow-node",
                           "this cpuset does not allow memory on node %d", node);
    }
    numa_bitmask_free(allowed);
    return err;
}

static void choose_cpus(struct launch *launch, struct diag *diag)
{
    launch->cpus = numa_allocate_cpumask();
    numa_sched_getaffinity(0, launch->cpus);
    for (unsigned cpu = 0; cpu < launch->cpus->size; cpu++)
        if (numa_bitmask_isbitset(launch->cpus, cpu) &&
            !id_list_contains(launch->tiers.cpus, (int32_t)cpu))
            numa_bitmask_clearbit(launch->cpus, cpu);
    if (numa_bitmask_weight(launch->cpus))
        return;
    g_clear_pointer(&launch->cpus, numa_bitmask_free);
    diag_warn(diag, "no CPU near the fast tier is allowed here, so the workload runs on others; "
                    "widen the affinity (taskset), or choose another --fast-node");
}

static struct bitmask *mask_of(const GArray *nodes)
{
    struct bitmask *mask = numa_allocate_nodemask();

    for (guint i = 0; i < nodes->len; i++)
        numa_bitmask_setbit(mask, (unsigned)g_array_index(nodes, int32_t, i));
    return mask;
}

int launch_plan(struct launch *launch, const struct launch_request *request, uint64_t page_size,
                struct diag *diag)
{
    const struct tiers *tiers = &launch->tiers;
    int err = choose_tiers(&launch->tiers, request, diag);

    launch->no_huge_pages = page_size < HUGE_PAGE_SIZE;
    if (request->dry_run) {
        imagine_tiers(&launch->tiers);
        return err;
    }
    if (!err)
        err = kernel_check(diag);
    if (!err)
        err = check_cpuset(tiers->fast, diag);
    if (!err)
        err = check_cpuset(tiers->slow, diag);
    if (err || request->is_running)
        return err;
    launch->slow_nodes = mask_of(tiers->slow);
    choose_cpus(launch, diag);
    return 0;
}

/* An explicit policy also keeps NUMA balancing from undoing the placement. */
static int prefer(const struct bitmask *nodes)
{
    if (numa_bitmask_weight(nodes) > 1 &&
        set_mempolicy(POLICY_PREFERRED_MANY, nodes->maskp, nodes->size + 1) == 0)
        return 0;
    return set_mempolicy(MPOL_PREFERRED, nodes->maskp, nodes->size + 1) == 0 ? 0 : -errno;
}

int launch_apply(const void *context)
{
    const struct launch *launch = context;

    if (launch->no_huge_pages && prctl(PR_SET_THP_DISABLE, 1UL, 0UL, 0UL, 0UL) < 0)
        return -errno;
    if (launch->cpus && numa_sched_setaffinity(0, launch->cpus) < 0)
        return -errno;

    const int err = tracker_apply(launch->tracker);

    return !err && launch->slow_nodes ? prefer(launch->slow_nodes) : err;
}

int launch_apply_all_fast(const void *context)
{
    const struct launch *launch = context;
    struct bitmask *nodes = mask_of(launch->tiers.fast);
    int err = launch_apply(launch);

    if (!err && set_mempolicy(MPOL_BIND, nodes->maskp, nodes->size + 1) < 0)
        err = -errno;
    numa_bitmask_free(nodes);
    return err;
}

int launch_prepare(struct launch *launch, struct workload *workload, char *const *command,
                   const struct schedule *schedule, struct diag *diag)
{
    int err = schedule_has_sites(schedule) ? tracker_open(&launch->tracker, diag) : 0;

    if (!err)
        err = workload_prepare(workload, command, launch_apply, launch, diag);
    workload->tracker = launch->tracker;
    return err;
}

void launch_release(struct launch *launch)
{
    g_clear_pointer(&launch->tracker, tracker_close);
    tiers_release(&launch->tiers);
    g_clear_pointer(&launch->slow_nodes, numa_bitmask_free);
    g_clear_pointer(&launch->cpus, numa_bitmask_free);
}
