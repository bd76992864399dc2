#include "build/working_copy.h"

#include "build/configure_reads.h"
#include "fetch/git_run.h"
#include "util/fs.h"
#include "util/json.h"
#include "util/map.h"
#include "util/pattern.h"
#include "util/tree.h"

#include <ar.h>
#include <elf.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <unistd.h>

/* The last two would tie the copy to a configuration of the developer's own. */
#define LEFT_OUT ".git .hg .svn config.status CMakeCache.txt"
#define BOOTSTRAP_READS "\\.(am|ac|m4)$"
#define EDITORS_FILES "~$|(^|/)(\\.?#[^/]*|\\.[^/]*\\.sw.)$"

struct tree_file {
    const char *path, *stamp;
    struct stat st;
};

struct copier {
    struct arena *arena;
    const struct plan *plan;
    strs left_out, own_folders;
    bool is_configured; /* in place, by the developer */
    VEC(struct tree_file) files;
    json_t *known;      /* by path: the stamps of the file and of its copy, as they last were */
    json_t *left_alone; /* see configure_reads.h */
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

static bool is_made_by_configure(struct copier *c, strs siblings, const char *name)
{
    static const char *const endings[] = {".in", ".hin", ".cmake", ".cmake.in"};
    for (size_t i = 0; c->is_configured && i < COUNT(endings); i++)
        if (strs_has(siblings, str_fmt(c->arena, "%s%s", name, endings[i])))
            return !str_eq(name, "configure");
    return false;
}

static bool list_files(struct copier *c, const char *dir, struct diag *d)
{
    struct arena *a = c->arena;
    strs names;
    if (!fs_list(a, path_join(a, c->plan->node->working_tree, dir), &names, d))
        return false;
    if (!*dir)
        c->is_configured = strs_has(names, "config.status") || strs_has(names, "CMakeCache.txt");
    EACH (name, names) {
        struct tree_file file = {.path = *dir ? path_join(a, dir, *name) : *name};
        const char *full = path_join(a, c->plan->node->working_tree, file.path);
        if (strs_has(c->left_out, *name) || strs_has(c->own_folders, full) ||
            is_made_by_configure(c, names, *name) || lstat(full, &file.st) != 0 ||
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
                         .own_folders = STRS(a, path_real_or_same(a, root),
                                             str_or(path_real(a, path_dir(a, plan->stage)), root),
                                             plan->compile_cache),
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

static bool is_compiled(const char *path)
{
    char head[SARMAG] = "";
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW);
    bool whole = fd >= 0 && read(fd, head, sizeof head) == sizeof head;
    if (fd >= 0)
        close(fd);
    return str_ends(path, ".lo") || str_ends(path, ".la") ||
           (whole && (memcmp(head, ELFMAG, SELFMAG) == 0 || memcmp(head, ARMAG, SARMAG) == 0));
}

static const char *tree_path(struct copier *c, const struct tree_file *file)
{
    return path_join(c->arena, c->plan->node->working_tree, file->path);
}

/* Whether what stands in the file's place in the copy is the build's own work. */
static bool build_has_written(struct copier *c, const struct tree_file *file)
{
    return !S_ISDIR(file->st.st_mode) &&
           !str_eq(str_or(known_stamp(c, file->path, true), ""), copy_stamp(c, file->path));
}

/* A new file counts as read, since configure may have looked for it. */
static bool is_read_by_a_step(struct copier *c, const char *path)
{
    const char *copy = path_join(c->arena, c->plan->unpack_dir, path);
    if (pattern_find(c->arena, EDITORS_FILES, path))
        return false;
    EACH (action, c->plan->actions)
        if (action->step.kind == STEP_RUN
                ? action_precedes_build(action) && !json_object_get(c->left_alone, path)
                : !str_eq(action->phase, PHASE_NAMES[PHASE_INSTALL]) &&
                      fnmatch(path_join(c->arena, action->dir, action->step.text), copy,
                              FNM_LEADING_DIR) == 0)
            return true;
    return false;
}

bool working_copy_is_usable(struct arena *a, const struct plan *plan, const char *root)
{
    struct copier c;
    bool usable = start(&c, a, plan, root, &(struct diag){.arena = a}) && c.known;
    struct map present = {0};
    c.left_alone = configure_left_alone(a, plan);
    EACH (file, c.files) {
        map_add(a, &present, file->path);
        if (usable && !str_eq(known_stamp(&c, file->path, false), file->stamp) &&
            !is_compiled(tree_path(&c, file)))
            usable = !build_has_written(&c, file) && !is_read_by_a_step(&c, file->path);
    }
    json_decref(c.left_alone);
    c.left_alone = NULL; /* configure may have seen that a file was there, without opening it */
    for (void *i = json_object_iter(c.known); usable && i; i = json_object_iter_next(c.known, i))
        usable = map_get(&present, json_object_iter_key(i)) ||
                 !is_read_by_a_step(&c, json_object_iter_key(i));
    json_decref(c.known);
    return usable;
}

bool working_tree_needs_bootstrap(struct arena *a, const char *dir)
{
    struct stat configure, st;
    if (stat(path_join(a, dir, "configure"), &configure) != 0)
        return true;
    strs inputs = tree_glob(a, dir, "**/*.[am][mc4]");
    EACH (input, inputs)
        if (pattern_find(a, BOOTSTRAP_READS, *input) && stat(*input, &st) == 0 &&
            st.st_mtime > configure.st_mtime)
            return true;
    return false;
}

/* A link that leaves the tree would lead nowhere from the copy. */
static bool copy_contents(struct copier *c, const char *from, const char *to, bool is_link,
                          struct diag *d)
{
    const char *target = is_link ? path_real(c->arena, from) : NULL;
    if (!target || path_within(target, c->plan->node->working_tree))
        return tree_copy(from, to, d);
    return symlink(target, to) == 0 || diag_errno(d, "cannot write %s", to);
}

/* The first copy keeps the files' times, by which generated ones are up to date. What the developer
 * has compiled is at first made old, so that it is compiled again with the recipe's flags; and if
 * it was, the build's own stays. */
static bool copy_file(struct copier *c, const struct tree_file *file, struct diag *d)
{
    const char *from = tree_path(c, file),
               *to = path_join(c->arena, c->plan->unpack_dir, file->path);
    struct timespec time = c->known ? (struct timespec){.tv_nsec = UTIME_NOW} : file->st.st_mtim;
    if (S_ISDIR(file->st.st_mode))
        return (fs_is_dir(to) || tree_remove(to, d)) && fs_make_dirs(to, d);
    if (is_compiled(from) && !known_stamp(c, file->path, false))
        time = (struct timespec){.tv_sec = 1};
    return tree_remove(to, d) && copy_contents(c, from, to, S_ISLNK(file->st.st_mode), d) &&
           (utimensat(AT_FDCWD, to, (struct timespec[]){time, time}, AT_SYMLINK_NOFOLLOW) == 0 ||
            diag_errno(d, "cannot write %s", to));
}

/* A build may ask git for its version. It gets a repository of its own, which borrows the
 * developer's objects and can change nothing there. If git cannot make one, the build will say what
 * it lacks. */
static bool lend_history(struct arena *a, const struct plan *plan, struct diag *d)
{
    const char *tree = plan->node->working_tree, *own = path_join(a, plan->unpack_dir, ".git");
    struct diag ignored = {.arena = a};
    struct git outside = {.arena = a, .diag = &ignored},
               inside = {.arena = a, .dir = plan->unpack_dir, .diag = &ignored};
    if (!tree_remove(own, d))
        return false;
    if (!fs_exists(path_join(a, tree, ".git")))
        return true;
    bool made = GIT(&outside, "clone", "--quiet", "--shared", "--bare", "--", tree, own) &&
                GIT(&inside, "config", "core.bare", "false") && GIT(&inside, "reset", "--quiet");
    return made || tree_remove(own, d);
}

bool working_copy_update(struct arena *a, const struct plan *plan, const char *root, struct diag *d)
{
    struct copier c;
    json_t *now = json_object();
    bool ok = start(&c, a, plan, root, d) && fs_make_dirs(plan->unpack_dir, d);
    EACH (file, c.files) {
        if (str_eq(known_stamp(&c, file->path, false), file->stamp)) {
            json_object_set(now, file->path, json_object_get(c.known, file->path));
        } else if (!c.known || !build_has_written(&c, file)) {
            ok = ok && copy_file(&c, file, d);
            json_object_set_new(now, file->path,
                                json_pack("[s, s]", file->stamp, copy_stamp(&c, file->path)));
        } else {
            json_object_set_new(now, file->path, json_pack("[s, s]", file->stamp, ""));
        }
    }
    /* A folder stays, since the build may have files of its own there. */
    for (void *i = json_object_iter(c.known); ok && i; i = json_object_iter_next(c.known, i))
        if (!json_object_get(now, json_object_iter_key(i)))
            unlink(path_join(a, plan->unpack_dir, json_object_iter_key(i)));
    json_decref(c.known);
    const char *text = json_compact(a, now);
    return ok && fs_replace(list_path(&c), text, strlen(text), d) && lend_history(a, plan, d);
}
