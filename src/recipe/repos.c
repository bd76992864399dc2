#include "recipe/repos.h"

#include "recipe/load.h"
#include "util/diag.h"
#include "util/fs.h"

#include <ctype.h>

provider_orders repos_read_providers(struct reader *r, const struct yaml *map)
{
    provider_orders orders = {0};
    yaml_nodes lists = read_map(r, map);
    EACH (list, lists)
        PUSH(r->arena, orders, {(*list)->key->text, read_texts(r, *list), (*list)->loc});
    return orders;
}

static struct host_fact read_host_fact(struct reader *r, const struct yaml *list)
{
    struct host_fact fact = {.name = list->key->text};
    yaml_nodes nodes = read_list(r, list);
    EACH (node, nodes) {
        const struct yaml *value;
        read_keys(r, *node, "env program file run match value");
        struct host_rule rule = {.kind = read_one_of(r, *node, "env program file run", &value)};
        rule.words = read_texts(r, value);
        rule.match = str_or(load_pattern(r, read_key(*node, "match")), "^.*");
        rule.value = read_text(r, read_key(*node, "value"));
        if (!rule.words.n)
            read_fail(r, *node, "this rule names nothing to look at");
        PUSH(r->arena, fact.rules, rule);
    }
    return fact;
}

static const struct host_fact *find_host_fact(const struct repos *repos, const char *name)
{
    for (size_t i = 0; i <= repos->list.n; i++) {
        const struct repo *repo = i < repos->list.n ? &repos->list.at[i] : &repos->builtin;
        EACH (fact, repo->host_facts)
            if (str_eq(fact->name, name))
                return fact;
    }
    return NULL;
}

bool repos_define_host_fact(const struct repos *repos, const char *name)
{
    return find_host_fact(repos, name);
}

void repos_check_host_fact(const struct repos *repos, const char *name, const char *value,
                           struct diag *d)
{
    const struct host_fact *fact = find_host_fact(repos, name);
    if (!fact) {
        diag_warn(d, "the configuration sets the host fact `%s`, which no repo.yaml defines", name);
        return;
    }
    strs values = STRS(d->arena, "none");
    bool open = !fact->rules.n;
    EACH (rule, fact->rules) {
        open |= !rule->value;
        strs_add_once(d->arena, &values, str_or(rule->value, "none"));
    }
    if (!strs_has(values, value) && (!open || suggest_nearest(d->arena, value, values).n))
        diag_warn(d, "the configuration sets the host fact `%s` to `%s`; its known values are %s",
                  name, value, strs_phrase(d->arena, values, "and", 12));
}

static bool open_repo(struct arena *a, const char *dir, const char *name, struct repo *out,
                      struct diag *d)
{
    const char *path = path_join(a, dir, "repo.yaml");
    const struct yaml *document;
    *out = (struct repo){.dir = dir, .name = name};
    if (!fs_is_dir(dir))
        return diag_input(d, "the recipe repository %s is not a folder", dir);
    if (!fs_exists(path))
        return true;
    if (!yaml_load(a, path, &document, d))
        return false;
    struct reader r = {.arena = a, .diag = d};
    read_format(&r, document, 1);
    read_keys(&r, document, "format providers compilers host");
    yaml_nodes host = read_map(&r, read_key(document, "host"));
    EACH (list, host)
        PUSH(a, out->host_facts, read_host_fact(&r, *list));
    out->providers = repos_read_providers(&r, read_key(document, "providers"));
    out->compilers = read_texts(&r, read_key(document, "compilers"));
    return !r.failed;
}

bool repos_open(struct arena *a, strs dirs, const char *builtin_dir, const char *cache_dir,
                struct repos *out, struct diag *d)
{
    *out = (struct repos){.arena = a, .cache_dir = cache_dir};
    if (builtin_dir && !open_repo(a, builtin_dir, "builtin", &out->builtin, d))
        return false;
    EACH (dir, dirs) {
        struct repo repo = out->builtin;
        if (!str_eq(*dir, "builtin") && !open_repo(a, *dir, path_base(*dir), &repo, d))
            return false;
        if (!repo.dir) {
            diag_fail(d, "cannot find the recipes that come with hpcpkg");
            return diag_hint(
                d, "run it from its build folder, or put it in place with `make install`");
        }
        EACH (earlier, out->list)
            PUSH(a, earlier->later, repo.dir);
        PUSH(a, out->list, repo);
    }
    return true;
}

bool repo_load(struct arena *a, const struct repo *repo, const char *name,
               const struct recipe **out, struct diag *d)
{
    return recipe_load_over(a, recipe_path(a, repo->dir, name),
                            &(struct recipe_search){.later = repo->later}, out, d);
}

const struct repo *repos_holder(const struct repos *repos, const char *name)
{
    EACH (repo, repos->list)
        if (spec_is_name(name) && fs_exists(recipe_path(repos->arena, repo->dir, name)))
            return repo;
    return NULL;
}

const struct recipe *repos_amend(const struct repos *repos, const struct recipe *recipe)
{
    return recipe && repos->amend ? repos->amend(repos->context, recipe) : recipe;
}

bool repos_find_in(struct repos *repos, const struct repo *repo, const char *name,
                   const struct recipe **out, struct diag *d)
{
    const char *path = recipe_path(repos->arena, repo->dir, name);
    struct stat st;
    *out = NULL;
    bool exists = spec_is_name(name) && stat(path, &st) == 0;
    if (repo->index && !repo_index_agrees(repo->index, name, exists ? &st : NULL))
        repos->index_is_stale = true;
    if (!exists || (*out = map_get(&repos->loaded, path)))
        return true;
    if (!repo_load(repos->arena, repo, name, out, d))
        return false;
    map_put(repos->arena, &repos->loaded, path, *out = repos_amend(repos, *out));
    return true;
}

bool repos_find(struct repos *repos, const char *name, const struct recipe **out, struct diag *d)
{
    *out = NULL;
    EACH (repo, repos->list)
        if (!*out && !repos_find_in(repos, repo, name, out, d))
            return false;
    return true;
}

/* `ucx-1` and `ucx-cuda` are often a known name with a version or a variant run on. */
static bool hint_missing_sign(struct repos *repos, const char *name, struct diag *d)
{
    for (const char *dash = strchr(name, '-'); dash; dash = strchr(dash + 1, '-')) {
        const char *head = str_ndup(d->arena, name, (size_t)(dash - name));
        const struct recipe *recipe = repos_find_or_null(repos, head);
        if (!recipe)
            continue;
        bool version = isdigit((unsigned char)dash[1]);
        if (version || recipe_variant(recipe, dash + 1)) {
            diag_hint(d, "did you mean `%s%c%s`?", head, version ? '@' : '~', dash + 1);
            return true;
        }
    }
    return false;
}

const struct recipe *repos_find_or_null(struct repos *repos, const char *name)
{
    const struct recipe *recipe;
    return repos_find(repos, name, &recipe, &(struct diag){.arena = repos->arena}) ? recipe : NULL;
}

bool repos_need(struct repos *repos, const char *name, const struct recipe **out, struct diag *d)
{
    if (!repos_find(repos, name, out, d))
        return false;
    if (*out)
        return true;
    diag_input(d, "no package is called `%s`", name);
    EACH (repo, repos->list)
        if (fs_is_dir(path_join(d->arena, repo->dir, name)))
            return diag_note(d, "%s/%s has no file called " RECIPE_FILE, repo->dir, name);
    strs known = repos_names(d->arena, repos);
    bool indexed = true;
    EACH (repo, repos->list)
        if (repo->index)
            repo_index_subjects(d->arena, repo->index, FACT_PROVIDES, &known);
        else
            indexed = false;
    facts broken = indexed ? repos_facts(d->arena, repos, FACT_BROKEN, "") : (facts){0};
    if (broken.n)
        diag_note(d, "a recipe that does not load may provide it, such as %s: %s",
                  broken.at[0].owner, broken.at[0].value);
    if (!hint_missing_sign(repos, name, d))
        diag_suggest(d, name, known, NULL);
    return d->hints.n ? false : diag_hint(d, "`hpcpkg list` shows the packages that there are");
}

strs repo_names(struct arena *a, const struct repo *repo)
{
    strs entries, names = {0};
    struct diag ignored = {.arena = a};
    fs_list(a, repo->dir, &entries, &ignored);
    EACH (entry, entries)
        if (spec_is_name(*entry) && fs_exists(recipe_path(a, repo->dir, *entry)))
            PUSH(a, names, *entry);
    return names;
}

strs repos_names(struct arena *a, const struct repos *repos)
{
    strs names = {0};
    struct map seen = {0};
    EACH (repo, repos->list) {
        strs own = repo_names(a, repo);
        EACH (name, own)
            if (map_add(a, &seen, *name))
                PUSH(a, names, *name);
    }
    strs_sort(names);
    return names;
}

const char *repos_place(struct arena *a, const struct repos *repos, struct loc loc)
{
    struct loc shown = loc;
    EACH (repo, repos->list)
        if (path_within(loc.file, repo->dir) &&
            (str_ends(loc.file, "/" RECIPE_FILE) || str_ends(loc.file, "/" SPELLINGS_FILE) ||
             strstr(loc.file, "/" INCLUDE_DIR "/")))
            shown.file = str_fmt(a, "%s%s", repo->name, loc.file + strlen(repo->dir));
    return loc_text(a, shown);
}

bool repos_open_index(struct repos *repos, struct diag *d)
{
    EACH (repo, repos->list)
        if (!repo->index && !repo_index_open(repos->arena, repo->dir, repo->later, repos->cache_dir,
                                             &repo->index, d))
            return false;
    return true;
}

bool repos_refresh(struct repos *repos, bool *changed, struct diag *d)
{
    *changed = false;
    if (!repos_open_index(repos, d))
        return false;
    EACH (repo, repos->list)
        if (!repo_index_refresh(repo->index, changed, d))
            return false;
    return true;
}

static const struct repo *indexed_holder(const struct repos *repos, const char *name)
{
    EACH (repo, repos->list)
        if (repo_index_has(repo->index, name))
            return repo;
    return NULL;
}

bool repos_indexed(const struct repos *repos, const char *name)
{
    return indexed_holder(repos, name);
}

facts repos_facts(struct arena *a, const struct repos *repos, enum fact_kind kind,
                  const char *subject)
{
    facts found = {0};
    EACH (repo, repos->list) {
        size_t kept = found.n;
        repo_index_facts(a, repo->index, kind, subject, &found);
        for (size_t i = kept; i < found.n; i++)
            if (repo == repos->list.at || indexed_holder(repos, found.at[i].owner) == repo)
                found.at[kept++] = found.at[i];
        found.n = kept;
    }
    return found;
}

strs repos_providers(struct arena *a, const struct repos *repos, const char *virtual)
{
    strs names = {0};
    facts found = repos_facts(a, repos, FACT_PROVIDES, virtual);
    EACH (fact, found)
        PUSH(a, names, fact->owner);
    strs_sort(names);
    return names;
}
