#include "replay/measure/compare.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "replay/measure/metric.h"
#include "replay/report/summary.h"
#include "replay/session.h"

const char *const arm_names[NR_ARMS] = { "all fast", "all slow", "schedule" };

/* What a run's process leaves for its parent, in shared memory. */
struct run {
    bool is_over;
    int err, status;
    double seconds, matched, taken;
    struct diag diag; /* without its warnings */
};

static int run_plain(struct workload *workload, struct run *run)
{
    const uint64_t start = clock_now();
    const int err = workload_start(workload, &run->diag);

    while (!err && workload_check(workload, &run->diag) == WORKLOAD_RUNNING)
        poll(&(struct pollfd){ workload->events, POLLIN, 0 }, 1, -1);
    run->seconds = (double)(clock_now() - start) / NS_PER_S;
    return err;
}

/* A replay that missed its placement would give a slowdown that is not the schedule's. */
static int run_scheduled(const struct comparison *comparison, const struct replay_plan *plan,
                         struct workload *workload, struct run *run)
{
    struct result result = { 0 };
    const int err = session_replay(plan, workload, &result, comparison->warn, &run->diag);

    if (!err) {
        summary_warn(&result, &run->diag);
        comparison->warn(&run->diag);
        run->seconds = (double)result.end.wall_ns / NS_PER_S;
        run->matched = result_matched_weight(&result);
        run->taken = (double)result.pacer.nr_taken / plan->schedule->steps->len;
    }
    result_release(&result);
    return err;
}

/* A process of its own, since launching takes over its signals and children. */
static G_NORETURN void run_child(const struct comparison *comparison, const struct launch *launch,
                                 enum arm arm, int output, struct run *run)
{
    const struct replay_plan plan = { comparison->options, comparison->schedule, &launch->tiers };
    struct workload workload = { .status = EXIT_OWN_FAILURE };

    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (output >= 0)
        dup2(output, STDOUT_FILENO);

    char *const *command = comparison->options->command;
    struct launch own = *launch;
    int err = arm == ARM_SCHEDULE
                  ? launch_prepare(&own, &workload, command, plan.schedule, &run->diag)
                  : workload_prepare(&workload, command,
                                     arm == ARM_FAST ? launch_apply_all_fast : launch_apply, launch,
                                     &run->diag);

    if (!err)
        err = arm == ARM_SCHEDULE ? run_scheduled(comparison, &plan, &workload, run)
                                  : run_plain(&workload, run);

    /* A workload may well exit with 0 after a signal, but its time is then of no whole run. */
    const bool is_over = err || workload.state == WORKLOAD_EXITED;

    run->status = workload_finish(&workload);
    run->err = err;
    run->is_over = is_over;
    _exit(0);
}

static int judge(struct comparison *comparison, enum arm arm, const struct run *run,
                 struct diag *diag)
{
    comparison->status = run->status;
    if (!run->is_over)
        return diag_set(diag, -EINTR, "run it again, undisturbed",
                        "--compare: the run '%s' was cut short", arm_names[arm]);
    if (run->err)
        return diag_set(diag, run->err, run->diag.remedy, "%s", run->diag.cause);
    if (run->status)
        return diag_set(diag, -ECHILD,
                        arm == ARM_FAST ? "check that it works alone, and fits in the fast tier"
                                        : "check that it can be run several times",
                        "--compare: the run '%s' ended with status %d", arm_names[arm],
                        run->status);
    comparison->least_matched = fmin(comparison->least_matched, run->matched);
    comparison->least_taken = fmin(comparison->least_taken, run->taken);
    return 0;
}

static int run_once(struct comparison *comparison, const struct launch *launch, enum arm arm,
                    double *figure, struct diag *diag)
{
    const char *metric = comparison->options->metric;
    struct run *run =
        mmap(NULL, sizeof(*run), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

    if (run == MAP_FAILED)
        return diag_errno(diag, NULL, "--compare: cannot start a run");
    *run = (struct run){ .status = EXIT_OWN_FAILURE, .matched = NAN, .taken = NAN };

    const int output = metric ? memfd_create("stdout", MFD_CLOEXEC) : -1;
    const pid_t pid = fork();

    if (pid == 0)
        run_child(comparison, launch, arm, output, run);

    int err = pid < 0 || waitpid(pid, NULL, 0) < 0
                  ? diag_errno(diag, "check ulimit -u", "--compare: cannot start a run")
                  : judge(comparison, arm, run, diag);

    *figure = run->seconds;
    if (metric) {
        const int metric_err = metric_take(output, metric, err ? NULL : figure, diag);

        err = err ? err : metric_err;
        close(output);
    }
    munmap(run, sizeof(*run));
    return err;
}

/* Returns where each run starts to read stdin, or -1 if that cannot be read again. */
static off_t prepare_stdin(struct diag *diag)
{
    const off_t start = lseek(STDIN_FILENO, 0, SEEK_CUR);

    if (start < 0 && !isatty(STDIN_FILENO)) {
        const int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);

        dup2(nothing, STDIN_FILENO);
        close(nothing);
        diag_warn(diag, "stdin cannot be read again, so every run gets an empty one; redirect it "
                        "from a file");
    }
    return start;
}

int compare_run(struct comparison *comparison, const struct launch *launch,
                void (*tell)(uint32_t round, enum arm arm, struct diag *diag), struct diag *diag)
{
    const off_t start = prepare_stdin(diag);
    int err = 0;

    signal(SIGCHLD, SIG_DFL);
    comparison->least_matched = comparison->least_taken = NAN;
    /* Round 0 is one run that is not counted: it would pay for reading the files. */
    for (uint32_t round = 0; round <= comparison->options->nr_rounds; round++) {
        for (uint32_t turn = 0; turn < (round ? NR_ARMS : 1) && !err; turn++) {
            const enum arm arm = (round + turn) % NR_ARMS;
            double unused;

            tell(round, arm, diag);
            if (start >= 0)
                lseek(STDIN_FILENO, start, SEEK_SET);
            err = run_once(comparison, launch, arm,
                           round ? &comparison->figures[arm][round - 1] : &unused, diag);
        }
    }
    return err;
}
