#include "host/place.h"

#include "graph/drift.h"
#include "graph/identity.h"
#include "graph/prefix.h"
#include "graph/private.h"
#include "graph/toolchain.h"
#include "graph/usage.h"
#include "host/kept_env.h"
#include "util/fs.h"

const struct recipe *place_kept_recipe(struct arena *a, const struct node *node)
{
    const struct recipe *recipe;
    const char *path =
        str_fmt(a, "%s/" PREFIX_RECIPES "/%s/" RECIPE_FILE, node->install.prefix, node->name);
    return recipe_load(a, path, &recipe, &(struct diag){.arena = a}) ? recipe : NULL;
}

/* A site may change an `env` after something was built with it, as when a licence server moves. */
static void take_declared_env(const struct host *host, struct node *node, const char *path)
{
    const struct external *now =
        path ? config_external(host->config, node->name, node->version, path) : NULL;
    if (now)
        node->today.env = now->env;
}

static const struct node *placed_compiler(struct arena *a, struct host *host,
                                          const struct node *compiler)
{
    if (!compiler || compiler->hash)
        return compiler;
    struct node *copy = node_copy(a, compiler);
    if (!copy->today.recipe)
        copy->today.recipe = host_compiler_recipe(host, copy->name);
    for (size_t i = 0; !copy->today.env.n && i < LANG_COUNT; i++)
        take_declared_env(host, copy, copy->install.programs[i]);
    if (!copy->today.env.n && private_is_withheld(copy->env))
        copy->today.env = host_compiler_env(host, copy);
    return copy;
}

/* Until a compiler is built, the first of its recipe's names for each language is expected. */
static void find_programs(struct arena *a, const struct recipe *recipe, struct install *install)
{
    for (size_t i = 0; i < LANG_COUNT; i++) {
        install->programs[i] = NULL;
        EACH (name, recipe->detect.compilers[i]) {
            const char *program = path_join(a, "bin", *name);
            if (!install->programs[i] && (install->state != NODE_INSTALLED ||
                                          fs_is_program(path_join(a, install->prefix, program))))
                install->programs[i] = program;
        }
    }
}

bool place_node(struct arena *a, struct host *host, struct node *node, struct diag *d)
{
    struct today *today = &node->today;
    if (today->is_placed)
        return true;
    today->is_placed = true;
    node->toolchain = (struct toolchain){placed_compiler(a, host, node->toolchain.compiler),
                                         placed_compiler(a, host, node->toolchain.fortran)};
    identity_recall(a, node, node->toolchain);
    today->site_args = config_package(host->config, node->name)->args;
    bool ok = repos_find(host->repos, node->name, &today->recipe, d);
    today->recipe_is_gone = !ok || !today->recipe;
    if (today->recipe_is_gone)
        today->recipe = node->install.state == NODE_INSTALLED
                            ? repos_amend(host->repos, place_kept_recipe(a, node))
                            : NULL;
    if (node->external) {
        if (!today->declared_at.file)
            take_declared_env(host, node, node->external);
        if (host->kept_env && private_is_withheld(node->env))
            kept_env_read(a, host->kept_env, node->hash, &node->env);
        today->env = usage_of_host_copy(a, node, today->env);
        return ok;
    }
    if (today->recipe && recipe_is_compiler(today->recipe))
        find_programs(a, today->recipe, &node->install);
    if (!today->archive && !today->recipe_is_gone)
        today->archive = drift_find_archive(node, today->recipe);
    return ok;
}

static const struct node *place_copy(struct remake *r, const struct node *node,
                                     const struct node *was)
{
    if (was->today.is_placed)
        return node;
    struct node *copy = node_copy(r->arena, node);
    r->failed |= !place_node(r->arena, r->context, copy, r->diag);
    return copy;
}

struct remake place_all(struct arena *a, struct host *host, struct diag *d)
{
    return (struct remake){.arena = a, .edit = place_copy, .context = host, .diag = d};
}

bool place_on_host(struct host *host, const struct node **node, struct diag *d)
{
    struct remake placing = place_all(host->arena, host, d);
    *node = remake_node(&placing, *node);
    return !placing.failed;
}

static bool may_export(const struct recipe *recipe, bool external)
{
    return !recipe || recipe->dependent_env.n || (!external && recipe->run_env.n);
}

static bool may_have_been_given_env(struct host *host, const struct node *node)
{
    struct arena *a = host->arena;
    const char *cc = toolchain_program(a, node->toolchain, LANG_C);
    const struct node *compiler = node->toolchain.compiler;
    if (compiler && (!cc || !prefix_is_system(path_dir(a, path_dir(a, cc))) ||
                     config_package(host->config, compiler->name)->externals.n))
        return true;
    EACH (edge, node->built_with)
        if (!prefix_is_system(edge->node->install.prefix) ||
            may_export(repos_find_or_null(host->repos, edge->node->name), true))
            return true;
    nodes below = node_closure(a, node, DEP_ANY, DEP_ANY);
    EACH (dep, below)
        if (may_export(repos_find_or_null(host->repos, (*dep)->name), (*dep)->external) ||
            (!(*dep)->external && may_export(place_kept_recipe(a, *dep), false)))
            return true;
    return false;
}

bool place_shows_false_label(struct host *host, const struct node *install)
{
    return install->incomplete && !install->external && !may_have_been_given_env(host, install);
}
