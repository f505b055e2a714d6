/*
 * common/base/trust.h - walk a path without following a link that a stranger has planted.
 *
 * A stranger is anyone but root, this user and the user who ran sudo. Root distrusts a stranger's
 * links and named pipes everywhere; others do so in folders that anyone may write to.
 */
#ifndef COMMON_BASE_TRUST_H
#define COMMON_BASE_TRUST_H

#include <stdbool.h>
#include <sys/stat.h>

#include "common/base/diag.h"

struct destination {
    int fd; /* O_PATH */
    struct stat status;
    bool is_descriptor; /* the path ends in an open file, as /dev/stdout does */
};

/*
 * Finds where `path` leads from `folder`, which may be AT_FDCWD. Returns 0; -EPERM with diag
 * filled for what a stranger has planted; or another -errno with diag untouched.
 */
int trust_find(struct destination *found, int folder, const char *path, struct diag *diag);

/* False unless this process is root through sudo. An unknown group is -1. */
bool trust_sudo_user(uid_t *user, gid_t *group);

#endif
