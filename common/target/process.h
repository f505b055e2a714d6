/* common/target/process.h - what /proc tells of a running process. */
#ifndef COMMON_TARGET_PROCESS_H
#define COMMON_TARGET_PROCESS_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Returns the text of /proc/ID/NAME, or NULL. Free with g_free. */
char *process_read(uint32_t id, const char *name);

/* Returns its tids (uint32_t), oldest first; none if it has gone. */
GArray *process_threads(uint32_t pid);

/* Returns its arguments; none if it has gone, or is the kernel's. Free with g_strfreev. */
char **process_command(uint32_t pid);

/* Returns the pid of the process that a thread belongs to, or 0. */
uint32_t process_of_thread(uint32_t tid);

/* False if the process has gone. */
bool process_parent(uint32_t pid, uint32_t *parent);

/* False from the moment that its first thread begins to exit. */
bool process_is_alive(uint32_t pid);

/* False only for a thread that is known not to have been on a CPU yet. */
bool process_thread_has_run(uint32_t tid);

#endif
