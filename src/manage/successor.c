#include "manage/successor.h"

#include "graph/diff.h"
#include "graph/drift.h"
#include "graph/target.h"
#include "graph/toolchain.h"
#include "host/changes.h"
#include "host/place.h"
#include "store/lifecycle.h"
#include "store/paths.h"

/* One install's solve. */
struct solve {
    struct successors *all;
    struct arena *arena;
    const struct node *old;
    struct keep keep;
    struct spec request;
    nodes offered;
};

struct successors successors_begin(struct arena *a, const struct world *world,
                                   const struct map *spared)
{
    return (struct successors){.arena = a,
                               .world = world,
                               .spared = spared,
                               .shared = {.arena = a},
                               .placing = place_all(a, world->host, NULL)};
}

static const struct node *share(struct successors *s, const struct node *node)
{
    struct spec spec = {0};
    PUSH(s->arena, spec.terms, {.name = node->name});
    return shared_add(&s->shared, node, &spec, false);
}

void successors_add(struct successors *s, const struct node *old, const struct node *successor)
{
    map_put(s->arena, &s->by_hash, old->hash, share(s, successor));
}

static const struct node *as_built(struct successors *s, const struct node *node)
{
    return node_as_built(s->arena, node, NODE_LOCKED, &s->views);
}

/* Gives the node's successor, which the resolver is offered, or else the node. */
static const struct node *moved(struct solve *o, const struct node *node)
{
    const struct node *successor = node->hash ? map_get(&o->all->by_hash, node->hash) : NULL;
    if (successor)
        PUSH(o->arena, o->offered, as_built(o->all, successor));
    return successor ? as_built(o->all, successor) : node;
}

static void resemble(struct solve *o, const struct node *model, strs virtuals)
{
    if (map_get(&o->keep.models, model->name))
        return;
    map_put(o->arena, &o->keep.models, model->name, model);
    map_put(o->arena, &o->keep.versions, model->name, model);
    EACH (name, virtuals)
        if (!map_get(&o->keep.models, *name))
            map_put(o->arena, &o->keep.models, *name, model);
}

static void keep_dependencies(struct solve *o)
{
    enum { TYPES = DEP_LINK | DEP_RUN };
    nodes all = node_and_closure(o->arena, o->old, TYPES);
    EACH (user, all)
        EACH (edge, (*user)->deps) {
            if (host_edge_is_spared(o->arena, o->all->spared, *user, edge))
                continue;
            const struct node *now = edge->types & TYPES ? moved(o, edge->node) : NULL;
            if (now)
                resemble(o, now, edge->virtuals);
            if (!now || now == edge->node)
                continue;
            map_put(o->arena, &o->keep.successors, now->name, now);
            if (*user == o->old &&
                edge->virtuals.n) /* or else another provider would be a way out */
                PUSH(o->arena, o->request.terms, {.name = now->name, .caret = true});
        }
}

/* Makes each build tool resemble the one that was used. Of one that is gone, the record has only an
 * outline. A tool of the host's that has changed is no model. */
static void keep_tools(struct solve *o)
{
    const struct world *world = o->all->world;
    EACH (edge, o->old->built_with) {
        const struct node *tool = store_get(world->store, edge->node->hash),
                          *later = lifecycle_successor(world->store, tool ? tool : edge->node);
        tool = later ? later : tool;
        if (!tool) {
            struct node *outline = node_copy(o->arena, edge->node);
            outline->install.state =
                prefix_hash(outline->install.prefix) ? NODE_TO_BUILD : NODE_EXTERNAL;
            tool = outline;
        }
        if (!tool->external || !host_change_of(world->host, tool).was)
            resemble(o, moved(o, tool), edge->virtuals);
    }
}

static version_set exactly(struct arena *a, struct version version)
{
    version_set set = {0};
    PUSH(a, set, {version, version, true});
    return set;
}

/* Of the host's compilers, one that has changed gives way to its namesake, or else to any. */
static const struct node *compiler_now(struct solve *o, const struct node *was)
{
    if (!was || was->hash)
        return was ? moved(o, was) : NULL;
    struct host_change change = host_change_of(o->all->world->host, was);
    return change.was ? change.now : was;
}

static void keep_toolchain(struct solve *o, struct node *model)
{
    const struct node *compiler = compiler_now(o, o->old->toolchain.compiler),
                      *fortran = compiler ? compiler_now(o, o->old->toolchain.fortran) : NULL;
    struct term *root = o->request.terms.at;
    model->toolchain = (struct toolchain){0};
    if (fortran) {
        root->fortran = fortran->name;
        root->fortran_versions = exactly(o->arena, fortran->version);
    }
    if (compiler)
        root->compiler = compiler->name;
    if (compiler && !compiler->hash)
        root->compiler_versions = exactly(o->arena, compiler->version);
    else if (compiler)
        PUSH(o->arena, o->request.terms,
             {.name = compiler->name, .caret = true, .hash = compiler->hash});
}

/* What moves on keeps its variants if it can, and a branch is followed. Anything else has to keep
 * them, so that no feature is lost in silence. */
static void state_request(struct solve *o, const version_set *versions)
{
    struct arena *a = o->arena;
    const struct node *old = o->old;
    const struct recipe *recipe = repos_find_or_null(o->all->world->repos, old->name);
    const char *target = target_name(a, old->target);
    struct node *model = node_copy(a, old);
    struct term root = {.name = old->name,
                        .versions = versions ? *versions : exactly(a, old->version)};
    struct term whole = node_term(a, old);
    EACH (setting, whole.settings) {
        struct term part = {0};
        PUSH(a, part.settings, *setting);
        if (choice_find(old->variants, setting->key)
                ? !versions && recipe &&
                      recipe_check_settings(recipe, &part, &(struct diag){.arena = a})
                : spec_is_flag_key(setting->key))
            PUSH(a, root.settings, *setting);
    }
    PUSH(a, root.settings, {.key = "target", .text = target, .values = STRS(a, target)});
    PUSH(a, o->request.terms, root);
    model->sources.at = NULL;
    model->sources.n = 0;
    EACH (source, old->sources) {
        PUSH(a, model->sources, *source);
        if (versions)
            model->sources.at[model->sources.n - 1].ref = NULL;
    }
    o->keep.anew = STRS(a, old->name);
    /* If only its dependencies change, it may be relinked or restored. */
    o->keep.sourceless =
        !versions && !drift_of(old, recipe, config_package(o->all->world->config, old->name)->args);
    keep_toolchain(o, model);
    resemble(o, model, (strs){0});
    keep_dependencies(o);
    keep_tools(o);
    o->keep.pool = graph_from_roots(a, o->offered).all;
}

/* The install with the host's programs as they are now, unless it has to follow them. */
static const struct node *as_run_today(struct successors *s, const struct node *install)
{
    struct node *today = node_copy(s->arena, install);
    today->deps = (edges){0};
    EACH (edge, install->deps) {
        bool suits = map_get(&s->by_hash, edge->node->hash)
                         ? host_edge_is_spared(s->arena, s->spared, install, edge)
                         : host_update_suits(s->world->host, install, edge);
        PUSH(s->arena, today->deps,
             {suits ? host_edge_today(s->world->host, edge) : edge->node, edge->types,
              edge->virtuals});
    }
    return today;
}

/* Whether `install` is as good as `wanted`. Build tools do not count, since another cmake is no
 * reason for a build; nor do the host's programs, such as another srun. */
static bool serves_as(struct successors *s, const struct node *install, const struct node *wanted)
{
    const struct node *built = as_built(s, wanted);
    return str_eq(install->hash, wanted->hash) ||
           ((!node_changes(s->arena, install, built).n ||
             !node_changes(s->arena, as_run_today(s, install), built).n) &&
            !drift_of(install, wanted->today.recipe, wanted->today.site_args));
}

/* An install that somebody has made already, or else `wanted`. One that was relinked here has to be
 * the old one's successor already, since nobody else has asked for such. */
static const struct node *already_made(struct successors *s, const struct node *old,
                                       const struct node *wanted)
{
    const struct world *world = s->world;
    const struct node *known = lifecycle_any_successor(world->store, old);
    if (known && serves_as(s, known, wanted))
        return known;
    nodes others = wanted->install.state == NODE_INSTALLED ? (nodes){0}
                                                           : store_by_name(world->store, old->name);
    EACH (other, others)
        if (!(*other)->external &&
            (node_origin(*other) != FROM_RELINKING || (*other)->install.upstream) &&
            !node_tree_build(s->arena, *other, &s->working_trees) && serves_as(s, *other, wanted))
            return *other;
    return wanted;
}

bool successors_resolve(struct successors *s, const struct node *old, const version_set *versions,
                        struct diag *d)
{
    struct arena scratch = {0};
    struct solve o = {.all = s, .arena = &scratch, .old = old};
    struct world world = *s->world;
    struct graph graph;
    state_request(&o, versions);
    world.keep = o.keep;
    world.kept_compilers = o.keep.pool;
    world.finished = &s->finished;
    bool ok = resolve(s->arena, &world, &o.request, &graph, d);
    arena_free(&scratch);
    if (!ok)
        return false;
    const struct node *wanted = share(s, graph.roots.at[0]);
    if (serves_as(s, old, wanted))
        return true;
    const struct node *successor = already_made(s, old, wanted);
    s->placing.diag = d;
    remake_node(&s->placing, old);
    successors_add(s, old, successor == wanted ? wanted : remake_node(&s->placing, successor));
    return !s->placing.failed;
}
