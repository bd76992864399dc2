/* One run of the program: its command line, and what has been opened for it. */
#ifndef HPCPKG_CLI_SESSION_H
#define HPCPKG_CLI_SESSION_H

#include "cli/command.h"
#include "install/install.h"
#include "request/request.h"
#include "stack/file.h"
#include "store/wants.h"

struct session {
    struct arena *arena;
    struct diag *diag;
    struct invocation call;
    const char *root;
    struct config config;
    struct repos repos;
    struct host host;
    struct store store;
    struct sources sources;
    struct caches caches;
    struct stack_file stack; /* if there is a -f */
    int interrupted_by;
};

static inline bool given(const struct session *s, enum option_id id)
{
    return s->call.options[id];
}

bool session_open(struct session *s, enum command_needs needs);
void session_close(struct session *s);

/* The arguments that are specs, as one spec. */
bool session_spec(struct session *s, struct spec *out);
/* With no binary caches. */
struct world session_world(struct session *s);
/* Likewise, with the recipes' index open and the configuration's names checked. */
bool session_open_recipes(struct session *s, struct world *out);
/* With the caches too, unless there is a --no-cache. */
bool session_open_world(struct session *s, struct world *out);
/* Resolves the command line's specs or its stack, keeping what it can of the stack's lock. */
bool session_resolve(struct session *s, struct graph *out);
/* Resolves the specs, with the working trees of --source in the place of their sources. */
bool session_resolve_trees(struct session *s, struct installer *in, struct graph *out);
/* The stack's roots, or every install that fits one of the specs. Each has to be installed. */
bool session_installs(struct session *s, nodes *out);
bool session_installer(struct session *s, struct observer observer, struct installer *out);

typedef VEC(const struct recipe *) recipes;
/* Every recipe that loads, by name, and those of the compilers. */
recipes session_recipes(struct session *s);

/* The whole installs that fit a query, here and in upstreams. */
nodes session_all_matches(struct session *s, const struct spec *query);
/* Those of them that are in force; see tenure_in_force. With `broken` it is for upkeep, and gives
 * all of this root's that fit, whole or not; an upstream's only if a query fits none here. */
nodes session_matches(struct session *s, const struct spec *query, bool broken);
/* For upkeep: the one install that each spec of the command line fits, or with --all every one.
 * With `in_force`, a spec that fits several means those that are in force. */
bool session_named_installs(struct session *s, bool in_force, nodes *out);
/* The roots in the stack's lock. With --locked, or with no lock for a stack that is new to the
 * store, those that it resolves to. `want` is what the store has on file. */
bool session_stack_roots(struct session *s, const struct want **want, nodes *out);
/* Fails unless there is exactly one, saying what there is and how they differ. */
bool session_need_one(struct session *s, const struct spec *query, nodes matches);
/* The one install that the command line names. */
bool session_one_install(struct session *s, const struct node **out);

#endif
