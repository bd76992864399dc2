#include "store/lock.h"

#include "store/paths.h"
#include "util/fs.h"
#include "util/mounts.h"
#include "util/proc.h"
#include "util/stored.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

/* Each contender adds a claim of its own and then looks for others, so two can never both win, and
 * anyone may remove a dead one. A claim is a FIFO: on its own node the kernel tells whether a
 * process still has it open. For other nodes a keeper process touches it for just as long. */

enum { BEATS_PER_LEASE = 12 };
enum field { MODE, HOST, PID, USER, KERNEL, NONCE, FIELD_COUNT };

struct sighting {
    struct timespec modified;
    double at;
};

/* Two processes share a FIFO only if they share a kernel and a mount of the file system. */
static const char *kernel_name(struct arena *a, const char *dir)
{
    struct stat st = {0};
    stat(dir, &st);
    const char *boot = str_or(fs_read_or_null(a, "/proc/sys/kernel/random/boot_id"), "");
    return str_fmt(a, "%s-%jx", str_trim(a, boot), (uintmax_t)st.st_dev);
}

static bool has_reader(const char *path)
{
    int fd = open(path, O_WRONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return errno != ENXIO && errno != ENOENT;
    close(fd);
    return true;
}

/* Whether another node's claim has been touched within the lease. Only our own clock is read, since
 * those of two nodes may differ. */
static bool shows_life(struct claim *c, struct arena *lasting, const char *path)
{
    struct stat st;
    if (lstat(path, &st) != 0)
        return !fs_is_absent(path);
    struct sighting *last = map_get(&c->seen, path);
    if (!last)
        map_put(lasting, &c->seen, str_dup(lasting, path), last = NEW(lasting, struct sighting));
    if (last->modified.tv_sec != st.st_mtim.tv_sec ||
        last->modified.tv_nsec != st.st_mtim.tv_nsec || last->at == 0)
        *last = (struct sighting){st.st_mtim, proc_clock()};
    return proc_clock() - last->at <= c->lease;
}

/* Names a claim's holder. With a `lease` that is on another node, where nothing here can tell at
 * once that it has died. */
static const char *describe(struct arena *a, strs fields, unsigned lease)
{
    return str_fmt(a, "process %s of user %s on %s%s", fields.at[PID], fields.at[USER],
                   fields.at[HOST],
                   lease ? str_fmt(a, " (if that has died, its claim lapses in %u s)", lease) : "");
}

static bool find_rival(struct claim *c, struct arena *a, const char **holder, struct diag *d)
{
    const char *kernel = kernel_name(a, c->dir);
    strs names;
    *holder = NULL;
    if (!fs_list(a, c->dir, &names, d))
        return false;
    EACH (name, names) {
        const char *path = path_join(a, c->dir, *name);
        strs fields = str_split(a, *name, ",");
        if (**name == '.' || fields.n < FIELD_COUNT || str_eq(path, c->path) ||
            (c->shared && str_eq(fields.at[MODE], "shared")))
            continue;
        bool local = str_eq(fields.at[KERNEL], kernel) && str_eq(fields.at[HOST], fs_host_name());
        if (local ? has_reader(path) : shows_life(c, d->arena, path))
            *holder = describe(a, fields, local ? 0 : c->lease);
        else if (unlink(path) != 0 && errno != ENOENT)
            return diag_errno(d, "cannot remove the dead claim %s", path);
    }
    return true;
}

/* Makes our claim. The FIFO is open before it has its name, so that it never looks dead. */
static bool announce(struct claim *c, struct diag *d)
{
    struct arena *a = d->arena;
    const char *temp = fs_temp_name(a, path_join(a, c->dir, "claim"));
    c->path =
        str_fmt(a, "%s/%s,%s,%d,%d,%s,%.0f", c->dir, c->shared ? "shared" : "sole", fs_host_name(),
                getpid(), getuid(), kernel_name(a, c->dir), proc_clock() * 1e6);
    unlink(temp);
    c->fd = mkfifo(temp, 0666) == 0
                ? open(temp, O_RDONLY | O_NONBLOCK | (c->inherited ? 0 : O_CLOEXEC))
                : -1;
    return (c->fd >= 0 && rename(temp, c->path) == 0) ||
           diag_errno(d, "cannot claim the lock %s", c->dir);
}

static _Noreturn void run_keeper(const struct claim *c, pid_t holder, struct arena *a)
{
    struct pollfd readers = {.fd = open(c->path, O_WRONLY | O_NONBLOCK)};
    strs open_files;
    setpgid(0, 0);
    signal(SIGTERM, SIG_IGN);
    fs_list(a, "/proc/self/fd", &open_files, &(struct diag){.arena = a});
    EACH (name, open_files)
        if (strtol(*name, NULL, 10) != readers.fd)
            close((int)strtol(*name, NULL, 10));
    while (readers.fd >= 0 && poll(&readers, 1, (int)(c->lease * 1000 / BEATS_PER_LEASE)) <= 0) {
        if (utimensat(AT_FDCWD, c->path, NULL, 0) == 0 || (errno != ENOENT && errno != ESTALE))
            continue;
        /* Another node has taken the holder for dead, so it must write no more. */
        if (getppid() == holder)
            kill(holder, SIGTERM);
        break;
    }
    unlink(c->path);
    _exit(0);
}

static bool start_keeper(struct claim *c, struct diag *d)
{
    pid_t holder = getpid();
    c->keeper = fork();
    if (c->keeper == 0)
        run_keeper(c, holder, d->arena);
    return c->keeper > 0 || diag_errno(d, "cannot keep the lock %s", c->dir);
}

static void claim_drop(struct claim *c);

/* Never waits. Sets *holder to NULL if the lock is now ours, else to who is in the way. */
static bool claim_try(struct claim *c, const char **holder, struct diag *d)
{
    struct arena scratch = {0};
    bool ok = fs_make_dirs(c->dir, d) && find_rival(c, &scratch, holder, d);
    if (ok && !*holder)
        ok = announce(c, d) && find_rival(c, &scratch, holder, d);
    if (ok && !*holder)
        ok = start_keeper(c, d);
    if (!ok || *holder)
        claim_drop(c);
    *holder = ok && *holder ? str_dup(d->arena, *holder) : NULL;
    arena_free(&scratch);
    return ok;
}

static void claim_drop(struct claim *c)
{
    if (!c->path)
        return;
    /* A keeper that is no longer our child has been reaped, and its number may be another's. */
    if (c->keeper > 0 && waitpid(c->keeper, NULL, WNOHANG) == 0 && kill(c->keeper, SIGKILL) == 0)
        waitpid(c->keeper, NULL, 0);
    unlink(c->path);
    if (c->fd >= 0)
        close(c->fd);
    c->path = NULL;
    c->keeper = 0;
}

/* The lease is twice as long as an NFS client caches a file's times. */
enum { DEFAULT_LEASE = 120, LONGEST_PAUSE_MICROSECONDS = 500000 };
static const struct stored_format CLAIMS_FORMAT = {1, false};
#define MEND_CLAIMS "if it is damaged, delete it while nothing runs"
#define SIGNATURE "process "

/* Sets *lease to 0 if the store does not use claims. */
static bool read_lease(const char *root, unsigned *lease, struct diag *d)
{
    const char *path = root_path(d->arena, root, ROOT_CLAIMS);
    json_t *file;
    enum stored found = stored_read(path, CLAIMS_FORMAT, &file, &(struct diag){.arena = d->arena});
    *lease = json_count(file, "lease");
    json_decref(file);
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

/* Writes who holds the lock into its file. A file that says anything else is not ours, and serves
 * as a lock just as well untouched. */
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
