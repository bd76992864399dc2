#include "build/tools.h"

#include "graph/apply.h"
#include "graph/prefix.h"
#include "graph/toolchain.h"
#include "shim/shim.h"
#include "util/embedded.h"
#include "util/fs.h"
#include "util/proc.h"

#include <fnmatch.h>

#define SYSTEM_PATH "/usr/bin", "/bin", "/usr/sbin", "/sbin"
/* Those beside a compiler may be the only ones that know its objects. */
#define BINUTILS "as ld ld.* ar ranlib nm strip objcopy objdump readelf"

EMBEDDED(tool_sh);

static bool is_on_system_path(struct arena *a, const char *program)
{
    return strs_has(STRS(a, SYSTEM_PATH), path_dir(a, program));
}

bool tools_have(const struct plan *plan, const char *name)
{
    EACH (tool, plan->tools)
        if (str_eq(tool->name, name))
            return true;
    return false;
}

/* A site that declares a copy has chosen its whole folder. */
static bool is_declared(const struct plan *plan, const struct node *copy, const char *program)
{
    return config_external(plan->host->config, copy->name, copy->version, program);
}

/* Adds the programs beside `program` that fit a glob, unless one of `before` has that name. */
static void add_tools(struct arena *a, struct plan *plan, const char *program, strs globs,
                      strs before)
{
    const char *dir = path_dir(a, program);
    strs names = {0};
    fs_list(a, dir, &names, &(struct diag){.arena = a});
    EACH (name, names)
        EACH (glob, globs)
            if (fnmatch(*glob, *name, 0) == 0 && fs_is_program(path_join(a, dir, *name)) &&
                !tools_have(plan, *name) && !path_search(a, before, *name))
                PUSH(a, plan->tools, {*name, path_join(a, dir, *name)});
}

static strs companions(const struct node *copy)
{
    return copy->today.recipe ? copy->today.recipe->detect.companions : (strs){0};
}

static strs own_programs(struct arena *a, const struct node *copy)
{
    strs globs = STRS(a, str_fmt(a, "%s*", copy->name), path_base(copy->install.program));
    strs named = copy->today.recipe ? copy->today.recipe->detect.programs : (strs){0};
    EACH (name, named)
        PUSH(a, globs, str_fmt(a, "%s*", *name));
    strs_extend(a, &globs, companions(copy));
    return globs;
}

static void add_dependency(struct arena *a, struct plan *plan, const struct node *dep,
                           bool is_linked, strs *path)
{
    const char *program = dep->install.program;
    strs dirs = {0};
    if (!program)
        dirs = prefix_dirs(a, dep->install.prefix, "bin sbin");
    else if (is_on_system_path(a, program))
        return;
    else if (is_linked || is_declared(plan, dep, program))
        dirs = STRS(a, path_dir(a, program));
    else
        add_tools(a, plan, program, own_programs(a, dep), *path);
    EACH (dir, dirs)
        strs_add_once(a, path, *dir);
}

/* Its own names are the wrappers'. */
static void add_compiler(struct arena *a, struct plan *plan, strs *path)
{
    const struct node *compiler = plan->node->toolchain.compiler;
    const char *cc = toolchain_program(a, plan->node->toolchain, LANG_C);
    if (!cc || is_on_system_path(a, cc))
        return;
    if (compiler->hash || is_declared(plan, compiler, cc)) {
        strs_add_once(a, path, path_dir(a, cc));
        return;
    }
    strs globs = str_split(a, BINUTILS, " ");
    strs_extend(a, &globs, companions(compiler));
    plan->compiler_dir = path_dir(a, cc);
    add_tools(a, plan, cc, globs, *path);
}

/* A program of the system's that another folder would hide. */
static void uncover(struct arena *a, struct plan *plan, const char *program, strs path)
{
    const char *found = path_search(a, path, path_base(program));
    if (found && !fs_same_file(found, program) && !tools_have(plan, path_base(program)))
        PUSH(a, plan->tools, {path_base(program), program});
}

const char *tools_interpreter(struct arena *a, const struct node *node,
                              const struct build_system *system)
{
    const struct edge *edge = node_edge(node, system->tools[0].name);
    const struct node *dep = edge ? edge->node : NULL;
    if (!dep || !dep->install.prefix)
        return NULL;
    strs names = dep->today.recipe ? dep->today.recipe->detect.programs : (strs){0};
    return str_or(dep->install.program,
                  str_fmt(a, "%s/bin/%s", dep->install.prefix, names.n ? names.at[0] : dep->name));
}

static const struct build_system *system_of(const struct node *node)
{
    return &BUILD_SYSTEMS[node->today.recipe ? node->today.recipe->build.system : 0];
}

/* A wheel's build has an environment of its own in front of all. */
const char *tools_hidden_interpreter(struct arena *a, const struct node *node)
{
    nodes all = system_of(node)->makes_wheel ? (nodes){0} : node_tools(a, node);
    EACH (dep, all)
        if (system_of(*dep)->makes_wheel)
            return tools_interpreter(a, node, system_of(*dep));
    return NULL;
}

strs tools_plan(struct arena *a, struct plan *plan, nodes deps)
{
    struct map linked = nodes_by_hash(a, node_closure(a, plan->node, DEP_LINK, DEP_LINK));
    nodes all = node_tools(a, plan->node);
    strs path = {0};
    const char *interpreter = tools_hidden_interpreter(a, plan->node);
    plan->tools.n = 0;
    if (interpreter) {
        PUSH(a, plan->tools, {"python3", interpreter});
        PUSH(a, plan->tools, {"python", interpreter});
    }
    EACH (dep, deps)
        add_dependency(a, plan, *dep, (*dep)->hash && map_get(&linked, (*dep)->hash), &path);
    add_compiler(a, plan, &path);
    strs_extend(a, &path, STRS(a, SYSTEM_PATH));
    EACH (dep, all)
        if ((*dep)->install.program)
            uncover(a, plan, (*dep)->install.program, path);
    /* Programs such as make are in no graph, so the user's counts only if the system has none. */
    EACH (name, plan->programs) {
        const char *users = path_search(a, path_dirs(a), *name);
        if (users && !tools_have(plan, *name) && !path_search(a, path, *name))
            PUSH(a, plan->tools, {*name, users});
    }
    strs first = STRS(a, plan->tools.n ? tools_dir(a, plan) : NULL);
    strs_extend(a, &first, path);
    return first;
}

const char *tools_dir(struct arena *a, const struct plan *plan)
{
    return path_join(a, plan->stage, SHIM_DIR "/tools");
}

bool tools_write(struct arena *a, const struct plan *plan, struct diag *d)
{
    EACH (tool, plan->tools) {
        const char *path = path_join(a, tools_dir(a, plan), tool->name);

        const char *text = str_fmt(a, "#!/bin/sh\nhp_program=%s hp_is_script=%s\n%s",
                                   str_shell_word(a, tool->program),
                                   fs_is_script(tool->program) ? "yes" : "", tool_sh);
        if (!fs_replace(path, text, strlen(text), d))
            return false;
        chmod(path, 0755);
    }
    return true;
}

strs tools_compiler_env(struct arena *a, const struct plan *plan)
{
    strs env = {0};
    strs_extend(a, &env, plan->env);
    if (plan->compiler_dir)
        env_set(a, &env, "PATH",
                str_fmt(a, "%s:%s", plan->compiler_dir, str_or(env_get(env, "PATH"), "/bin")));
    return env;
}
