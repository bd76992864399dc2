/* In a binary file nothing may move: code may know a string's length, or point into its middle. So
 * a path that gets shorter is filled out with slashes. Only an RPATH is written anew. */
#include "cache/relocate.h"

#include "build/elf.h"
#include "util/fs.h"
#include "util/map.h"
#include "util/tree.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/mman.h>
#include <unistd.h>

enum { HASH_LENGTH = 32, MOST_SHOWN = 10 };

struct move {
    struct arena *arena; /* for one file */
    const char *prefix, *from, *to;
};

/* Whether the name of a prefix starts here. The old folder may hold others' files too. */
static bool starts_prefix_name(const char *name, const char *end)
{
    size_t run = 0;
    bool after_dash = false;
    for (const char *c = name; c < end && *c != '/' && (unsigned char)*c > ' '; c++) {
        bool digit = (*c >= 'a' && *c <= 'z') || (*c >= '2' && *c <= '7');
        after_dash = digit ? after_dash : *c == '-';
        run = digit ? run + 1 : 0;
        if (after_dash && run == HASH_LENGTH)
            return true;
    }
    return false;
}

/* The next mention of the old folder. *room is its length with the slashes that follow. */
static char *next_path(const struct move *m, const char *start, const char *end, size_t *room)
{
    size_t length = strlen(m->from);
    for (char *at; (at = memmem(start, (size_t)(end - start), m->from, length)); start = at + 1) {
        for (*room = length; at + *room < end && at[*room] == '/';)
            ++*room;
        if (*room > length && starts_prefix_name(at + *room, end))
            return at;
    }
    return NULL;
}

static struct buf replaced(const struct move *m, const char *text, size_t length)
{
    struct buf out = {.arena = m->arena};
    const char *end = text + length;
    size_t room;
    for (const char *at; (at = next_path(m, text, end, &room)); text = at + room) {
        buf_add_n(&out, text, (size_t)(at - text));
        buf_fmt(&out, "%s/", m->to);
    }
    buf_add_n(&out, text, (size_t)(end - text));
    return out;
}

/* Prefixes are siblings, so the way from a file to any of them is short wherever they are. */
static const char *from_origin(const struct move *m, const char *relative, const char *rpath)
{
    struct arena *a = m->arena;
    struct buf up = {.arena = a};
    strs dirs = str_split(a, rpath, ":");
    buf_add(&up, "$ORIGIN");
    for (const char *c = relative; (c = strchr(c, '/')); c++)
        buf_add(&up, "/..");
    EACH (dir, dirs) {
        if (path_within(*dir, m->prefix))
            *dir = str_fmt(a, "%s%s", buf_text(&up), *dir + strlen(m->prefix));
        else if (path_within(*dir, m->to))
            *dir = str_fmt(a, "%s/..%s", buf_text(&up), *dir + strlen(m->to));
    }
    return strs_join(a, dirs, ":");
}

/* The linker may have made a symbol such as `lib` the tail of this string, so the tail stays. */
static void rewrite_rpath(const struct move *m, const char *relative, const char *old, char *bytes,
                          size_t size)
{
    size_t length = old ? strlen(old) : 0;
    char *at = length ? memmem(bytes, size, old, length + 1) : NULL;
    if (!at)
        return;
    struct buf absolute = replaced(m, old, length);
    const char *text = buf_text(&absolute);
    size_t room = length - strlen(path_base(old));
    if (absolute.n > length)
        text = from_origin(m, relative, text);
    if (strlen(text) >= room)
        return;
    memset(at, 0, room);
    memcpy(at, text, strlen(text) + 1);
}

/* False if a path that the program may use does not fit. Debugging information may stay behind. */
static bool patch_binary(const struct move *m, const char *relative, char *bytes, size_t size)
{
    struct elf_info elf = {.loaded_size = size};
    size_t room, length = strlen(m->to);
    if (elf_parse(m->arena, bytes, size, &elf)) {
        rewrite_rpath(m, relative, elf.rpath, bytes, size);
        rewrite_rpath(m, relative, elf.runpath, bytes, size);
    }
    for (char *at = bytes; (at = next_path(m, at, bytes + size, &room)); at += room) {
        if (room <= length && (size_t)(at - bytes) < elf.loaded_size)
            return false;
        if (room > length) {
            memset(at, '/', room);
            memcpy(at, m->to, length);
        }
    }
    return true;
}

static bool move_file(const struct move *m, const struct tree_entry *entry, const char *path,
                      bool *fits, struct diag *d)
{
    size_t size = (size_t)entry->size, room;
    int fd = open(path, O_RDWR | O_CLOEXEC);
    char *bytes = fd < 0 ? MAP_FAILED : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    bool ok = bytes != MAP_FAILED || diag_errno(d, "cannot relocate %s", path);
    struct stat st;
    if (ok && fstat(fd, &st) == 0 && next_path(m, bytes, bytes + size, &room)) {
        if (memchr(bytes, 0, size)) {
            *fits = patch_binary(m, entry->path, bytes, size);
        } else {
            struct buf text = replaced(m, bytes, size);
            ok = fs_rewrite(path, text.bytes, text.n, d);
        }
        /* Make and Python judge a file by its time. */
        futimens(fd, (struct timespec[]){st.st_atim, st.st_mtim});
    }
    if (bytes != MAP_FAILED)
        munmap(bytes, size);
    if (fd >= 0)
        close(fd);
    return ok;
}

static bool move_link(const struct move *m, const char *path, struct diag *d)
{
    char old[PATH_MAX] = "";
    if (readlink(path, old, sizeof old - 1) < 0)
        return diag_errno(d, "cannot read %s", path);
    struct buf target = replaced(m, old, strlen(old));
    return str_eq(buf_text(&target), old) ||
           (unlink(path) == 0 && symlink(target.bytes, path) == 0) ||
           diag_errno(d, "cannot relocate %s", path);
}

static bool refuse(const struct move *m, strs stuck, struct diag *d)
{
    diag_fail(d,
              "it cannot be moved to %s, as %zu of its files have the shorter path %s compiled in",
              m->to, stuck.n, m->from);
    for (size_t i = 0; i < stuck.n && i < MOST_SHOWN; i++)
        diag_note(d, "%s", stuck.at[i]);
    return diag_hint(
        d,
        "choose a root that is %zu characters shorter, or build it in a new root with `padding: %zu`",
        strlen(m->to) - strlen(m->from), strlen(m->to));
}

bool relocate(const char *prefix, const char *from, const char *to, struct diag *d)
{
    struct arena scratch = {0};
    struct move m = {&scratch, prefix, from, to};
    struct map seen = {0};
    tree_entries entries = {0};
    strs stuck = {0};
    bool ok = str_eq(from, to) || tree_list(d->arena, prefix, &entries, d);
    for (size_t i = 0; ok && i < entries.n; i++) {
        const struct tree_entry *entry = &entries.at[i];
        const char *path = path_join(&scratch, prefix, entry->path);
        bool fits = true;
        if (S_ISLNK(entry->mode))
            ok = move_link(&m, path, d);
        /* A file with several names is done once. */
        else if (S_ISREG(entry->mode) && entry->size &&
                 map_add(d->arena, &seen, str_fmt(d->arena, "%jx", (uintmax_t)entry->inode)))
            ok = move_file(&m, entry, path, &fits, d);
        if (!fits)
            PUSH(d->arena, stuck, entry->path);
        arena_free(&scratch);
    }
    return ok && (!stuck.n || refuse(&m, stuck, d));
}
