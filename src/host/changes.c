#include "host/changes.h"

#include "graph/drift.h"
#include "graph/identity.h"
#include "graph/prefix.h"
#include "graph/toolchain.h"
#include "host/compilers.h"
#include "host/detect.h"
#include "util/fs.h"

static struct host_change external_change(struct host *host, const struct node *was)
{
    struct host_change change = {.was = was, .path = was->external};
    nodes found = {0};
    host_externals_named(host, was->name, &found, &(struct diag){.arena = host->arena});
    bool prefix_is_gone = !fs_is_dir(was->external);
    EACH (each, found) {
        if (str_eq((*each)->hash, was->hash) && !prefix_is_gone)
            return (struct host_change){0};
        if (fs_is_dir((*each)->external) &&
            (!change.now || str_eq((*each)->external, was->external)))
            change.now = *each;
    }
    change.gone = prefix_is_gone || (was->install.program && fs_is_absent(was->install.program));
    return change;
}

static struct host_change compiler_change(struct host *host, const struct node *was)
{
    struct host_change change = {.was = was};
    nodes found = {0};
    host_compilers(host, &found, &(struct diag){.arena = host->arena});
    for (size_t i = LANG_COUNT; i-- > 0;)
        change.path = str_or(was->install.programs[i], change.path);
    change.gone = change.path && fs_is_absent(change.path);
    EACH (each, found) {
        if (compiler_same(*each, was) && !change.gone)
            return (struct host_change){0};
        if (!change.now && str_eq((*each)->name, was->name))
            change.now = *each;
    }
    /* One that was found through another PATH or configuration is as good as it was. */
    return change.gone || host_compiler_says_otherwise(host, was) ? change
                                                                  : (struct host_change){0};
}

struct host_change host_change_of(struct host *host, const struct node *was)
{
    const char *key = was->hash ? was->hash
                                : str_fmt(host->arena, "%s %s", node_label(host->arena, was),
                                          str_or(was->install.programs[LANG_C], ""));
    struct host_change *known = map_get(&host->changes, key);
    if (!known) {
        known = NEW(host->arena, struct host_change);
        *known = was->external ? external_change(host, was) : compiler_change(host, was);
        map_put(host->arena, &host->changes, key, known);
    }
    return *known;
}

const char *host_change_text(struct arena *a, const struct host_change *change)
{
    const struct node *was = change->was, *now = change->now;
    const char *instead = "";
    if (now)
        instead =
            str_fmt(a, "; now there is %s in %s",
                    now->external ? node_text(a, now) : node_label(a, now), now->install.prefix);
    if (now && now->external && str_eq(now->external, was->external) &&
        str_eq(node_text(a, now), node_text(a, was)))
        instead = "; it is declared with another `env`";
    return str_fmt(a, "the %s %s in %s %s%s", was->external ? "host's" : "compiler",
                   node_label(a, was), change->path,
                   change->gone            ? "is gone"
                   : now || !was->external ? "has changed"
                                           : "is no longer found or declared",
                   instead);
}

const struct node *host_update_of(struct host *host, const struct node *external)
{
    struct host_change change =
        external->external ? host_change_of(host, external) : (struct host_change){0};
    if (!change.now || change.gone)
        return NULL;
    /* The values of the old `env` may be withheld, but its hash still tells whether it is today's.
     */
    struct node before = *change.now;
    before.version = external->version;
    before.variants = external->variants;
    return str_eq(identity_hash(host->arena, &before), external->hash) ? change.now : NULL;
}

const struct node *host_edge_today(struct host *host, const struct edge *edge)
{
    const struct node *now = edge_only_runs(edge) ? host_update_of(host, edge->node) : NULL;
    return now ? now : edge->node;
}

bool host_update_suits(struct host *host, const struct node *node, const struct edge *edge)
{
    struct arena *a = host->arena;
    if (!edge_only_runs(edge) || !host_update_of(host, edge->node) ||
        (node->install.state == NODE_INSTALLED && prefix_dead_program(a, node->install.prefix)))
        return false;
    struct node *after = node_copy(a, node);
    after->deps = (edges){0};
    EACH (each, node->deps)
        PUSH(
            a, after->deps,
            {each == edge ? host_edge_today(host, edge) : each->node, each->types, each->virtuals});
    const struct recipe *recipe = repos_find_or_null(host->repos, node->name);
    return !drift_of(after, recipe, config_package(host->config, node->name)->args);
}

static const char *edge_key(struct arena *a, const struct node *node, const struct edge *edge)
{
    return str_fmt(a, "%s %s", node->hash, edge->node->hash);
}

bool host_edge_is_spared(struct arena *a, const struct map *spared, const struct node *node,
                         const struct edge *edge)
{
    const bool *is = spared->n ? map_get(spared, edge_key(a, node, edge)) : NULL;
    return is && *is;
}

/* Returns whether an edge of this graph was spared, and no longer is. */
static bool withdraw_shared_edges(struct map *spared, const struct node *top)
{
    struct arena scratch = {0}, *a = &scratch;
    struct map followed = {0};
    nodes all = graph_from_root(a, top).all;
    bool changed = false;
    EACH (node, all)
        EACH (edge, (*node)->deps)
            if (edge->node->external && (edge->types & DEP_RUNTIME) &&
                !host_edge_is_spared(a, spared, *node, edge))
                map_add(a, &followed, edge->node->hash);
    EACH (node, all)
        EACH (edge, (*node)->deps)
            if (map_get(&followed, edge->node->hash) &&
                host_edge_is_spared(a, spared, *node, edge)) {
                *(bool *)map_get(spared, edge_key(a, *node, edge)) = false;
                changed = true;
            }
    arena_free(&scratch);
    return changed;
}

struct map host_spared_edges(struct host *host, nodes tops)
{
    struct arena *a = host->arena;
    struct map spared = {0};
    nodes all = graph_from_roots(a, tops).all;
    EACH (node, all)
        EACH (edge, (*node)->deps)
            if (host_update_suits(host, *node, edge)) {
                bool *is = NEW(a, bool);
                *is = true;
                map_put(a, &spared, edge_key(a, *node, edge), is);
            }
    for (bool again = spared.n; again;) {
        again = false;
        EACH (top, tops)
            again |= withdraw_shared_edges(&spared, *top);
    }
    return spared;
}

/* A host that only runs binaries may lack the headers by which a copy is found, or have it off its
 * PATH. If the recipe cannot tell a version, the folder is all that there is to go by. */
static const char *unlisted_copy(struct host *host, const struct node *was)
{
    const struct recipe *recipe = repos_find_or_null(host->repos, was->name);
    const struct probe *probe = recipe ? &recipe->detect.version : NULL;
    if (!probe || !(probe->argv.n || probe->file || probe->name))
        return NULL;
    const char *version = detect_version_at(&host->memo, recipe, was->external);
    if (str_eq(version, was->version.text))
        return NULL;
    return version ? str_fmt(host->arena, "this host has %s@%s there", was->name, version)
                   : "none is found or declared there";
}

/* Its `env` is each site's own, as a licence server is. */
static const char *external_difference(struct host *host, const struct node *binary,
                                       const struct edge *edge)
{
    struct arena *a = host->arena;
    const struct node *was = edge->node;
    struct host_change change = host_change_of(host, was);
    if (!change.was)
        return NULL;
    if (!fs_is_dir(was->external))
        return "this host has no such folder";
    if (!change.now || !str_eq(change.now->external, was->external))
        return unlisted_copy(host, was);
    if (str_eq(node_text(a, change.now), node_text(a, was)) ||
        host_update_suits(host, binary, edge))
        return NULL;
    return str_fmt(a, "this host has %s there", node_text(a, change.now));
}

const char *host_unfit_for(struct host *host, const struct node *binary)
{
    EACH (edge, binary->deps) {
        const struct node *was = edge->node;
        const char *why = was->external && (edge->types & DEP_RUNTIME)
                              ? external_difference(host, binary, edge)
                              : NULL;
        if (why)
            return str_fmt(host->arena, "it was built with the host's %s in %s, and %s",
                           node_text(host->arena, was), was->external, why);
    }
    return NULL;
}
