/* Resolved packages: one version, one value for each variant, and edges to their dependencies. */
#ifndef HPCPKG_GRAPH_NODE_H
#define HPCPKG_GRAPH_NODE_H

#include "recipe/recipe.h"
#include "util/map.h"

enum { SHORT_HASH = 7 };

struct compiler {
    const char *name;
    struct version version;
    const char *programs[LANG_COUNT]; /* absolute; NULL for a language it lacks */
    env_changes env;
    const struct probe *native;
};

/* A variant's value, or the words of a compiler flag. A boolean is "true" or "false". */
struct choice {
    const char *name;
    enum variant_kind kind;
    strs values;
};
typedef VEC(struct choice) choices;

/* A file with a checksum, or a git commit. All NULL for a package that has no source. */
struct source {
    const char *sha256;
    strs urls;
    const char *git, *commit;
    const char *ref; /* such as refs/heads/main, if the recipe names a branch or tag */
};

struct edge {
    struct node *node;
    unsigned types;
    strs virtuals;
};
typedef VEC(struct edge) edges;

enum node_state {
    NODE_TO_BUILD,
    NODE_INSTALLED,
    NODE_EXTERNAL,
    NODE_CACHED, /* to be restored from a binary cache */
    NODE_LOCKED, /* stands for a lock's node while a stack is resolved */
    NODE_STATE_COUNT
};

struct node {
    const char *name;
    struct version version;
    choices variants, flags; /* by name */
    const struct compiler *compiler;
    const char *target, *os;
    choices host; /* the host facts, as they were when it was resolved */
    struct source source;
    struct spec provides;
    edges deps; /* by name */
    /* An install's build-only dependencies. They are history, and no part of a graph. */
    edges built_with;

    const char *hash, *prefix;
    const char *recipe_digest; /* of what the recipe and the site said about building it */
    enum node_state state;

    /* Set by the resolver. `recipe` may be NULL for a copy whose recipe is gone. */
    const struct recipe *recipe;
    const struct archive *archive;
    strs site_args;
    bool recipe_changed;
    bool second_choice; /* the version is not the one that it would have on its own */

    /* Externals only. */
    const char *program;    /* by which it was found */
    struct loc declared_at; /* if the configuration names it */
    env_changes env;

    /* Installs only. */
    bool requested; /* asked for by name, not just needed */
    double installed_at;
};
typedef VEC(struct node *) nodes;

struct graph {
    nodes roots;
    nodes all; /* each node after its dependencies */
};

struct graph graph_from_roots(struct arena *a, nodes roots);

bool graph_has_root(const struct graph *graph, const struct node *node);
/* A copy of the node as it is once built, in which build-only edges are history. It and its
 * dependencies get `state`, unless they are externals. `copies` holds them by hash. */
struct node *node_as_built(struct arena *a, const struct node *node, enum node_state state,
                           struct map *copies);

/* The nodes reached by one edge of a type in `first`, then any number in `then`; nearest first. */
nodes node_closure(struct arena *a, const struct node *node, unsigned first, unsigned then);
/* The edge to a package, or to the provider of a virtual. It looks in `built_with` too. */
const struct edge *node_edge(const struct node *node, const char *name);
const struct choice *choice_find(choices list, const char *name);
void choices_sort(choices list);
void edges_sort(edges list);
/* The definition that holds for the node, or NULL if the variant does not exist on it. */
const struct variant_def *node_variant_def(const struct node *node, const struct variant *variant);
bool choice_is_default(const struct node *node, const struct choice *choice);
/* The value as text, with `separator` between the members of a set. */
const char *choice_text(struct arena *a, const struct choice *choice, const char *separator);
struct setting choice_setting(struct arena *a, const struct choice *choice);

/* As JSON has it. */
const char *node_state_name(enum node_state state);
/* "ucx@1.18.0" */
const char *node_label(struct arena *a, const struct node *node);
/* "gcc@12.2.0", or NULL if it has none. */
const char *node_compiler_label(struct arena *a, const struct node *node);
/* "ucx@1.18.0/abcdefg" */
const char *node_id(struct arena *a, const struct node *node);
/* Everything about the node itself, but for its hash. */
struct term node_term(struct arena *a, const struct node *node);
const char *node_text(struct arena *a, const struct node *node);

#endif
