/* Using installs without a module system: env and run. */
#include "cli/lookup.h"
#include "cli/output.h"
#include "cli/session.h"
#include "graph/env.h"
#include "modules/loading.h"
#include "modules/shell.h"
#include "util/proc.h"

/* Gives this process's environment as the modules would leave it, and the names that they set. */
static bool environment(struct session *s, strs *env, strs *changed)
{
    struct arena *a = s->arena;
    nodes installs = {0};
    struct module_effects effects;
    if (!lookup_to_use(s, &installs) ||
        !loading_here(&s->store, &s->host, installs, &effects, s->diag))
        return false;
    EACH (notice, effects.notices)
        fprintf(stderr, "%s\n", *notice);
    *env = env_current(a);
    env_load(a, env, effects.changes);
    EACH (change, effects.changes)
        strs_add_once(a, changed, change->name);
    return true;
}

static bool print_env(struct session *s)
{
    strs env = {0}, changed = {0};
    const char *asked = s->call.options[OPT_SHELL];
    enum shell shell = shell_of_caller(s->arena);
    if (asked && !shell_from_program(asked, &shell))
        return diag_input(s->diag, "--shell takes sh, csh or fish, not `%s`", asked);
    if (!environment(s, &env, &changed))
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
    .details =
        "Each spec has to fit exactly one install, but for those that an upgrade has replaced. Use it as eval \"$(hpcpkg env ucx)\", or "
        "with backquotes in csh. The code is for the shell that calls it, else for $SHELL.",
    .examples = "env ucx\nenv --shell fish openmpi@4 ucx",
    .options = OPT(JSON) | OPT(SHELL),
    .least = 1,
    .of_installs = true,
    .of_host_copies = true,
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
    .details =
        "Each spec has to fit exactly one install, but for those that an upgrade has replaced. The exit status is the command's.",
    .examples = "run ucx -- ucx_info -v\nrun openmpi -- mpicc -o hello hello.c",
    .least = 1,
    .takes_command = true,
    .of_installs = true,
    .of_host_copies = true,
    .needs = NEEDS_STORE,
    .run = run_command,
};
