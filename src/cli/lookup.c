#include "cli/lookup.h"

#include "cli/how_to_use.h"
#include "graph/diff.h"
#include "graph/match.h"
#include "recipe/aliases.h"
#include "stack/lockfile.h"
#include "store/externals.h"
#include "store/lifecycle.h"
#include "store/profiles.h"
#include "util/fs.h"

static nodes matches_among(struct session *s, const struct spec *query, bool own_only)
{
    size_t roots = 0;
    EACH (term, query->terms)
        roots += !term->caret;
    /* Most queries are about one package, and then the rest of the store need not be read. */
    const struct term *only = roots == 1 && !query->terms.at[0].caret ? query->terms.at : NULL;
    const char *name = only ? only->name : NULL;
    nodes all = store_candidates(&s->store, only, own_only), found = {0};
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

nodes lookup_whole(struct session *s, const struct spec *query)
{
    return matches_among(s, query, false);
}

nodes lookup_in_force(struct session *s, const struct spec *query)
{
    return lifecycle_best(&s->store, lookup_whole(s, query), lifecycle_for_short_names);
}

static bool is_usable_copy(struct session *s, const struct node *node)
{
    if (!node->external || !s->call.command->of_host_copies)
        return false;
    struct layout layout = written_layout(s);
    return layout_takes_host_copy(&layout, node);
}

static nodes copies_among(struct session *s, const struct spec *query, nodes list)
{
    nodes found = {0};
    EACH (node, list)
        if (node_satisfies(s->arena, *node, query) && is_usable_copy(s, *node))
            PUSH(s->arena, found, *node);
    return found;
}

/* Those that were asked for; else those that installs use; else the one that a build would take. */
static nodes host_copies(struct session *s, const struct spec *query)
{
    if (!s->call.command->of_host_copies || query->terms.n != 1)
        return (nodes){0};
    const struct term *term = query->terms.at;
    nodes found = copies_among(s, query, externals_asked_for(&s->store));
    if (!found.n && (term->name || term->hash))
        found = copies_among(s, query,
                             term->hash ? store_by_hash_prefix(&s->store, term->hash)
                                        : store_by_name(&s->store, term->name));
    if (found.n || !term->name ||
        !host_externals_named(&s->host, term->name, &found, &(struct diag){.arena = s->arena}))
        return found;
    found = copies_among(s, query, found);
    found.n = found.n ? 1 : 0;
    return found;
}

static nodes in_force_or_hosts(struct session *s, const struct spec *query)
{
    nodes installs = lookup_in_force(s, query);
    return installs.n ? installs : host_copies(s, query);
}

/* Also those of the stacks that do not have the root's short names. */
static nodes any_in_force_or_hosts(struct session *s, const struct spec *query)
{
    nodes installs = lifecycle_best(&s->store, lookup_whole(s, query), lifecycle_of);
    return installs.n ? installs : host_copies(s, query);
}

/* All of this root's that fit, whole or not; an upstream's only if none here does. */
static nodes own_first(struct session *s, const struct spec *query)
{
    nodes own = matches_among(s, query, true);
    own = own.n ? own : lookup_in_force(s, query);
    return own.n ? own : copies_among(s, query, externals_asked_for(&s->store));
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
    if (node->external)
        buf_fmt(&b, "  # the host's, in %s", node->external);
    if (node->install.is_broken)
        buf_add(&b, "  # broken");
    return buf_text(&b);
}

static void note_differences(nodes matches, struct diag *d)
{
    enum { MOST = 8 };
    if (matches.at[0]->external || !str_eq(matches.at[0]->name, matches.at[matches.n - 1]->name))
        return;
    strs found = nodes_differ_in(d->arena, matches);
    diag_note(d, "they differ in %s",
              found.n ? strs_phrase(d->arena, found, "and", MOST)
                      : "how they were built: the recipe, the site's `args` or a build tool");
}

bool lookup_need_one(struct session *s, const struct spec *query, nodes matches)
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

static bool take_one(struct session *s, const struct spec *query, nodes matches,
                     const struct node **out)
{
    if (!lookup_need_one(s, query, matches) || !matches.n)
        return false;
    *out = matches.at[0];
    return true;
}

bool lookup_one(struct session *s, const struct node **out)
{
    struct spec query;
    return session_spec(s, &query) && take_one(s, &query, in_force_or_hosts(s, &query), out);
}

bool lookup_as_module(struct session *s, const struct spec *query, const struct node **out)
{
    nodes matches = lookup_whole(s, query);
    if (!matches.n)
        return take_one(s, query, host_copies(s, query), out);
    if (matches.n > 1 && store_profiles(&s->store)->notes.n) {
        struct layout layout = written_layout(s);
        matches = module_in_force(&layout, matches);
    }
    return take_one(s, query, lifecycle_best(&s->store, matches, lifecycle_for_short_names), out);
}

static void add_each_once(struct arena *a, struct map *seen, nodes more, nodes *out)
{
    EACH (node, more)
        if (map_add(a, seen, (*node)->hash))
            PUSH(a, *out, *node);
}

/* Fails if one of the specs fits nothing. */
static bool gather(struct session *s, const struct spec *query,
                   nodes (*find)(struct session *, const struct spec *), nodes *out)
{
    struct map seen = {0};
    spec_list roots = spec_roots(s->arena, query);
    EACH (root, roots) {
        nodes matches = find(s, root);
        if (!matches.n)
            return lookup_need_one(s, root, matches);
        add_each_once(s->arena, &seen, matches, out);
    }
    return true;
}

static bool read_names(struct session *s, struct spec *out)
{
    return session_spec(s, out) && (out->terms.n || diag_input(s->diag, "no package was named"));
}

static bool roots_in_store(struct session *s, const struct profile *stack, nodes *out)
{
    strs of_stack = roots_all(s->arena, stack->roots);
    EACH (hash, of_stack) {
        if (!store_get(&s->store, *hash))
            return diag_fail(s->diag, "/%.*s of the stack is not installed, or lacks what it needs",
                             SHORT_HASH, *hash);
        PUSH(s->arena, *out, store_get(&s->store, *hash));
    }
    store_sort(*out);
    return true;
}

static bool installs_of_stack(struct session *s, nodes *out)
{
    struct graph graph;
    if (s->named)
        return profile_need_live(s->named, s->diag) && roots_in_store(s, s->named, out);
    if (!session_resolve(s, &graph))
        return false;
    EACH (root, graph.roots) {
        if (is_usable_copy(s, *root))
            PUSH(s->arena, *out, *root);
        if ((*root)->install.state == NODE_EXTERNAL)
            continue;
        const struct node *install = store_get(&s->store, (*root)->hash);
        if (!install)
            return diag_fail(s->diag, "%s of the stack is not installed", node_id(s->arena, *root));
        PUSH(s->arena, *out, install);
    }
    return true;
}

bool lookup_every(struct session *s, nodes *out)
{
    struct spec query;
    if (names_a_stack(s))
        return installs_of_stack(s, out);
    return read_names(s, &query) && gather(s, &query, any_in_force_or_hosts, out);
}

bool lookup_to_use(struct session *s, nodes *out)
{
    struct spec all;
    if (names_a_stack(s))
        return installs_of_stack(s, out) &&
               (out->n || diag_input(s->diag, "the stack has only externals, and no install"));
    if (!read_names(s, &all))
        return false;
    spec_list queries = spec_roots(s->arena, &all);
    EACH (query, queries) {
        const struct node *install;
        if (!lookup_as_module(s, query, &install))
            return false;
        PUSH(s->arena, *out, install);
    }
    return true;
}

bool lookup_to_examine(struct session *s, const struct spec *query, nodes *out)
{
    if (!query->terms.n)
        *out = store_installs(&s->store, NULL, true);
    return gather(s, query, own_first, out);
}

bool lookup_to_judge(struct session *s, const struct spec *query, nodes *out)
{
    if (s->named) {
        nodes all = reach_of(&s->store,
                             profile_is_live(s->named) ? roots_all(s->arena, s->named->roots)
                                                       : s->named->partial.builds,
                             true)
                        .installs;
        EACH (node, all)
            if (!query->terms.n || node_satisfies(s->arena, *node, query))
                PUSH(s->arena, *out, *node);
        return true;
    }
    if (!lookup_to_examine(s, query, out))
        return false;
    if (!query->terms.n)
        PUSH_ALL(s->arena, *out, store_borrowed(&s->store));
    return true;
}

bool lookup_to_change(struct session *s, bool in_force, nodes *out)
{
    struct spec query;
    struct map seen = {0};
    if (!read_names(s, &query))
        return false;
    spec_list roots = spec_roots(s->arena, &query);
    EACH (one, roots) {
        nodes matches = own_first(s, one);
        if (in_force && !given(s, OPT_ALL))
            matches = lifecycle_best(&s->store, matches, lifecycle_for_short_names);
        if (!(matches.n && given(s, OPT_ALL)) && !lookup_need_one(s, one, matches)) {
            if (matches.n)
                diag_hint(s->diag, "or %s them all, with --all", in_force ? "mark" : "remove");
            return false;
        }
        add_each_once(s->arena, &seen, matches, out);
    }
    return true;
}

bool lookup_stack_roots(struct session *s, const struct profile **profile, nodes *out)
{
    const struct profiles *p;
    struct locked_stack stack = {0};
    if (!store_need_profiles(&s->store, &p, s->diag))
        return false;
    *profile = session_profile(s);
    bool known = *profile && (profile_is_live(*profile) || profile_holds_any(*profile));
    if (!s->stack.lockfile)
        return known || diag_input(s->diag, "there is no file %s, and no install is that stack's",
                                   s->stack.path);
    bool resolves = given(s, OPT_LOCKED) || (!known && !fs_exists(s->stack.lockfile));
    bool ok = resolves ? session_resolve(s, &stack.graph)
                       : !fs_exists(s->stack.lockfile) ||
                             lockfile_read(s->arena, s->stack.lockfile, &stack, s->diag);
    *out = stack.graph.roots;
    return ok;
}
