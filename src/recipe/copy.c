#include "recipe/copy.h"

#include "util/fs.h"
#include "util/reader.h"
#include "util/tree.h"
#include "util/url.h"

/* The addresses of advisories stay whole: they are for people to follow, and often have their
 * number in the query. */
static const struct yaml *without_logins(struct arena *a, const struct yaml *node, bool is_url,
                                         bool *changed)
{
    const char *key = node->key ? node->key->text : NULL;
    struct yaml *copy = NEW(a, struct yaml);
    if (str_eq(key, "advisories"))
        return node;
    is_url = key ? str_eq(key, "url") || str_eq(key, "git") : is_url;
    *copy = *node;
    copy->items = (yaml_nodes){0};
    EACH (item, node->items)
        PUSH(a, copy->items, without_logins(a, *item, is_url, changed));
    if (is_url && node->kind == YAML_TEXT && *node->text != '.')
        copy->text = url_for_display(a, node->text);
    *changed |= !str_eq(copy->text, node->text);
    return copy;
}

/* The recipe is written anew, as JSON: a login may be in a comment too, or be spelt with escapes.
 */
const char *recipe_public_text(struct arena *a, const char *path)
{
    const struct yaml *document;
    bool changed = false;
    if (!str_eq(path_base(path), RECIPE_FILE) ||
        !yaml_load(a, path, &document, &(struct diag){.arena = a}))
        return NULL;
    document = without_logins(a, document, false, &changed);
    return changed ? json_pretty(a, read_as_json(document, read_text_as_json)) : NULL;
}

static bool copy_file(const char *from, const char *to, struct diag *d)
{
    const char *text = recipe_public_text(d->arena, from);
    if (text)
        return fs_replace(to, text, strlen(text), d);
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
