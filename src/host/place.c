#include "host/place.h"

#include "graph/drift.h"
#include "graph/prefix.h"
#include "graph/toolchain.h"
#include "graph/usage.h"
#include "util/fs.h"

const struct recipe *place_kept_recipe(struct arena *a, const struct node *node)
{
    const struct recipe *recipe;
    const char *path =
        str_fmt(a, "%s/" PREFIX_RECIPES "/%s/" RECIPE_FILE, node->here->prefix, node->name);
    return recipe_load(a, path, &recipe, &(struct diag){.arena = a}) ? recipe : NULL;
}

/* A site may change an `env` after something was built with it, as when a licence server moves. */
static void take_declared_env(const struct host *host, const struct node *node, const char *path)
{
    const struct external *now =
        path ? config_external(host->config, node->name, node->version, path) : NULL;
    if (now)
        node->here->env = now->env;
}

static void place_host_compiler(struct host *host, const struct node *compiler)
{
    if (compiler && !compiler->hash && !compiler->here->recipe)
        compiler->here->recipe = host_compiler_recipe(host, compiler->name);
    for (size_t i = 0; compiler && !compiler->hash && !compiler->here->env.n && i < LANG_COUNT; i++)
        take_declared_env(host, compiler, compiler->here->programs[i]);
}

/* Until a compiler is built, the first of its recipe's names for each language is expected. */
static void find_programs(struct arena *a, struct placement *here)
{
    for (size_t i = 0; i < LANG_COUNT; i++) {
        here->programs[i] = NULL;
        EACH (name, here->recipe->detect.compilers[i]) {
            const char *program = path_join(a, "bin", *name);
            if (!here->programs[i] && (here->state != NODE_INSTALLED ||
                                       fs_is_program(path_join(a, here->prefix, program))))
                here->programs[i] = program;
        }
    }
}

bool place_on_host(struct host *host, const struct node *node, struct diag *d)
{
    struct placement *here = node->here;
    bool ok = true;
    if (here->is_placed)
        return true;
    here->is_placed = true;
    EACH (edge, node->deps)
        ok &= place_on_host(host, edge->node, d);
    place_host_compiler(host, node->toolchain.compiler);
    place_host_compiler(host, node->toolchain.fortran);
    here->site_args = config_package(host->config, node->name)->args;
    if (!repos_find(host->repos, node->name, &here->recipe, d)) {
        here->recipe = NULL;
        ok = false;
    }
    here->recipe_is_gone = !here->recipe;
    if (!here->recipe && here->state == NODE_INSTALLED)
        here->recipe = place_kept_recipe(host->arena, node);
    if (node->external && !here->declared_at.file)
        take_declared_env(host, node, node->external);
    if (node->external)
        here->env = usage_of_host_copy(host->arena, node, here->env);
    if (!node->external && here->recipe && recipe_is_compiler(here->recipe))
        find_programs(host->arena, here);
    if (!node->external && !here->archive && !here->recipe_is_gone)
        here->archive = drift_find_archive(node, here->recipe);
    return ok;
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
        if (!prefix_is_system(edge->node->here->prefix) ||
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
