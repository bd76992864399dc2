#include "recipe/copy.h"

#include "util/fs.h"
#include "util/tree.h"

static bool copy_file(const char *from, const char *to, struct diag *d)
{
    return !fs_exists(from) ||
           (fs_make_dirs(path_dir(d->arena, to), d) &&
            (fs_is_dir(from) ? tree_copy(from, to, d) : fs_copy(from, to, 0666, d)));
}

/* Copies those of `paths` that lie in the folder `from`. */
static bool copy_within(struct arena *a, strs paths, const char *from, const char *to,
                        struct diag *d)
{
    EACH (path, paths)
        if (path_within(*path, from) &&
            !copy_file(*path, str_fmt(a, "%s%s", to, *path + strlen(from)), d))
            return false;
    return true;
}

bool recipe_copy(struct arena *a, const struct recipe *recipe, const struct archive *archive,
                 const char *repo, struct diag *d)
{
    strs files = recipe_files(a, recipe, archive);
    if (path_within(recipe->dir, repo))
        return true;
    EACH (dir, recipe->dirs)
        if (path_within(*dir, repo))
            return diag_fail(d, "%s extends a recipe in %s, which a copy of it would overwrite",
                             recipe->path, repo);
    EACH (dir, recipe->dirs) {
        const char *to = path_join(a, repo, path_base(*dir)), *tests = path_join(a, *dir, "tests");
        if (!copy_within(a, files, *dir, to, d) ||
            !copy_within(a, recipe->includes, path_join(a, path_dir(a, *dir), INCLUDE_DIR),
                         path_join(a, repo, INCLUDE_DIR), d) ||
            (fs_is_dir(tests) && !tree_copy(tests, path_join(a, to, "tests"), d)))
            return false;
        repo = path_join(a, to, BASE_DIR);
    }
    return true;
}
