#include "request/request.h"

#include "fetch/source_tree.h"
#include "graph/drift.h"
#include "graph/identity.h"
#include "graph/resources.h"
#include "graph/target.h"
#include "graph/toolchain.h"
#include "host/compilers.h"
#include "host/host.h"
#include "host/place.h"
#include "request/compilers.h"
#include "request/reuse.h"
#include "store/lifecycle.h"
#include "util/fs.h"

struct resolution {
    struct arena *arena;
    const struct world *world;
    struct compiler_choice compilers;
    struct spec lacking; /* the compilers that were named, and that no toolchain fits */
    struct map working_trees, lost_programs; /* what is known of each install */
    bool renews;                             /* stale installs are out of the question */
    struct problem problem;
    struct solution solution;
    struct diag *diag;
};

static const struct world *world_of(void *context)
{
    return ((struct resolution *)context)->world;
}

static nodes find_stored(void *context, const char *name, const char *hash_start)
{
    struct resolution *r = context;
    struct store *store = r->world->store;
    nodes installs =
        *hash_start ? store_by_hash_prefix(store, hash_start) : store_by_name(store, name);
    nodes lists[] = {installs, caches_find(r->world->caches, name, hash_start)}, all = {0};
    for (size_t i = 0; i < COUNT(lists); i++)
        EACH (node, lists[i])
            if (*hash_start ||
                (!node_tree_build(r->arena, *node, &r->working_trees) &&
                 !reuse_has_lost_a_program(r->arena, r->world, *node, &r->lost_programs) &&
                 !(r->renews && reuse_is_stale(r->world, *node))))
                PUSH(r->arena, all, *node);
    return all;
}

static int reuse_rank(void *context, const struct node *node)
{
    const struct world *world = world_of(context);
    return map_get(&world->favoured, node->hash)
               ? 0
               : 1 + (int)lifecycle_for_short_names(world->store, node);
}

static int count_advisories(void *context, const struct node *node, const struct recipe *recipe)
{
    return (int)reuse_advisories(world_of(context), node, recipe);
}

static bool externals(void *context, const struct recipe *recipe, nodes *out, struct diag *d)
{
    return host_externals(world_of(context)->host, recipe, out, d);
}

static bool is_local(void *context, const struct source *source)
{
    return sources_have_locally(world_of(context)->sources, source);
}

static const char *recorded_target_name(void *context, const char *target)
{
    struct host *host = world_of(context)->host;
    return str_eq(target, "native") ? host_native_target(host) : target_name(host->arena, target);
}

static bool runs_target(void *context, const char *target)
{
    return host_runs_target(world_of(context)->host, target);
}

static bool lacks_target(void *context, const char *target)
{
    enum { ONE_PROCESSOR = 16384 };
    struct host *host = world_of(context)->host;
    struct buf cpuinfo = {.arena = host->arena};
    if (host_runs_target(host, target))
        return false;
    fs_read("/proc/cpuinfo", ONE_PROCESSOR, &cpuinfo, &(struct diag){.arena = host->arena});
    return target_family(target) ||
           cpu_is_lacking(host->arena, target, host->arch, buf_text(&cpuinfo));
}

static bool knows_target(void *context, struct toolchain toolchain, const char *target)
{
    struct resolution *r = context;
    nodes compilers = toolchain_members(r->arena, toolchain);
    EACH (compiler, compilers)
        if (!host_check_compiler(r->world->host, *compiler, target,
                                 &(struct diag){.arena = r->arena}))
            return false;
    return true;
}

static const struct recipe *compiler_recipe(void *context, const char *name)
{
    return host_compiler_recipe(world_of(context)->host, name);
}

static version_set copy_versions(struct arena *a, version_set versions)
{
    version_set copy = {0};
    PUSH_ALL(a, copy, versions);
    return copy;
}

/* The term may be the solver's own, and is then gone before it is needed. */
static void lacks_compiler(void *context, const struct term *term)
{
    struct resolution *r = context;
    struct term named = {0};
    term_take_compilers(&named, term);
    named.compiler_versions = copy_versions(r->arena, term->compiler_versions);
    named.fortran_versions = copy_versions(r->arena, term->fortran_versions);
    PUSH(r->arena, r->lacking.terms, named);
}

static bool pose_problem(struct resolution *r, const struct spec *request)
{
    static const struct lookups lookups = {find_stored,     reuse_rank,    count_advisories,
                                           externals,       is_local,      recorded_target_name,
                                           runs_target,     lacks_target,  knows_target,
                                           compiler_recipe, lacks_compiler};
    const struct world *world = r->world;
    if (!compilers_choose(r->arena, world, request, &r->lacking, &r->compilers, r->diag))
        return false;
    r->problem = (struct problem){.repos = world->repos,
                                  .config = world->config,
                                  .os = world->host->os,
                                  .arch = world->host->arch,
                                  .facts = host_facts(world->host),
                                  .toolchains = r->compilers.toolchains,
                                  .compiler_names = host_compiler_names(world->host),
                                  .lookups = &lookups,
                                  .context = r,
                                  .keep = world->keep,
                                  .offline = world->sources->offline,
                                  .terse = world->terse,
                                  .fresh = world->fresh,
                                  .only_pool = world->only_pool,
                                  .tests = world->tests,
                                  .bootstraps = r->compilers.bootstraps};
    return true;
}

void place_in_store(const struct world *world, struct node *node)
{
    node->install.prefix = store_prefix_for(world->store, node);
    caches_spare_build(world->caches, world->store, node);
}

/* A branch stays at the commit that a lock had. */
static bool pin_sources(const struct resolution *r, struct node *draft)
{
    const struct node *old = map_get(&r->world->keep.versions, draft->name);
    EACH (source, draft->sources) {
        if (old)
            EACH (locked, old->sources)
                if (!source->commit && source_is_in_repository(r->arena, locked, source->git) &&
                    str_eq(locked->ref, source->ref))
                    source->commit = locked->commit;
        if (!keep_spares_source(&r->world->keep, draft->name) &&
            !sources_pin(r->world->sources, source, r->diag))
            return false;
    }
    return true;
}

static bool finish_draft(const struct resolution *r, struct node *draft)
{
    struct host *host = r->world->host;
    nodes compilers = toolchain_members(r->arena, draft->toolchain);
    EACH (compiler, compilers)
        if (!host_check_compiler(host, *compiler, draft->target, r->diag))
            return false;
    if (!pin_sources(r, draft) || !identity_assign(r->arena, draft, r->diag))
        return diag_note(r->diag, "while resolving %s", node_label(r->arena, draft));
    place_in_store(r->world, draft);
    return draft->install.state != NODE_TO_BUILD ||
           keep_spares_source(&r->world->keep, draft->name) ||
           source_tree_check_offline(r->world->sources, draft, r->diag);
}

static const struct node *finish_node(struct remake *finishing, const struct node *node,
                                      const struct node *was)
{
    const struct resolution *r = finishing->context;
    struct node *own = node_copy(r->arena, node);
    struct today *today = &own->today;
    enum node_state state = was->install.state;
    finishing->failed = finishing->failed || !place_node(r->arena, r->world->host, own, r->diag) ||
                        (!was->hash && !finish_draft(r, own));
    if (!finishing->failed && (state == NODE_INSTALLED || state == NODE_CACHED) &&
        !today->recipe_is_gone)
        today->recipe_changed = drift_of(own, today->recipe, today->site_args);
    return own;
}

static struct remake finishing_for(struct resolution *r)
{
    return (struct remake){.arena = r->arena, .edit = finish_node, .context = r};
}

/* A recipe may need a compiler that the host lacks. If that does not help, the error stands. */
static bool solve_with_more_compilers(struct resolution *r, const struct spec *request)
{
    struct diag *d = r->diag, again = {.arena = d->arena};
    size_t before = r->compilers.toolchains.n;
    if (d->kind != DIAG_UNSOLVABLE || !r->lacking.terms.n || r->world->bootstraps)
        return false;
    r->diag = &again;
    bool ok = pose_problem(r, request) && r->compilers.toolchains.n > before;
    r->problem.terse = true;
    ok = ok && solve_request(r->arena, &r->problem, &r->compilers.request, &r->solution, &again);
    r->diag = d;
    if (ok) {
        diag_clear(d);
        strs_extend(d->arena, &d->warnings, again.warnings);
    }
    return ok;
}

static bool solve_once(struct resolution *r, const struct spec *request)
{
    if (!pose_problem(r, request))
        return false;
    strs misses = r->compilers.misses;
    if (solve_request(r->arena, &r->problem, &r->compilers.request, &r->solution, r->diag) ||
        solve_with_more_compilers(r, request))
        return true;
    if (r->diag->kind == DIAG_UNSOLVABLE) {
        strs_extend(r->diag->arena, &r->diag->notes, misses);
        caches_note_refusals(r->world->caches, r->diag);
    }
    return false;
}

static bool reuses_stale(const struct resolution *r, nodes answer)
{
    struct map pool = nodes_by_hash(r->arena, r->world->keep.pool);
    EACH (node, answer)
        if (reuse_is_stale(r->world, *node) && !map_get(&pool, (*node)->hash))
            return true;
    return false;
}

/* The new builds keep the versions and the choices of the first answer. */
static struct world world_like(const struct resolution *r, nodes answer)
{
    struct world world = *r->world;
    world.keep.models = world.keep.versions = (struct map){0};
    EACH (node, answer) {
        const char *name = (*node)->name;
        const struct node *model = map_get(&r->world->keep.models, name),
                          *version = map_get(&r->world->keep.versions, name);
        const struct node *own = (*node)->hash && !(*node)->external ? *node : NULL;
        if (model || own)
            map_put(r->arena, &world.keep.models, name, model ? model : own);
        if (version || own)
            map_put(r->arena, &world.keep.versions, name, version ? version : own);
        EACH (edge, (*node)->deps)
            EACH (virtual, edge->virtuals)
                if (edge->node->hash)
                    map_put(r->arena, &world.keep.models, *virtual, edge->node);
    }
    return world;
}

static bool names_a_hash(const struct spec *request)
{
    EACH (term, request->terms)
        if (term->hash)
            return true;
    return false;
}

/* An install that is named by its hash comes with what it was built with, stale or not. */
static bool solve_and_renew(struct resolution *r, const struct spec *request)
{
    size_t warnings_before = r->diag->warnings.n;
    if (!solve_once(r, request))
        return false;
    nodes answer =
        r->world->renewed ? graph_from_roots(r->arena, r->solution.roots).all : (nodes){0};
    if (!answer.n || !reuses_stale(r, answer))
        return true;
    struct world *world = NEW(r->arena, struct world);
    struct resolution first = *r;
    *world = world_like(r, answer);
    r->world = world;
    r->renews = true;
    r->diag->warnings.n = warnings_before;
    if (solve_once(r, request))
        return true;
    if (!names_a_hash(request))
        return diag_note(r->diag, "what is installed is not reused, since its recipe has changed");
    *r = first;
    diag_clear(r->diag);
    return true;
}

bool resolve(struct arena *a, const struct world *world, const struct spec *request,
             struct graph *out, struct diag *d)
{
    struct resolution r = {.arena = a, .world = world, .diag = d};
    struct remake finishing = finishing_for(&r);
    if (!solve_and_renew(&r, request))
        return false;
    nodes roots = r.compilers.roots;
    if (world->finished)
        finishing.made = *world->finished;
    EACH (root, r.solution.roots)
        PUSH(a, roots, remake_node(&finishing, *root));
    *out = graph_from_roots(a, roots);
    if (world->finished)
        *world->finished = finishing.failed ? (struct map){0} : finishing.made;
    return !finishing.failed;
}

bool resolve_why(struct arena *a, const struct world *world, const struct spec *request,
                 const char *name, const struct node **node, why_parts *out, struct diag *d)
{
    struct resolution r = {.arena = a, .world = world, .diag = d};
    struct remake finishing = finishing_for(&r);
    /* The first solve settles which compilers there are, and has given all warnings. */
    if (!solve_and_renew(&r, request))
        return false;
    strs warnings = d->warnings;
    bool ok =
        solve_and_explain(a, &r.problem, &r.compilers.request, name, &r.solution, node, out, d);
    d->warnings = warnings;
    if (!ok)
        return false;
    remake_nodes(&finishing, r.solution.roots);
    *node = *node ? remake_node(&finishing, *node) : NULL;
    return !finishing.failed;
}
