#include "store/wants.h"

#include "store/paths.h"
#include "util/fs.h"
#include "util/json.h"
#include "util/sha256.h"

#include <errno.h>
#include <unistd.h>

enum { WANTS_FORMAT = 1 };
#define MEND                                                                                       \
    "put it back from a backup; or delete it, and repeat the `install` or `view` that wrote it"

const char *wanter_kind_name(enum wanter_kind kind)
{
    static const char *const names[] = {"", "request", "stack", "view"};
    return names[kind];
}

const char *wanter_text(struct arena *a, struct wanter by)
{
    return by.path ? str_fmt(a, "the %s %s", wanter_kind_name(by.kind), by.path)
                   : "a direct request";
}

/* One spelling for all ways to it, also once it is gone. A view may itself be a link that moves. */
static const char *true_path(struct arena *a, const char *path)
{
    const char *dir = path_dir(a, path), *real = path_real(a, dir);
    return path_join(a, real ? real : true_path(a, dir), path_base(path));
}

static const char *file_for(const struct wants *wants, struct wanter by)
{
    struct arena *a = wants->arena;
    const char *dir = root_path(a, wants->root, ROOT_WANTS), *kind = wanter_kind_name(by.kind);
    return by.path
               ? str_fmt(a, "%s/%s-%s.json", dir, kind, sha256_base32(a, by.path, strlen(by.path)))
               : str_fmt(a, "%s/%s.json", dir, kind);
}

/* An empty folder on the way to it may be where a file system has yet to be mounted. */
static bool is_surely_gone(struct arena *a, const char *path)
{
    strs names;
    if (!fs_is_absent(path))
        return false;
    while (fs_is_absent(path))
        path = path_dir(a, path);
    return fs_list(a, path, &names, &(struct diag){.arena = a}) && names.n;
}

/* JSON cannot hold every path, and one that it has altered says nothing of the view. */
static bool has_lapsed(const struct wants *wants, const struct want *want)
{
    return want->by.kind == WANTER_VIEW && str_eq(want->file, file_for(wants, want->by)) &&
           is_surely_gone(wants->arena, want->by.path);
}

static void list_under(struct arena *a, struct map *map, strs hashes, struct want *want)
{
    EACH (hash, hashes) {
        want_list *list = map_get(map, *hash);
        if (!list)
            map_put(a, map, *hash, list = NEW(a, want_list));
        PUSH(a, *list, want);
    }
}

static bool read_file(struct wants *wants, const char *file, struct diag *d)
{
    struct arena *a = wants->arena;
    struct buf text = {.arena = a};
    enum { LARGEST = 256 << 20 };
    if (!fs_read(file, LARGEST, &text, d))
        return fs_is_absent(file) && (diag_clear(d), true);
    json_t *value =
        json_seal_of(buf_text(&text)) == SEAL_WHOLE ? json_loads(text.bytes, 0, NULL) : NULL;
    struct want *want = NEW(a, struct want);
    *want = (struct want){.by.path = json_get(a, value, "path"),
                          .file = file,
                          .installs = json_strs(a, json_object_get(value, "installs")),
                          .dropped = json_strs(a, json_object_get(value, "dropped"))};
    for (enum wanter_kind kind = WANTER_REQUEST; kind <= WANTER_VIEW; kind++)
        if (str_eq(json_get(a, value, "kind"), wanter_kind_name(kind)) &&
            str_starts(path_base(file), wanter_kind_name(kind)))
            want->by.kind = kind;
    bool known = json_integer_value(json_object_get(value, "format")) == WANTS_FORMAT;
    json_decref(value);
    if (!known || !want->by.kind)
        return diag_fail(d, "%s is damaged, or in a format that this hpcpkg does not know", file);
    PUSH(a, wants->all, want);
    if (!has_lapsed(wants, want))
        list_under(a, &wants->wanting, want->installs, want);
    list_under(a, &wants->dropped_by, want->dropped, want);
    return true;
}

bool wants_read(struct arena *a, const char *root, struct wants *out, struct diag *d)
{
    const char *dir = root_path(a, root, ROOT_WANTS);
    strs names = {0};
    *out = (struct wants){.arena = a, .root = root};
    if (!fs_is_absent(dir) && !fs_list(a, dir, &names, d)) {
        PUSH(a, out->unreadable, dir);
        return false;
    }
    EACH (name, names) {
        const char *file = path_join(a, dir, *name);
        struct diag later = {.arena = a};
        if (**name != '.' && str_ends(*name, ".json") &&
            !read_file(out, file, out->unreadable.n ? &later : d))
            PUSH(a, out->unreadable, file);
    }
    return !out->unreadable.n || diag_hint(d, MEND);
}

static bool is_wanted_by(const struct wants *wants, const char *hash, enum wanter_kind kind)
{
    const want_list *list = map_get(&wants->wanting, hash);
    for (size_t i = 0; list && i < list->n; i++)
        if (list->at[i]->by.kind == kind)
            return true;
    return false;
}

bool wants_stack_explains(const struct wants *wants, const char *hash)
{
    return is_wanted_by(wants, hash, WANTER_STACK) || map_get(&wants->dropped_by, hash);
}

bool wants_ask_for(const struct wants *wants, const char *hash)
{
    return wants_stack_explains(wants, hash) || is_wanted_by(wants, hash, WANTER_REQUEST);
}

want_list wants_of(struct wants *wants, const char *hash, bool requested)
{
    static struct want unfiled = {.by.kind = WANTER_REQUEST};
    const want_list *filed = map_get(&wants->wanting, hash);
    want_list list = {0};
    if (requested && !wants_ask_for(wants, hash))
        PUSH(wants->arena, list, &unfiled);
    for (size_t i = 0; filed && i < filed->n; i++)
        PUSH(wants->arena, list, filed->at[i]);
    return list;
}

struct want *wants_get(struct wants *wants, struct wanter by)
{
    struct arena *a = wants->arena;
    by.path = by.path ? true_path(a, by.path) : NULL;
    const char *file = file_for(wants, by);
    EACH (want, wants->all)
        if (str_eq((*want)->file, file))
            return *want;
    struct want *want = NEW(a, struct want);
    *want = (struct want){.by = by, .file = file};
    PUSH(a, wants->all, want);
    return want;
}

static struct map set_of(struct arena *a, strs hashes)
{
    struct map set = {0};
    EACH (hash, hashes)
        map_add(a, &set, *hash);
    return set;
}

static void take_out(struct want *want, strs *list, const struct map *hashes)
{
    size_t kept = 0;
    EACH (hash, *list)
        if (!map_get(hashes, *hash))
            list->at[kept++] = *hash;
    want->changed |= kept < list->n;
    list->n = kept;
}

void want_add(struct wants *wants, struct want *want, strs hashes)
{
    struct map had = set_of(wants->arena, want->installs);
    EACH (hash, hashes)
        if (map_add(wants->arena, &had, *hash)) {
            PUSH(wants->arena, want->installs, *hash);
            want->changed = true;
        }
    take_out(want, &want->dropped, &had);
}

void want_only(struct wants *wants, struct want *want, strs hashes)
{
    struct map wanted = set_of(wants->arena, hashes), others = {0};
    want_add(wants, want, hashes);
    EACH (hash, want->installs) {
        if (map_get(&wanted, *hash))
            continue;
        map_add(wants->arena, &others, *hash);
        if (want->by.kind == WANTER_STACK)
            PUSH(wants->arena, want->dropped, *hash);
    }
    take_out(want, &want->installs, &others);
}

void want_forget(struct want *want, const struct map *hashes)
{
    take_out(want, &want->installs, hashes);
    take_out(want, &want->dropped, hashes);
}

bool wants_changed(const struct wants *wants)
{
    EACH (want, wants->all)
        if ((*want)->changed)
            return true;
    return false;
}

static bool write_file(struct wants *wants, struct want *want, struct diag *d)
{
    struct arena *a = wants->arena;
    const char *dir = path_dir(a, want->file);
    want->changed = false;
    if (strs_has(wants->unreadable, want->file) || strs_has(wants->unreadable, dir))
        return diag_fail(d, "%s cannot be read, so it is not written over", want->file) ||
               diag_hint(d, MEND);
    if (!want->installs.n && !want->dropped.n)
        return unlink(want->file) == 0 || errno == ENOENT ||
               diag_errno(d, "cannot remove %s", want->file);
    json_t *value =
        json_pack("{s:i, s:s}", "format", WANTS_FORMAT, "kind", wanter_kind_name(want->by.kind));
    json_put(value, "path", want->by.path);
    json_object_set_new(value, "installs", json_texts(want->installs));
    json_object_set_new(value, "dropped", json_texts(want->dropped));
    const char *text = json_seal(a, value);
    return fs_replace_durably(want->file, text, strlen(text), d) && fs_flush(dir, d);
}

bool wants_write(struct wants *wants, struct diag *d)
{
    for (enum wanter_kind kind = WANTER_REQUEST; kind <= WANTER_VIEW; kind++)
        EACH (want, wants->all)
            if ((*want)->by.kind == kind && (*want)->changed && !write_file(wants, *want, d))
                return false;
    return true;
}

void wants_drop_lapsed(struct wants *wants)
{
    EACH (want, wants->all)
        if (has_lapsed(wants, *want))
            want_only(wants, *want, (strs){0});
}
