#include "build/python.h"

#include "graph/env.h"
#include "util/embedded.h"
#include "util/fs.h"
#include "util/proc.h"

EMBEDDED(python_py);
EMBEDDED(python_site_py);

/* The folders of what the package needs at run time, and not those of its build tools. */
static const char *run_time_path(struct applier *ap, const char *variable)
{
    struct arena *a = ap->arena;
    struct node *running = node_copy(a, ap->node);
    strs env = {0};
    running->deps = (edges){0};
    EACH (edge, ap->node->deps)
        if (edge->types & (DEP_LINK | DEP_RUN))
            PUSH(a, running->deps, *edge);
    struct applier own = applier_for(a, running, ap->diag);
    env_apply(a, &env, apply_exports(&own));
    return str_or(env_get(env, variable), "");
}

static strs extended(struct applier *ap, const struct plan *plan, strs given)
{
    struct arena *a = ap->arena;
    const struct build_system *system = plan_system(plan);
    const struct edge *python = node_edge(plan->node, system->tools[0].name);
    strs env = {0}, needed = {0};
    strs_extend(a, &env, given);
    EACH (edge, plan->node->deps)
        if (edge->types & (DEP_LINK | DEP_RUN))
            PUSH(a, needed, edge->node->name);
    /* So whatever the build runs as python3 is without the host's packages too. */
    env_set(a, &env, "PATH", str_fmt(a, "%s/venv/bin:%s", plan->stage, env_get(env, "PATH")));
    env_set(a, &env, "PYTHONHASHSEED", "0");
    env_set(a, &env, "PYTHONDONTWRITEBYTECODE", "1");
    env_set(a, &env, "HPCPKG_PYTHON_VERSION", python->node->version.text);
    env_set(a, &env, "HPCPKG_RUN_PYTHONPATH", run_time_path(ap, system->search_variable));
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
