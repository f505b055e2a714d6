#include "replay/session.h"

#include <errno.h>
#include <unistd.h>

#include "common/clock/clock.h"
#include "common/target/follower.h"
#include "replay/rehearsal.h"

struct session {
    const struct replay_plan *plan;
    struct result *result;
    struct follower follower;
    struct page_set rehearsal;
    struct matcher matcher;
    struct mover mover;
    struct ledger *ledger;
    uint64_t start;
    uint64_t next_step; /* none is due before then */
};

/* Recurring work. It comes often at first, for short programs, and thins out. */
struct chore {
    void (*run)(struct session *session);
    bool (*is_needed)(const struct session *session); /* NULL for always */
    uint64_t shortest, longest;                       /* intervals */
    uint64_t rest; /* the least pause after it, in multiples of its cost */
    uint64_t due;
};

int session_check(const struct schedule *schedule, struct diag *diag)
{
    for (uint32_t i = 0; i < schedule->regions->len; i++)
        if (g_array_index(schedule->regions, struct schedule_region, i).identity.kind ==
            REGION_ABSOLUTE)
            return diag_set(diag, -EINVAL,
                            "record the program with pact-record, and make the schedule from that "
                            "trace",
                            "the schedule holds bare addresses (kind=absolute), which mean "
                            "nothing in a new run: its input had no mappings");
    return ledger_check(schedule, (uint64_t)(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)),
                        diag);
}

static void on_observation(void *context, const struct observation *observation)
{
    struct session *session = context;

    if (observation->kind == OBSERVED_LOSS)
        session->result->lost_observations += observation->loss.count;
    else
        matcher_observe(&session->matcher, observation);
}

static void collect(void *feed)
{
    feed_collect(feed);
}

static struct progress progress_of(const struct session *session)
{
    return (struct progress){ clock_now() - session->start, follower_cpu_ns(&session->follower) };
}

/* Reading the CPU time interrupts the workload, so it waits until a step can be due. */
static void take_steps(struct session *session)
{
    if (clock_now() < session->next_step)
        return;

    const struct progress now = progress_of(session);

    for (uint32_t step; pacer_take(&session->result->pacer, now, &step);)
        ledger_enter(session->ledger, step);
    ledger_apply(session->ledger);

    const uint64_t pause = pacer_pause(&session->result->pacer, now);

    session->next_step = pause == UINT64_MAX ? pause : session->start + now.wall_ns + pause;
}

static void retry(struct session *session)
{
    ledger_retry(session->ledger);
}

static void refill(struct session *session)
{
    ledger_refill(session->ledger);
}

static void audit(struct session *session)
{
    struct result *result = session->result;
    struct dated_audit taken = { .wall_ns = clock_now() - session->start,
                                 .traffic = result_traffic(result) };

    if (audit_take(&taken.audit, &session->follower.spaces, &session->mover)) {
        if (!result->nr_audits++ || taken.audit.fast_bytes > result->peak.audit.fast_bytes)
            result->peak = taken;
        result->last = taken;
    }
}

static bool is_waiting(const struct session *session)
{
    return ledger_is_waiting(session->ledger);
}

static bool is_real(const struct session *session)
{
    return !session->plan->dry_run;
}

/* Runs the chore if it is due. Returns when it will be due next. */
static uint64_t tend(struct session *session, struct chore *chore)
{
    if (chore->is_needed && !chore->is_needed(session))
        return UINT64_MAX;
    if (clock_now() < chore->due)
        return chore->due;

    /* Moving is the job itself, and earns no rest. */
    const uint64_t before = clock_spent() - session->mover.moving_ns;

    chore->run(session);

    const uint64_t cost = clock_spent() - session->mover.moving_ns - before;
    const uint64_t now = clock_now(), age = now - session->start;

    chore->due = now + MAX(CLAMP(age / 16, chore->shortest, chore->longest),
                           MIN(chore->rest * cost, MAX(age / 2, 4 * cost)));
    return chore->due;
}

static void run(struct session *session, struct workload *workload, void (*warn)(struct diag *diag),
                struct diag *diag)
{
    struct chore chores[] = {
        { retry, is_waiting, NS_PER_MS, 5 * NS_PER_MS, .rest = 20 },
        { refill, NULL, 5 * NS_PER_MS, 50 * NS_PER_MS, .rest = 50 },
        { audit, is_real, 10 * NS_PER_MS, 250 * NS_PER_MS, .rest = 25 },
    };

    while (workload_check(workload, diag) == WORKLOAD_RUNNING) {
        take_steps(session);

        uint64_t deadline = session->next_step;

        for (size_t i = 0; i < G_N_ELEMENTS(chores); i++) {
            const uint64_t due = tend(session, &chores[i]);

            deadline = MIN(deadline, due);
        }
        warn(diag);
        follower_advance(&session->follower, workload->events, deadline);
    }
}

static void finish(struct session *session)
{
    struct result *result = session->result;

    result->end = progress_of(session);
    follower_stop(&session->follower);
    ledger_finish(session->ledger);
    result->matches = g_steal_pointer(&session->matcher.matches);
    result->largest_shift = session->matcher.largest_shift;
    result->refusal = session->mover.refusal;
    result->replayer_cpu_ns = clock_read(CLOCK_PROCESS_CPUTIME_ID);
}

int session_replay(const struct replay_plan *plan, struct workload *workload, struct result *result,
                   void (*warn)(struct diag *diag), struct diag *diag)
{
    struct session session = { .plan = plan, .result = result };

    *result = (struct result){
        .schedule = plan->schedule,
        .tiers = plan->dry_run ? NULL : plan->tiers,
        .pacer = { plan->schedule, plan->pace, .nr_cpus = (uint32_t)sysconf(_SC_NPROCESSORS_ONLN) },
    };
    matcher_init(&session.matcher, plan->schedule, &session.follower.spaces);

    int err = follower_open(&session.follower, workload->pid, NULL, 0,
                            (struct follower_sink){ NULL, on_observation, &session }, diag);

    session.mover = (struct mover){
        .kernel = plan->dry_run ? rehearsal_kernel(&session.rehearsal) : live_kernel,
        .tiers = plan->tiers,
        .page_size = plan->schedule->page_size,
        .pause = { collect, session.follower.feed },
    };
    session.ledger = ledger_new(&session.matcher, &session.mover, &result->tally);
    session.start = clock_now();
    if (!err)
        err = workload_start(workload, diag);
    if (!err) {
        run(&session, workload, warn, diag);
        finish(&session);
    }
    ledger_free(session.ledger);
    mover_release(&session.mover);
    page_set_release(&session.rehearsal);
    matcher_release(&session.matcher);
    follower_close(&session.follower);
    return err;
}
