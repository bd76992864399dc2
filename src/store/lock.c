#include "store/lock.h"

#include "store/paths.h"
#include "util/fs.h"
#include "util/mounts.h"
#include "util/proc.h"
#include "util/stored.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

/* The lease is twice as long as an NFS client caches a file's times. */
enum { DEFAULT_LEASE = 120, LONGEST_PAUSE_MICROSECONDS = 500000 };
static const struct stored_format CLAIMS_FORMAT = {1, false};
#define MEND_CLAIMS "if it is damaged, delete it while nothing runs"
#define SIGNATURE "process "

/* Sets *lease to 0 if the store does not use claims. */
static bool read_lease(const char *root, unsigned *lease, struct diag *d)
{
    const char *path = root_path(d->arena, root, ROOT_CLAIMS);
    json_t *mark;
    enum stored found = stored_read(path, CLAIMS_FORMAT, &mark, &(struct diag){.arena = d->arena});
    *lease = json_count(mark, "lease");
    json_decref(mark);
    if (found == STORED_ABSENT || *lease)
        return true;
    diag_input(d, "%s is damaged, or in a format that this hpcpkg does not know", path);
    return diag_hint(d, MEND_CLAIMS);
}

/* `lease` may be 0, for the one in force. */
static bool use_claims(const char *root, unsigned lease, struct diag *d)
{
    unsigned now;
    if (!read_lease(root, &now, d))
        return false;
    if (now && (!lease || lease == now))
        return true;
    return stored_write(root_path(d->arena, root, ROOT_CLAIMS), CLAIMS_FORMAT,
                        json_pack("{s:i}", "lease", lease ? lease : DEFAULT_LEASE), d);
}

bool lock_choose_method(const char *root, struct lock_settings settings, struct diag *d)
{
    struct arena *a = d->arena;
    bool claims = settings.claims || !fs_is_absent(root_path(a, root, ROOT_CLAIMS)) ||
                  mount_lock_problem(a, mount_of(a, root));
    return !claims || use_claims(root, settings.lease, d);
}

bool lock_never_wait(void *context, const char *holder)
{
    (void)context;
    (void)holder;
    return false;
}

/* Whether to wait. The question is put only once. */
static bool may_wait(const struct lock *lock, bool *asked, const char *holder, struct diag *d)
{
    bool first = !*asked;
    *asked = true;
    return !first || !lock->waiting || lock->waiting(lock->context, holder) ||
           diag_fail(d, "the lock %s is held by %s", lock->name, holder);
}

/* A file that says anything else is not ours, and serves as a lock just as well untouched. */
static bool sign(int fd, struct arena *a)
{
    char old[sizeof SIGNATURE] = "";
    if (pread(fd, old, sizeof old - 1, 0) != 0 && !str_eq(old, SIGNATURE))
        return false;
    const char *text =
        str_fmt(a, SIGNATURE "%d of user %d on %s", getpid(), getuid(), fs_host_name());
    return pwrite(fd, text, strlen(text), 0) > 0 && ftruncate(fd, (off_t)strlen(text)) == 0;
}

static bool take_flock(struct lock *lock, const char *path, bool *asked, struct diag *d)
{
    int operation = (lock->mode == LOCK_SHARED ? LOCK_SH : LOCK_EX) | LOCK_NB;
    int flags = O_RDWR | O_CREAT | O_NOFOLLOW | (lock->mode == LOCK_INHERITED ? 0 : O_CLOEXEC);
    int fd = open(path, flags, 0666);
    if (fd < 0 && errno == ELOOP) {
        diag_fail(d, "the lock %s is a link", path);
        return diag_hint(d, "delete it while nothing runs");
    }
    if (fd < 0)
        return diag_errno(d, "cannot open %s", path);
    lock->fd = fd;
    while (flock(fd, operation) != 0) {
        if (errno == ENOSYS || errno == ENOLCK || errno == EOPNOTSUPP)
            return use_claims(lock->root, 0, d);
        if (errno != EWOULDBLOCK && errno != EINTR)
            return diag_errno(d, "cannot lock %s", path);
        const char *holder = str_or(fs_read_or_null(d->arena, path), "");
        if (!may_wait(lock, asked, str_starts(holder, SIGNATURE) ? holder : "another hpcpkg", d))
            return false;
        operation &= ~LOCK_NB;
    }
    sign(fd, d->arena); /* only a courtesy to those who wait */
    return true;
}

static bool take_claim(struct lock *lock, const char *path, bool *asked, struct diag *d)
{
    const char *holder;
    lock->claim = (struct claim){.dir = str_fmt(d->arena, "%s.claims", path),
                                 .shared = lock->mode == LOCK_SHARED,
                                 .inherited = lock->mode == LOCK_INHERITED};
    if (!read_lease(lock->root, &lock->claim.lease, d))
        return false;
    for (unsigned pause = 2000; lock->claim.lease;) {
        if (!claim_try(&lock->claim, &holder, d) || (holder && !may_wait(lock, asked, holder, d)))
            return false;
        if (!holder)
            break;
        /* Uneven pauses keep two contenders from meeting again. */
        usleep((useconds_t)((uint64_t)(proc_clock() * 1e9) % pause));
        pause += pause < LONGEST_PAUSE_MICROSECONDS ? pause / 2 : 0;
    }
    return true;
}

bool lock_take(struct lock *lock, struct diag *d)
{
    const char *dir = root_path(d->arena, lock->root, ROOT_LOCKS),
               *path = path_join(d->arena, dir, lock->name);
    bool asked = false;
    if (fs_make_dirs(dir, d) && take_flock(lock, path, &asked, d) &&
        take_claim(lock, path, &asked, d))
        return true;
    lock_release(lock);
    return false;
}

void lock_release(struct lock *lock)
{
    claim_drop(&lock->claim);
    if (!lock->fd)
        return;
    flock(lock->fd, LOCK_UN);
    close(lock->fd);
    lock->fd = 0;
}
