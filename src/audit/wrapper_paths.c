/* Puts the real programs' paths in the place of their wrappers'. A binary keeps its size, so there
 * the real path gets more slashes. */
#include "audit/passes.h"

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

/* What is at `at`, and what takes its place. A folder that a colon follows is in a copy of PATH. */
static struct wrapper_path find_change(struct arena *a, const struct wrappers *w, const char *at,
                                       const char *end, bool binary)
{
    const struct wrapper_path *longest = NULL; /* ld.gold, and not ld */
    EACH (one, w->all)
        if (starts_with_path(at, end, one->path) &&
            (!longest || strlen(one->path) > strlen(longest->path)))
            longest = one;
    if (longest)
        return *longest;
    EACH (folder, w->folders) {
        size_t length = strlen(folder->path);
        if (starts_with_path(at, end, folder->path))
            return !binary && at + length < end && at[length] == ':'
                       ? (struct wrapper_path){str_fmt(a, "%s:", folder->path), ""}
                       : *folder;
    }
    return (struct wrapper_path){w->shim.dir, w->shim.dir};
}

static bool unwrap(const struct wrappers *w, struct elf_span old, struct buf *out)
{
    const char *at = old.bytes, *end = at + old.size, *found;
    if (!old.size || !memmem(at, old.size, w->shim.dir, strlen(w->shim.dir)))
        return false;
    bool binary = memchr(at, '\0', old.size);
    while ((found = memmem(at, (size_t)(end - at), w->shim.dir, strlen(w->shim.dir)))) {
        struct wrapper_path change = find_change(out->arena, w, found, end, binary);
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

/* Python would compile the changed module again at its first import, and so change the install. */
static void remove_bytecode(struct arena *a, const char *module)
{
    const char *name = path_base(module);
    strs files = tree_glob(a, path_dir(a, module),
                           str_fmt(a, "__pycache__/%.*s.*.pyc", (int)strcspn(name, "."), name));
    EACH (file, files)
        unlink(*file);
}

static bool unwrap_file(const struct wrappers *w, const char *path, bool *removed, struct diag *d)
{
    struct arena scratch = {0};
    struct buf mended = {.arena = &scratch};
    struct elf_span file = elf_map(path);
    bool changed = unwrap(w, file, &mended);
    elf_unmap(file);
    bool ok = !changed || fs_rewrite(path, mended.bytes, mended.n, d);
    if (changed && str_ends(path, ".py")) {
        remove_bytecode(&scratch, path);
        *removed = true;
    }
    arena_free(&scratch);
    return ok;
}

static bool unwrap_link(struct arena *a, const struct wrappers *w, const char *path, struct diag *d)
{
    const char *target = fs_link_target(a, path);
    struct buf mended = {.arena = a};
    if (!target || !unwrap(w, (struct elf_span){target, strlen(target)}, &mended))
        return true;
    return (unlink(path) == 0 && symlink(buf_text(&mended), path) == 0) ||
           diag_errno(d, "cannot change the link %s", path);
}

bool mend_wrapper_paths(struct audit *au)
{
    bool ok = true, removed = false;
    EACH (entry, au->entries) {
        if (ok && S_ISREG(entry->mode))
            ok = unwrap_file(au->wrappers, audit_path(au, entry), &removed, au->diag);
        if (ok && S_ISLNK(entry->mode))
            ok = unwrap_link(au->arena, au->wrappers, audit_path(au, entry), au->diag);
    }
    if (!ok || !removed)
        return ok;
    au->entries = (tree_entries){0};
    return tree_list(au->arena, au->prefix, &au->entries, au->diag);
}
