/* A preloaded library by which hpcpkg takes any host for an x86_64 machine whose /etc/os-release
 * is the file that FIXED_OS_RELEASE names. Hashes cover both facts. */
#undef _FORTIFY_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

static const char *redirected(const char *path)
{
    const char *fixed = getenv("FIXED_OS_RELEASE");
    return fixed && strcmp(path, "/etc/os-release") == 0 ? fixed : path;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved */
#define OPEN(name)                                                                                 \
    int name(const char *path, int flags, ...)                                                     \
    {                                                                                              \
        va_list more;                                                                              \
        va_start(more, flags);                                                                     \
        int has_mode = (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE;                      \
        mode_t mode = has_mode ? va_arg(more, mode_t) : 0;                                         \
        va_end(more);                                                                              \
        return REAL(name)(redirected(path), flags, mode);                                          \
    }
OPEN(open)
OPEN(open64)

int uname(struct utsname *system)
{
    int result = REAL(uname)(system);
    snprintf(system->machine, sizeof system->machine, "x86_64");
    return result;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
