#include "util/proc.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { OUTPUT_LIMIT = 16 << 20, CANNOT_RUN = 127 };

static double seconds_on(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

double proc_clock(void)
{
    return seconds_on(CLOCK_MONOTONIC);
}

double proc_date(void)
{
    return seconds_on(CLOCK_REALTIME);
}

double proc_children_cpu(void)
{
    struct rusage used = {0};
    getrusage(RUSAGE_CHILDREN, &used);
    return (double)(used.ru_utime.tv_sec + used.ru_stime.tv_sec) +
           (double)(used.ru_utime.tv_usec + used.ru_stime.tv_usec) / 1e6;
}

sigset_t proc_stop_signals(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < COUNT(numbers); i++) {
        struct sigaction current;
        if (sigaction(numbers[i], NULL, &current) == 0 && current.sa_handler != SIG_IGN)
            sigaddset(&set, numbers[i]);
    }
    return set;
}

static char **null_terminated(struct arena *a, strs list)
{
    char **array = NEW_N(a, char *, list.n + 1);
    for (size_t i = 0; i < list.n; i++)
        array[i] = (char *)list.at[i];
    return array;
}

/* The child shares our memory until it has become the program, so it only makes system calls. */
static _Noreturn void become(const struct proc *p, char **argv, int out, volatile int *error)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    signal(SIGPIPE, SIG_DFL);
    int in = open(str_or(p->input, "/dev/null"), O_RDONLY | O_CLOEXEC);
    if (dup2(out, STDOUT_FILENO) >= 0 && dup2(out, STDERR_FILENO) >= 0 && in >= 0 &&
        dup2(in, STDIN_FILENO) >= 0 && (!p->dir || chdir(p->dir) == 0))
        execvp(argv[0], argv);
    *error = errno;
    _exit(CANNOT_RUN);
}

/* A fork would copy our page tables, which costs more than many a build step. */
static pid_t spawn(struct arena *a, const struct proc *p, int out)
{
    char **own = environ, **argv = null_terminated(a, p->argv);
    volatile int error = 0;
    environ = p->env ? null_terminated(a, *p->env) : own;
    /* NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */
    pid_t pid = vfork();
    if (pid == 0)
        become(p, argv, out, &error);
    /* NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */
    environ = own;
    if (error)
        dprintf(out, "error: cannot run %s: %s\n", argv[0], strerror(error));
    return pid;
}

/* Reads until the program ends; what it leaves in the background cannot hold us up. */
static bool collect(struct arena *a, struct proc *p, pid_t pid, int fd)
{
    struct buf output = {.arena = a};
    double deadline = proc_clock() + p->timeout;
    bool in_time = true;
    int left = -1; /* once the program has ended: how much of what was then in the pipe is unread */
    while (left != 0 && (left > 0 || (in_time = !p->timeout || proc_clock() < deadline))) {
        struct pollfd wait = {fd, POLLIN, 0};
        siginfo_t info = {0};
        if (poll(&wait, 1, fd < 0 ? 1 : 100) > 0) {
            char chunk[16384];
            ssize_t got =
                read(fd, chunk, left > 0 && left < (int)sizeof chunk ? (size_t)left : sizeof chunk);
            if (got > 0 && p->sink)
                p->sink(p->context, chunk, (size_t)got);
            else if (got > 0 && output.n < OUTPUT_LIMIT)
                buf_add_n(&output, chunk, (size_t)got);
            if (left > 0)
                left = got > 0 ? left - (int)got : 0;
            fd = got > 0 ? fd : -1;
        } else if (left > 0) {
            left = 0;
        }
        if (left < 0 &&
            (waitid(P_PID, (id_t)pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid) &&
            ioctl(fd, FIONREAD, &left) != 0)
            left = 0;
    }
    if (!in_time)
        kill(pid, SIGKILL);
    p->output = buf_lines(&output);
    return in_time;
}

bool proc_run(struct arena *a, struct proc *p, struct diag *d)
{
    const char *name = p->argv.at[0];
    int ends[2] = {-1, p->log_fd};
    p->output = "";
    p->status = CANNOT_RUN;
    if (!p->log_fd && pipe2(ends, O_CLOEXEC) != 0)
        return diag_errno(d, "cannot run %s", name);
    pid_t pid = spawn(a, p, ends[1]);
    if (pid < 0)
        diag_errno(d, "cannot run %s", name);
    bool in_time = true;
    if (!p->log_fd) {
        close(ends[1]);
        in_time = pid < 0 || collect(a, p, pid, ends[0]);
        close(ends[0]);
    }
    if (pid < 0)
        return false;
    int status = 0;
    while (waitpid(pid, &status, 0) < 0)
        if (errno != EINTR)
            return diag_errno(d, "cannot wait for %s", name);
    p->status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    if (!in_time)
        return diag_fail(d, "%s did not end within %u seconds", name, p->timeout);
    if (WIFSIGNALED(status))
        return diag_fail(d, "%s was killed: %s", name, strsignal(WTERMSIG(status)));
    return p->status == 0 || diag_fail(d, "%s exited with status %d", name, p->status);
}

bool proc_replace(struct arena *a, strs argv, strs env, const char *dir, struct diag *d)
{
    char **own = environ;
    environ = null_terminated(a, env);
    if (!dir || chdir(dir) == 0)
        execvp(argv.at[0], null_terminated(a, argv));
    environ = own;
    return diag_errno(d, "cannot run %s", argv.at[0]);
}

void proc_adopt_orphans(void)
{
    prctl(PR_SET_CHILD_SUBREAPER, 1);
}

static pid_t first_child(void)
{
    char digits[16] = "";
    pid_t pid = 0;
    int fd = open("/proc/thread-self/children", O_RDONLY | O_CLOEXEC);
    ssize_t got = fd < 0 ? 0 : read(fd, digits, sizeof digits);
    for (ssize_t i = 0; i < got && digits[i] != ' '; i++)
        pid = pid * 10 + (digits[i] - '0');
    if (fd >= 0)
        close(fd);
    return pid;
}

/* As each child dies, its own children become ours. */
void proc_kill_descendants(void)
{
    for (pid_t pid; (pid = first_child()) > 0 && kill(pid, SIGKILL) == 0;)
        waitpid(pid, NULL, 0);
}

static const char **env_find(strs env, const char *name)
{
    EACH (line, env) {
        const char *rest = str_after(*line, name);
        if (rest && *rest == '=')
            return line;
    }
    return NULL;
}

const char *env_get(strs env, const char *name)
{
    const char **line = env_find(env, name);
    return line ? *line + strlen(name) + 1 : NULL;
}

void env_set(struct arena *a, strs *env, const char *name, const char *value)
{
    const char **line = env_find(*env, name), *text = str_fmt(a, "%s=%s", name, value);
    if (line)
        *line = text;
    else
        PUSH(a, *env, text);
}

strs env_path(struct arena *a, strs env)
{
    return str_split(a, str_or(env_get(env, "PATH"), ""), ":");
}

void env_unset(strs *env, const char *name)
{
    const char **line = env_find(*env, name);
    if (line)
        *line = env->at[--env->n];
}

const char *env_value(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

strs env_current(struct arena *a)
{
    return strs_from(a, (const char *const *)environ);
}

void env_inherit(struct arena *a, strs *env, const char *glob)
{
    for (char **line = environ; *line; line++) {
        const char *name = str_ndup(a, *line, strcspn(*line, "=")), *value = getenv(name);
        if (value && fnmatch(glob, name, 0) == 0)
            env_set(a, env, name, value);
    }
}
