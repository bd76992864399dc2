#include "recipe/copy.h"

#include "util/fs.h"
#include "util/tree.h"

static bool copy_file(const char *from, const char *to, struct diag *d)
{
    return !fs_exists(from) ||
           (fs_make_dirs(path_dir(d->arena, to), d) && fs_copy(from, to, 0666, d));
}

bool recipe_copy(struct arena *a, const struct recipe *recipe, const struct archive *archive,
                 const char *repo, struct diag *d)
{
    strs names = recipe_files(a, recipe, archive);
    EACH (name, names)
        if (!copy_file(path_join(a, recipe->dir, *name),
                       str_fmt(a, "%s/%s/%s", repo, recipe->name, *name), d))
            return false;
    EACH (path, recipe->includes)
        if (!copy_file(*path, str_fmt(a, "%s/" INCLUDE_DIR "/%s", repo, path_base(*path)), d))
            return false;
    const char *tests = path_join(a, recipe->dir, "tests");
    return !fs_is_dir(tests) || tree_copy(tests, str_fmt(a, "%s/%s/tests", repo, recipe->name), d);
}
