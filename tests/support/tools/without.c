/* Runs a command as on a kernel or a file system that lacks something.
 *
 * usage: without CALL=ERRNO... -- COMMAND...    (0 makes the call succeed and do nothing) */
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { ANY = -1, LANDLOCK_CREATE_RULESET = 444 };

static const struct call {
    const char *name;
    unsigned number;
    int command; /* the second argument */
} CALLS[] = {
    {"landlock=", LANDLOCK_CREATE_RULESET, ANY},
    {"unshare=", SYS_unshare, ANY},
    {"locks=", SYS_flock, ANY},
    {"locks=", SYS_fcntl, F_GETLK},
    {"locks=", SYS_fcntl, F_SETLK},
    {"locks=", SYS_fcntl, F_SETLKW},
};

static int refuse(const struct call *call, unsigned error)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call->number, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[1])),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (unsigned)call->command, 0, call->command != ANY),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | error),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {sizeof steps / sizeof steps[0], steps};
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program);
}

int main(int argc, char **argv)
{
    int next = 1;
    for (; next < argc && strcmp(argv[next], "--") != 0; next++)
        for (size_t i = 0; i < sizeof CALLS / sizeof CALLS[0]; i++) {
            size_t length = strlen(CALLS[i].name);
            if (strncmp(argv[next], CALLS[i].name, length) == 0 &&
                refuse(&CALLS[i], (unsigned)strtoul(argv[next] + length, NULL, 10)))
                return 126;
        }
    if (next + 1 < argc)
        execvp(argv[next + 1], argv + next + 1);
    return 127;
}
