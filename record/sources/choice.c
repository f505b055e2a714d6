#include "record/sources/choice.h"

#include <errno.h>
#include <inttypes.h>

#include "record/sources/page_sizes.h"
#include "record/sources/trial.h"

const struct source_ops *const all_sources[] = { &pebs_source, &ibs_source, &timer_source, NULL };

static int explain_silence(const struct source_ops *source, const struct host *host,
                           struct diag *diag)
{
    const char *remedy = "stop the other profilers, which this lists: "
                         "sudo find /proc/*/fd -lname '*perf_event*'";

    if (source->vendor == VENDOR_OTHER)
        remedy = "use a kernel, or a sandbox, that offers perf events";
    else if (host->is_virtual)
        remedy = "use a bare-metal instance, or record on the host";
    return diag_set(diag, -ENODATA, remedy, "%s opens, but a trial gave no usable sample",
                    source->name);
}

static int try_source(const struct source_ops *source, const struct host *host, struct trial *trial,
                      struct diag *diag)
{
    const int err = trial_run(source, host, trial, diag);

    return err || trial->delivered ? err : explain_silence(source, host, diag);
}

int source_check(const struct source_ops *source, const struct host *host, struct diag *diag)
{
    return try_source(source, host, &(struct trial){ 0 }, diag);
}

static void describe(struct source_choice *choice, const char *why)
{
    const struct source_plan *plan = &choice->plan;
    g_autoptr(GString) text = g_string_new(choice->ops->name);

    for (size_t i = 0; i < plan->nr_streams; i++) {
        g_string_append_printf(text, "%s%s", i ? ", " : " (", plan->streams[i].event);
        if (plan->streams[i].threshold)
            g_string_append_printf(text, " over %" PRIu64 " cycles", plan->streams[i].threshold);
    }
    g_snprintf(choice->reason, sizeof(choice->reason), "%s%s), %s", text->str,
               plan->events[0].batched ? "; batched" : "", why);
}

static int adopt(struct source_choice *choice, const struct source_ops *source,
                 const struct host *host, const struct source_request *request,
                 const struct trial *trial, const char *why, struct diag *diag)
{
    struct source_request full = *request;

    /* A batch leaves out the page size, so it must be known another way. */
    full.may_batch = trial->can_batch && page_sizes_available(host->root);

    const int err = source->create(host, &full, &choice->plan, &choice->state, diag);

    if (err)
        return err;
    if (request->no_stores && source == &timer_source)
        diag_warn(diag, "--no-stores has no effect on the timer");
    choice->ops = source;
    describe(choice, why);
    return 0;
}

/* With nothing to fall back on, a silent trial is only a warning. */
static int insist(struct source_choice *choice, const struct source_ops *source,
                  const struct host *host, const struct source_request *request, const char *why,
                  struct diag *diag)
{
    struct trial trial;
    const int err = trial_run(source, host, &trial, diag);

    if (err)
        return err;
    if (!trial.delivered)
        diag_warn(diag, "%s opens, but a trial gave no usable sample: the trace may be empty",
                  source->name);
    return adopt(choice, source, host, request, &trial, why, diag);
}

static int choose_best(struct source_choice *choice, const struct host *host,
                       const struct source_request *request, struct diag *diag)
{
    struct diag why = { .cause = "this CPU has neither PEBS nor IBS",
                        .remedy = "leave the option out" };
    struct trial trial;

    for (size_t i = 0; all_sources[i]; i++)
        if (all_sources[i] != &timer_source && all_sources[i]->vendor == host->id.vendor &&
            try_source(all_sources[i], host, &trial, &why) == 0)
            return adopt(choice, all_sources[i], host, request, &trial,
                         "the best source on this CPU", diag);
    if (request->events || request->min_latency || request->store_period)
        return diag_set(diag, -ENODEV, why.remedy,
                        "--event, --min-latency and --store-period need PEBS or IBS, but %s",
                        why.cause);

    g_autofree char *because = g_strdup_printf("because %s; see pact-record --check", why.cause);

    return insist(choice, &timer_source, host, request, because, diag);
}

int source_choose(struct source_choice *choice, const struct host *host, const char *name,
                  const struct source_request *request, struct diag *diag)
{
    if (request->events && request->min_latency)
        return diag_set(diag, -EINVAL, "put the threshold in the event: cpu/mem-loads,ldlat=64/",
                        "--event and --min-latency conflict");
    if (request->no_stores && request->store_period)
        return diag_set(diag, -EINVAL, "give only one", "--no-stores and --store-period conflict");
    if (g_str_equal(name, "auto"))
        return choose_best(choice, host, request, diag);
    for (size_t i = 0; all_sources[i]; i++)
        if (g_str_equal(name, all_sources[i]->name))
            return insist(choice, all_sources[i], host, request, "as asked", diag);
    return diag_set(diag, -EINVAL, "use --source auto, pebs, ibs or timer",
                    "there is no source '%s'", name);
}

void source_release(struct source_choice *choice)
{
    if (choice->ops)
        choice->ops->destroy(choice->state);
    choice->ops = NULL;
}
