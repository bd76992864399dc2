#include "build/file_steps.h"

#include "util/fs.h"
#include "util/pattern.h"
#include "util/tree.h"

#include <fcntl.h>
#include <stdio.h>

enum { LARGEST_EDIT = 64 << 20 };

static bool check_inside(struct arena *a, const struct plan *plan, const char *path, struct diag *d)
{
    const char *dir = path_dir(a, path), *real;
    while (!(real = path_real(a, dir)))
        dir = path_dir(a, dir);
    real = path_absolute(a, real, str_fmt(a, ".%s", path + strlen(dir) - str_eq(dir, "/")));
    if (path_within(real, path_real_or_same(a, plan->stage)) ||
        path_within(real, path_real_or_same(a, plan->node->install.prefix)))
        return true;
    return diag_fail(d, "%s is outside the build's source and prefix", real);
}

/* The file keeps its time, or make would want to remake a generated file's own outputs. */
static bool edit_file(struct arena *a, const struct step *step, const char *path, bool *edited,
                      struct diag *d)
{
    struct buf text = {.arena = a};
    struct stat st;
    if (lstat(path, &st) != 0 || !S_ISREG(st.st_mode))
        return true;
    if (!fs_read(path, LARGEST_EDIT, &text, d))
        return false;
    bool binary = strlen(buf_text(&text)) != text.n;
    const char *result = binary ? NULL : pattern_replace(a, step->match, step->replace, text.bytes);
    if (!result)
        return true;
    *edited = true;
    if (!fs_replace(path, result, strlen(result), d))
        return false;
    const struct timespec times[] = {st.st_atim, st.st_mtim};
    return (chmod(path, st.st_mode & 07777) == 0 && utimensat(AT_FDCWD, path, times, 0) == 0) ||
           diag_errno(d, "cannot write %s", path);
}

/* Several files, or a `to` that ends in a slash or is a folder, go inside it. */
static bool transfer(struct arena *a, const struct plan *plan, const struct action *action,
                     const char *from, struct diag *d)
{
    const struct step *step = &action->step;
    const char *to = path_join(a, action->to_dir, step->to);
    if (str_ends(to, "/") || strpbrk(step->text, "*?[") || (fs_is_dir(to) && !fs_is_dir(from)))
        to = path_join(a, to, path_base(from));
    if (!check_inside(a, plan, path_join(a, to, "."), d) || !fs_make_dirs(path_dir(a, to), d))
        return false;
    if (step->kind == STEP_COPY)
        return tree_copy(from, to, d);
    return rename(from, to) == 0 || diag_errno(d, "cannot move %s to %s", from, to);
}

bool file_step_run(struct arena *a, const struct plan *plan, const struct action *action,
                   struct diag *d)
{
    const struct step *step = &action->step;
    if (step->kind == STEP_MKDIR) {
        const char *path = path_join(a, action->dir, step->text);
        return check_inside(a, plan, path, d) && fs_make_dirs(path, d);
    }
    strs paths = tree_glob(a, action->dir, step->text);
    bool done = false;
    EACH (path, paths) {
        if (step->kind != STEP_COPY && !check_inside(a, plan, *path, d))
            return false;
        bool ok = step->kind == STEP_EDIT     ? edit_file(a, step, *path, &done, d)
                  : step->kind == STEP_REMOVE ? tree_remove(*path, d)
                                              : transfer(a, plan, action, *path, d);
        if (!ok)
            return false;
        done |= step->kind != STEP_EDIT;
    }
    if (done || step->optional || step->kind == STEP_REMOVE)
        return true;
    if (paths.n)
        diag_fail(d, "nothing in %s matches `%s`", step->text, step->match);
    else
        diag_fail(d, "there is no %s in %s", step->text, action->dir);
    return diag_hint(d, "if that can be right, mark the step at %s:%u `optional: true`",
                     step->loc.file, step->loc.line);
}
