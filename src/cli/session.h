/* One run of the program: its command line, and what has been opened for it. */
#ifndef HPCPKG_CLI_SESSION_H
#define HPCPKG_CLI_SESSION_H

#include "advisory/database.h"
#include "cli/command.h"
#include "cli/progress.h"
#include "install/install.h"
#include "request/request.h"
#include "stack/file.h"

struct session {
    struct arena *arena;
    struct diag *diag;
    struct invocation call;
    enum command_needs needs;
    const char *root;
    struct config config;
    struct repos repos;
    struct advisory_db *imported; /* shared with its parts */
    struct host host;
    struct store store;
    struct sources sources;
    struct caches caches;
    struct stack_file stack; /* if there is a -f */
    nodes stack_roots;       /* of all its specs as they were last resolved, whatever is selected */
    const struct profile *named; /* if there is a --stack */
    VEC(struct session *) parts; /* see session_for_stack */
    struct refusals *refusals;   /* from session_installer on; its parts share them */
    struct progress progress;
    int interrupted_by; /* the signal that the program is to die of, or 0 */
};

static inline bool given(const struct session *s, enum option_id id)
{
    return s->call.options[id];
}

static inline bool names_a_stack(const struct session *s)
{
    return given(s, OPT_FILE) || given(s, OPT_STACK);
}

bool session_open(struct session *s, enum command_needs needs);
/* The same command line with the configuration that a stack keeps, and a store that is read apart.
 * It is closed with `s`. */
bool session_for_stack(struct session *s, const struct profile *stack, struct session **out);
/* Likewise with the configuration of `s`, but other repositories. */
bool session_for_repos(struct session *s, strs repos, struct session **out);
void session_close(struct session *s);
/* The profile of the stack that -f or --stack names, or NULL. */
const struct profile *session_profile(struct session *s);

/* The arguments that are specs, as one spec. */
bool session_spec(struct session *s, struct spec *out);
/* With no binary caches. */
struct world session_world(struct session *s);
/* Likewise, with the recipes' index open and the configuration's names checked. */
bool session_open_recipes(struct session *s, struct world *out);
/* With the caches too, unless there is a --no-cache. */
bool session_open_world(struct session *s, struct world *out);
/* Resolves the command line's specs or its stack, keeping what it can of the stack's lock, but for
 * what `upgrade` has replaced: see stack/intent.h. */
bool session_resolve(struct session *s, struct graph *out);
/* Resolves the specs, with the working trees of --source in the place of their sources. */
bool session_resolve_trees(struct session *s, struct graph *out);

struct publisher session_publisher(struct session *s);
/* An installer as the options say, whose work `progress` shows. */
bool session_installer(struct session *s, struct installer *out);
/* After it has fetched or built: wipes the live lines, and notes a signal that stopped it. */
void session_end_work(struct session *s, const struct installer *in);
/* After an install has failed: whether it is to be resolved and run again, since a restore would
 * not work and a build may. The error is then cleared. */
bool session_builds_instead(struct session *s);

/* Every recipe that loads, by name, and those of the compilers. */
recipe_list session_recipes(struct session *s);

#endif
