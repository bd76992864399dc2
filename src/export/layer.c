#include "export/layer.h"

#include "graph/prefix.h"
#include "util/fs.h"

#include <limits.h>
#include <unistd.h>

void layer_add_as(struct layer *l, const char *from, const char *as)
{
    if (as[1] && map_add(l->arena, &l->names, as))
        PUSH(l->arena, l->items, {.name = as + 1, .path = from});
}

/* Follows `path` from the folder `at`, which has no links in it. It is known to lead somewhere. */
static const char *follow(struct layer *l, const char *at, const char *path)
{
    struct arena *a = l->arena;
    strs parts = str_split(a, path, "/");
    at = *path == '/' ? "/" : at;
    EACH (part, parts) {
        const char *next = path_absolute(a, NULL, path_join(a, at, *part));
        layer_add_as(l, next, next);
        const char *target = fs_link_target(a, next);
        at = target ? follow(l, at, target) : next;
    }
    return at;
}

const char *layer_add(struct layer *l, const char *path)
{
    return fs_exists(path) ? follow(l, "/", path) : NULL;
}

bool layer_add_tree(struct layer *l, const char *path, struct diag *d)
{
    const char *real = layer_add(l, path);
    tree_entries entries = {0};
    if (!real)
        return diag_errno(d, "cannot read %s", path);
    if (fs_is_dir(real) && !tree_list(l->arena, real, &entries, d))
        return false;
    EACH (entry, entries) {
        const char *file = path_join(l->arena, real, entry->path);
        if (!path_within(entry->path, PREFIX_META) &&
            (S_ISREG(entry->mode) || S_ISDIR(entry->mode) || S_ISLNK(entry->mode)))
            layer_add_as(l, file, file);
    }
    return true;
}

static int by_name(const void *x, const void *y)
{
    return strcmp(((const struct pack_item *)x)->name, ((const struct pack_item *)y)->name);
}

bool layer_write(struct layer *l, const char *path, struct diag *d)
{
    SORT(l->items, by_name);
    return pack_plainly(l->items, path, d);
}
