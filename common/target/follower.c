#include "common/target/follower.h"

#include <errno.h>
#include <linux/kcmp.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/clock/clock.h"
#include "common/events/runs.h"
#include "common/perf/open.h"
#include "common/target/scan.h"

/* Scans begin close together, for short programs, and thin out to the longest interval. */
#define SHORTEST_SCAN_INTERVAL (5 * NS_PER_MS)
#define LONGEST_SCAN_INTERVAL (100 * NS_PER_MS)
/* An unchanged process is reported this often, so that a damaged trace recovers. */
#define CHECKPOINT_INTERVAL (10 * NS_PER_S)
/* The time that a record may take from its stamp to its ring. */
#define STRAGGLER_NS UINT64_C(200000)

/* The pause after a scan, in multiples of its cost: scans take 2% of one CPU at most. */
enum {
    SCAN_REST = 50
};

struct scan_state {
    uint64_t digest, reported; /* of the last scan that was reported, and its time */
    GArray *runs;              /* of that scan; NULL before it */
    bool changed;              /* an event since may have made that scan stale */
    uint32_t nr_misses;
};

static void scan_state_free(void *data)
{
    struct scan_state *state = data;

    g_clear_pointer(&state->runs, g_array_unref);
    g_free(state);
}

int follower_open(struct follower *follower, int32_t pid, const struct event_request *requests,
                  size_t nr_requests, struct follower_sink sink, struct diag *diag)
{
    const struct event_request own = {
        .attr = { .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY,
                  .exclude_kernel = 1, .exclude_hv = 1, .task = 1, .comm = 1, .comm_exec = 1,
                  .mmap = 1, .mmap2 = 1, .mmap_data = 1, },
        .stream = LOSS_OF_OBSERVATIONS,
        .ring_bytes = 512 * KIB,
    };
    /* The count includes kernel time: exclusion only affects a clock's samples. */
    const struct perf_event_attr cpu_clock = {
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_TASK_CLOCK,
        .exclude_kernel = 1,
        .exclude_hv = 1,
        .inherit = 1,
        .disabled = 1,
        .enable_on_exec = 1,
    };
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(own));

    *follower = (struct follower){
        .sink = sink,
        .diag = diag,
        .cpu_clock = perf_open(&cpu_clock, pid, -1, diag),
        .scan_states = g_hash_table_new_full(NULL, NULL, NULL, scan_state_free),
    };
    spaces_init(&follower->spaces, false);
    if (follower->cpu_clock < 0)
        return follower->cpu_clock;
    g_array_append_val(all, own);
    g_array_append_vals(all, requests, (guint)nr_requests);

    const int err = feed_open(&follower->feed, (void *)all->data, all->len, pid, diag);

    follower->start = follower->time = clock_now();
    follower->next_scan = follower->start + SHORTEST_SCAN_INTERVAL;
    return err;
}

static struct scan_state *scan_state_of(struct follower *follower, uint32_t pid)
{
    struct scan_state *state = g_hash_table_lookup(follower->scan_states, GUINT_TO_POINTER(pid));

    if (!state) {
        state = g_new0(struct scan_state, 1);
        g_hash_table_insert(follower->scan_states, GUINT_TO_POINTER(pid), state);
    }
    return state;
}

static void observe(struct follower *follower, const struct observation *observation)
{
    spaces_observe(&follower->spaces, observation);
    if (!spaces_find(&follower->spaces, observation->pid))
        g_hash_table_remove(follower->scan_states, GUINT_TO_POINTER(observation->pid));
    else if (observation->kind != OBSERVED_SCAN)
        scan_state_of(follower, observation->pid)->changed = true;
    if (follower->sink.observation)
        follower->sink.observation(follower->sink.context, observation);
}

static void handle_event(void *context, struct perf_event *event)
{
    struct follower *follower = context;

    if (event->kind == EVENT_OBSERVATION) {
        observe(follower, &event->observation);
    } else if (event->kind == EVENT_THROTTLE) {
        follower->nr_throttles++;
    } else if (event->kind == EVENT_SAMPLE) {
        if (follower->sink.sample)
            follower->sink.sample(follower->sink.context, &event->sample);
    }
}

static void deliver(struct follower *follower, uint64_t until)
{
    follower->time = MAX(follower->time, until);
    feed_deliver(follower->feed, follower->time, handle_event, follower);
}

/* Between vfork and exec a child shows all of its parent's pages as its own. */
static bool borrows_memory(const struct space *space)
{
    return space->parent_pid &&
           syscall(SYS_kcmp, space->pid, space->parent_pid, KCMP_VM, 0UL, 0UL) == 0;
}

/* For a process whose exit records were lost. */
static void presume_dead(struct follower *follower, uint32_t pid)
{
    for (const struct space *space; (space = spaces_find(&follower->spaces, pid));)
        observe(follower, &(struct observation){ .kind = OBSERVED_EXIT,
                                                 .time = follower->time,
                                                 .pid = pid,
                                                 .tid = space_live_thread(space) });
}

static void collect(void *feed)
{
    feed_collect(feed);
}

static void scan_space(struct follower *follower, const struct space *space)
{
    struct scan_state *state = scan_state_of(follower, space->pid);
    struct observation seen = {
        .kind = OBSERVED_SCAN,
        .time = follower->time,
        .pid = space->pid,
        .tid = space_live_thread(space),
        .scan = scan_new(),
    };
    const int err =
        scan_process(&seen.scan, "/proc", seen.tid, (struct pause){ collect, follower->feed });

    if (!err) {
        const uint64_t digest = scan_digest(&seen.scan);

        if (state->changed || digest != state->digest ||
            seen.time - state->reported >= CHECKPOINT_INTERVAL) {
            g_clear_pointer(&state->runs, g_array_unref);
            *state = (struct scan_state){ .digest = digest,
                                          .reported = seen.time,
                                          .runs = g_array_ref(seen.scan.runs) };
            observe(follower, &seen);
        }
    } else if (err != -ESRCH) {
        /* To an ordinary user, a process that is just leaving is unreadable too. */
        if (++state->nr_misses == 3)
            diag_warn(follower->diag, "cannot read the resident pages of %s: %s", space->program,
                      g_strerror(-err));
    } else if (kill((pid_t)space->pid, 0) < 0 && errno == ESRCH && ++state->nr_misses > 1) {
        presume_dead(follower, space->pid);
    }
    observation_clear(&seen);
}

/*
 * A round is stamped with its start. Whatever happens during it is delivered afterwards, so a
 * scan never undoes an event that it was too early to see.
 */
static void scan_round(struct follower *follower)
{
    deliver(follower, clock_now());

    const uint64_t before = clock_spent();
    g_autoptr(GList) live = spaces_live(&follower->spaces);

    for (const GList *entry = live; entry; entry = entry->next)
        if (!borrows_memory(entry->data))
            scan_space(follower, entry->data);

    const uint64_t cost = clock_spent() - before;
    const uint64_t age = follower->time - follower->start;

    follower->scan_ns += cost;
    /* Early on the rest is kept short: a brief run would otherwise end unscanned. */
    follower->earliest_scan = follower->time + MIN(SCAN_REST * cost, MAX(age, 4 * cost));
    follower->next_scan =
        MAX(follower->earliest_scan,
            follower->time + CLAMP(age / 4, SHORTEST_SCAN_INTERVAL, LONGEST_SCAN_INTERVAL));
}

void follower_advance(struct follower *follower, int fd, uint64_t deadline)
{
    feed_wait(follower->feed, fd, MIN(deadline, follower->next_scan));
    /* First the backlog, so that a scan follows closely on its stamp. */
    deliver(follower, clock_now() - STRAGGLER_NS);
    if (clock_now() >= follower->next_scan)
        scan_round(follower);
}

void follower_note_touch(struct follower *follower, uint32_t pid)
{
    scan_state_of(follower, pid)->changed = true;
}

void follower_note_access(struct follower *follower, uint32_t pid, uint64_t address)
{
    struct scan_state *state = scan_state_of(follower, pid);

    if (!state->changed && state->runs)
        state->changed = !runs_find(state->runs, address >> BASE_PAGE_SHIFT);
}

void follower_want_scan(struct follower *follower)
{
    follower->next_scan = follower->earliest_scan;
}

void follower_stop(struct follower *follower)
{
    scan_round(follower);
    follower->time = feed_stop(follower->feed, handle_event, follower);
}

uint64_t follower_cpu_ns(const struct follower *follower)
{
    uint64_t ns;

    return read(follower->cpu_clock, &ns, sizeof(ns)) == sizeof(ns) ? ns : 0;
}

void follower_close(struct follower *follower)
{
    if (!follower->scan_states)
        return;
    feed_close(follower->feed);
    if (follower->cpu_clock >= 0)
        close(follower->cpu_clock);
    spaces_release(&follower->spaces);
    g_hash_table_unref(follower->scan_states);
    *follower = (struct follower){ 0 };
}
