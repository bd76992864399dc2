/* In a binary file nothing may move: code may know a string's length, or point into its middle. So
 * a path that gets shorter is filled out with slashes. Only what the loader reads is written anew.
 */
#include "cache/relocate.h"

#include "cache/split_paths.h"
#include "elf/rename.h"
#include "fetch/archive_reader.h"
#include "graph/prefix.h"
#include "store/paths.h"
#include "util/fs.h"
#include "util/map.h"
#include "util/tree.h"

#include <endian.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MOST_SHOWN = 10 };

struct move {
    struct arena *arena; /* for one file */
    const char *prefix;
    struct relocation how;
    struct split_search splits;
    uint32_t depths; /* of that file: a bit for each depth at which the loader may find it */
    bool is_meta;    /* that file is hpcpkg's own */
};

enum outcome { MOVED, TOO_LONG, SPLIT, CHECKSUMMED, OUTCOME_COUNT };

/* An old path, and the folder and name that take its place. The name is empty if it stays. */
struct old_path {
    char *at;
    size_t room;
    const char *dir, *name;
};

/* Where the name of a prefix ends, if one starts here. The old folder may hold others' files too.
 */
static const char *prefix_name_end(const char *name, const char *end)
{
    size_t run = 0;
    bool after_dash = false;
    for (const char *c = name; c < end && *c != '/' && (unsigned char)*c > ' '; c++) {
        bool digit = (*c >= 'a' && *c <= 'z') || (*c >= '2' && *c <= '7');
        after_dash = digit ? after_dash : *c == '-';
        run = digit ? run + 1 : 0;
        if (after_dash && run == HASH_LENGTH)
            return c + 1;
    }
    return NULL;
}

static struct old_path find_spelling(const struct move *m, const char *from, const char *start,
                                     const char *last, const char *end)
{
    size_t length = strlen(from);
    const char *limit = (size_t)(end - last) > length ? last + length : end;
    for (char *at; (at = memmem(start, (size_t)(limit - start), from, length)); start = at + 1) {
        size_t taken = length;
        while (at + taken < end && at[taken] == '/')
            taken++;
        const char *after = taken > length ? prefix_name_end(at + taken, end) : NULL;
        const char *place =
            after ? map_get_bytes(&m->how.places, after - HASH_LENGTH, HASH_LENGTH) : NULL;
        if (place)
            return (struct old_path){at, (size_t)(after - at),
                                     *from == '/' ? path_dir(m->arena, place) : from,
                                     path_base(place)};
        if (after && m->how.to)
            return (struct old_path){at, taken, m->how.to, ""};
    }
    return (struct old_path){0};
}

static struct old_path next_path(const struct move *m, const char *start, const char *end)
{
    struct old_path first = {0};
    EACH (from, m->how.from) {
        struct old_path found = find_spelling(m, *from, start, first.at ? first.at : end, end);
        first = found.at ? found : first;
    }
    return first;
}

/* Where the window of a mapped file ends that has the byte `at`. */
static size_t window_end(size_t at, size_t size)
{
    size_t edge = at - at % FS_WINDOW + FS_WINDOW;
    return edge < size ? edge : size;
}

/* The next path that starts in the window that has `at`. If there is none, it lets that go. */
static struct old_path next_in_window(const struct move *m, const char *bytes, size_t at,
                                      size_t size)
{
    size_t edge = window_end(at, size);
    struct old_path old =
        next_path(m, bytes + at, bytes + (size - edge > PATH_MAX ? edge + PATH_MAX : size));
    if (old.at && old.at < bytes + edge)
        return old;
    if (edge < size)
        fs_let_go(bytes + edge - FS_WINDOW, FS_WINDOW);
    return (struct old_path){0};
}

static struct old_path next_in_file(const struct move *m, const char *bytes, size_t at, size_t size)
{
    struct old_path old = {0};
    for (; !old.at && at < size; at = window_end(at, size))
        old = next_in_window(m, bytes, at, size);
    return old;
}

static const char *replaced_text(const struct move *m, const char *text)
{
    struct buf out = {.arena = m->arena};
    const char *end = text + strlen(text);
    for (struct old_path old; (old = next_path(m, text, end)).at; text = old.at + old.room)
        buf_fmt(&out, "%.*s%s/%s", (int)(old.at - text), text, old.dir, old.name);
    buf_add(&out, text);
    return buf_text(&out);
}

/* Prefixes are siblings, so the way from a file to any of them is short wherever they are. */
static strs from_origin(const struct move *m, strs dirs)
{
    struct arena *a = m->arena;
    const char *opt = path_dir(a, m->prefix);
    strs relative = {0};
    EACH (dir, dirs) {
        const char *up = "$ORIGIN";
        for (uint32_t depths = m->depths; depths; depths >>= 1, up = str_fmt(a, "%s/..", up))
            if (depths & 1)
                strs_add_once(
                    a, &relative,
                    path_within(*dir, m->prefix) ? str_fmt(a, "%s%s", up, *dir + strlen(m->prefix))
                    : path_within(*dir, opt)     ? str_fmt(a, "%s/..%s", up, *dir + strlen(opt))
                                                 : *dir);
    }
    return relative;
}

/* Where the new paths do not fit, the file goes back to searching, and does so from $ORIGIN. What
 * is left unchanged here is patched like any other path. */
static void rename_libraries(const struct move *m, const struct elf_info *elf, char *bytes,
                             size_t size)
{
    struct arena *a = m->arena;
    const char *old = str_or(elf->runpath, str_or(elf->rpath, "")), *new = replaced_text(m, old);
    strs paths = {0}, names = {0}, dirs = {0};
    bool changes = !str_eq(old, new), grows = strlen(new) > strlen(old);
    EACH (name, elf->needed) {
        const char *path = replaced_text(m, *name);
        bool is_bound = path_within(path, path_dir(a, m->prefix)) || !str_eq(path, *name);
        changes |= !str_eq(path, *name);
        grows |= strlen(path) > strlen(*name);
        PUSH(a, paths, path);
        PUSH(a, names, is_bound ? path_base(path) : path);
        if (is_bound)
            PUSH(a, dirs, path_dir(a, path));
    }
    strs_extend(a, &dirs, str_split(a, new, ":"));
    if (changes && !elf_rename(a, bytes, size, paths, str_split(a, new, ":")) && grows)
        elf_rename(a, bytes, size, names, from_origin(m, dirs));
}

/* False if a path that the program may use does not fit. Debugging information may stay behind. */
static bool patch_binary(const struct move *m, char *bytes, size_t size)
{
    struct elf_info elf;
    if (elf_parse(m->arena, bytes, size, &elf))
        rename_libraries(m, &elf, bytes, size);
    for (struct old_path old = {.at = bytes};
         (old = next_in_file(m, bytes, (size_t)(old.at - bytes) + old.room, size)).at;) {
        size_t head = strlen(old.dir), tail = strlen(old.name);
        if (old.room > head + tail) {
            memset(old.at, '/', old.room);
            memcpy(old.at, old.dir, head);
            memcpy(old.at + old.room - tail, old.name, tail);
        } else if (elf_is_loaded(bytes, size, (size_t)(old.at - bytes))) {
            return false;
        }
    }
    return true;
}

/* The head of a file that Python caches beside a module. */
struct bytecode {
    char magic[4];
    uint32_t flags, source_time, source_size; /* with no flags, it holds while these two do */
};
/* The flags under SOURCE_DATE_EPOCH: it holds while a hash of its module does. */
enum { BY_CHECKED_HASH = 3 };

/* The path of its module, or NULL if the file is of another kind. */
static const char *bytecode_source(struct arena *a, const char *path, const char *bytes,
                                   size_t size)
{
    const char *dir = path_dir(a, path), *name = path_base(path);
    if (!str_ends(name, ".pyc") || !str_ends(dir, "/__pycache__") ||
        size < sizeof(struct bytecode) || memcmp(bytes + 2, "\r\n", 2) != 0 ||
        (bytes[4] && bytes[4] != BY_CHECKED_HASH))
        return NULL;
    return str_fmt(a, "%s/%.*s.py", path_dir(a, dir), (int)strcspn(name, "."), name);
}

/* Python corrects the file name in bytecode as it loads it, and compiles the module again if its
 * size has changed, as it has if it holds the path. So bytecode is never an obstacle. Where it can
 * be patched it is made to fit its module again, or the first import would change the install. */
static void patch_bytecode(const struct move *m, const char *source, time_t made, char *bytes,
                           size_t size)
{
    struct bytecode head;
    struct stat st;
    memcpy(&head, bytes, sizeof head);
    if (patch_binary(m, bytes, size) && stat(source, &st) == 0 &&
        (head.flags ? st.st_mtime <= made : le32toh(head.source_time) == (uint32_t)st.st_mtime)) {
        head.flags = 0;
        head.source_time = htole32((uint32_t)st.st_mtime);
        head.source_size = htole32((uint32_t)st.st_size);
        memcpy(bytes, &head, sizeof head);
    }
}

static bool is_all_text(const char *bytes, size_t size)
{
    for (size_t at = 0; at < size; at += FS_WINDOW) {
        if (memchr(bytes + at, 0, window_end(at, size) - at))
            return false;
        if (size > FS_WINDOW)
            fs_let_go(bytes + at, window_end(at, size) - at);
    }
    return true;
}

static bool write_at(int fd, size_t offset, const char *bytes, size_t length)
{
    return lseek(fd, (off_t)offset, SEEK_SET) >= 0 && fs_write_all(fd, bytes, length);
}

/* In place, which keeps hard links. New text that would take much memory waits behind the old. */
static bool rewrite_text(const struct move *m, int fd, const char *bytes, size_t size)
{
    struct buf text = {.arena = m->arena};
    size_t waiting = 0;
    for (size_t at = 0; at < size;) {
        struct old_path old = next_in_window(m, bytes, at, size);
        size_t stop = old.at ? (size_t)(old.at - bytes) : window_end(at, size);
        buf_add_n(&text, bytes + at, stop - at);
        if (old.at)
            buf_fmt(&text, "%s/%s", old.dir, old.name);
        at = stop + old.room;
        if (text.n < FS_WINDOW)
            continue;
        if (!write_at(fd, size + waiting, text.bytes, text.n))
            return false;
        waiting += text.n;
        text.n = 0;
        fs_let_go(bytes, at);
    }
    char chunk[65536];
    for (size_t at = 0; at < waiting;) {
        ssize_t got = pread(fd, chunk, sizeof chunk, (off_t)(size + at));
        if (got <= 0 || !write_at(fd, at, chunk, (size_t)got))
            return false;
        at += (size_t)got;
    }
    return write_at(fd, waiting, text.bytes, text.n) &&
           ftruncate(fd, (off_t)(waiting + text.n)) == 0;
}

static bool move_contents(const struct move *m, const char *path, int fd, char *bytes, size_t size,
                          enum outcome *outcome, struct diag *d)
{
    bool is_text = is_all_text(bytes, size);
    size_t open = is_text ? size : checksummed_start(bytes, size);
    const char *source = bytecode_source(m->arena, path, bytes, size);
    if (!source && !m->is_meta && split_find(&m->splits, (struct elf_span){bytes, open})) {
        *outcome = SPLIT;
        return true;
    }
    if (open < size && checksummed_holds(bytes + open, size - open, m->how.from))
        *outcome = CHECKSUMMED;
    if (!next_in_file(m, bytes, 0, open).at)
        return true;
    struct stat st;
    bool ok = stat(path, &st) == 0 || diag_errno(d, "cannot relocate %s", path);
    if (is_text) {
        ok = ok && (rewrite_text(m, fd, bytes, size) || diag_errno(d, "cannot relocate %s", path));
    } else if (source && ok) {
        patch_bytecode(m, source, st.st_mtime, bytes, size);
    } else if (!patch_binary(m, bytes, open)) {
        *outcome = TOO_LONG;
    }
    /* Make and Python judge a file by its time. */
    return ok && (utimensat(AT_FDCWD, path, (struct timespec[]){st.st_atim, st.st_mtim}, 0) == 0 ||
                  diag_errno(d, "cannot relocate %s", path));
}

static bool move_file(const struct move *m, const char *path, size_t size, enum outcome *outcome,
                      struct diag *d)
{
    int fd = open(path, O_RDWR | O_CLOEXEC);
    char *bytes = fd < 0 ? MAP_FAILED : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    bool ok = bytes != MAP_FAILED ? move_contents(m, path, fd, bytes, size, outcome, d)
                                  : diag_errno(d, "cannot relocate %s", path);
    if (bytes != MAP_FAILED)
        munmap(bytes, size);
    if (fd >= 0)
        close(fd);
    return ok;
}

static bool move_link(const struct move *m, const char *path, struct diag *d)
{
    const char *old = fs_link_target(m->arena, path);
    if (!old)
        return diag_errno(d, "cannot read %s", path);
    const char *target = replaced_text(m, old);
    return str_eq(target, old) || (unlink(path) == 0 && symlink(target, path) == 0) ||
           diag_errno(d, "cannot relocate %s", path);
}

static void name_files(strs files, struct diag *d)
{
    for (size_t i = 0; i < files.n && i < MOST_SHOWN; i++)
        diag_note(d, "%s", files.at[i]);
}

static bool refuse_split(strs files, struct diag *d)
{
    diag_fail(d,
              "%zu of its files hold%s a path that the compiler has split, which cannot be changed",
              files.n, files.n == 1 ? "s" : "");
    name_files(files, d);
    return diag_hint(d, "build it from source, or restore it in the root that it was built in");
}

static bool refuse_longer(const struct move *m, strs stuck, struct diag *d)
{
    const char *from = m->how.from.at[0], *to = m->how.to;
    bool longer = to && strlen(to) > strlen(from);
    if (longer)
        diag_fail(
            d, "it cannot be moved to %s, as %zu of its files have the shorter path %s compiled in",
            to, stuck.n, from);
    else
        diag_fail(d, "%s has a path compiled in, and the new one is longer", stuck.at[0]);
    name_files(stuck, d);
    if (longer)
        diag_hint(
            d,
            "choose a root that is %zu characters shorter, or build it in a new root with `padding: %zu`",
            strlen(to) - strlen(from), strlen(to));
    return false;
}

/* $ORIGIN is the folder of the name that was opened: any hard link, and for a library any symbolic
 * one. The map goes from an inode to a file's `depths`. */
static struct map list_depths(struct arena *a, const char *prefix, tree_entries entries)
{
    enum { DEEPEST = 31 };
    struct map depths = {0};
    EACH (entry, entries) {
        struct stat st = {.st_ino = entry->inode};
        size_t depth = str_split(a, entry->path, "/").n - 1;
        if (!S_ISREG(entry->mode) &&
            !(S_ISLNK(entry->mode) && strstr(path_base(entry->path), ".so") &&
              stat(path_join(a, prefix, entry->path), &st) == 0))
            continue;
        const char *key = str_fmt(a, "%jx", (uintmax_t)st.st_ino);
        if (!map_get(&depths, key))
            map_put(a, &depths, key, NEW(a, uint32_t));
        *(uint32_t *)map_get(&depths, key) |= 1U << (depth < DEEPEST ? depth : DEEPEST);
    }
    return depths;
}

static bool moves_nothing(const struct relocation *how)
{
    return !how->places.n && how->from.n == 1 && str_eq(how->from.at[0], how->to);
}

static struct move move_for(struct arena *a, struct relocation how)
{
    struct move m = {
        .arena = a, .how = how, .splits = split_search_for(a, how.moved, how.own, how.from)};
    m.splits.keeps_hashes = how.to;
    return m;
}

const void *relocation_sieve(struct arena *a, struct relocation how)
{
    struct move *m = NEW(a, struct move);
    *m = move_for(a, how);
    return m;
}

bool relocation_passes_over(const void *sieve, const char *bytes, size_t size)
{
    const struct move *m = sieve;
    return moves_nothing(&m->how) ||
           (!next_path(m, bytes, bytes + size).at &&
            !split_is_possible(&m->splits, (struct elf_span){bytes, size}) &&
            (!memchr(bytes, 0, size) || checksummed_start(bytes, size) == size));
}

bool relocate(const char *prefix, struct relocation how, strs *checksummed, struct diag *d)
{
    struct arena scratch = {0}, *a = d->arena;
    struct move m = move_for(a, how);
    m.arena = &scratch;
    m.prefix = prefix;
    tree_entries entries = how.entries ? *how.entries : (tree_entries){0};
    strs files[OUTCOME_COUNT] = {{0}};
    if (moves_nothing(&how))
        return true;
    bool ok = how.entries || tree_list(a, prefix, &entries, d);
    EACH (entry, entries)
        if (ok && S_ISLNK(entry->mode))
            ok = move_link(&m, path_join(a, prefix, entry->path), d);
    struct map depths = list_depths(a, prefix, entries);
    const char *manifest = meta_path(a, prefix, META_MANIFEST); /* which has its own checksum */
    /* Bytecode follows its module. */
    for (int late = 0; late < 2; late++)
        EACH (entry, entries) {
            if (!ok || !S_ISREG(entry->mode) || !entry->size ||
                str_ends(entry->path, ".pyc") != late)
                continue;
            const char *path = path_join(&scratch, prefix, entry->path);
            uint32_t *own = map_get(&depths, str_fmt(&scratch, "%jx", (uintmax_t)entry->inode));
            enum outcome outcome = MOVED;
            m.depths = *own;
            m.is_meta = path_within(entry->path, PREFIX_META);
            *own = 0; /* a file with several names is done once */
            if (m.depths && !str_eq(path, manifest))
                ok = move_file(&m, path, (size_t)entry->size, &outcome, d);
            PUSH(a, files[outcome], entry->path);
            arena_free(&scratch);
        }
    *checksummed = files[CHECKSUMMED];
    if (ok && files[SPLIT].n)
        return refuse_split(files[SPLIT], d);
    if (ok && files[TOO_LONG].n)
        return refuse_longer(&m, files[TOO_LONG], d);
    return ok;
}
