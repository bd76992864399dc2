#include "cache/folder.h"

#include "util/fs.h"
#include "util/tree.h"

#include <time.h>
#include <unistd.h>

bool folder_open(struct cache_folder *f, struct diag *d)
{
    if (!ed25519_read(f->secret_path, true, &f->key, d))
        return false;
    f->index_path = path_join(f->arena, f->dir, catalog_file_name(f->arena, &f->key));
    return true;
}

bool folder_is_abandoned(const char *path)
{
    enum { HOUR = 3600 };
    struct stat st;
    return lstat(path, &st) == 0 && st.st_mtime < time(NULL) - HOUR;
}

bool folder_prepare(struct cache_folder *f, struct diag *d)
{
    struct stat st;
    if (!fs_make_dirs(f->dir, d))
        return false;
    /* Whoever may read or write the folder may do so with what we put in it. */
    if (stat(f->dir, &st) == 0)
        umask(~st.st_mode & 077);
    strs paths = tree_glob(f->arena, f->dir, ".*.tmp");
    EACH (path, paths)
        if (fs_is_temp_name(path_base(*path)) && folder_is_abandoned(*path))
            unlink(*path);
    return lock_choose_method(f->dir, (struct lock_settings){0}, d);
}

/* Signing an index that someone has altered would vouch for whatever they put in. */
bool folder_read_index(struct cache_folder *f, struct diag *d)
{
    json_decref(f->entries);
    f->entries = fs_is_absent(f->index_path) ? json_object() : NULL;
    if (f->entries || catalog_read(f->index_path, &f->key, &f->entries, d))
        return true;
    diag_fail(d, "cannot change the cache %s: %s", f->dir, d->message);
    return diag_hint(d, "remove %s, and push everything again", f->index_path);
}

bool folder_lock(struct cache_folder *f, struct diag *d)
{
    f->lock = (struct lock){.root = f->dir, .name = "index", .mode = LOCK_EXCLUSIVE};
    return lock_take(&f->lock, d);
}

void folder_unlock(struct cache_folder *f)
{
    lock_release(&f->lock);
}

void folder_close(struct cache_folder *f)
{
    folder_unlock(f);
    json_decref(f->entries);
    f->entries = NULL;
}
