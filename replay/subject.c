#include "replay/subject.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/perf/syscall.h"
#include "common/target/process.h"

enum {
    START_TIME_FIELD = 20 /* of /proc/PID/stat, after the name's bracket */
};

/* As the recorder counts them: in user mode. Returns the descriptor, or -errno. */
static int open_counter(int32_t tid, bool from_exec)
{
    const struct perf_event_attr attr = {
        .type = PERF_TYPE_HARDWARE,
        .config = PERF_COUNT_HW_INSTRUCTIONS,
        .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
        .inherit = 1,
        .disabled = from_exec,
        .enable_on_exec = from_exec,
        .exclude_kernel = 1,
        .exclude_hv = 1,
    };

    return perf_syscall(&attr, tid, -1, -1);
}

static void count_thread(void *context, uint32_t tid)
{
    struct subject *subject = context;
    const int fd = subject->pace == PACE_INSTRUCTIONS
                       ? open_counter((int32_t)tid, subject->workload != NULL)
                       : -1;

    if (fd >= 0)
        g_array_append_val(subject->counters, fd);
}

/* Returns why instructions cannot pace this replay, or NULL if they can. */
static const char *obstacle_to_counting(const struct schedule *schedule, bool is_launched)
{
    if (!pacer_is_stamped(schedule, PACE_INSTRUCTIONS))
        return "the schedule's steps have no instruction counts";
    if (!is_launched && !schedule->from_attach)
        return "the instructions that the process has run so far are unknown";

    const int fd = open_counter(0, false);

    if (fd < 0)
        return "this machine does not count instructions";
    close(fd);
    return NULL;
}

static int choose_pace(struct subject *subject, const struct replay_options *options,
                       const struct schedule *schedule, struct diag *diag)
{
    subject->pace = options->pace;
    if (options->pace == PACE_CPU || options->pace == PACE_WALL)
        return 0;

    const char *obstacle = obstacle_to_counting(schedule, subject->workload != NULL);

    if (obstacle && options->pace == PACE_INSTRUCTIONS)
        return diag_set(diag, -ENOTSUP, "leave it out, or give --pace cpu", "--pace: %s", obstacle);
    subject->pace = obstacle || options->speed != 1 ? PACE_CPU : PACE_INSTRUCTIONS;
    return 0;
}

/* Its children's CPU time is left out. */
static struct progress progress_so_far(uint32_t pid)
{
    g_autofree char *stat = process_read(pid, "stat");
    const char *bracket = stat ? strrchr(stat, ')') : NULL;
    g_auto(GStrv) fields = g_strsplit(bracket ? bracket : "", " ", -1);
    struct progress progress = { 0 };
    clockid_t clock;

    if (g_strv_length(fields) > START_TIME_FIELD)
        progress.wall_ns =
            clock_read(CLOCK_BOOTTIME) - g_ascii_strtoull(fields[START_TIME_FIELD], NULL, 10) *
                                             (NS_PER_S / (uint64_t)sysconf(_SC_CLK_TCK));
    if (clock_getcpuclockid((pid_t)pid, &clock) == 0)
        progress.cpu_ns = clock_read(clock);
    return progress;
}

int subject_open(struct subject *subject, const struct replay_options *options,
                 const struct schedule *schedule, struct workload *workload,
                 struct follower_sink sink, struct diag *diag)
{
    g_autofree char *pid = g_strdup_printf("%" PRIu64, options->pid);

    *subject = (struct subject){ .workload = workload,
                                 .counters = g_array_new(FALSE, FALSE, sizeof(int)) };

    int err = choose_pace(subject, options, schedule, diag);

    if (!err && !workload)
        err = attachment_prepare(&subject->attachment, pid, NULL, diag);
    if (!err && !workload && !schedule->from_attach)
        subject->head_start = progress_so_far((uint32_t)options->pid);
    if (!err)
        err = follower_open(&subject->follower, workload ? workload->pid : ATTACH_LATER, NULL, 0,
                            sink, diag);
    if (!err)
        follower_skip_pages(&subject->follower);
    if (!err && workload)
        follower_add_tracker(&subject->follower, workload->tracker);
    return err;
}

int subject_start(struct subject *subject, struct diag *diag)
{
    subject->start = clock_now();
    if (!subject->workload)
        return attachment_start(&subject->attachment, &subject->follower,
                                (struct thread_hook){ count_thread, subject }, diag);
    count_thread(subject, (uint32_t)subject->workload->pid);
    if (subject->pace == PACE_INSTRUCTIONS && !subject->counters->len)
        return diag_set(diag, -ENOTSUP, "give --pace cpu",
                        "cannot count the workload's instructions");
    return workload_start(subject->workload, diag);
}

bool subject_goes_on(struct subject *subject, struct diag *diag)
{
    return subject->workload ? workload_check(subject->workload, diag) == WORKLOAD_RUNNING
                             : attachment_check(&subject->attachment, diag);
}

void subject_wait(struct subject *subject, uint64_t deadline)
{
    if (subject->workload)
        follower_advance(&subject->follower, subject->workload->events, deadline);
    else
        follower_advance(&subject->follower, subject->attachment.events,
                         MIN(deadline, subject->attachment.next_check));
}

void subject_catch_up(struct subject *subject)
{
    follower_catch_up(&subject->follower);
}

/* A counter that takes turns with others is scaled up to the whole time. */
static uint64_t read_instructions(const GArray *counters)
{
    double sum = 0;

    for (guint i = 0; i < counters->len; i++) {
        struct {
            uint64_t value, enabled_ns, running_ns;
        } count;

        if (read(g_array_index(counters, int, i), &count, sizeof(count)) == sizeof(count) &&
            count.running_ns)
            sum += (double)count.value * (double)count.enabled_ns / (double)count.running_ns;
    }
    return (uint64_t)sum;
}

struct progress subject_progress(const struct subject *subject)
{
    return (struct progress){ clock_now() - subject->start, follower_cpu_ns(&subject->follower),
                              read_instructions(subject->counters) };
}

void subject_close(struct subject *subject)
{
    for (guint i = 0; i < subject->counters->len; i++)
        close(g_array_index(subject->counters, int, i));
    g_array_unref(subject->counters);
    attachment_release(&subject->attachment);
    follower_close(&subject->follower);
}
