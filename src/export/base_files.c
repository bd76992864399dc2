#include "export/base_files.h"

#include "fetch/archive_reader.h"
#include "util/fs.h"

/* A layer removes a file of those below it by an entry of this name, or all of a folder's. */
#define WHITEOUT ".wh."
#define OPAQUE ".wh..wh..opq"

enum { MOST_LINKS = 40 };

struct pass {
    struct base_files *files;
    size_t layer;
    struct map wanted; /* copies, by the name in the layer */
};

/* A path as a key: with no link in it. `file` is NULL if nothing is there. */
struct place {
    const char *path;
    struct base_file *file;
    size_t floor; /* what layers below this one put there is hidden */
};

static struct place top(const struct base_files *b)
{
    struct base_file *file = map_get(&b->by_path, "/");
    return (struct place){"/", file, file->emptied_by};
}

static struct place child(const struct base_files *b, struct place dir, const char *name)
{
    const char *path = path_absolute(b->brief, "/", str_fmt(b->brief, "%s/%s", dir.path, name));
    struct base_file *file = dir.file ? map_get(&b->by_path, path) : NULL;
    if (!file || file->layer < dir.floor)
        return (struct place){path, NULL, dir.floor};
    return (struct place){path, file, file->emptied_by > dir.floor ? file->emptied_by : dir.floor};
}

static struct place put(struct base_files *b, struct place dir, const char *name,
                        struct base_file file)
{
    struct place at = child(b, dir, name);
    struct base_file *made = NEW(b->arena, struct base_file);
    *made = file;
    /* Only a folder that takes the place of a folder keeps what was in that. */
    made->emptied_by =
        file.is_folder && at.file && at.file->is_folder ? at.file->emptied_by : file.layer;
    map_put(b->arena, &b->by_path, str_dup(b->arena, at.path), made);
    return child(b, dir, name);
}

/* With a layer, it makes the folders that the archive has left out, and counts all as that one's.
 */
static struct place walk(struct base_files *b, const char *path, size_t layer, unsigned *links)
{
    strs parts = str_split(b->brief, path, "/");
    struct place at = top(b);
    EACH (part, parts) {
        struct place dir = at;
        if (str_eq(*part, "."))
            continue;
        if (str_eq(*part, "..")) {
            at = dir.file ? walk(b, path_dir(b->brief, dir.path), 0, links) : dir;
            continue;
        }
        at = child(b, dir, *part);
        if (at.file && at.file->link && ++*links > MOST_LINKS)
            at.file = NULL;
        else if (at.file && at.file->link)
            at = walk(b, path_join(b->brief, dir.path, at.file->link), layer, links);
        else if (layer && dir.file && !(at.file && at.file->layer == layer))
            at = put(b, dir, *part, (struct base_file){.is_folder = true, .layer = layer});
    }
    return at;
}

struct base_file *base_files_find(const struct base_files *b, const char *path)
{
    struct base_files read_only = *b;
    read_only.brief = b->arena;
    return walk(&read_only, path, 0, &(unsigned){0}).file;
}

static const char *absolute(struct arena *a, const char *name)
{
    return path_absolute(a, "/", str_fmt(a, "./%s", name));
}

static void place_entry(struct base_files *b, size_t layer, const struct tar_entry *entry)
{
    struct arena *a = b->arena;
    const char *path = absolute(b->brief, entry->name), *name = path_base(path);
    struct place dir = walk(b, path_dir(b->brief, path), layer, &(unsigned){0});
    if (!dir.file || str_eq(path, "/"))
        return;
    if (str_eq(name, OPAQUE)) {
        dir.file->emptied_by = layer;
    } else if (str_starts(name, WHITEOUT)) {
        struct place gone = child(b, dir, name + strlen(WHITEOUT));
        if (gone.file && gone.file->layer < layer)
            map_put(a, &b->by_path, str_dup(a, gone.path), NULL);
    } else {
        const char *contents = entry->hardlink ? absolute(b->brief, entry->hardlink) : path;
        put(b, dir, name,
            (struct base_file){.link = entry->symlink ? str_dup(a, entry->symlink) : NULL,
                               .is_folder = entry->is_folder,
                               .layer = layer,
                               .name = str_dup(a, contents)});
    }
}

static const char *note_entry(void *context, const struct tar_entry *entry)
{
    const struct pass *p = context;
    struct arena brief = {0};
    p->files->brief = &brief;
    place_entry(p->files, p->layer, entry);
    p->files->brief = NULL;
    arena_free(&brief);
    return NULL;
}

static bool visit_layer(struct pass *p, tar_visitor *visit, struct diag *d)
{
    return tar_visit(p->files->layers.at[p->layer - 1], visit, p, d) ||
           diag_input(d, "layer %zu of the base cannot be read: %s", p->layer, d->message);
}

bool base_files_read(struct base_files *b, struct diag *d)
{
    struct base_file *root = NEW(b->arena, struct base_file);
    root->is_folder = true;
    map_put(b->arena, &b->by_path, "/", root);
    for (size_t layer = 1; layer <= b->layers.n; layer++)
        if (!visit_layer(&(struct pass){.files = b, .layer = layer}, note_entry, d))
            return false;
    return true;
}

static const char *copy_entry(void *context, const struct tar_entry *entry)
{
    const struct pass *p = context;
    return entry->hardlink ? NULL : map_get(&p->wanted, absolute(p->files->arena, entry->name));
}

bool base_files_extract(struct base_files *b, base_file_list wanted, struct diag *d)
{
    for (size_t layer = 1; layer <= b->layers.n; layer++) {
        struct pass p = {.files = b, .layer = layer};
        EACH (each, wanted) {
            struct base_file *file = *each;
            if (file->layer != layer || file->is_folder || file->copy)
                continue;
            file->copy = str_or(map_get(&p.wanted, file->name),
                                str_fmt(b->arena, "%s/of-base-%u", b->scratch, b->copies++));
            map_put(b->arena, &p.wanted, file->name, file->copy);
        }
        if (p.wanted.n && !visit_layer(&p, copy_entry, d))
            return false;
    }
    return true;
}
