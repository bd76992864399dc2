/* Reads a recipe's file, and finds and reads those that it extends. */
#include "recipe/load.h"
#include "recipe/overlay.h"
#include "util/fs.h"

enum { LONGEST_CHAIN = 16 };

struct chain {
    struct reader reader;
    struct recipe_search *search;
    strs dirs, real_paths, spellings; /* of the files so far */
};

static bool has_recipe(struct chain *c, const char *repo, const char *name, const char **path)
{
    *path = recipe_path(c->reader.arena, repo, name);
    PUSH(c->reader.arena, c->search->consulted, *path);
    return fs_exists(*path);
}

/* A copy of a recipe holds its base. Otherwise that is in the first later repository to have it,
 * which is taken off `later` with those before it; or it is another recipe beside this one. */
static const char *find_base(struct chain *c, const char *dir, const struct yaml *node, strs *later)
{
    struct reader *r = &c->reader;
    const char *name = str_or(read_text(r, node), ""), *repo = path_dir(r->arena, dir), *path;
    if (!spec_is_name(name))
        read_fail(r, node, "`extends` takes the name of one recipe");
    if (r->failed)
        return NULL;
    if (has_recipe(c, path_join(r->arena, dir, BASE_DIR), name, &path))
        return path;
    for (size_t i = 0; i < later->n; i++)
        if (has_recipe(c, later->at[i], name, &path)) {
            *later = (strs){.at = later->at + i + 1, .n = later->n - i - 1};
            return path;
        }
    bool same = str_eq(name, path_base(dir));
    if (!same && has_recipe(c, repo, name, &path))
        return path;
    read_fail(r, node, "`extends` finds no recipe `%s` in a repository after %s%s", name, repo,
              same ? ", and to extend itself would be a loop" : "");
    diag_hint(r->diag,
              "under `repos`, list this repository before the one that has it, as in "
              "`repos: [%s, builtin]`",
              repo);
    return NULL;
}

static void refuse_loop(struct chain *c, const struct yaml *node, const char *path)
{
    struct reader *r = &c->reader;
    if (!strs_has(c->real_paths, path_real(r->arena, path)) ||
        !read_fail(r, node, "`extends` goes round in a loop"))
        return;
    EACH (dir, c->dirs)
        diag_note(r->diag, "%s/" RECIPE_FILE " extends", *dir);
    diag_note(r->diag, "%s", path);
}

/* What is wrong with one of them is told when the merged recipe is read. */
static yaml_nodes shared_parts(struct arena *a, const struct yaml *doc, strs dirs)
{
    yaml_nodes parts = {0},
               names = read_list(&(struct reader){.arena = a}, read_key(doc, "include"));
    EACH (name, names) {
        const struct yaml *part;
        if ((*name)->text && yaml_load(a, load_shared_path(a, dirs, *name, ".yaml"), &part,
                                       &(struct diag){.arena = a}))
            PUSH(a, parts, part);
    }
    return parts;
}

static const struct yaml *with_spellings(struct chain *c, const struct yaml *doc, const char *dir)
{
    struct reader *r = &c->reader;
    const char *path = path_join(r->arena, dir, SPELLINGS_FILE);
    const struct yaml *spellings = NULL;
    if (r->failed || !fs_exists(path))
        return doc;
    PUSH(r->arena, c->spellings, path);
    if (yaml_load(r->arena, path, &spellings, r->diag))
        read_keys(r, spellings, SPELLING_KEYS);
    else
        r->failed = true;
    return r->failed ? doc : overlay_join(r->arena, spellings, doc);
}

static const struct yaml *over_its_base(struct chain *c, const struct yaml *doc, strs later)
{
    struct reader *r = &c->reader;
    const char *dir = path_dir(r->arena, doc->loc.file);
    const struct yaml *extends = read_key(doc, "extends"), *base;
    PUSH(r->arena, c->dirs, dir);
    load_heading(r, doc);
    doc = with_spellings(c, doc, dir);
    if (extends && c->dirs.n == LONGEST_CHAIN)
        read_fail(r, extends, "`extends` makes a chain of more than the limit of %d recipes",
                  LONGEST_CHAIN);
    if (!extends || r->failed)
        return doc;
    PUSH(r->arena, c->real_paths, path_real(r->arena, doc->loc.file));
    const char *path = find_base(c, dir, extends, &later);
    if (path)
        refuse_loop(c, extends, path);
    if (r->failed || !yaml_load(r->arena, path, &base, r->diag)) {
        r->failed = true;
        return doc;
    }
    base = over_its_base(c, base, later);
    return r->failed ? doc
                     : overlay_apply(r->arena, base, shared_parts(r->arena, base, c->dirs), doc);
}

bool recipe_from_yaml(struct arena *a, const struct yaml *doc, struct recipe_search *search,
                      const struct recipe **out, struct diag *d)
{
    struct recipe_search alone = {0};
    struct chain c = {.reader = {.arena = a, .diag = d}, .search = search ? search : &alone};
    struct recipe *recipe = NEW(a, struct recipe);
    doc = over_its_base(&c, doc, c.search->later);
    recipe->dirs = c.dirs;
    if (!c.reader.failed)
        load_recipe(&c.reader, recipe, doc);
    /* An index watches only its own repository's shared YAML, and a failure may be for want of
     * any other shared file. */
    if (c.dirs.n > 1 || c.reader.failed)
        strs_extend(a, &c.search->consulted, recipe->includes);
    strs_extend(a, &c.search->consulted, c.reader.failed ? c.spellings : (strs){0});
    *out = recipe;
    return !c.reader.failed;
}

bool recipe_load_over(struct arena *a, const char *path, struct recipe_search *search,
                      const struct recipe **out, struct diag *d)
{
    const struct yaml *doc;
    return yaml_load(a, path, &doc, d) && recipe_from_yaml(a, doc, search, out, d);
}

bool recipe_load(struct arena *a, const char *path, const struct recipe **out, struct diag *d)
{
    return recipe_load_over(a, path, NULL, out, d);
}
