/* common/target/supervisor.h - set this process up to watch others. */
#ifndef COMMON_TARGET_SUPERVISOR_H
#define COMMON_TARGET_SUPERVISOR_H

/*
 * Raises the limit on open files, and turns the signals of a failed write into errors. Returns a
 * signalfd that takes SIGCHLD, SIGINT, SIGTERM and, except under nohup, SIGHUP.
 */
int supervisor_begin(void);

#endif
