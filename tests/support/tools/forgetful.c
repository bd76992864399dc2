/* A preloaded library that remembers lookups as an NFS client does: a name that was missing stays
 * missing, and one that was there stays there, until the folder that holds it is opened.
 *
 * It covers what is under FORGETFUL_ROOT, but for what builds write. FORGETFUL_MISSING is a path
 * that the node has missed before. hpcpkg and its workers are one node. */
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

enum { MOST_NAMES = 8192, LONGEST = 400 };
enum memory { FORGOTTEN, MISSING, THERE };

static struct {
    int n;
    struct name {
        enum memory memory;
        char path[LONGEST];
    } at[MOST_NAMES];
} * names;
static const char *root;

static bool is_covered(const char *path)
{
    if (!root || strncmp(path, root, strlen(root)) != 0 || strlen(path) >= LONGEST)
        return false;
    const char *below = path + strlen(root),
               *in_prefix = strncmp(below, "/opt/", 5) ? NULL : strchr(below + 5, '/');
    return strncmp(below, "/stage/", 7) != 0 &&
           (!in_prefix || strncmp(in_prefix, "/.hpcpkg", 8) == 0);
}

static void remember(const char *path, enum memory memory)
{
    int i = is_covered(path) ? __atomic_fetch_add(&names->n, 1, __ATOMIC_SEQ_CST) : -1;
    if (i >= MOST_NAMES)
        abort();
    if (i >= 0) {
        snprintf(names->at[i].path, LONGEST, "%s", path);
        names->at[i].memory = memory;
    }
}

__attribute__((constructor)) static void set_up(void)
{
    const char *missing = getenv("FORGETFUL_MISSING");
    names = mmap(NULL, sizeof *names, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    root = getenv("FORGETFUL_ROOT");
    if (missing)
        remember(missing, MISSING);
    unsetenv("LD_PRELOAD");
}

static enum memory recall(const char *path)
{
    for (int i = 0; names && i < names->n; i++) {
        const struct name *name = &names->at[i];
        size_t length = strlen(name->path);
        if (name->memory && strncmp(path, name->path, length) == 0 &&
            (!path[length] || (path[length] == '/' && name->memory == MISSING)))
            return name->memory;
    }
    return FORGOTTEN;
}

/* Forgets the names in the folder, or if this node has `changed` it, the path and all below. */
static void forget(const char *path, bool changed)
{
    size_t length = strlen(path);
    length -= length && path[length - 1] == '/';
    for (int i = 0; names && i < names->n; i++) {
        const char *name = names->at[i].path;
        if (strncmp(name, path, length) == 0 &&
            (name[length] == '/' ? changed || !strchr(name + length + 1, '/')
                                 : changed && !name[length]))
            names->at[i].memory = FORGOTTEN;
    }
}

/* Whether the client answers "no such file" by itself. Else it learns which name is missing. */
static bool misses(const char *path)
{
    char part[LONGEST];
    struct stat st;
    if (!is_covered(path))
        return false;
    for (size_t i = strlen(root); recall(path) != MISSING && i <= strlen(path); i++) {
        snprintf(part, sizeof part, "%.*s", (int)i, path);
        if ((!path[i] || path[i] == '/') &&
            fstatat(AT_FDCWD, part, &st, AT_SYMLINK_NOFOLLOW) != 0 && errno == ENOENT) {
            forget(part, true);
            remember(part, MISSING);
        }
    }
    errno = ENOENT;
    return recall(path) == MISSING;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved */
int access(const char *path, int mode)
{
    if (mode == F_OK && recall(path) == THERE)
        return 0;
    int result = misses(path) ? -1 : REAL(access)(path, mode);
    if (result == 0 && recall(path) == FORGOTTEN)
        remember(path, THERE);
    return result;
}

int stat(const char *path, struct stat *st)
{
    return misses(path) ? -1 : fstatat(AT_FDCWD, path, st, 0);
}

int lstat(const char *path, struct stat *st)
{
    return misses(path) ? -1 : fstatat(AT_FDCWD, path, st, AT_SYMLINK_NOFOLLOW);
}

ssize_t readlink(const char *path, char *target, size_t size)
{
    return misses(path) ? -1 : REAL(readlink)(path, target, size);
}

int open(const char *path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    mode_t mode = flags & O_CREAT ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    if (!(flags & O_CREAT) && misses(path))
        return -1;
    forget(path, flags & O_CREAT);
    return REAL(open)(path, flags, mode);
}

int open64(const char *path, int flags, ...) __attribute__((alias("open")));

DIR *opendir(const char *path)
{
    if (misses(path))
        return NULL;
    forget(path, false);
    return REAL(opendir)(path);
}

static int changes(int result, const char *path)
{
    if (result == 0)
        forget(path, true);
    return result;
}

int mkdir(const char *path, mode_t mode)
{
    return changes(REAL(mkdir)(path, mode), path);
}

int mkfifo(const char *path, mode_t mode)
{
    return changes(REAL(mkfifo)(path, mode), path);
}

int symlink(const char *target, const char *path)
{
    return changes(REAL(symlink)(target, path), path);
}

int rename(const char *from, const char *to)
{
    return changes(changes(REAL(rename)(from, to), from), to);
}

int unlink(const char *path)
{
    return changes(REAL(unlink)(path), path);
}

int rmdir(const char *path)
{
    return changes(REAL(rmdir)(path), path);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
