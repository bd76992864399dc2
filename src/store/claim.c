/* Each contender adds a claim of its own and then looks for others, so two can never both win, and
 * anyone may remove a dead one. A claim is a FIFO: on its own node the kernel tells whether a
 * process still has it open. For other nodes a keeper process touches it for just as long. */
#include "store/claim.h"

#include "util/fs.h"
#include "util/proc.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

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

/* Only our own clock is read, since those of two nodes may differ. */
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

/* With a lease, the holder is on another node, and nothing here can tell at once that it died. */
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

/* It is open before it has its name, so it never looks dead. */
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

static _Noreturn void keep(const struct claim *c, pid_t holder, struct arena *a)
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
        keep(c, holder, d->arena);
    return c->keeper > 0 || diag_errno(d, "cannot keep the lock %s", c->dir);
}

bool claim_try(struct claim *c, const char **holder, struct diag *d)
{
    struct arena scratch = {0};
    bool ok = fs_make_dirs(c->dir, d) && find_rival(c, &scratch, holder, d) &&
              (*holder || (announce(c, d) && find_rival(c, &scratch, holder, d))) &&
              (*holder || start_keeper(c, d));
    if (!ok || *holder)
        claim_drop(c);
    *holder = ok && *holder ? str_dup(d->arena, *holder) : NULL;
    arena_free(&scratch);
    return ok;
}

void claim_drop(struct claim *c)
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
