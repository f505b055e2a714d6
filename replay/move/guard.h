/*
 * replay/move/guard.h - a kernel that touches no process but the one that was meant.
 *
 * move_pages takes a number, and the news of an exit can come late or be lost. So each process is
 * held by a pidfd, which is asked before each call. Before Linux 5.3 there is only the news.
 */
#ifndef REPLAY_MOVE_GUARD_H
#define REPLAY_MOVE_GUARD_H

#include "common/space/spaces.h"
#include "replay/move/kernel.h"

struct guard;

struct guard *guard_new(struct kernel inner);
void guard_free(struct guard *guard);

/* Takes the pid of each observation, after `spaces` has. One thread calls it. */
void guard_observe(struct guard *guard, const struct spaces *spaces, uint32_t pid);

/* Any thread may call it. It returns -ESRCH for a space that has ended, whoever has its pid. */
struct kernel guard_kernel(struct guard *guard);

#endif
