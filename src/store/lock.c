#include "store/lock.h"

#include "util/fs.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

static bool sign(int fd, struct arena *a)
{

    const char *text =
        str_fmt(a, "process %d of user %d on %s", getpid(), getuid(), fs_host_name());
    return ftruncate(fd, 0) == 0 && pwrite(fd, text, strlen(text), 0) > 0;
}

static bool acquire(struct lock *lock, const char *path, int fd, struct diag *d)
{
    int operation = lock->mode == LOCK_SHARED ? LOCK_SH : LOCK_EX;
    if (flock(fd, operation | LOCK_NB) == 0)
        return true;
    if (errno != EWOULDBLOCK) {
        diag_errno(d, "cannot lock %s", path);
        return diag_hint(
            d, "the root has to be on a file system with locks; on Lustre, mount with `flock`");
    }
    const char *holder = str_or(fs_read_or_null(d->arena, path), "");
    holder = *holder ? holder : "another hpcpkg";
    if (lock->waiting && !lock->waiting(lock->context, holder))
        return diag_fail(d, "%s is held by %s", path, holder);
    while (flock(fd, operation) != 0)
        if (errno != EINTR)
            return diag_errno(d, "cannot lock %s", path);
    return true;
}

bool lock_take(struct lock *lock, struct diag *d)
{
    const char *dir = path_join(d->arena, lock->root, "locks"),
               *path = path_join(d->arena, dir, lock->name);
    if (!fs_make_dirs(dir, d))
        return false;
    int fd = open(path, O_RDWR | O_CREAT | (lock->mode == LOCK_INHERITED ? 0 : O_CLOEXEC), 0666);
    if (fd < 0)
        return diag_errno(d, "cannot open %s", path);
    if (!acquire(lock, path, fd, d)) {
        close(fd);
        return false;
    }
    sign(fd, d->arena); /* only a courtesy to those who wait */
    lock->fd = fd;
    return true;
}

void lock_release(struct lock *lock)
{
    if (!lock->fd)
        return;
    flock(lock->fd, LOCK_UN);
    close(lock->fd);
    lock->fd = 0;
}
