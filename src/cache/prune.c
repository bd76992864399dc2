#include "cache/prune.h"

#include "cache/folder.h"
#include "graph/node.h"
#include "store/paths.h"
#include "util/fs.h"

#include <errno.h>
#include <unistd.h>

struct pruner {
    struct arena *arena;
    struct cache_folder folder;
    strs names;          /* in the folder */
    const char *pending; /* a file that names the archives which a prune is about to remove */
    struct map kept;     /* hashes */
    struct map listed, released; /* archives that some index lists, and that ours has let go */
    bool is_changed;
    struct pruned *out;
};

static void keep(struct pruner *p, const char *hash)
{
    const json_t *deps = json_object_get(json_object_get(p->folder.entries, hash), "deps");
    if (map_add(p->arena, &p->kept, hash))
        for (size_t i = 0; i < json_array_size(deps); i++)
            keep(p, str_or(json_get(p->arena, json_array_get(deps, i), "hash"), ""));
}

static const char *archive_of(struct arena *a, const json_t *entry)
{
    return json_get(a, json_object_get(entry, "archive"), "file");
}

static void drop_entries(struct pruner *p)
{
    struct arena *a = p->arena;
    json_t *entries = p->folder.entries;
    strs leaving = {0};
    for (void *i = json_object_iter(entries); i; i = json_object_iter_next(entries, i)) {
        const json_t *entry = json_object_iter_value(i);
        const char *hash = str_dup(a, json_object_iter_key(i)), *file = archive_of(a, entry);
        bool stays = map_get(&p->kept, hash);
        if (!stays)
            PUSH(a, leaving, hash);
        if (!file)
            continue;
        map_add(a, stays ? &p->listed : &p->released, file);
        p->out->kept += stays;
        if (stays)
            continue;
        PUSH(a, p->out->hashes, hash);
        PUSH(a, p->out->ids,
             str_fmt(a, "%s@%s/%.*s", str_or(json_get(a, entry, "name"), "?"),
                     str_or(json_get(a, entry, "version"), "?"), SHORT_HASH, hash));
    }
    EACH (hash, leaving)
        json_object_del(entries, *hash);
    p->is_changed = leaving.n;
}

/* Their signatures cannot be checked without their keys, and need not be in order to keep. */
static bool note_other_indexes(struct pruner *p, struct diag *d)
{
    struct arena *a = p->arena;
    EACH (name, p->names) {
        const char *path = path_join(a, p->folder.dir, *name);
        json_t *entries;
        if (!catalog_is_file_name(*name) || str_eq(path, p->folder.index_path))
            continue;
        if (!catalog_read(path, NULL, &entries, d))
            return diag_fail(d, "%s cannot be read, and may list any archive: %s", path,
                             d->message);
        for (void *i = json_object_iter(entries); i; i = json_object_iter_next(entries, i))
            map_add(a, &p->listed, str_or(archive_of(a, json_object_iter_value(i)), ""));
        json_decref(entries);
    }
    return true;
}

/* A young archive that no index lists may be a running push's. */
static void choose_files(struct pruner *p)
{
    struct arena *a = p->arena;
    strs unfinished = str_split(a, str_or(fs_read_or_null(a, p->pending), ""), "\n");
    EACH (name, unfinished)
        map_add(a, &p->released, *name);
    EACH (name, p->names) {
        const char *path = path_join(a, p->folder.dir, *name);
        struct stat st;
        if (!named_for_prefix(*name) || !str_ends(*name, ARCHIVE_ENDING) ||
            map_get(&p->listed, *name) || lstat(path, &st) != 0 ||
            !(map_get(&p->released, *name) || folder_is_abandoned(path)))
            continue;
        PUSH(a, p->out->files, *name);
        p->out->bytes += (double)st.st_size;
    }
}

static bool choose(struct pruner *p, strs kept, struct diag *d)
{
    if (!folder_read_index(&p->folder, d) || !fs_list(p->arena, p->folder.dir, &p->names, d) ||
        !note_other_indexes(p, d))
        return false;
    EACH (hash, kept)
        keep(p, *hash);
    drop_entries(p);
    choose_files(p);
    return true;
}

static bool remove_file(const char *path, struct diag *d)
{
    return unlink(path) == 0 || errno == ENOENT || diag_errno(d, "cannot remove %s", path);
}

static bool carry_out(struct pruner *p, struct diag *d)
{
    struct cache_folder *f = &p->folder;
    const char *text = strs_join(p->arena, p->out->files, "\n");
    if (p->is_changed &&
        !(fs_replace(p->pending, text, strlen(text), d) &&
          catalog_write(f->index_path, f->secret_path, f->entries, d) && fs_flush(f->dir, d)))
        return false;
    EACH (file, p->out->files)
        if (!remove_file(path_join(p->arena, f->dir, *file), d))
            return false;
    return remove_file(p->pending, d);
}

bool prune_cache(struct arena *a, const struct prune_request *request, struct pruned *out,
                 struct diag *d)
{
    struct pruner p = {
        .arena = a,
        .folder = {.arena = a, .dir = request->dir, .secret_path = request->secret_path},
        .pending = path_join(a, request->dir, ".pruning"),
        .out = out};
    *out = (struct pruned){0};
    if (!folder_open(&p.folder, d))
        return false;
    if (fs_is_absent(p.folder.index_path))
        return diag_input(d, "%s holds nothing that is signed by %s: it has no %s", request->dir,
                          request->secret_path, path_base(p.folder.index_path));
    bool ok = request->dry_run ? choose(&p, request->kept, d)
                               : folder_prepare(&p.folder, d) && folder_lock(&p.folder, d) &&
                                     choose(&p, request->kept, d) && carry_out(&p, d);
    folder_close(&p.folder);
    return ok;
}
