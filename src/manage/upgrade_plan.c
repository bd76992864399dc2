/* The installs are taken in the order of their dependencies, and each that is named, or that needs
 * one which has moved, gets a successor. If one cannot go with a new version, all start again
 * with that package held below it. */
#include "manage/upgrade_plan.h"

#include "graph/drift.h"
#include "graph/match.h"
#include "graph/toolchain.h"
#include "host/changes.h"
#include "manage/outdated.h"
#include "manage/successor.h"
#include "profile/stack_settings.h"
#include "request/reuse.h"
#include "stack/file.h"
#include "stack/lockfile.h"
#include "store/lifecycle.h"
#include "store/profiles.h"

/* What the specs ask of one install or external. */
struct goal {
    version_set versions;
    const char *held_by;    /* the install that could not go with a later version */
    version_set onward;     /* the versions less an earlier one, if there is such among them */
    const char *kept_up_by; /* the install that could not go with that earlier one */
    bool stated;            /* a spec gave the versions */
};

struct planner {
    struct arena *arena;
    const struct world *world;
    const struct scope *scope;
    struct upgrade_order *asked;
    nodes order;        /* the installs in force and all that they need, each after what it needs */
    struct map goals;   /* by hash */
    struct map renewed; /* by hash: it has to follow the host as that is now */
    struct map spared;  /* see host_spared_edges */
    struct successors successors;
    strs remarks;
};

static void add_in_order(struct planner *p, const struct node *node, struct map *seen)
{
    if (!map_add(p->arena, seen, node->hash))
        return;
    EACH (edge, node->deps)
        add_in_order(p, edge->node, seen);
    EACH (edge, node->built_with) {
        const struct node *tool = store_get(p->world->store, edge->node->hash);
        if (tool && !tool->external && !tool->install.upstream &&
            lifecycle_of(p->world->store, tool) == LIFECYCLE_IN_FORCE)
            add_in_order(p, tool, seen);
    }
    PUSH(p->arena, p->order, node);
}

static void list_installs(struct planner *p)
{
    nodes all = store_installs(p->world->store, NULL, true);
    struct map seen = {0};
    EACH (node, all)
        if (lifecycle_of(p->world->store, *node) == LIFECYCLE_IN_FORCE &&
            scope_has(p->scope, (*node)->hash) && store_present(p->world->store, (*node)->hash))
            add_in_order(p, *node, &seen);
    nodes borrowed = store_borrowed(p->world->store);
    EACH (node, borrowed)
        if (scope_has(p->scope, (*node)->hash) &&
            profiles_wanting(p->arena, store_profiles(p->world->store), (*node)->hash).n)
            add_in_order(p, *node, &seen);
}

/* Nothing goes back a version unless it is affected, and then only to where the spec says, or to
 * the recipe's preferred version. */
static bool set_goal(struct planner *p, const struct node *node, version_set stated)
{
    struct arena *a = p->arena;
    const struct recipe *recipe = repos_find_or_null(p->world->repos, node->name);
    struct goal *goal = NEW(a, struct goal);
    version_set onward = {0};
    versions_parse(a, str_fmt(a, "%s:", node->version.text), &onward, &(struct diag){.arena = a});
    goal->stated = stated.n;
    if (!versions_intersect(a, onward, stated, &goal->versions)) {
        if (!recipe || !reuse_advisories(p->world, node, recipe))
            return false;
        goal->versions = stated;
    }
    const struct release *earlier =
        recipe && !stated.n ? outdated_better_releases(a, p->world->config, recipe, node).earlier
                            : NULL;
    if (earlier) {
        goal->onward = goal->versions;
        goal->versions = (version_set){0};
        PUSH(a, goal->versions, {earlier->version, earlier->version, true});
        PUSH_ALL(a, goal->versions, goal->onward);
    }
    map_put(a, &p->goals, node->hash, goal);
    return true;
}

static bool has_changed_compiler(struct planner *p, const struct node *node, const char *name)
{
    nodes compilers = toolchain_members(p->arena, node->toolchain);
    EACH (compiler, compilers)
        if (!(*compiler)->hash && str_eq((*compiler)->name, name) &&
            host_change_of(p->world->host, *compiler).was)
            return true;
    return false;
}

static void remark(struct planner *p, const char *text)
{
    strs_add_once(p->arena, &p->remarks, text);
}

/* Whether all that have the external only run it, and so need not follow it. */
static bool spares_all(struct planner *p, const struct node *external)
{
    EACH (node, p->order)
        EACH (edge, (*node)->deps)
            if (str_eq(edge->node->hash, external->hash) &&
                !host_edge_is_spared(p->arena, &p->spared, *node, edge))
                return false;
    return true;
}

static void take_match(struct planner *p, const struct node *node, version_set versions)
{
    struct arena *a = p->arena;
    if (!node->external && !set_goal(p, node, versions))
        remark(p, str_fmt(a, "%s stays, since it is past @%s", node_id(a, node),
                          versions_text(a, versions)));
    else if (host_update_of(p->world->host, node) && spares_all(p, node))
        remark(p,
               str_fmt(a, "nothing links the host's %s, so its update needs no build", node->name));
    else if (node->external && host_change_of(p->world->host, node).was)
        map_add(a, &p->renewed, node->hash);
    else if (node->external)
        remark(p, str_fmt(a, "%s is the host's, and has not changed", node_label(a, node)));
}

static bool refuse_spec(struct planner *p, const char *name, const struct spec *spec,
                        struct diag *d)
{
    struct arena *a = p->arena;
    struct repos *repos = p->world->repos;
    const struct recipe *recipe;
    if (name && !store_by_name(p->world->store, name).n && !repos_providers(a, repos, name).n &&
        !repos_need(repos, name, &recipe, d))
        return false;
    diag_fail(d, "no install that is in force fits `%s`", spec_text(a, spec));
    EACH (node, p->order)
        if (str_eq((*node)->name, name))
            diag_note(d, "there is /%.*s  %s", SHORT_HASH, (*node)->hash, node_text(a, *node));
    return false;
}

static bool take_spec(struct planner *p, const struct spec *spec, struct diag *d)
{
    struct spec query = {0};
    const struct term *top = spec->terms.at;
    bool found = false;
    PUSH_ALL(p->arena, query.terms, spec->terms);
    EACH (node, p->order) {
        /* A virtual's version is none of its provider's, and so only says which. */
        bool own = !top->name || str_eq(top->name, (*node)->name);
        query.terms.at[0].versions = own ? (version_set){0} : top->versions;
        if (node_satisfies(p->arena, *node, &query))
            take_match(p, *node, own ? top->versions : (version_set){0});
        else if (term_is_bare(top) && has_changed_compiler(p, *node, top->name))
            map_add(p->arena, &p->renewed, (*node)->hash);
        else
            continue;
        found = true;
    }
    const char *text = spec_text(p->arena, spec);
    if (found)
        map_add(p->arena, &p->asked->met, text);
    return !p->asked->is_last || map_get(&p->asked->met, text) ||
           refuse_spec(p, top->name, &query, d);
}

static bool needs_moved(const struct planner *p, const struct node *node)
{
    EACH (edge, node->deps)
        if (map_get(&p->successors.by_hash, edge->node->hash) &&
            !host_edge_is_spared(p->arena, &p->spared, node, edge))
            return true;
    return false;
}

/* If the host has no other copy, one is built. */
static bool renew_external(struct planner *p, const struct node *node, struct diag *d)
{
    const struct node *now = host_change_of(p->world->host, node).now;
    struct world world = *p->world;
    struct spec request = {0};
    struct graph graph;
    PUSH(p->arena, request.terms, {.name = node->name});
    world.keep.anew = STRS(p->arena, node->name);
    if (!now && !resolve(p->arena, &world, &request, &graph, d))
        return false;
    successors_add(&p->successors, node, now ? now : graph.roots.at[0]);
    return true;
}

/* What a direct request shares with a stack must not lose that stack's patches and `args`. */
static bool is_built_as_a_stack_says(struct planner *p, const struct node *node)
{
    return !p->scope->stack && map_get(&p->asked->earlier, node->hash) &&
           drift_of(node, repos_find_or_null(p->world->repos, node->name),
                    config_package(p->world->config, node->name)->args);
}

/* Gives the node that can have no successor, or NULL. */
static const struct node *find_successors(struct planner *p, struct diag *d)
{
    struct successors *all = &p->successors;
    *all = successors_begin(p->arena, p->world, &p->spared);
    EACH (each, p->order) {
        const struct node *node = *each;
        const struct goal *goal = map_get(&p->goals, node->hash);
        if (!goal && !map_get(&p->renewed, node->hash) && !needs_moved(p, node))
            continue;
        const struct node *tree = node_tree_build(p->arena, node, &all->working_trees);
        if (tree)
            remark(p, str_fmt(p->arena, "%s stays, since it comes of the working tree %s",
                              node_id(p->arena, node), tree->working_tree));
        else if (is_built_as_a_stack_says(p, node))
            successors_add(all, node, map_get(&p->asked->earlier, node->hash));
        else if (node->external ? !renew_external(p, node, d)
                                : !successors_resolve(all, node, goal ? &goal->versions : NULL, d))
            return node;
    }
    return NULL;
}

/* Takes from the nearest package below `stuck` that has a new version, that one and all later; or,
 * if it went back, that one alone. */
static bool hold_back(struct planner *p, const struct node *stuck)
{
    struct arena *a = p->arena;
    nodes below = node_closure(a, stuck, DEP_RUNTIME, DEP_RUNTIME);
    EACH (node, below) {
        struct goal *goal = map_get(&p->goals, (*node)->hash);
        const struct node *successor = map_get(&p->successors.by_hash, (*node)->hash);
        version_set earlier = {0};
        if (goal && successor && goal->onward.n &&
            !versions_contain(goal->onward, successor->version)) {
            goal->versions = goal->onward;
            goal->kept_up_by = node_id(a, stuck);
            return true;
        }
        if (goal && successor)
            EACH (release, successor->today.recipe->releases)
                if (versions_contain(goal->versions, release->version) &&
                    version_compare(release->version, successor->version) < 0)
                    PUSH(a, earlier, {release->version, release->version, true});
        if (earlier.n) {
            goal->versions = earlier;
            goal->held_by = node_id(a, stuck);
            return true;
        }
    }
    return false;
}

static bool held_one_stands_still(const struct planner *p)
{
    EACH (node, p->order) {
        const struct goal *goal = map_get(&p->goals, (*node)->hash);
        if (goal && goal->held_by && !map_get(&p->successors.by_hash, (*node)->hash))
            return true;
    }
    return false;
}

/* If holding back does not help, the first error stands. */
static bool find_all_successors(struct planner *p, struct diag *d)
{
    struct arena *a = p->arena;
    const struct node *first = find_successors(p, d), *stuck = first;
    struct diag later = {.arena = a, .kind = d->kind};
    if (!first)
        return true;
    while (stuck && later.kind == DIAG_UNSOLVABLE && hold_back(p, stuck))
        stuck = find_successors(p, &later);
    if (!stuck && !held_one_stands_still(p)) {
        diag_clear(d);
        return true;
    }
    if (!first->external && !repos_holder(p->world->repos, first->name)) {
        diag_unsolvable(d, "%s has no recipe any more, so nothing is upgraded", node_id(a, first));
        d->notes.n = d->hints.n = 0;
        return diag_hint(d, "put back the copy in its prefix, or uninstall /%.*s", SHORT_HASH,
                         first->hash);
    }
    if (d->kind != DIAG_UNSOLVABLE)
        return diag_note(d, "while looking for a successor of %s", node_id(a, first));
    d->message = str_fmt(d->arena, "%s can have no successor, so nothing is upgraded",
                         first->external ? str_fmt(a, "the host's %s", node_label(a, first))
                                         : node_id(a, first));
    d->hints.n = 0;
    if (first->external || map_get(&p->goals, first->hash))
        return false;
    return diag_hint(d, "name %s too, so that it may change; or uninstall /%.*s", first->name,
                     SHORT_HASH, first->hash);
}

static void renew_externals_of(struct planner *p, const struct node *node, bool also_changed)
{
    EACH (edge, node->deps) {
        if (!edge->node->external || !(edge->types & DEP_RUNTIME))
            continue;
        struct host_change change = host_change_of(p->world->host, edge->node);
        if (change.gone ||
            (change.now && also_changed && !host_update_suits(p->world->host, node, edge)))
            map_add(p->arena, &p->renewed, edge->node->hash);
    }
}

/* An external that is gone cannot be built with, and is always renewed. One that has only changed
 * would turn a quick fix into a rebuild of all that uses it, and so is followed only when there is
 * nothing else to do. */
static bool renew_externals(struct planner *p, bool also_changed)
{
    size_t before = p->renewed.n;
    EACH (node, p->order)
        if (map_get(&p->goals, (*node)->hash)) {
            nodes all = node_and_closure(p->arena, *node, DEP_RUNTIME);
            EACH (each, all)
                renew_externals_of(p, *each, also_changed);
        }
    return p->renewed.n > before;
}

static void remark_on_goal(struct planner *p, const struct node *node, const struct goal *goal)
{
    struct arena *a = p->arena;
    const struct node *successor = map_get(&p->successors.by_hash, node->hash),
                      *result = successor ? successor : node;
    const struct recipe *recipe = repos_find_or_null(p->world->repos, node->name);
    struct better_releases better =
        recipe ? outdated_better_releases(a, p->world->config, recipe, result)
               : (struct better_releases){0};
    const struct release *other = better.earlier ? better.earlier : better.later;
    const char *stack = p->scope->stack ? p->scope->stack->owner.name : NULL,
               *where = stack ? str_fmt(a, "--stack %s ", stack) : "";
    if (goal->kept_up_by && better.earlier)
        remark(p, str_fmt(a, "%s does not go back to %s, because of %s", node->name,
                          better.earlier->version.text, goal->kept_up_by));
    else if (goal->held_by)
        remark(p, str_fmt(a, "%s goes no further than %s, because of %s", node->name,
                          result->version.text, goal->held_by));
    else if (other && (!goal->stated || !successor))
        remark(p,
               str_fmt(a, "%s@%s is not taken; `hpcpkg upgrade %s%s@%s` insists, or says why not",
                       node->name, other->version.text, where, node->name, other->version.text));
    if (!successor && recipe && reuse_advisories(p->world, node, recipe))
        remark(p, str_fmt(a, "%s stays affected; see `hpcpkg outdated %s`", node_id(a, node),
                          node->name));
}

static bool is_named_by_an_owner(struct planner *p, const struct node *node)
{
    EACH (each, store_profiles(p->world->store)->all)
        if (roots_have((*each)->roots, node->hash))
            return true;
    return false;
}

/* An owner that has the successor already, and the old one only below a root, has nothing new to
 * hear of it. */
static bool is_worth_telling(struct planner *p, const struct node *node,
                             const struct node *successor)
{
    const struct node *any_successor = lifecycle_any_successor(p->world->store, node);
    bool is_known = (node->install.upstream && successor->install.upstream) ||
                    (any_successor && str_eq(any_successor->hash, successor->hash) &&
                     scope_has(p->scope, any_successor->hash));
    return !is_known || is_named_by_an_owner(p, node);
}

static bool leaves_lock_behind(struct arena *a, const struct profile *stack, successions list)
{
    const char *file = stack->owner.path;
    struct locked_stack lock;
    struct map locked = {0};
    if (file && lockfile_read(a, stack_lock_path(a, file), &lock, &(struct diag){.arena = a}))
        locked = nodes_by_hash(a, lock.graph.all);
    EACH (each, list)
        if (roots_have(stack->roots, each->replaced->hash) &&
            !map_get(&locked, each->successor->hash))
            return true;
    return false;
}

/* A lock keeps to its stack's specs, which the root does not know and an upgrade may go past. */
static void remark_on_lockfiles(struct planner *p, successions list)
{
    struct arena *a = p->arena;
    strs named = {0}, releases = {0};
    EACH (node, p->order)
        if (map_get(&p->goals, (*node)->hash) || map_get(&p->renewed, (*node)->hash))
            strs_add_once(a, &named, (*node)->name);
    EACH (each, list)
        if (!str_eq(each->replaced->version.text, each->successor->version.text))
            strs_add_once(a, &releases, node_label(a, each->successor));
    const char *condition =
        releases.n ? str_fmt(a, ", if its specs allow %s", strs_phrase(a, releases, "and", 3)) : "";
    EACH (each, p->scope->owners) {
        const struct owner *owner = &(*each)->owner;
        if (owner->kind == OWNER_STACK && leaves_lock_behind(a, *each, list))
            remark(
                p,
                str_fmt(
                    a,
                    "this does not change the lock of %s; `hpcpkg lock -f %s --update %s` does%s",
                    owner_text(a, owner), str_shell_word(a, str_or(owner->path, "FILE")),
                    strs_join(a, named, ","), condition));
    }
}

bool upgrade_plan(struct arena *a, const struct world *world, const struct scope *scope,
                  struct upgrade_order *order, struct upgrade_plan *out, struct diag *d)
{
    struct planner p = {.arena = a, .world = world, .scope = scope, .asked = order};
    struct map seen = {0};
    nodes roots = {0};
    *out = (struct upgrade_plan){0};
    list_installs(&p);
    p.spared = host_spared_edges(world->host, p.order);
    EACH (spec, order->specs)
        if (!take_spec(&p, spec, d))
            return false;
    renew_externals(&p, false);
    if (!find_all_successors(&p, d) ||
        (!p.successors.by_hash.n && renew_externals(&p, true) && !find_all_successors(&p, d)))
        return false;
    EACH (each, p.order) {
        const struct node *node = *each, *successor = map_get(&p.successors.by_hash, node->hash);
        const struct goal *goal = map_get(&p.goals, node->hash);
        if (goal)
            remark_on_goal(&p, node, goal);
        if (!successor || node->external)
            continue;
        p.successors.placing.diag = d;
        node = remake_node(&p.successors.placing, node);
        if (!is_worth_telling(&p, node, successor)) {
            PUSH(a, out->known, {node, successor, NULL});
            continue;
        }
        if (scope->stack && stack_settings_alters_builds(&scope->stack->owner))
            map_put(a, &order->earlier, node->hash, successor);
        PUSH(a, out->successions, {node, successor, NULL});
        if (map_add(a, &seen, successor->hash))
            PUSH(a, roots, successor);
    }
    out->graph = graph_from_roots(a, roots);
    remark_on_lockfiles(&p, out->successions);
    out->remarks = p.remarks;
    return true;
}
