#include "common/base/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/units.h"

static void give_to_sudo_user(const struct output *output, struct diag *diag)
{
    const char *user = g_getenv("SUDO_UID");
    const char *group = g_getenv("SUDO_GID");
    uint64_t uid, gid;

    if (geteuid() != 0 || !user || !parse_count(user, &uid))
        return;
    if (!group || !parse_count(group, &gid))
        gid = (gid_t)-1;
    if (fchown(output->fd, (uid_t)uid, (gid_t)gid) < 0)
        diag_warn(diag, "%s stays root's: %s", output->path, g_strerror(errno));
}

/* /dev/stdout and its kin are links to whatever the descriptor is, a regular file included. */
static bool is_written_in_place(const char *path)
{
    struct stat existing;

    return stat(path, &existing) == 0 &&
           (!S_ISREG(existing.st_mode) || g_str_has_prefix(path, "/dev/std") ||
            g_str_has_prefix(path, "/dev/fd/") || g_str_has_prefix(path, "/proc/"));
}

int output_open(struct output *output, const char *path, mode_t mode, struct diag *diag)
{
    g_autofree char *temporary = NULL;
    int fd;

    if (is_written_in_place(path)) {
        fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    } else {
        temporary = g_strconcat(path, ".XXXXXX", NULL);
        fd = g_mkstemp_full(temporary, O_WRONLY | O_CLOEXEC, (int)mode);
    }
    if (fd < 0)
        return diag_errno(diag, "name a file in a folder that exists and that you may write to",
                          "cannot create %s", path);
    *output = (struct output){ fd, g_strdup(path), g_steal_pointer(&temporary) };
    if (output->temporary)
        give_to_sudo_user(output, diag);
    return 0;
}

int output_write(struct output *output, const void *data, size_t size, struct diag *diag)
{
    for (size_t done = 0; done < size;) {
        const ssize_t written = write(output->fd, (const char *)data + done, size - done);

        if (written < 0 && errno == EINTR)
            continue;
        if (written < 0)
            return diag_errno(diag, "make room there, or write somewhere else", "cannot write %s",
                              output->path);
        done += (size_t)written;
    }
    return 0;
}

int output_publish(struct output *output, bool keep_old, struct diag *diag)
{
    g_autofree char *old = g_strconcat(output->path, ".old", NULL);

    if (!output->temporary)
        return 0;
    if (keep_old && rename(output->path, old) < 0 && errno != ENOENT)
        return diag_errno(diag, "move it away, or choose another name",
                          "cannot keep the earlier %s as %s", output->path, old);
    if (rename(output->temporary, output->path) < 0)
        return diag_errno(diag, "choose another name", "cannot create %s", output->path);
    g_clear_pointer(&output->temporary, g_free);
    return 0;
}

void output_close(struct output *output)
{
    if (!output->path)
        return;
    close(output->fd);
    if (output->temporary)
        unlink(output->temporary);
    g_free(output->temporary);
    g_free(output->path);
    *output = (struct output){ 0 };
}

int output_save(const char *path, const void *data, size_t size, struct diag *diag)
{
    struct output output = { 0 };
    int err = output_open(&output, path, 0666, diag);

    if (!err)
        err = output_write(&output, data, size, diag);
    if (!err)
        err = output_publish(&output, false, diag);
    output_close(&output);
    return err;
}

bool output_is_same_file(const char *path, const char *other)
{
    struct stat a, b;

    return stat(path, &a) == 0 && stat(other, &b) == 0 && S_ISREG(a.st_mode) &&
           a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}
