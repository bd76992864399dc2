/* A preloaded library that counts the calls by which hpcpkg and its workers change files or start
 * processes, and at one of them sends a signal or lets the disk fill up.
 *
 * TRIP_COUNTER is a file of eight zero bytes, and TRIP_AT the call. TRIP_SIGNAL goes to the top
 * process, to its group or to the caller, as TRIP_WHOM says. Without one, the disk is full.
 * TRIP_LOG, if it is set, gets a line for each flush and rename. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static long *counter, at, signal_number;
static pid_t target;

static const char *setting(const char *name)
{
    const char *text = getenv(name);
    return text ? text : "";
}

__attribute__((constructor)) static void set_up(void)
{
    int fd = open(setting("TRIP_COUNTER"), O_RDWR);
    const char *whom = setting("TRIP_WHOM");
    counter = mmap(NULL, sizeof *counter, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    close(fd);
    at = strtol(setting("TRIP_AT"), NULL, 10);
    signal_number = strtol(setting("TRIP_SIGNAL"), NULL, 10);
    target = strcmp(whom, "top") == 0 ? getpid() : strcmp(whom, "group") == 0 ? -getpgrp() : 0;
    unsetenv("LD_PRELOAD");
}

/* Whether the disk is full. */
static bool count(void)
{
    long now = counter ? __atomic_add_fetch(counter, 1, __ATOMIC_SEQ_CST) : 0;
    if (at && now == at && signal_number)
        kill(target ? target : getpid(), (int)signal_number);
    return at && now >= at && !signal_number;
}

static bool is_file(int fd)
{
    struct stat st;
    return fstat(fd, &st) == 0 && S_ISREG(st.st_mode);
}

static void log_call(const char *call, const char *path)
{
    FILE *log = *setting("TRIP_LOG") ? fopen(setting("TRIP_LOG"), "ae") : NULL;
    if (log) {
        fprintf(log, "%s %s\n", call, path);
        fclose(log);
    }
}

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))
#define NO_SPACE (errno = ENOSPC, -1)

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved */
ssize_t write(int fd, const void *bytes, size_t length)
{
    return is_file(fd) && count() ? NO_SPACE : REAL(write)(fd, bytes, length);
}

ssize_t pwrite64(int fd, const void *bytes, size_t length, off64_t offset)
{
    return count() ? NO_SPACE : REAL(pwrite64)(fd, bytes, length, offset);
}

/* The disk itself is spared. */
int fsync(int fd)
{
    char link[32], path[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    if (readlink(link, path, sizeof path - 1) > 0)
        log_call("flush", path);
    return count() ? NO_SPACE : 0;
}

int fdatasync(int fd)
{
    return fsync(fd);
}

int mkdir(const char *path, mode_t mode)
{
    return count() ? NO_SPACE : REAL(mkdir)(path, mode);
}

int rename(const char *from, const char *to)
{
    count();
    log_call("rename", to);
    return REAL(rename)(from, to);
}

int unlink(const char *path)
{
    count();
    return REAL(unlink)(path);
}

int rmdir(const char *path)
{
    count();
    return REAL(rmdir)(path);
}

pid_t fork(void)
{
    pid_t pid = REAL(fork)();
    if (pid > 0)
        count();
    return pid;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
