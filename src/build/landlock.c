#include "build/landlock.h"

#include "util/fs.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { CREATE_RULESET = 444, ADD_RULE, RESTRICT_SELF };
enum { ASK_VERSION = 1, RULE_PATH_BENEATH = 1, WITH_REFER = 2, WITH_TRUNCATE = 3 };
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

int landlock_version(void)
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

bool landlock_restrict(int version, strs writable, bool tcp, struct diag *d)
{
    uint64_t on_files = WRITE_FILE | (version >= WITH_TRUNCATE ? TRUNCATE : 0);
    struct ruleset handled = {on_files | CHANGE_FOLDER,
                              !tcp && version >= LANDLOCK_WITH_TCP ? CONNECT_TCP : 0};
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
