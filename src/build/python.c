#include "build/python.h"

#include "graph/env.h"
#include "util/embedded.h"
#include "util/fs.h"
#include "util/proc.h"

EMBEDDED(python_py);
EMBEDDED(python_site_py);

/* The package with what it needs at run time, and without its build tools. */
static struct node *as_it_runs(struct arena *a, const struct node *node)
{
    struct node *running = node_copy(a, node);
    running->deps = (edges){0};
    EACH (edge, node->deps)
        if (edge->types & (DEP_LINK | DEP_RUN))
            PUSH(a, running->deps, *edge);
    return running;
}

static const char *run_time_path(struct applier *ap, struct node *running, const char *variable)
{
    struct arena *a = ap->arena;
    strs env = {0};
    struct applier own = applier_for(a, running, ap->diag);
    env_apply(a, &env, apply_exports(&own));
    return str_or(env_get(env, variable), "");
}

static strs extended(struct applier *ap, const struct plan *plan, strs given)
{
    struct arena *a = ap->arena;
    const struct build_system *system = plan_system(plan);
    const struct edge *python = node_edge(plan->node, system->tools[0].name);
    struct node *running = as_it_runs(a, ap->node);
    strs env = {0}, needed = {0};
    strs_extend(a, &env, given);
    EACH (edge, running->deps)
        PUSH(a, needed, edge->node->name);
    /* So whatever the build runs as python3 is without the host's packages too. */
    env_set(a, &env, "PATH", str_fmt(a, "%s/venv/bin:%s", plan->stage, env_get(env, "PATH")));
    env_set(a, &env, "PYTHONHASHSEED", "0");
    env_set(a, &env, "PYTHONDONTWRITEBYTECODE", "1");
    env_set(a, &env, "HPCPKG_PYTHON_VERSION", python->node->version.text);
    env_set(a, &env, "HPCPKG_RUN_PYTHONPATH", run_time_path(ap, running, system->search_variable));
    env_set(a, &env, "HPCPKG_RUN_NAMES", strs_join(a, needed, " "));
    strs_sort(env);
    return env;
}

void python_set_env(struct applier *ap, struct plan *plan)
{
    if (!plan_system(plan)->makes_wheel || !plan->actions.n)
        return;
    plan->env = extended(ap, plan, plan->env);
    plan->test_env = extended(ap, plan, plan->test_env);
}

bool python_write_script(struct arena *a, const struct recipe *recipe, const char *dir,
                         struct diag *d)
{
    return !BUILD_SYSTEMS[recipe->build.system].makes_wheel ||
           (fs_replace(path_join(a, dir, PYTHON_SCRIPT), python_py, python_py_size, d) &&
            fs_replace(path_join(a, dir, "hpcpkg-python-site.py"), python_site_py,
                       python_site_py_size, d));
}
