#include "common/target/workload.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/units.h"
#include "common/target/supervisor.h"

/* What the child sends back instead of becoming the command. */
struct failure {
    int status;
    int err;
};

static G_NORETURN void run_child(int gate, char *const *argv, workload_setup *setup,
                                 const void *context)
{
    struct failure failure = { .status = EXIT_OWN_FAILURE };
    char go;

    if (read(gate, &go, 1) != 1)
        _exit(EXIT_OWN_FAILURE);
    failure.err = setup ? -setup(context) : 0;
    if (!failure.err) {
        execvp(argv[0], argv);
        failure = (struct failure){ errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN, errno };
    }
    send(gate, &failure, sizeof(failure), MSG_NOSIGNAL);
    _exit(failure.status);
}

/* Returns the pids of this process's children, or NULL if the kernel does not list them. */
static char **list_children(void)
{
    g_autofree char *text = NULL;

    if (!g_file_get_contents("/proc/thread-self/children", &text, NULL, NULL))
        return NULL;
    return g_strsplit(g_strstrip(text), " ", -1);
}

int workload_prepare(struct workload *workload, char *const *argv, workload_setup *setup,
                     const void *context, struct diag *diag)
{
    int gate[2];

    *workload = (struct workload){ .name = argv[0], .status = EXIT_OWN_FAILURE };
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, gate) < 0)
        return diag_errno(diag, NULL, "cannot launch %s", argv[0]);
    prctl(PR_SET_CHILD_SUBREAPER, 1);

    g_auto(GStrv) strangers = list_children();
    const pid_t pid = fork();

    if (pid == 0) {
        close(gate[0]);
        run_child(gate[1], argv, setup, context);
    }

    const int err = pid < 0 ? diag_errno(diag, "check ulimit -u", "cannot launch %s", argv[0]) : 0;

    close(gate[1]);
    if (err) {
        close(gate[0]);
        return err;
    }
    workload->pid = pid;
    workload->gate = gate[0];
    workload->strangers = g_steal_pointer(&strangers);
    /* After the fork, so that the workload inherits none of it. */
    workload->events = supervisor_begin();
    return 0;
}

int workload_start(struct workload *workload, struct diag *diag)
{
    struct failure failure;

    send(workload->gate, "", 1, MSG_NOSIGNAL);
    if (recv(workload->gate, &failure, sizeof(failure), MSG_WAITALL) != sizeof(failure))
        return 0;
    workload->status = failure.status;
    workload->failed_to_start = true;
    errno = failure.err;
    if (failure.status == EXIT_OWN_FAILURE)
        return diag_errno(diag, "check that this cpuset allows the nodes and their CPUs",
                          "cannot set up %s", workload->name);
    return diag_errno(diag,
                      failure.status == EXIT_NOT_FOUND
                          ? "check the name; a program in this folder needs ./ before it"
                          : "check that it is a program and that you may run it (chmod +x)",
                      "cannot run %s", workload->name);
}

static void read_signals(struct workload *workload)
{
    struct signalfd_siginfo info;

    while (read(workload->events, &info, sizeof(info)) == sizeof(info)) {
        if (info.ssi_signo == SIGCHLD)
            continue;
        if (info.ssi_signo == SIGINT && workload->state == WORKLOAD_RUNNING) {
            /* The terminal has signalled the whole group; kill has signalled only us. */
            if (info.ssi_code != SI_KERNEL && !workload->first_exited)
                kill(workload->pid, SIGINT);
            workload->state = WORKLOAD_INTERRUPTED;
        } else if (info.ssi_signo != SIGINT || info.ssi_code == SI_KERNEL) {
            workload->state = WORKLOAD_ABANDONED;
            if (!workload->first_exited)
                workload->status = 128 + (int)info.ssi_signo;
        }
    }
}

static bool only_strangers_left(const struct workload *workload)
{
    if (!workload->first_exited || !workload->strangers || !workload->strangers[0])
        return false;

    g_auto(GStrv) children = list_children();

    for (char **child = children; child && *child; child++)
        if (!g_strv_contains((const char *const *)workload->strangers, *child))
            return false;
    return children != NULL;
}

/* Returns true if nothing of the workload is left. */
static bool reap(struct workload *workload)
{
    struct rusage usage;
    int status;
    pid_t pid;

    while ((pid = wait4(-1, &status, WNOHANG, &usage)) > 0) {
        workload->largest_rss = MAX(workload->largest_rss, (uint64_t)usage.ru_maxrss * KIB);
        if (pid == workload->pid && !workload->first_exited) {
            workload->first_exited = true;
            workload->status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
        }
    }
    return pid < 0 || only_strangers_left(workload);
}

enum workload_state workload_check(struct workload *workload, struct diag *diag)
{
    const bool had_exited = workload->first_exited;

    read_signals(workload);
    if (reap(workload))
        workload->state = WORKLOAD_EXITED;
    else if (workload->first_exited && !had_exited && workload->state == WORKLOAD_RUNNING)
        diag_warn(diag, "%s has exited; following the processes that it left (Ctrl-C stops)",
                  workload->name);
    return workload->state;
}

int workload_finish(struct workload *workload)
{
    if (!workload->pid)
        return workload->status;
    close(workload->gate);
    while (!reap(workload) && !workload->first_exited && workload->state != WORKLOAD_ABANDONED) {
        poll(&(struct pollfd){ workload->events, POLLIN, 0 }, 1, -1);
        read_signals(workload);
    }
    close(workload->events);
    g_clear_pointer(&workload->strangers, g_strfreev);
    workload->pid = 0;
    return workload->status;
}
