#include "record/sources/hardware.h"

#include <errno.h>

#include "common/base/units.h"
#include "common/perf/open.h"

struct event_request hardware_event(const struct pmu *pmu, const struct encoding *encoding,
                                    uint64_t period, uint64_t frequency)
{
    return (struct event_request){
        .attr = {
            .type = pmu->type,
            .config = encoding->config[0],
            .config1 = encoding->config[1],
            .config2 = encoding->config[2],
            .sample_period = frequency ? frequency : period,
            .freq = frequency != 0,
            .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_ADDR | PERF_SAMPLE_PERIOD |
                           PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_DATA_PAGE_SIZE,
            .pinned = 1, /* so that it is the counters that take turns */
            .exclude_kernel = 1,
            .exclude_hv = 1,
        },
        .ring_bytes = 512 * KIB,
        .cpus = pmu->cpus,
    };
}

static int try_event(const struct event_request *event)
{
    struct perf_event_attr attr = event->attr;
    struct perf_group group;

    attr.disabled = 1;

    const int err = perf_group_open(&group, &attr, event->auxiliary, 0, -1);

    perf_group_close(&group);
    return err;
}

int hardware_fit(const struct host *host, struct event_request *event, struct diag *diag)
{
    struct perf_event_attr *attr = &event->attr;
    int err;

    while ((err = try_event(event)) < 0) {
        if (err == -EINVAL && attr->sample_type & PERF_SAMPLE_DATA_PAGE_SIZE)
            attr->sample_type &= ~(uint64_t)PERF_SAMPLE_DATA_PAGE_SIZE; /* since Linux 5.11 */
        else if (err == -EOPNOTSUPP && attr->precise_ip > 1)
            attr->precise_ip = 1; /* the ip is one instruction late; at 0 there is no address */
        else
            return perf_explain(host->root, attr, 0, err, diag);
    }
    return 0;
}

struct stream *hardware_add(struct source_plan *plan, const struct event_request *event,
                            const char *name, const char *unit)
{
    struct event_request *added = source_plan_add(plan, name, unit, ROLE_ACCESS);
    const int32_t stream = added->stream;

    *added = *event;
    added->stream = stream;
    plan->columns |=
        COLUMN_BIT(COLUMN_IP) | COLUMN_BIT(COLUMN_OPERATION) | COLUMN_BIT(COLUMN_DATA_SOURCE);
    if (event->attr.sample_type & PERF_SAMPLE_WEIGHT)
        plan->columns |= COLUMN_BIT(COLUMN_LATENCY);
    if (event->attr.sample_type & PERF_SAMPLE_DATA_PAGE_SIZE)
        plan->columns |= COLUMN_BIT(COLUMN_PAGE_SIZE);
    return &plan->streams[stream];
}
