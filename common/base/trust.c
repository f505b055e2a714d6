#include "common/base/trust.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "common/base/units.h"

enum {
    MAX_LINKS = 40 /* as in the kernel */
};

struct walk {
    struct destination at;
    GString *rest; /* of the path */
    uint32_t nr_links;
};

bool trust_sudo_user(uid_t *user, gid_t *group)
{
    const char *user_text = g_getenv("SUDO_UID"), *group_text = g_getenv("SUDO_GID");
    uint64_t number;

    if (geteuid() != 0 || !user_text || !parse_count(user_text, &number))
        return false;
    *user = (uid_t)number;
    *group = group_text && parse_count(group_text, &number) ? (gid_t)number : (gid_t)-1;
    return true;
}

static bool is_stranger(uid_t owner)
{
    struct stat root;
    uid_t user;
    gid_t group;

    /* In a user namespace, the real root is known only as the owner of "/". */
    return owner != 0 && owner != geteuid() && !(stat("/", &root) == 0 && owner == root.st_uid) &&
           !(trust_sudo_user(&user, &group) && owner == user);
}

static bool is_planted(const struct stat *entry, const struct stat *folder)
{
    return (S_ISLNK(entry->st_mode) || S_ISFIFO(entry->st_mode)) && is_stranger(entry->st_uid) &&
           (geteuid() == 0 || folder->st_mode & S_IWOTH);
}

static bool is_of_proc(int fd)
{
    struct statfs system;

    return fstatfs(fd, &system) == 0 && system.f_type == PROC_SUPER_MAGIC;
}

/* Asks for a folder first, since only that sets off an automount. */
static int look_up(struct destination *found, int folder, const char *name, int flags)
{
    int fd = openat(folder, name, flags | O_PATH | O_CLOEXEC | O_DIRECTORY);

    if (fd < 0 && errno == ENOTDIR)
        fd = openat(folder, name, flags | O_PATH | O_CLOEXEC);
    *found = (struct destination){ .fd = fd };
    if (fd < 0)
        return -errno;
    fstat(fd, &found->status);
    return 0;
}

/* Puts the link's text before the rest of the path. */
static int expand(struct walk *walk, int link)
{
    char text[PATH_MAX];
    const ssize_t size = readlinkat(link, "", text, sizeof(text));

    if (size < 0)
        return -errno;
    g_string_prepend_len(walk->rest, text, size);
    return ++walk->nr_links > MAX_LINKS ? -ELOOP : 0;
}

/* Takes the next name from the path: "/" only at the start of one. Free with g_free. */
static char *take_name(GString *rest)
{
    const size_t length = MAX(strcspn(rest->str, "/"), 1);
    char *name = g_strndup(rest->str, length);

    g_string_erase(rest, 0, (gssize)length);
    return name;
}

static int step(struct walk *walk, struct diag *diag)
{
    g_autofree char *name = take_name(walk->rest);
    /* Its links are the kernel's own, and only the kernel can follow some of them. */
    const bool is_in_proc = is_of_proc(walk->at.fd);
    struct destination next;
    int err = look_up(&next, walk->at.fd, name, is_in_proc ? 0 : O_NOFOLLOW);

    if (err)
        return err == -EPERM ? -EACCES : err;
    if (!is_in_proc && is_planted(&next.status, &walk->at.status)) {
        err = diag_set(diag, -EPERM, "remove it, or name the real place if you trust it",
                       "'%s' is a %s of another user's", name,
                       S_ISLNK(next.status.st_mode) ? "link" : "pipe");
    } else if (S_ISLNK(next.status.st_mode)) {
        err = expand(walk, next.fd);
    } else {
        close(walk->at.fd);
        walk->at = next;
        walk->at.is_descriptor = is_in_proc && !is_of_proc(next.fd);
        g_string_erase(walk->rest, 0, (gssize)strspn(walk->rest->str, "/"));
        return 0;
    }
    close(next.fd);
    return err;
}

int trust_find(struct destination *found, int folder, const char *path, struct diag *diag)
{
    g_autoptr(GString) rest = g_string_new(path);
    struct walk walk = { .rest = rest };
    int err = look_up(&walk.at, folder, *path == '/' ? "/" : ".", 0);

    if (err)
        return err;
    while (!err && rest->len)
        err = step(&walk, diag);
    if (err)
        close(walk.at.fd);
    else
        *found = walk.at;
    return err;
}
