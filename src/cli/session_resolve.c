/* From the command line's specs or stack file to a graph. */
#include "cli/session.h"
#include "graph/match.h"
#include "host/place.h"
#include "install/working_tree.h"
#include "recipe/aliases.h"
#include "request/warnings.h"
#include "stack/intent.h"
#include "stack/stack.h"
#include "store/lifecycle.h"

struct world session_world(struct session *s)
{
    return (struct world){.repos = &s->repos,
                          .config = &s->config,
                          .host = &s->host,
                          .store = &s->store,
                          .sources = &s->sources,
                          .caches = &s->caches,
                          .fresh = given(s, OPT_FRESH),
                          .tests = given(s, OPT_TEST)};
}

bool session_open_recipes(struct session *s, struct world *out)
{
    *out = session_world(s);
    if (!repos_open_index(&s->repos, s->diag))
        return false;
    warn_of_idle_settings(&s->host, s->diag);
    return true;
}

bool session_open_world(struct session *s, struct world *out)
{
    if (!session_open_recipes(s, out))
        return false;
    if (!given(s, OPT_NO_CACHE) &&
        !caches_open(&s->host, &s->sources, &s->store, &s->caches, s->diag))
        return false;
    if (s->refusals)
        EACH (each, s->refusals->all)
            caches_pass_over(&s->caches, each->node->hash, each->why);
    return true;
}

static void warn_of_graph(struct session *s, const struct graph *graph)
{
    warn_of_stale_reuse(&s->store, graph, s->diag);
    warn_of_advisories(&s->host, graph, s->diag);
    struct diag why = {.arena = s->arena};
    if (!advisory_db_is_sound(s->imported, false, &why))
        diag_warn(s->diag, "%s", why.message);
}

/* A command that speaks of what is installed takes that as it is. A named stack without a lock
 * keeps its own builds, whatever newer ones another stack has. */
static void choose_what_to_reuse(struct session *s, const struct spec *request, struct world *world)
{
    const struct profile *stack = s->config.stack.name ? session_profile(s) : NULL;
    strs *names = NEW(s->arena, strs);
    EACH (term, request->terms)
        if (term->name && !term->caret)
            PUSH(s->arena, *names, term->name);
    EACH (spec, s->stack.specs)
        strs_add_once(s->arena, names, spec->terms.at[0].name);
    world->renewed = s->call.command->of_installs ? NULL : names;
    if (stack)
        world->favoured = reach_of(&s->store, roots_all(s->arena, stack->roots), true).hashes;
}

static bool select_roots(struct session *s, struct graph *graph)
{
    enum { MOST_SHOWN = 8 };
    struct arena *a = s->arena;
    struct spec typed;
    nodes fitting = {0};
    if (!spec_parse(a, s->call.options[OPT_SELECT], &typed, s->diag))
        return false;
    struct spec query = aliases_apply(a, &s->repos, &typed, NULL);
    spec_list each = spec_roots(a, &query);
    EACH (root, graph->roots) {
        bool fits = false;
        EACH (one, each)
            fits |= node_satisfies(a, *root, one);
        if (fits)
            PUSH(a, fitting, *root);
    }
    if (fitting.n) {
        *graph = graph_from_roots(a, fitting);
        return true;
    }
    diag_input(s->diag, "no root of the stack fits `%s`", s->call.options[OPT_SELECT]);
    for (size_t i = 0; i < graph->roots.n && i < MOST_SHOWN; i++)
        diag_note(s->diag, "it has %s", node_text(a, graph->roots.at[i]));
    return false;
}

static bool take_successors(struct session *s, replacements ahead, struct graph *graph)
{
    struct remake placing = place_all(s->arena, &s->host, s->diag);
    struct map seen = {0};
    nodes roots = {0};
    EACH (root, graph->roots) {
        const char *successor = replacements_find(ahead, (*root)->hash);
        if (map_add(s->arena, &seen, str_or(successor, (*root)->hash)))
            PUSH(s->arena, roots,
                 successor ? remake_node(&placing, store_get(&s->store, successor)) : *root);
    }
    *graph = graph_from_roots(s->arena, roots);
    return !placing.failed;
}

/* --fresh asks for the lock's own builds, though to install them moves no name. */
static bool resolve_stack(struct session *s, const struct world *world, struct graph *out)
{
    const struct profile *stack = session_profile(s);
    replacements ahead = stack_ahead(&s->store, world->fresh ? NULL : stack);
    if (!stack_resolve(s->arena, world, &s->stack, given(s, OPT_LOCKED), ahead, out, s->diag) ||
        (!world->fresh && !stack_need_successors(&s->store, stack, out->roots, s->diag)))
        return false;
    s->stack_roots = out->roots;
    warn_of_stale_lockfile(intent_of(&s->store, stack, out->roots), s->diag);
    return (!given(s, OPT_SELECT) || select_roots(s, out)) &&
           (!ahead.n || take_successors(s, ahead, out));
}

bool session_resolve(struct session *s, struct graph *out)
{
    struct spec request;
    struct world world;
    if (!session_spec(s, &request) || !session_open_world(s, &world))
        return false;
    choose_what_to_reuse(s, &request, &world);
    bool solved = given(s, OPT_FILE) ? resolve_stack(s, &world, out)
                                     : resolve(s->arena, &world, &request, out, s->diag);
    if (!solved)
        return false;
    warn_of_graph(s, out);
    return true;
}

bool session_resolve_trees(struct session *s, struct graph *out)
{
    working_trees trees = {0};
    struct spec request;
    struct world world;
    if (!working_trees_read(s->arena, s->call.options[OPT_SOURCE], &trees, s->diag) ||
        !session_spec(s, &request) || !session_open_world(s, &world))
        return false;
    EACH (tree, trees)
        PUSH(s->arena, world.keep.anew, tree->name);
    world.keep.sourceless = true;
    if (!resolve(s->arena, &world, &request, out, s->diag) ||
        !working_trees_apply(&s->store, trees, out, s->diag))
        return false;
    warn_of_graph(s, out);
    return true;
}
