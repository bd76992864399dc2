#include "build/working_copy.h"

#include "util/fs.h"
#include "util/json.h"
#include "util/tree.h"

#include <ar.h>
#include <elf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

/* The last two would tie the copy to a configuration of the developer's own. */
#define LEFT_OUT ".git .hg .svn config.status CMakeCache.txt"

struct tree_file {
    const char *path, *stamp;
    struct stat st;
};

struct copier {
    struct arena *arena;
    const struct plan *plan;
    const char *root;
    strs left_out;
    VEC(struct tree_file) files;
    json_t *known; /* by path: the stamps of the file and of its copy, as they last were */
};

static const char *stamp_text(struct arena *a, const struct stat *st)
{
    return str_fmt(a, "%" PRIx64, S_ISDIR(st->st_mode) ? 0 : fs_stamp(st));
}

static const char *copy_stamp(struct copier *c, const char *path)
{
    struct stat st;
    return lstat(path_join(c->arena, c->plan->unpack_dir, path), &st) == 0
               ? stamp_text(c->arena, &st)
               : "";
}

static bool list_files(struct copier *c, const char *dir, struct diag *d)
{
    struct arena *a = c->arena;
    strs names;
    if (!fs_list(a, path_join(a, c->plan->node->working_tree, dir), &names, d))
        return false;
    EACH (name, names) {
        struct tree_file file = {.path = *dir ? path_join(a, dir, *name) : *name};
        const char *full = path_join(a, c->plan->node->working_tree, file.path);
        if (strs_has(c->left_out, *name) || str_eq(full, c->root) || lstat(full, &file.st) != 0 ||
            !(S_ISREG(file.st.st_mode) || S_ISDIR(file.st.st_mode) || S_ISLNK(file.st.st_mode)))
            continue;
        file.stamp = stamp_text(a, &file.st);
        PUSH(a, c->files, file);
        if (S_ISDIR(file.st.st_mode) && !list_files(c, file.path, d))
            return false;
    }
    return true;
}

static const char *list_path(struct copier *c)
{
    return path_join(c->arena, c->plan->stage, "working-tree.json");
}

static bool start(struct copier *c, struct arena *a, const struct plan *plan, const char *root,
                  struct diag *d)
{
    *c = (struct copier){.arena = a,
                         .plan = plan,
                         .root = path_real(a, root),
                         .left_out = str_split(a, LEFT_OUT, " ")};
    if (!json_read(list_path(c), &c->known, &(struct diag){.arena = a}))
        c->known = NULL;
    return list_files(c, "", d);
}

/* The stamp of the file, or of its copy. NULL if it is new. */
static const char *known_stamp(const struct copier *c, const char *path, bool of_copy)
{
    return json_string_value(json_array_get(json_object_get(c->known, path), of_copy));
}

/* A recipe's edit would be lost, and nothing runs a configure again unless automake is behind it.
 */
bool working_copy_is_usable(struct arena *a, const struct plan *plan, const char *root)
{
    struct copier c;
    bool usable = start(&c, a, plan, root, &(struct diag){.arena = a}) && c.known;
    EACH (file, c.files) {
        const char *before = known_stamp(&c, file->path, false);
        if (before && !str_eq(before, file->stamp) &&
            (str_eq(path_base(file->path), "configure") ||
             !str_eq(known_stamp(&c, file->path, true), copy_stamp(&c, file->path))))
            usable = false;
    }
    json_decref(c.known);
    return usable;
}

static bool is_compiled(const char *path)
{
    char head[SARMAG] = "";
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    bool whole = fd >= 0 && read(fd, head, sizeof head) == sizeof head;
    if (fd >= 0)
        close(fd);
    return str_ends(path, ".lo") || str_ends(path, ".la") ||
           (whole && (memcmp(head, ELFMAG, SELFMAG) == 0 || memcmp(head, ARMAG, SARMAG) == 0));
}

/* The first copy keeps the files' times, by which generated ones are up to date. What the developer
 * has compiled is made old, so that it is compiled again with the recipe's flags. */
static bool copy_file(struct copier *c, const struct tree_file *file, struct diag *d)
{
    const char *from = path_join(c->arena, c->plan->node->working_tree, file->path),
               *to = path_join(c->arena, c->plan->unpack_dir, file->path);
    struct timespec time = c->known ? (struct timespec){.tv_nsec = UTIME_NOW} : file->st.st_mtim;
    if (S_ISDIR(file->st.st_mode))
        return (fs_is_dir(to) || tree_remove(to, d)) && fs_make_dirs(to, d);
    if (!tree_remove(to, d) || !tree_copy(from, to, d))
        return false;
    if (S_ISREG(file->st.st_mode) && is_compiled(from))
        time = (struct timespec){.tv_sec = 1};
    return utimensat(AT_FDCWD, to, (struct timespec[]){time, time}, AT_SYMLINK_NOFOLLOW) == 0 ||
           diag_errno(d, "cannot write %s", to);
}

bool working_copy_update(struct arena *a, const struct plan *plan, const char *root, struct diag *d)
{
    struct copier c;
    json_t *now = json_object();
    bool ok = start(&c, a, plan, root, d) && fs_make_dirs(plan->unpack_dir, d);
    EACH (file, c.files) {
        if (str_eq(known_stamp(&c, file->path, false), file->stamp)) {
            json_object_set(now, file->path, json_object_get(c.known, file->path));
        } else {
            ok = ok && copy_file(&c, file, d);
            json_object_set_new(now, file->path,
                                json_pack("[s, s]", file->stamp, copy_stamp(&c, file->path)));
        }
    }
    for (void *i = json_object_iter(c.known); ok && i; i = json_object_iter_next(c.known, i))
        if (!json_object_get(now, json_object_iter_key(i)))
            ok = tree_remove(path_join(a, plan->unpack_dir, json_object_iter_key(i)), d);
    json_decref(c.known);
    const char *text = json_compact(a, now);
    return ok && fs_replace(list_path(&c), text, strlen(text), d);
}
