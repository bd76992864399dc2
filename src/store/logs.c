#include "store/logs.h"

#include "store/paths.h"
#include "util/fs.h"

/* Whether a file called NAME-VERSION-HASH.log fits the name, versions and hash of a term. */
static bool names_log_of(struct arena *a, const char *file, const struct recipe *recipe,
                         const struct term *term)
{
    const char *rest = str_after(file, str_fmt(a, "%s-", recipe->name)), *dash = strrchr(file, '-');
    if (!rest || dash < rest || !str_ends(file, ".log"))
        return false;
    const struct release *release =
        recipe_release(recipe, str_ndup(a, rest, (size_t)(dash - rest)));
    return release && versions_contain(term->versions, release->version) &&
           str_starts(dash + 1, str_or(term->hash, ""));
}

const char *logs_latest(struct arena *a, const char *root, struct repos *repos,
                        const struct term *term)
{
    struct diag ignored = {.arena = a};
    const struct recipe *recipe;
    const char *dir = root_path(a, root, ROOT_LOGS), *latest = NULL;
    double latest_time = 0;
    strs files;
    if (!term->name || !repos_find(repos, term->name, &recipe, &ignored) || !recipe ||
        !fs_list(a, dir, &files, &ignored))
        return NULL;
    EACH (file, files) {
        const char *path = path_join(a, dir, *file);
        struct stat st;
        if (!names_log_of(a, *file, recipe, term) || stat(path, &st) != 0)
            continue;
        double time = (double)st.st_mtim.tv_sec + (double)st.st_mtim.tv_nsec / 1e9;
        if (time >= latest_time) {
            latest = path;
            latest_time = time;
        }
    }
    return latest;
}
