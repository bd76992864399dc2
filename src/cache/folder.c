/* A binary cache's files in a folder. */
#include "cache/storage.h"
#include "store/lock.h"
#include "util/crypto.h"
#include "util/fs.h"
#include "util/tree.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

struct folder {
    const char *dir;
    struct lock lock;
};

static bool open_folder(struct storage *s, struct diag *d)
{
    struct folder *f = s->own = NEW(s->arena, struct folder);
    (void)d;
    f->dir = url_local_path(s->arena, s->url);
    f->lock = (struct lock){.root = f->dir, .name = "index", .mode = LOCK_EXCLUSIVE};
    return true;
}

static const char *dir_of(const struct storage *s)
{
    return ((const struct folder *)s->own)->dir;
}

static const char *path_of(const struct storage *s, const struct storage_call *c, struct attempt *t)
{
    return path_join(t->diag.arena, dir_of(s), c->name);
}

static bool is_there(const char *path, struct attempt *t)
{
    t->transfer.absent = fs_is_absent(path);
    return !t->transfer.absent || diag_fail(&t->diag, "no such file");
}

static bool get(struct storage *s, struct storage_call *c, struct attempt *t)
{
    const char *path = path_of(s, c, t);
    c->contents = (struct buf){.arena = t->diag.arena};
    return is_there(path, t) &&
           (c->path ? fs_copy(path, c->path, 0666, &t->diag)
                    : fs_read(path, HTTP_LONGEST_TEXT, &c->contents, &t->diag));
}

static bool put(struct storage *s, struct storage_call *c, struct attempt *t)
{
    if (c->path)
        return rename(c->path, path_of(s, c, t)) == 0 || diag_errno(&t->diag, "cannot rename it");
    return fs_replace_durably(path_of(s, c, t), c->text, strlen(c->text), &t->diag) &&
           fs_flush(dir_of(s), &t->diag);
}

/* A file that cannot be read is as good as missing, and a push puts another in its place. */
static bool look(struct storage *s, struct storage_call *c, struct attempt *t)
{
    const char *path = path_of(s, c, t), *digest = NULL;
    struct stat st;
    if (!is_there(path, t))
        return false;
    if (lstat(path, &st) != 0)
        return diag_errno(&t->diag, "cannot read it");
    if (!c->sha256 ||
        (sha256_file(t->diag.arena, path, &digest, &t->diag) && str_eq(digest, c->sha256)))
        c->file = (struct storage_file){true, (double)st.st_size, st.st_mtime};
    return true;
}

static bool list(struct storage *s, struct storage_call *c, struct attempt *t)
{
    return fs_list(t->diag.arena, dir_of(s), &c->names, &t->diag);
}

static bool remove_file(struct storage *s, struct storage_call *c, struct attempt *t)
{
    return unlink(path_of(s, c, t)) == 0 || errno == ENOENT ||
           diag_fail(&t->diag, "%s", strerror(errno));
}

/* Makes the folder if need be, and clears away what killed pushes have left. */
static bool prepare(struct storage *s, struct diag *d)
{
    const char *dir = dir_of(s);
    struct stat st;
    if (!fs_make_dirs(dir, d))
        return false;
    /* Whoever may read or write the folder may do so with what we put in it. */
    if (stat(dir, &st) == 0)
        umask(~st.st_mode & 077);
    strs paths = tree_glob(s->arena, dir, ".*.tmp");
    EACH (path, paths)
        if (fs_is_temp_name(path_base(*path)) && lstat(*path, &st) == 0 &&
            storage_is_abandoned(st.st_mtime))
            unlink(*path);
    return lock_choose_method(dir, (struct lock_settings){0}, d);
}

static bool lock(struct storage *s, struct diag *d)
{
    return lock_take(&((struct folder *)s->own)->lock, d);
}

static void unlock(struct storage *s)
{
    lock_release(&((struct folder *)s->own)->lock);
}

const struct storage_kind FOLDER_STORAGE = {.open = open_folder,
                                            .get = get,
                                            .put = put,
                                            .look = look,
                                            .list = list,
                                            .remove = remove_file,
                                            .prepare = prepare,
                                            .lock = lock,
                                            .unlock = unlock};
