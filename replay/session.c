#include "replay/session.h"

#include <unistd.h>

#include "common/base/clock.h"
#include "replay/move/guard.h"
#include "replay/move/rehearsal.h"
#include "replay/pace/lookout.h"
#include "replay/recorder.h"
#include "replay/subject.h"

/* The longest spell of work between two looks at the clock, the signals and the mappings. */
#define SPELL_NS (20 * NS_PER_MS)
/* Somewhat under the 20 ms that a call should not exceed, since calls vary. */
#define CALL_NS (16 * NS_PER_MS)
/* Steps that are due together are merged for no longer than this, so that a signal is seen. */
#define MERGING_NS (250 * NS_PER_MS)
#define AUDIT_POLL_NS (5 * NS_PER_MS)
/* Audits and scans wait this long for a step to finish. */
#define RIGHT_OF_WAY_NS (5 * NS_PER_S)

enum {
    MOST_DEFAULT_WORKERS = 4
};

/* The main thread's. The workers and the auditor reach only what `mover` says that they may. */
struct session {
    const struct replay_plan *plan;
    struct result *result;
    struct subject subject;
    struct recorder recorder;
    struct page_bits rehearsal;
    struct guard *guard;
    struct origins origins;
    struct matcher matcher;
    struct mover mover;
    struct ledger *ledger;
    struct auditor auditor;
    GArray *suspects;   /* struct move: a running process's fast pages, yet to be checked */
    uint64_t next_step; /* none is due before then */
    uint64_t next_audit;
    bool is_in_step;
    struct progress step_start; /* of the steps in progress, without the head start */
};

/* Recurring work. It comes often at first, for short programs, and thins out. */
struct cadence {
    uint64_t shortest, longest; /* intervals */
    uint64_t rest;              /* the least pause after it, in multiples of its cost */
};

struct chore {
    void (*run)(struct ledger *ledger, uint64_t deadline);
    bool (*is_needed)(const struct ledger *ledger); /* NULL for always */
    struct cadence cadence;
    uint64_t due;
};

static void on_observation(void *context, const struct observation *observation)
{
    struct session *session = context;

    if (observation->kind == OBSERVED_LOSS) {
        session->result->lost_observations += observation->loss.count;
        return;
    }
    guard_observe(session->guard, &session->subject.follower.spaces, observation->pid);
    matcher_observe(&session->matcher, observation);
}

static void collect(void *feed)
{
    feed_collect(feed);
}

static uint64_t next_due(const struct session *session, struct cadence cadence, uint64_t cost)
{
    const uint64_t now = clock_now(), age = now - session->subject.start;

    return now + MAX(CLAMP(age / 16, cadence.shortest, cadence.longest),
                     MIN(cadence.rest * cost, MAX(age / 2, 4 * cost)));
}

/* Reading the workload's clocks interrupts it, so that waits until a step can be due. */
static void enter_steps(struct session *session)
{
    struct pacer *pacer = &session->result->pacer;
    uint32_t first, end;

    if (clock_now() < session->next_step)
        return;

    const uint64_t deadline = clock_now() + MERGING_NS;
    const struct progress own = subject_progress(&session->subject);
    struct progress now = own;

    now.wall_ns += session->subject.head_start.wall_ns;
    now.cpu_ns += session->subject.head_start.cpu_ns;
    pacer_window(pacer, now, &first, &end);
    pacer_look(pacer, now, lookout_find(&session->matcher, session->mover.kernel, first, end));
    for (uint32_t step; clock_now() < deadline && pacer_take(pacer, now, &step);) {
        if (!session->is_in_step)
            session->step_start = own;
        session->is_in_step = true;
        phases_open(&session->mover.phases, clock_now());
        ledger_enter(session->ledger, step);
    }

    const uint64_t pause = pacer_pause(pacer, now);

    session->next_step = pause == UINT64_MAX ? pause : clock_now() + pause;
}

static void end_steps(struct session *session)
{
    if (session->is_in_step)
        session->result->behind_cpu_ns +=
            subject_progress(&session->subject).cpu_ns - session->step_start.cpu_ns;
    session->is_in_step = false;
    phases_close(&session->mover.phases, clock_now());
}

static bool is_in_a_hurry(const struct session *session)
{
    return ledger_has_work(session->ledger) &&
           clock_now() - session->subject.start < session->step_start.wall_ns + RIGHT_OF_WAY_NS;
}

/* Moving is the job itself, and earns no rest. */
static uint64_t idle_work_ns(const struct session *session)
{
    return clock_spent() + session->mover.lent_ns - session->mover.moving_ns;
}

/* Grows whenever a page moves, or a move fails for good. */
static uint64_t headway_of(const struct session *session)
{
    return result_traffic(session->result) + result_total(session->result).failed;
}

/* Runs the chore if it is due. Returns when it will be due next. */
static uint64_t tend(struct session *session, struct chore *chore)
{
    if (chore->is_needed && !chore->is_needed(session->ledger))
        return UINT64_MAX;
    if (clock_now() >= chore->due) {
        const uint64_t before = idle_work_ns(session), headway = headway_of(session);
        const uint64_t deadline = clock_now() + SPELL_NS;

        chore->run(session->ledger, deadline);
        /* A spell that was cut short while it made headway goes on at once. */
        if (clock_now() < deadline || headway_of(session) == headway)
            chore->due = next_due(session, chore->cadence, idle_work_ns(session) - before);
    }
    return chore->due;
}

static void begin_audit(struct session *session)
{
    auditor_begin(&session->auditor, &session->subject.follower.spaces,
                  (struct dated_audit){ .wall_ns = clock_now() - session->subject.start,
                                        .traffic = result_traffic(session->result) });
}

static void end_audit(struct session *session)
{
    if (auditor_end(&session->auditor))
        result_add_audit(session->result, &session->auditor.taken);
}

/* Returns when to come back. */
static uint64_t tend_audits(struct session *session)
{
    static const struct cadence cadence = { 10 * NS_PER_MS, 250 * NS_PER_MS, .rest = 25 };
    struct auditor *auditor = &session->auditor;

    if (session->plan->options->dry_run)
        return UINT64_MAX;
    if (auditor_is_busy(auditor) && auditor->is_done) {
        end_audit(session);
        session->suspects = g_steal_pointer(&auditor->fast_pages);
        session->next_audit = next_due(session, cadence, auditor->cost_ns);
    } else if (!auditor_is_busy(auditor) && !session->suspects && !is_in_a_hurry(session) &&
               clock_now() >= session->next_audit) {
        begin_audit(session);
    }
    return auditor_is_busy(auditor) ? clock_now() + AUDIT_POLL_NS : session->next_audit;
}

/* A running process keeps its own memory policy, so its pages are not born slow. */
static void expel_some(struct session *session)
{
    GArray *suspects = session->suspects;
    const guint count = MIN(suspects->len, mover_batch_pages(&session->mover, BASE_PAGE_SIZE));

    if (count)
        ledger_expel(session->ledger, &g_array_index(suspects, struct move, suspects->len - count),
                     count);
    if (!g_array_set_size(suspects, suspects->len - count)->len)
        g_clear_pointer(&session->suspects, g_array_unref);
}

/* Does a spell of the most urgent work. Returns when there will be more. */
static uint64_t work(struct session *session, struct chore *chores, size_t nr_chores)
{
    enter_steps(session);
    if (ledger_has_work(session->ledger)) {
        ledger_apply(session->ledger, clock_now() + SPELL_NS);
        phases_switch(&session->mover.phases, PHASE_RESOLVE, clock_now());
    }

    uint64_t deadline = tend_audits(session);

    if (ledger_has_work(session->ledger))
        return 0;
    end_steps(session);
    if (session->suspects)
        expel_some(session);
    for (size_t i = 0; i < nr_chores; i++) {
        const uint64_t due = tend(session, &chores[i]);

        deadline = MIN(deadline, due);
    }
    ledger_prepare(session->ledger, session->result->pacer.nr_taken);
    return session->suspects ? 0 : MIN(deadline, session->next_step);
}

static void run(struct session *session, void (*warn)(struct diag *diag), struct diag *diag)
{
    struct chore chores[] = {
        { ledger_retry, ledger_is_waiting, .cadence = { NS_PER_MS, 5 * NS_PER_MS, .rest = 20 } },
        { ledger_refill, NULL, .cadence = { 5 * NS_PER_MS, 50 * NS_PER_MS, .rest = 50 } },
    };

    session->mover.phases.since = session->subject.start;
    while (subject_goes_on(&session->subject, diag)) {
        const uint64_t deadline = work(session, chores, G_N_ELEMENTS(chores));

        warn(diag);
        if (is_in_a_hurry(session))
            subject_catch_up(&session->subject);
        else
            subject_wait(&session->subject, deadline);
    }
    end_steps(session);
}

static void finish(struct session *session)
{
    struct result *result = session->result;
    struct follower *follower = &session->subject.follower;
    const struct workload *workload = session->subject.workload;

    result->end = subject_progress(&session->subject);
    result->has_succeeded = workload && workload->state == WORKLOAD_EXITED && !workload->status;
    follower_stop(follower);
    end_audit(session);
    /* It finds something only if the workload outlives the replay. */
    if (!session->plan->options->dry_run) {
        begin_audit(session);
        end_audit(session);
    }
    result->is_trace_cut = !recorder_finish(&session->recorder);
    ledger_finish(session->ledger);
    result_take_mover(result, &session->mover);
    result->matches = g_steal_pointer(&session->matcher.matches);
    result->largest_shift = session->matcher.largest_shift;
    result->signal = session->subject.attachment.signal;
    result->replayer_cpu_ns = clock_read(CLOCK_PROCESS_CPUTIME_ID);
    if (session->mover.origins)
        result->restoration = restore_pages(&session->mover, &follower->spaces);
}

static int start_recorder(struct session *session, struct diag *diag)
{
    const struct replay_plan *plan = session->plan;
    struct workload *workload = session->subject.workload;
    const int err = recorder_start(&session->recorder, plan->options->record,
                                   workload ? workload->pid : (int32_t)plan->options->pid,
                                   workload != NULL, plan->schedule, plan->tiers, diag);

    /* It is this process's child, but no part of the workload. */
    if (!err && workload && workload->strangers) {
        const guint count = g_strv_length(workload->strangers);

        workload->strangers = g_renew(char *, workload->strangers, count + 2);
        workload->strangers[count] = g_strdup_printf("%d", session->recorder.pid);
        workload->strangers[count + 1] = NULL;
    }
    return err;
}

static void equip(struct session *session)
{
    const struct replay_plan *plan = session->plan;
    const struct replay_options *options = plan->options;
    const uint32_t nr_workers = options->nr_workers
                                    ? (uint32_t)options->nr_workers
                                    : CLAMP(g_get_num_processors() / 2, 1, MOST_DEFAULT_WORKERS);

    session->result->pacer =
        (struct pacer){ plan->schedule, session->subject.pace,
                        (uint32_t)sysconf(_SC_NPROCESSORS_ONLN), .speed = options->speed };
    if (options->pid)
        pacer_drop_anchors(&session->result->pacer);
    session->mover = (struct mover){
        .kernel = guard_kernel(session->guard),
        .tiers = plan->tiers,
        .page_size = plan->schedule->page_size,
        .pool = pool_new(nr_workers),
        .pause = { collect, session->subject.follower.feed },
        .origins = options->restore ? &session->origins : NULL,
        .governor = { .call_ns = CALL_NS, .bandwidth = options->bandwidth },
    };
    session->ledger = ledger_new(&session->matcher, &session->mover, &session->result->tally);
    session->auditor =
        (struct auditor){ .mover = &session->mover, .lists_fast_pages = options->pid != 0 };
}

static void release(struct session *session)
{
    recorder_finish(&session->recorder);
    auditor_release(&session->auditor);
    g_clear_pointer(&session->suspects, g_array_unref);
    ledger_free(session->ledger);
    mover_release(&session->mover);
    guard_free(session->guard);
    origins_release(&session->origins);
    page_bits_release(&session->rehearsal);
    matcher_release(&session->matcher);
    subject_close(&session->subject);
}

int session_replay(const struct replay_plan *plan, struct workload *workload, struct result *result,
                   void (*warn)(struct diag *diag), struct diag *diag)
{
    struct session session = { .plan = plan, .result = result };

    session.guard =
        guard_new(plan->options->dry_run ? rehearsal_kernel(&session.rehearsal) : live_kernel);
    result_init(result, plan->options, plan->schedule, plan->tiers);
    matcher_init(&session.matcher, plan->schedule, &session.subject.follower.spaces);

    int err = subject_open(&session.subject, plan->options, plan->schedule, workload,
                           (struct follower_sink){ NULL, on_observation, &session }, diag);

    if (!err && plan->options->record)
        err = start_recorder(&session, diag);
    if (!err) {
        equip(&session);
        err = subject_start(&session.subject, diag);
    }
    if (!err) {
        run(&session, warn, diag);
        finish(&session);
    }
    release(&session);
    return err;
}
