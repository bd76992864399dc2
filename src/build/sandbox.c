#include "build/sandbox.h"

#include "util/fs.h"
#include "util/mounts.h"

#include <errno.h>
#include <fcntl.h>
#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* Linux's Landlock, by its system calls: the headers of the oldest systems that we serve lack it.
 */
enum { CREATE_RULESET = 444, ADD_RULE, RESTRICT_SELF };
enum { ASK_VERSION = 1, RULE_PATH_BENEATH = 1, WITH_REFER = 2, WITH_TRUNCATE = 3, WITH_TCP = 4 };
enum {
    WRITE_FILE = 1 << 1,
    CHANGE_FOLDER = (1 << 14) - (1 << 4), /* removing, making and moving each kind of entry */
    TRUNCATE = 1 << 14,
    CONNECT_TCP = 1 << 1,
};

struct ruleset {
    uint64_t files, network;
};

struct __attribute__((packed)) rule {
    uint64_t allowed;
    int32_t fd;
};

/* 0 if it is absent, or so old that it forbids moving a file from one folder to another. */
static int landlock_version(void)
{
    long version = syscall(CREATE_RULESET, NULL, 0, ASK_VERSION);
    return version >= WITH_REFER ? (int)version : 0;
}

static bool allow(int ruleset, const char *path, uint64_t rights)
{
    struct rule rule = {rights, open(path, O_PATH | O_CLOEXEC)};
    bool ok = rule.fd >= 0 && syscall(ADD_RULE, ruleset, RULE_PATH_BENEATH, &rule, 0) == 0;
    if (rule.fd >= 0)
        close(rule.fd);
    return ok;
}

/* Allows writes only below `writable` and to devices. Without `tcp`, it forbids connections. */
static bool landlock_restrict(int version, strs writable, bool tcp, struct diag *d)
{
    uint64_t on_files = WRITE_FILE | (version >= WITH_TRUNCATE ? TRUNCATE : 0);
    struct ruleset handled = {on_files | CHANGE_FOLDER,
                              !tcp && version >= WITH_TCP ? CONNECT_TCP : 0};
    int ruleset = (int)syscall(CREATE_RULESET, &handled, sizeof handled, 0);
    bool ok = ruleset >= 0 && allow(ruleset, "/dev", on_files);
    EACH (path, writable)
        ok = ok && allow(ruleset, *path, fs_is_dir(*path) ? handled.files : on_files);
    ok = (ok && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
          syscall(RESTRICT_SELF, ruleset, 0) == 0) ||
         diag_errno(d, "cannot make the sandbox");
    if (ruleset >= 0)
        close(ruleset);
    return ok;
}

#define SHARED_MEMORY "/dev/shm"

static bool write_setting(const char *path, const char *text)
{
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    bool ok = fd >= 0 && fs_write_all(fd, text, strlen(text));
    if (fd >= 0)
        close(fd);
    return ok;
}

/* All but root need a user namespace first, in which they stay who they are. */
static bool enter_namespaces(struct arena *a, int kinds)
{
    const char *user = str_fmt(a, "%u %u 1", geteuid(), geteuid()),
               *group = str_fmt(a, "%u %u 1", getegid(), getegid());
    return unshare(kinds) == 0 ||
           (unshare(CLONE_NEWUSER | kinds) == 0 && write_setting("/proc/self/setgroups", "deny") &&
            write_setting("/proc/self/uid_map", user) &&
            write_setting("/proc/self/gid_map", group));
}

static bool raise_loopback(void)
{
    struct ifreq request = {.ifr_name = "lo", .ifr_flags = IFF_UP | IFF_RUNNING};
    int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    bool ok = fd >= 0 && ioctl(fd, SIOCSIFFLAGS, &request) == 0;
    if (fd >= 0)
        close(fd);
    return ok;
}

/* Our mounts stay ours, while those that an automounter makes later still arrive. */
static bool isolate(struct arena *a, bool own_mounts, bool own_network)
{
    int kinds = (own_mounts ? CLONE_NEWNS : 0) | (own_network ? CLONE_NEWNET : 0);
    return !kinds || (enter_namespaces(a, kinds) && (!own_network || raise_loopback()) &&
                      (!own_mounts || mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) == 0));
}

/* In a process that is thrown away, since half an attempt cannot be undone. */
static bool can_isolate(struct arena *a, bool own_mounts, bool own_network)
{
    int status = 1;
    pid_t pid = fork();
    if (pid == 0)
        _exit(!isolate(a, own_mounts, own_network));
    while (pid > 0 && waitpid(pid, &status, 0) < 0 && errno == EINTR)
        continue;
    return status == 0;
}

struct sandbox sandbox_probe(struct arena *a)
{
    bool both = can_isolate(a, true, true);
    return (struct sandbox){.landlock = landlock_version(),
                            .own_mounts = both || can_isolate(a, true, false),
                            .own_network = both || can_isolate(a, false, true)};
}

const char *sandbox_gaps(struct sandbox sandbox)
{
    bool files = sandbox.landlock || sandbox.own_mounts,
         network = sandbox.own_network || sandbox.landlock >= WITH_TCP;
    if (!files)
        return network ? "write anywhere" : "write anywhere and use the network";
    return network ? NULL : "use the network";
}

static bool within_any(const char *path, strs dirs)
{
    EACH (dir, dirs)
        if (path_within(path, *dir))
            return true;
    return false;
}

/* A user namespace may not drop the flags that a mount came with, so they are named again. */
static bool remount_read_only(struct arena *a, struct mount m)
{
    strs options = str_split(a, m.options, ",");
    unsigned long flags = MS_REMOUNT | MS_BIND | MS_RDONLY;
    flags |= strs_has(options, "nosuid") ? MS_NOSUID : 0;
    flags |= strs_has(options, "nodev") ? MS_NODEV : 0;
    flags |= strs_has(options, "noexec") ? MS_NOEXEC : 0;
    return strs_has(options, "ro") || mount(NULL, m.dir, NULL, flags, NULL) == 0;
}

/* For kernels without Landlock. A mount that we cannot reach, a build cannot reach either. */
static bool freeze_mounts(strs writable, struct diag *d)
{
    EACH (path, writable)
        if (mount(*path, *path, NULL, MS_BIND | MS_REC, NULL) != 0)
            return diag_errno(d, "cannot keep %s writable in the sandbox", *path);
    mounts all = mounts_list(d->arena);
    EACH (m, all)
        if (!within_any(m->dir, writable) && !str_eq(m->type, "autofs") &&
            !remount_read_only(d->arena, *m) && str_eq(m->dir, "/"))
            return diag_errno(d, "cannot make / read-only in the sandbox");
    return true;
}

/* The real path of a folder, unless it is absent or one of `paths` lies in it. */
static const char *if_unused(struct arena *a, const char *dir, strs paths)
{
    const char *real = path_real(a, dir);
    EACH (path, paths)
        if (real && path_within(*path, real))
            return NULL;
    return real;
}

bool sandbox_enter(struct sandbox sandbox, strs writable, const char *own_tmp, bool network,
                   struct diag *d)
{
    struct arena *a = d->arena;
    strs paths = {0};
    EACH (path, writable) {
        const char *real = path_real(a, *path);
        if (real)
            PUSH(a, paths, real);
    }
    const char *memory = if_unused(a, SHARED_MEMORY, paths), *tmp = if_unused(a, "/tmp", paths);
    if (!isolate(a, sandbox.own_mounts, sandbox.own_network && !network))
        return diag_errno(d, "cannot make the sandbox");
    /* A licence server may know the host by its name. */
    if (sandbox.own_network && !network && unshare(CLONE_NEWUTS) == 0)
        (void)!sethostname(BUILD_HOST, strlen(BUILD_HOST));
    /* Semaphores live there. Where it can, the build gets one of its own. */
    if (memory) {
        if (sandbox.own_mounts)
            mount("tmpfs", memory, "tmpfs", MS_NOSUID | MS_NODEV, NULL);
        PUSH(a, paths, memory);
    }
    if (tmp && own_tmp && sandbox.own_mounts && mount(own_tmp, tmp, NULL, MS_BIND, NULL) == 0)
        PUSH(a, paths, tmp);
    if (sandbox.landlock)
        return landlock_restrict(sandbox.landlock, paths, network || sandbox.own_network, d);
    return !sandbox.own_mounts || freeze_mounts(paths, d);
}

bool sandbox_redirect(const char *place, const char *dir, struct diag *d)
{
    return (isolate(d->arena, true, false) && mount(dir, place, NULL, MS_BIND, NULL) == 0) ||
           diag_errno(d, "cannot hide %s in a mount namespace", place);
}
