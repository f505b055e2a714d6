#include "common/target/supervisor.h"

#include <glib.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/signalfd.h>

int supervisor_begin(void)
{
    const int wanted[] = { SIGCHLD, SIGINT, SIGTERM, SIGHUP };
    struct rlimit files;
    sigset_t signals;

    sigemptyset(&signals);
    for (size_t i = 0; i < G_N_ELEMENTS(wanted); i++)
        sigaddset(&signals, wanted[i]);
    if (signal(SIGHUP, SIG_DFL) == SIG_IGN) { /* under nohup */
        signal(SIGHUP, SIG_IGN);
        sigdelset(&signals, SIGHUP);
    }
    sigprocmask(SIG_BLOCK, &signals, NULL);
    signal(SIGCHLD, SIG_DFL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });
    return signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC);
}
