#include "util/tree.h"

#include "util/fs.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

/* Names are looked up from their folder, which spares the kernel the walk down to it. */
static bool list_below(struct arena *a, const char *top, const char *relative, tree_entries *out,
                       struct diag *d)
{
    const char *dir = path_join(a, top, relative);
    strs names;
    if (!fs_list(a, dir, &names, d))
        return false;
    int fd = open(dir, O_PATH | O_CLOEXEC);
    bool ok = fd >= 0 || diag_errno(d, "cannot read %s", dir);
    for (size_t i = 0; ok && i < names.n; i++) {
        const char *path = *relative ? path_join(a, relative, names.at[i]) : names.at[i];
        struct stat st;
        if (fstatat(fd, names.at[i], &st, AT_SYMLINK_NOFOLLOW) != 0) {
            ok = diag_errno(d, "cannot read %s/%s", top, path);
            break;
        }
        PUSH(a, *out, {path, st.st_mode, st.st_size, st.st_ino, st.st_ctim});
        ok = !S_ISDIR(st.st_mode) || list_below(a, top, path, out, d);
    }
    if (fd >= 0)
        close(fd);
    return ok;
}

bool tree_list(struct arena *a, const char *top, tree_entries *out, struct diag *d)
{
    *out = (tree_entries){0};
    return list_below(a, top, "", out, d);
}

static void start_writing(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd >= 0) {
        sync_file_range(fd, 0, 0, SYNC_FILE_RANGE_WRITE);
        close(fd);
    }
}

/* syncfs would also wait for what everybody else has written. All files are started first, so that
 * they share the waits for the disk. */
bool tree_flush(const char *top, struct diag *d)
{
    struct arena scratch = {0};
    tree_entries entries;
    bool ok = tree_list(&scratch, top, &entries, d);
    EACH (entry, entries)
        if (S_ISREG(entry->mode))
            start_writing(path_join(&scratch, top, entry->path));
    EACH (entry, entries)
        if (S_ISREG(entry->mode) || S_ISDIR(entry->mode))
            ok = ok && fs_flush(path_join(&scratch, top, entry->path), d);
    arena_free(&scratch);
    return ok && fs_flush(top, d);
}

bool tree_empty(const char *dir, const char *kept_or_null, struct diag *d)
{
    struct arena scratch = {0};
    struct stat st;
    strs names;
    if (lstat(dir, &st) == 0 && (st.st_mode & S_IRWXU) != S_IRWXU)
        chmod(dir, st.st_mode | S_IRWXU);
    bool ok = fs_list(&scratch, dir, &names, d);
    EACH (name, names)
        if (!str_eq(*name, kept_or_null))
            ok = ok && tree_remove(path_join(&scratch, dir, *name), d);
    arena_free(&scratch);
    return ok;
}

bool tree_remove(const char *path, struct diag *d)
{
    struct stat st;
    if (lstat(path, &st) != 0)
        return errno == ENOENT || diag_errno(d, "cannot remove %s", path);
    if (!S_ISDIR(st.st_mode))
        return unlink(path) == 0 || diag_errno(d, "cannot remove %s", path);
    return tree_empty(path, NULL, d) &&
           (rmdir(path) == 0 || diag_errno(d, "cannot remove %s", path));
}

bool tree_discard(const char *path, struct diag *d)
{
    if (tree_remove(path, d))
        return true;
    const char *own = str_fmt(d->arena, "%s.%s.%d", path, fs_host_name(), getpid());
    if (rename(path, aside_path(d->arena, own, ASIDE_DISCARDED)) != 0)
        return false;
    diag_clear(d);
    return true;
}

static bool copy_link(const char *from, const char *to, struct diag *d)
{
    char target[PATH_MAX] = "";
    unlink(to);
    if (readlink(from, target, sizeof target - 1) < 0 || symlink(target, to) != 0)
        return diag_errno(d, "cannot copy %s to %s", from, to);
    return true;
}

bool tree_copy(const char *from, const char *to, struct diag *d)
{
    struct stat st;
    if (lstat(from, &st) != 0)
        return diag_errno(d, "cannot read %s", from);
    if (S_ISLNK(st.st_mode))
        return copy_link(from, to, d);
    if (!S_ISDIR(st.st_mode))
        return fs_copy(from, to, st.st_mode & 0777, d);
    struct arena scratch = {0};
    strs names;
    bool ok = fs_list(&scratch, from, &names, d) && fs_make_dirs(to, d);
    EACH (name, names)
        ok = ok && tree_copy(path_join(&scratch, from, *name), path_join(&scratch, to, *name), d);
    arena_free(&scratch);
    return ok;
}

static void glob_from(struct arena *a, const char *path, strs parts, size_t next, strs *found)
{
    struct stat st;
    if (next == parts.n) {
        if (lstat(path, &st) == 0)
            strs_add_once(a, found, path);
        return;
    }
    const char *part = parts.at[next];
    bool any_depth = str_eq(part, "**");
    if (!strpbrk(part, "*?[")) {
        glob_from(a, path_join(a, path, part), parts, next + 1, found);
        return;
    }
    if (any_depth)
        glob_from(a, path, parts, next + 1, found);
    strs names;
    struct diag unreadable = {.arena = a};
    fs_list(a, path, &names, &unreadable);
    EACH (name, names) {
        if (fnmatch(part, *name, FNM_PERIOD) != 0)
            continue;
        const char *child = path_join(a, path, *name);
        if (!any_depth)
            glob_from(a, child, parts, next + 1, found);
        else if (lstat(child, &st) == 0 && S_ISDIR(st.st_mode))
            glob_from(a, child, parts, next, found);
    }
}

strs tree_glob(struct arena *a, const char *base, const char *pattern)
{
    /* Characters of `base` are never wildcards, even where the pattern repeats it. */
    if (*pattern == '/' && path_within(pattern, base))
        pattern += strlen(base);
    else if (*pattern == '/')
        base = "/";
    strs found = {0};
    glob_from(a, base, str_split(a, pattern, "/"), 0, &found);
    return found;
}

static const char *const ENDINGS[] = {[ASIDE_DISCARDED] = ".discarded",
                                      [ASIDE_UNPACKED] = ".unpacked",
                                      [ASIDE_REBUILT] = ".rebuilt",
                                      [ASIDE_INSTALL] = ".aside",
                                      [ASIDE_STAGE] = ".kept"};

const char *aside_path(struct arena *a, const char *path, enum aside kind)
{
    return str_fmt(a, "%s%s", path, ENDINGS[kind]);
}

enum aside aside_kind(struct arena *a, const char *path, const char **origin)
{
    enum aside kind = 0;
    while (kind < ASIDE_NONE && !str_ends(path, ENDINGS[kind]))
        kind++;
    *origin = kind == ASIDE_NONE ? path : str_ndup(a, path, strlen(path) - strlen(ENDINGS[kind]));
    return kind;
}
