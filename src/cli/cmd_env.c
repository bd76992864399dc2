/* Using installs without a module system: env and run. */
#include "cli/output.h"
#include "cli/session.h"
#include "modules/module.h"
#include "modules/shell.h"
#include "modules/tree.h"
#include "modules/variables.h"
#include "util/fs.h"
#include "util/proc.h"

#include <stdlib.h>
#include <unistd.h>

static bool check_pair(struct session *s, struct layout *layout, struct module_entry *x,
                       struct module_entry *y)
{
    struct arena *a = s->arena;
    strs ours = layout_families(layout, x), theirs = layout_families(layout, y);
    const char *shared = x != y && str_eq(x->node->name, y->node->name) ? x->node->name : NULL;
    EACH (family, ours)
        if (x != y && strs_has(theirs, *family))
            shared = *family;
    return !shared || diag_input(s->diag, "only one %s can be in use, and this needs %s and %s",
                                 shared, node_id(a, x->node), node_id(a, y->node));
}

/* Refuses what a module system would. */
static bool check_together(struct session *s, struct layout *layout, module_entries roots)
{
    module_entries all = {0};
    struct map seen = {0};
    EACH (root, roots)
        PUSH(s->arena, all, *root);
    for (size_t i = 0; i < all.n; i++) {
        module_entries needs = layout_needs(layout, all.at[i]);
        EACH (need, needs)
            if (map_add(s->arena, &seen, (*need)->node->hash))
                PUSH(s->arena, all, *need);
        for (size_t j = 0; j < i; j++)
            if (!check_pair(s, layout, all.at[j], all.at[i]))
                return false;
    }
    return true;
}

/* The one install that each spec of the command line names. */
static bool named_installs(struct session *s, nodes *out)
{
    struct spec all;
    if (!session_spec(s, &all))
        return false;
    if (!all.terms.n)
        return diag_input(s->diag, "`%s` needs the name of a package", s->call.command->name);
    spec_list queries = spec_roots(s->arena, &all);
    EACH (query, queries) {
        nodes matches = session_matches(s, query, false);
        if (!session_need_one(s, query, matches) || !matches.n)
            return false;
        PUSH(s->arena, *out, matches.at[0]);
    }
    return true;
}

/* Gives this process's environment as the modules would leave it, and the names that they set. */
static bool environment(struct session *s, strs *env, strs *changed)
{
    struct arena *a = s->arena;
    struct module_settings settings = s->config.modules;
    struct layout layout = {
        .arena = a, .root = s->root, .settings = &settings, .config = &s->config};
    nodes installs = {0};
    module_entries roots = {0};
    if (!settings.given)
        modules_read_settings(a, s->root, &settings);
    settings.hierarchical = false;
    if (!named_installs(s, &installs))
        return false;
    struct graph graph = graph_from_roots(a, installs);
    EACH (node, graph.all)
        (*node)->here->recipe = repos_find_or_null(&s->repos, (*node)->name);
    EACH (install, installs)
        PUSH(a, roots, layout_entry(&layout, *install));
    EACH (root, roots)
        if (layout_problem(&layout, *root))
            return diag_fail(s->diag, "%s", layout_problem(&layout, *root));
    if (!check_together(s, &layout, roots))
        return false;
    env_changes changes = module_changes(&layout, roots);
    *env = env_current(a);
    variables_apply(a, env, changes);
    EACH (change, changes)
        strs_add_once(a, changed, change->name);
    return true;
}

/* $SHELL is the login shell, which need not be the one that runs `eval`. */
static bool choose_shell(struct session *s, enum shell *out)
{
    struct arena *a = s->arena;
    const char *asked = s->call.options[OPT_SHELL];
    if (asked)
        return shell_from_program(asked, out) ||
               diag_input(s->diag, "--shell takes sh, csh or fish, not `%s`", asked);
    const char *parent = fs_read_or_null(a, str_fmt(a, "/proc/%d/comm", getppid()));
    if (!shell_from_program(str_trim(a, str_or(parent, "")), out) &&
        !shell_from_program(str_or(getenv("SHELL"), ""), out))
        *out = SHELL_SH;
    return true;
}

static bool print_env(struct session *s)
{
    strs env = {0}, changed = {0};
    enum shell shell = SHELL_SH;
    if (!choose_shell(s, &shell) || !environment(s, &env, &changed))
        return false;
    if (given(s, OPT_JSON)) {
        json_t *object = json_object();
        EACH (name, changed)
            json_object_set_new(object, *name, json_text(env_get(env, *name)));
        return print_json(s->arena, object);
    }
    EACH (name, changed)
        puts(shell_assignment(s->arena, shell, *name, env_get(env, *name)));
    return true;
}

const struct command CMD_ENV = {
    .name = "env",
    .arguments = "SPEC...",
    .summary = "Print shell code that does what loading the modules would",
    .details = "Each spec has to fit exactly one install. Use it as eval \"$(hpcpkg env ucx)\", or "
               "with backquotes in csh. The code is for the shell that calls it, else for $SHELL.",
    .examples = "env ucx\nenv --shell fish openmpi@4 ucx",
    .options = OPT(JSON) | OPT(SHELL),
    .least = 1,
    .of_installs = true,
    .needs = NEEDS_STORE,
    .run = print_env,
};

static bool run_command(struct session *s)
{
    strs env = {0}, changed = {0};
    if (!s->call.command_words.n) {
        diag_input(s->diag, "`run` takes %s", s->call.command->arguments);
        return diag_hint(s->diag, "for example: hpcpkg run ucx -- ucx_info -v");
    }
    if (!environment(s, &env, &changed))
        return false;
    print_warnings(s->diag);
    store_close(&s->store);
    return proc_replace(s->arena, s->call.command_words, env, NULL, s->diag);
}

const struct command CMD_RUN = {
    .name = "run",
    .arguments = "SPEC... -- COMMAND...",
    .summary = "Run a command as if the modules were loaded",
    .details = "Each spec has to fit exactly one install. The exit status is the command's.",
    .examples = "run ucx -- ucx_info -v\nrun openmpi -- mpicc -o hello hello.c",
    .least = 1,
    .takes_command = true,
    .of_installs = true,
    .needs = NEEDS_STORE,
    .run = run_command,
};
