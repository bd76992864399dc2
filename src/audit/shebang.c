/* Kernels read only the start of a script's first line: 127 bytes before Linux 5.1. */
#include "audit/passes.h"

#include "util/fs.h"

#include <fcntl.h>
#include <unistd.h>

enum { LONGEST_LINE = 127, LARGEST_SCRIPT = 1 << 30 };

/* This goes in front of the old line. The kernel reads no further than its end, `env` takes the
 * rest for a comment, and the shell reads the line again and does what the kernel would have. As it
 * is all one line, every interpreter skips it, line numbers stay, and Perl finds its switches. */
static const char LAUNCHER[] =
    "#!/usr/bin/env -S /bin/sh -c 'read -r l<\"$0\";l=${l##*#!};i=${l%% *};l=${l#\"$i\"};"
    "exec \"$i\" ${l:+\"${l# }\"} \"$0\" \"$@\"' ";
_Static_assert(sizeof LAUNCHER <= LONGEST_LINE, "the kernel has to see all of the launcher");

static bool is_too_long(const char *path)
{
    char start[LONGEST_LINE + 2] = "";
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t got = fd < 0 ? 0 : read(fd, start, sizeof start - 1);
    if (fd >= 0)
        close(fd);
    return got > LONGEST_LINE && str_starts(start, "#!") && !strchr(start, '\n') &&
           !str_starts(start, LAUNCHER);
}

static bool mend(struct arena *a, const char *path, struct diag *d)
{
    struct buf old = {.arena = a}, text = {.arena = a};
    if (!fs_read(path, LARGEST_SCRIPT, &old, d))
        return false;
    size_t length = strcspn(buf_text(&old), "\n");
    const char *line = str_trim(a, str_ndup(a, old.bytes + 2, length - 2));
    int interpreter = (int)strcspn(line, " \t");
    const char *argument = str_trim(a, line + interpreter);
    buf_fmt(&text, "%s#!%.*s%s%s", LAUNCHER, interpreter, line, *argument ? " " : "", argument);
    buf_add_n(&text, old.bytes + length, old.n - length);
    return fs_rewrite(path, text.bytes, text.n, d);
}

bool mend_shebangs(struct audit *au)
{
    EACH (entry, au->entries) {
        const char *path = audit_path(au, entry);
        if (S_ISREG(entry->mode) && (entry->mode & S_IXUSR) && is_too_long(path) &&
            !mend(au->arena, path, au->diag))
            return false;
    }
    return true;
}
