#include "advisory/import.h"

#include "advisory/feed.h"
#include "config/config.h"
#include "store/lock.h"
#include "util/fs.h"
#include "util/tree.h"
#include "util/url.h"

#include <stdio.h>
#include <unistd.h>

struct nvd_importer {
    struct arena *arena;
    struct advisory_import *import;
    struct map keys; /* of the recipes */
    struct sql *copy;
};

static void count(struct nvd_importer *im, const struct nvd_record *record)
{
    bool is_placed = false, is_unclear = false;
    EACH (product, record->products)
        if (!*product->key || map_get(&im->keys, product->key)) {
            is_placed |= product->ranges.n > 0;
            is_unclear |= product->is_unclear;
        }
    if (is_placed)
        PUSH(im->arena, im->import->placed, str_dup(im->arena, record->id));
    if (is_unclear)
        PUSH(im->arena, im->import->unplaced, str_dup(im->arena, record->id));
}

static bool take(void *context, const json_t *cve, struct diag *d)
{
    struct nvd_importer *im = context;
    struct arena scratch = {0};
    struct nvd_record record;
    bool taken = false, ok = nvd_read(&scratch, cve, &record, d) &&
                             advisory_db_put(&scratch, im->copy, &record, &taken, d);
    im->import->records++;
    if (ok && taken)
        count(im, &record);
    arena_free(&scratch);
    return ok;
}

static bool read_address(struct nvd_importer *im, const char *url, struct diag *d)
{
    const char *path, *sha256;
    if (!sources_fetch_unknown(im->import->sources, url, &sha256, &path, d))
        return false;
    bool ok = feed_read(path, url_for_display(im->arena, url), take, im, d);
    unlink(path);
    return ok;
}

static bool is_feed(const char *path)
{
    return *path != '.' && !strstr(path, "/.") &&
           (strcasestr(path_base(path), ".json") || str_ends(path, ".gz") ||
            str_ends(path, ".zip"));
}

static bool read_folder(struct nvd_importer *im, const char *dir, struct diag *d)
{
    tree_entries entries;
    size_t before = im->import->records;
    if (!tree_list(im->arena, path_real_or_same(im->arena, dir), &entries, d))
        return false;
    EACH (entry, entries) {
        const char *path = path_join(im->arena, dir, entry->path);
        if (!S_ISDIR(entry->mode) && is_feed(entry->path) && !feed_read(path, path, take, im, d))
            return false;
    }
    return im->import->records > before ||
           diag_input(d, "%s holds no .json file with a record", dir);
}

static bool read_any(struct nvd_importer *im, const char *name, struct diag *d)
{
    if (config_is_url(name))
        return read_address(im, name, d);
    if (!fs_exists(name))
        return diag_input(d, "there is no file or folder %s", name);
    return fs_is_dir(name) ? read_folder(im, name, d) : feed_read(name, name, take, im, d);
}

bool advisories_import(struct advisory_db *all, const char *root, struct advisory_import *import,
                       struct diag *d)
{
    struct arena *a = all->arena;
    struct nvd_importer im = {.arena = a, .import = import};
    struct lock lock = {.root = root, .name = "advisories", .mode = LOCK_EXCLUSIVE};
    const char *temp = path_join(a, root, str_fmt(a, ".%s.new", path_base(all->path)));
    EACH (recipe, import->recipes) {
        strs keys = advisory_db_keys(a, *recipe);
        EACH (key, keys)
            map_add(a, &im.keys, *key);
    }
    if (!lock_take(&lock, d))
        return false;
    advisory_db_close(all); /* another import may have ended meanwhile */
    bool ok = advisory_db_copy(all, temp, &im.copy, d);
    EACH (name, import->names)
        ok = ok && read_any(&im, *name, d);
    ok = ok && sql_commit(im.copy, d);
    sql_close(im.copy);
    ok = ok && (rename(temp, all->path) == 0 || diag_errno(d, "cannot write %s", all->path));
    unlink(temp);
    lock_release(&lock);
    advisory_db_close(all);
    return ok ? fs_flush(root, d) : diag_note(d, "nothing was imported, and earlier imports stay");
}
