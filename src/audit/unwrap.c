#include "audit/unwrap.h"

#include "elf/elf.h"
#include "util/fs.h"

#include <ctype.h>
#include <unistd.h>

static bool starts_with_path(const char *at, const char *end, const char *path)
{
    size_t length = strlen(path);
    if ((size_t)(end - at) < length || memcmp(at, path, length) != 0)
        return false;
    const char *next = at + length;
    return next == end || !*next || !(isalnum((unsigned char)*next) || strchr("+-_", *next));
}

/* What is at `at`, and what takes its place. Of their folder, only PATH can know. */
static struct stand_in find_change(struct arena *a, const struct wrappers *w, const char *at,
                                   const char *end, bool binary)
{
    EACH (one, w->all)
        if (starts_with_path(at, end, one->path))
            return *one;
    if (!starts_with_path(at, end, w->bin))
        return (struct stand_in){w->dir, w->dir};
    if (!binary && at + strlen(w->bin) < end && at[strlen(w->bin)] == ':')
        return (struct stand_in){str_fmt(a, "%s:", w->bin), ""};
    return (struct stand_in){w->bin, path_dir(a, w->all.at[0].real)};
}

static bool unwrap(const struct wrappers *w, struct elf_span old, struct buf *out)
{
    const char *at = old.bytes, *end = at + old.size, *found;
    if (!old.size || !memmem(at, old.size, w->dir, strlen(w->dir)))
        return false;
    bool binary = memchr(at, '\0', old.size);
    while ((found = memmem(at, (size_t)(end - at), w->dir, strlen(w->dir)))) {
        struct stand_in change = find_change(out->arena, w, found, end, binary);
        if (binary && (strlen(change.real) > strlen(change.path) || *change.real != '/'))
            change.real = change.path;
        buf_add_n(out, at, (size_t)(found - at));
        for (size_t n = strlen(change.real); binary && n < strlen(change.path); n++)
            buf_char(out, '/');
        buf_add(out, change.real);
        at = found + strlen(change.path);
    }
    buf_add_n(out, at, (size_t)(end - at));
    return true;
}

static bool unwrap_file(const struct wrappers *w, const char *path, struct diag *d)
{
    struct arena scratch = {0};
    struct buf mended = {.arena = &scratch};
    struct elf_span file = elf_map(path);
    bool changed = unwrap(w, file, &mended);
    elf_unmap(file);
    bool ok = !changed || fs_rewrite(path, mended.bytes, mended.n, d);
    arena_free(&scratch);
    return ok;
}

static bool unwrap_link(struct arena *a, const struct wrappers *w, const char *path, struct diag *d)
{
    char target[4096];
    struct buf mended = {.arena = a};
    ssize_t length = readlink(path, target, sizeof target);
    return length <= 0 || !unwrap(w, (struct elf_span){target, (size_t)length}, &mended) ||
           (unlink(path) == 0 && symlink(buf_text(&mended), path) == 0) ||
           diag_errno(d, "cannot change the link %s", path);
}

bool unwrap_install(struct arena *a, const struct wrappers *w, const char *prefix,
                    tree_entries entries, struct diag *d)
{
    bool ok = true;
    EACH (entry, entries) {
        if (ok && S_ISREG(entry->mode))
            ok = unwrap_file(w, path_join(a, prefix, entry->path), d);
        if (ok && S_ISLNK(entry->mode))
            ok = unwrap_link(a, w, path_join(a, prefix, entry->path), d);
    }
    return ok;
}
