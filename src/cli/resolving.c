/* From the command line's specs or stack file to a graph. */
#include "cli/session.h"

#include "stack/solve.h"
#include "util/fs.h"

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

static void warn_if_unknown(struct session *s, const char *name, struct loc loc)
{
    const struct recipe *recipe;
    struct diag d = {.arena = s->arena};
    if (str_eq(name, CONFIG_ALL) || repos_holder(&s->repos, name) ||
        repos_providers(s->arena, &s->repos, name).n || host_compiler_recipe(&s->host, name))
        return;
    repos_need(&s->repos, name, &recipe, &d);
    diag_warn(s->diag, "%s:%u: %s; %s", loc.file, loc.line, d.message,
              d.hints.n ? d.hints.at[0] : "its settings do nothing");
}

/* A misspelt name in the configuration would otherwise do nothing, in silence. */
static void warn_of_unknown_packages(struct session *s)
{
    EACH (package, s->config.packages)
        warn_if_unknown(s, package->name, package->loc);
    EACH (fact, s->config.host)
        repos_check_host_fact(&s->repos, fact->name, fact->value, s->diag);
    EACH (order, s->config.providers) {
        warn_if_unknown(s, order->virtual, order->loc);
        EACH (name, order->names)
            warn_if_unknown(s, *name, order->loc);
    }
}

bool session_open_world(struct session *s, struct world *out)
{
    *out = session_world(s);
    if (!repos_open_index(&s->repos, s->diag))
        return false;
    warn_of_unknown_packages(s);
    return given(s, OPT_NO_CACHE) ||
           caches_open(&s->host, &s->sources, &s->store, &s->caches, s->diag);
}

static bool resolve_stack(struct session *s, const struct world *world, struct graph *out)
{
    const struct stack_file *file = &s->stack;
    struct binding binding = {.arena = s->arena, .world = world};
    struct locked_stack old = {0}, now;
    bool has_lock = fs_exists(file->lock_path);
    if (!has_lock && given(s, OPT_LOCKED)) {
        diag_input(s->diag, "there is no lock file %s", file->lock_path);
        return diag_hint(s->diag, "`hpcpkg lock -f %s` writes it", file->path);
    }
    if ((has_lock && !lock_file_read(s->arena, file->lock_path, &old, s->diag)) ||
        !bind_stack(&binding, &old, s->diag) ||
        !(given(s, OPT_LOCKED) ? stack_solve_locked(&binding, file, &old, &now, s->diag)
                               : stack_solve(&binding, file->specs, &old, &now, s->diag)))
        return false;
    strs departed = {0};
    for (size_t i = 0; has_lock && i < now.specs.n; i++) {
        const struct node *locked = locked_stack_root(&old, now.specs.at[i]);
        if (!locked || !str_eq(locked->hash, now.roots.at[i]->hash))
            PUSH(s->arena, departed, str_fmt(s->arena, "`%s`", now.specs.at[i]));
    }
    if (departed.n)
        diag_warn(s->diag, "the lock is not followed for %s; --locked says why",
                  strs_phrase(s->arena, departed, "and", 4));
    *out = now.graph;
    return true;
}

bool session_resolve(struct session *s, struct graph *out)
{
    struct spec request;
    struct world world;
    if (!session_spec(s, &request) || !session_open_world(s, &world) ||
        !(given(s, OPT_FILE) ? resolve_stack(s, &world, out)
                             : resolve(s->arena, &world, &request, out, s->diag)))
        return false;
    EACH (node, out->all)
        if ((*node)->here->recipe_changed)
            diag_warn(
                s->diag,
                "%s is reused, but its recipe has changed since it was built; --fresh builds it anew",
                node_id(s->arena, *node));
    return true;
}

bool session_installs(struct session *s, nodes *out)
{
    struct graph graph;
    struct spec query;
    if (given(s, OPT_FILE)) {
        if (!session_resolve(s, &graph))
            return false;
        EACH (root, graph.roots) {
            if ((*root)->here->state == NODE_EXTERNAL)
                continue;
            const struct node *install = store_get(&s->store, (*root)->hash);
            if (!install)
                return diag_fail(s->diag, "%s of the stack is not installed",
                                 node_id(s->arena, *root));
            PUSH(s->arena, *out, install);
        }
        return true;
    }
    if (!session_spec(s, &query))
        return false;
    spec_list roots = spec_roots(s->arena, &query);
    EACH (root, roots) {
        nodes matches = session_matches(s, root, false);
        if (!matches.n)
            return session_need_one(s, root, matches);
        EACH (node, matches)
            PUSH(s->arena, *out, *node);
    }
    return roots.n || diag_input(s->diag, "no package was named");
}
