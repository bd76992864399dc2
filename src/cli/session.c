#include "cli/session.h"

#include "config/aliases.h"
#include "graph/diff.h"
#include "graph/match.h"
#include "host/platform.h"
#include "recipe/aliases.h"
#include "stack/lock.h"
#include "store/paths.h"
#include "store/permissions.h"
#include "store/tenure.h"
#include "util/cache.h"
#include "util/fs.h"

#include <stdlib.h>

/* Beside an installed program, or at the top of the checkout that it was built in. */
static const char *find_builtin_recipes(struct arena *a)
{
    static const char *const places[] = {"../share/hpcpkg/recipes", "../recipes", "../../recipes"};
    const char *self = path_real(a, "/proc/self/exe");
    for (size_t i = 0; self && i < COUNT(places); i++) {
        const char *dir = path_absolute(a, path_dir(a, self), places[i]);
        if (fs_exists(path_join(a, dir, "repo.yaml")))
            return dir;
    }
    return NULL;
}

static bool find_root(struct session *s)
{
    const char *root = s->call.options[OPT_ROOT], *home = getenv("HOME");
    if (!root)
        root = getenv("HPCPKG_ROOT");
    if ((!root || !*root) && (!home || !*home))
        return diag_input(s->diag, "HOME is not set, so give a root with --root or HPCPKG_ROOT");
    s->root = path_absolute(s->arena, NULL, root && *root ? root : "~/.local/share/hpcpkg");
    return true;
}

static bool read_config(struct session *s)
{
    struct arena *a = s->arena;
    const char *const optional[] = {"/etc/hpcpkg/config.yaml", root_path(a, s->root, ROOT_CONFIG)};
    config_init(a, &s->config);
    for (size_t i = 0; i < COUNT(optional); i++)
        if (fs_exists(optional[i]) && !config_merge_file(a, &s->config, optional[i], s->diag))
            return false;
    if (given(s, OPT_FILE) && !stack_file_read(a, path_absolute(a, NULL, s->call.options[OPT_FILE]),
                                               &s->config, &s->stack, s->diag))
        return false;
    return !given(s, OPT_CONFIG) ||
           config_merge_file(a, &s->config, path_absolute(a, NULL, s->call.options[OPT_CONFIG]),
                             s->diag);
}

bool session_open(struct session *s, enum command_needs needs)
{
    struct arena *a = s->arena;
    if (needs == NEEDS_NOTHING)
        return true;
    if (!find_root(s) || !read_config(s))
        return false;
    if (!s->call.command->takes_command) /* the user's own command keeps the user's umask */
        permissions_set_umask(&s->config.store.permissions);
    if (!repos_open(a, s->config.repos, find_builtin_recipes(a),
                    cache_dir(a, root_path(a, s->root, ROOT_CACHE)), &s->repos, s->diag))
        return false;
    config_apply_aliases(a, &s->repos, &s->config);
    s->stack.specs = aliases_apply_to_each(a, &s->repos, s->stack.specs);
    host_open(a, &s->repos, &s->config, &s->host);
    s->sources = (struct sources){.arena = a,
                                  .cache = root_path(a, s->root, ROOT_DOWNLOADS),
                                  .mirrors = s->config.mirrors,
                                  .ca_file = s->config.ca_file,
                                  .offline = given(s, OPT_OFFLINE)};
    return needs == NEEDS_RECIPES ||
           store_open(a, s->root, s->host.os, &s->config.store, &s->store, s->diag);
}

void session_close(struct session *s)
{
    host_close(&s->host);
    caches_close(&s->caches);
    store_close(&s->store);
}

bool session_spec(struct session *s, struct spec *out)
{
    size_t skipped = s->call.command->before_specs;
    strs words = {.at = s->call.words.at + skipped, .n = s->call.words.n - skipped};
    if (!spec_parse(s->arena, spec_join_words(s->arena, words), out, s->diag))
        return false;
    *out = aliases_apply(s->arena, &s->repos, out, NULL);
    return true;
}

bool session_installer(struct session *s, struct observer observer, struct installer *out)
{
    const char *text = s->call.options[OPT_JOBS];
    char *end = NULL;
    long jobs = text ? strtol(text, &end, 10) : (long)platform_cpu_count(s->arena);
    if (text && (*end || jobs < 1 || jobs > CONFIG_MOST_JOBS))
        return diag_input(s->diag, "-j takes a number from 1 to %d, not `%s`", CONFIG_MOST_JOBS,
                          text);
    *out =
        (struct installer){.arena = s->arena,
                           .store = &s->store,
                           .sources = &s->sources,
                           .host = &s->host,
                           .caches = &s->caches,
                           .config = &s->config,
                           .observer = observer,
                           .jobs = (unsigned)jobs,
                           .keep_going = given(s, OPT_KEEP_GOING),
                           .tests = given(s, OPT_TEST),
                           .resume = given(s, OPT_RESUME),
                           .contained = !given(s, OPT_NO_SANDBOX) && !s->config.store.sandbox.off,
                           .may_join_make = !text};
    return true;
}

recipes session_recipes(struct session *s)
{
    strs names = repos_names(s->arena, &s->repos), known = host_compiler_names(&s->host);
    recipes all = {0};
    EACH (name, known)
        strs_add_once(s->arena, &names, *name);
    strs_sort(names);
    EACH (name, names) {
        struct diag d = {.arena = s->arena};
        const struct recipe *recipe = host_compiler_recipe(&s->host, *name);
        if (!recipe && !repos_find(&s->repos, *name, &recipe, &d))
            diag_warn(s->diag, "the recipe for %s is left out: %s", *name, diag_line(&d));
        else if (recipe)
            PUSH(s->arena, all, recipe);
    }
    return all;
}

static nodes matches_among(struct session *s, const struct spec *query, bool broken,
                           nodes (*select)(struct store *, const char *, bool))
{
    size_t roots = 0;
    EACH (term, query->terms)
        roots += !term->caret;
    /* Most queries name one package, and then the rest of the store need not be read. */
    const char *name = roots == 1 && !query->terms.at[0].caret ? query->terms.at[0].name : NULL;
    nodes all = select(&s->store, name, broken), found = {0};
    if (name && !all.n)
        all = select(&s->store, NULL, broken);
    struct spec own = *query;
    EACH (node, all) {
        /* A query with no name speaks of each package in turn, and so may use its aliases. */
        if (!name && (node == all.at || !str_eq(node[-1]->name, (*node)->name)))
            own = aliases_apply(s->arena, &s->repos, query, (*node)->name);
        if (node_satisfies(s->arena, *node, &own))
            PUSH(s->arena, found, *node);
    }
    return found;
}

nodes session_all_matches(struct session *s, const struct spec *query)
{
    return matches_among(s, query, false, store_usable);
}

nodes session_matches(struct session *s, const struct spec *query, bool broken)
{
    if (!broken)
        return tenure_in_force(&s->store, session_all_matches(s, query));
    nodes own = matches_among(s, query, true, store_installs);
    return own.n || !query->terms.n ? own : session_matches(s, query, false);
}

/* What tells one match from the others: its own spec, and the dependencies that differ. */
static const char *distinguish(struct arena *a, const struct node *node, nodes matches)
{
    struct buf b = {.arena = a};
    buf_fmt(&b, "/%.*s  %s", SHORT_HASH, node->hash, node_text(a, node));
    EACH (edge, node->deps) {
        bool differs = false;
        EACH (other, matches) {
            const struct edge *theirs = node_edge(*other, edge->node->name);
            differs |= str_eq((*other)->name, node->name) &&
                       (!theirs || !str_eq(theirs->node->hash, edge->node->hash));
        }
        if (differs)
            buf_fmt(&b, " ^%s", node_id(a, edge->node));
    }
    if (node->here->is_broken)
        buf_add(&b, "  # broken");
    return buf_text(&b);
}

static void note_differences(nodes matches, struct diag *d)
{
    enum { MOST = 8 };
    if (!str_eq(matches.at[0]->name, matches.at[matches.n - 1]->name))
        return;
    strs found = nodes_differ_in(d->arena, matches);
    diag_note(d, "they differ in %s",
              found.n ? strs_phrase(d->arena, found, "and", MOST)
                      : "how they were built: the recipe, the site's `args` or a build tool");
}

bool session_need_one(struct session *s, const struct spec *query, nodes matches)
{
    struct arena *a = s->arena;
    const char *text = spec_text(a, query), *name = query->terms.n ? query->terms.at[0].name : NULL;
    if (matches.n == 1)
        return true;
    if (matches.n) {
        diag_input(s->diag, "`%s` fits %zu installs", text, matches.n);
        EACH (node, matches)
            diag_note(s->diag, "%s", distinguish(a, *node, matches));
        note_differences(matches, s->diag);
        return diag_hint(s->diag, "name one by its hash, as in `/%.*s`", SHORT_HASH,
                         matches.at[0]->hash);
    }
    nodes others = name ? store_usable(&s->store, name, false) : (nodes){0};
    const struct recipe *recipe = NULL;
    if (name && !others.n && repos_open_index(&s->repos, s->diag) &&
        !repos_providers(a, &s->repos, name).n && !repos_need(&s->repos, name, &recipe, s->diag))
        return false;
    diag_fail(s->diag, "no install fits `%s`", text);
    EACH (node, others)
        diag_note(s->diag, "there is %s", distinguish(a, *node, others));
    return false;
}

bool session_one_install(struct session *s, const struct node **out)
{
    struct spec query;
    if (!session_spec(s, &query))
        return false;
    nodes matches = session_matches(s, &query, false);
    if (!session_need_one(s, &query, matches) || !matches.n)
        return false;
    *out = matches.at[0];
    return true;
}

bool session_named_installs(struct session *s, bool in_force, nodes *out)
{
    struct spec query;
    struct map seen = {0};
    if (!session_spec(s, &query))
        return false;
    if (!query.terms.n)
        return diag_input(s->diag, "no package was named");
    spec_list roots = spec_roots(s->arena, &query);
    EACH (one, roots) {
        nodes matches = session_matches(s, one, true);
        if (in_force && !given(s, OPT_ALL))
            matches = tenure_in_force(&s->store, matches);
        if (!(matches.n && given(s, OPT_ALL)) && !session_need_one(s, one, matches))
            return matches.n ? diag_hint(s->diag, "or %s them all, with --all",
                                         in_force ? "mark" : "remove")
                             : false;
        EACH (node, matches)
            if (map_add(s->arena, &seen, (*node)->hash))
                PUSH(s->arena, *out, *node);
    }
    return true;
}

bool session_stack_roots(struct session *s, const struct want **want, nodes *out)
{
    struct wants wants;
    struct locked_stack stack = {0};
    if (!wants_read(s->arena, s->root, &wants, s->diag))
        return false;
    *want = wants_get(&wants, (struct wanter){WANTER_STACK, s->stack.path});
    bool known = (*want)->installs.n || (*want)->dropped.n;
    if (!s->stack.lock_path)
        return known || diag_input(s->diag, "there is no file %s, and no install is that stack's",
                                   s->stack.path);
    bool resolves = given(s, OPT_LOCKED) || (!known && !fs_exists(s->stack.lock_path));
    bool ok = resolves ? session_resolve(s, &stack.graph)
                       : !fs_exists(s->stack.lock_path) ||
                             lock_file_read(s->arena, s->stack.lock_path, &stack, s->diag);
    *out = stack.graph.roots;
    return ok;
}
