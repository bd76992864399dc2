/* Resolved packages. A node never changes: whatever has more to say of one makes a copy, as
 * graph/remake.h does for a whole graph. */
#ifndef HPCPKG_GRAPH_NODE_H
#define HPCPKG_GRAPH_NODE_H

#include "recipe/recipe.h"
#include "util/map.h"

enum { SHORT_HASH = 7 };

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
    const char *ref;  /* such as refs/heads/main, if the recipe names a branch or tag */
    const char *file; /* the name that it keeps, if it is not unpacked */
    const char *into; /* set for a resource only: its folder, under the top of the source */
    bool submodules;
};
typedef VEC(struct source) source_list;

struct edge {
    const struct node *node;
    unsigned types;
    strs virtuals;
};
typedef VEC(struct edge) edges;

/* A compiler is a node too. One that was built in the store is also among the dependencies, as
 * DEP_COMPILER. One of the host's has no hash: its name, version and `env` are all that count. */
struct toolchain {
    const struct node *compiler; /* NULL if nothing is compiled */
    const struct node *fortran;  /* NULL unless Fortran is another compiler's */
};

typedef VEC(struct toolchain) toolchains;

enum node_state {
    NODE_TO_BUILD,
    NODE_INSTALLED,
    NODE_EXTERNAL,
    NODE_CACHED, /* to be restored from a binary cache */
    NODE_LOCKED, /* stands for a lock's node while a stack is resolved */
    NODE_STATE_COUNT
};

/* What an install takes from the host undeclared; see audit/host_libraries.h. */
struct host_libraries {
    bool are_known; /* earlier releases did not record them */
    strs names, dirs;
};

/* Where a node's files are, or will be. It comes from the store, or for an external from the host.
 */
struct install {
    enum node_state state;
    const char *prefix;
    const char *upstream;             /* the root that it is in, if that is another's */
    const char *program;              /* by which an external was found */
    const char *programs[LANG_COUNT]; /* a compiler's, absolute or under its prefix */
    double installed_at;
    struct host_libraries host_libraries;
    strs owed;      /* the checks that could not run where it was made */
    bool requested; /* somebody has asked for it by name */
    bool is_broken; /* it, or something that it needs, is gone */
    bool in_place;  /* it is or needs a working tree, and so may be built again in its prefix */
};

/* What today's recipes and configuration say of a node. It comes from host/place.h, and is never
 * stored. */
struct today {
    const struct recipe *recipe; /* NULL if it is gone, and so is the install's own copy */
    const struct archive *archive;
    strs site_args;
    choices facts;          /* this host's, all of them */
    env_changes env;        /* what an external or a compiler needs now */
    struct loc declared_at; /* of an external that the configuration names */
    bool is_placed;
    bool recipe_is_gone;
    bool recipe_changed; /* it is reused, though its recipe would now build it in another way */
    bool second_choice;  /* the version is not the one that it would have on its own */
};

struct node {
    const char *name;
    struct version version;
    choices variants, flags; /* by name */
    struct toolchain toolchain;
    const char *target, *os;
    choices host;        /* the host facts when it was resolved, less those that were `none` */
    source_list sources; /* its version's own, if there is one, and then its resources */
    struct spec provides;
    edges deps; /* by name */
    /* An install's build-only dependencies. They are history, and no part of a graph. */
    edges built_with;
    strs unhashed;             /* the dependencies that its hash leaves out; see graph/identity.c */
    const char *recipe_digest; /* of what the recipe and the site said about building it */
    env_changes exports;       /* what its dependencies put in its build environment */
    const char *external;      /* the prefix, if it is a copy of the host's */
    env_changes env;           /* an external's or a compiler's, perhaps withheld */
    /* The hash of the install whose binaries it was made of, if it was relinked and not built. */
    const char *relinked_from;
    const char *working_tree; /* the folder that it is built from, in place of `sources` */
    /* The node was stored without `exports` or an `env`, and so its hash cannot be worked out
     * again. */
    bool incomplete;
    const char *hash;

    /* These differ from one root or host to another, and are not hashed. */
    struct install install;
    struct today today;
};
typedef VEC(const struct node *) nodes;

/* Where a node's binaries come from: which of `external`, `relinked_from` and `working_tree` is
 * set. It is not stored beside those, so that the two cannot disagree. */
enum node_origin { FROM_SOURCE, FROM_RELINKING, FROM_WORKING_TREE, FROM_HOST };

struct graph {
    nodes roots;
    nodes all; /* each node after its dependencies */
};

struct node *node_copy(struct arena *a, const struct node *node);
/* What tells the node from every other: its hash, or its address while it has none. */
const char *node_key(struct arena *a, const struct node *node);
enum node_origin node_origin(const struct node *node);
struct source source_of_archive(struct arena *a, const struct archive *archive);
/* The source of the node's version, without its resources. It is empty, and not NULL, if there is
 * none. */
const struct source *node_source(const struct node *node);

struct graph graph_from_roots(struct arena *a, nodes roots);
struct graph graph_from_root(struct arena *a, const struct node *root);

bool graph_has_root(const struct graph *graph, const struct node *node);
/* A copy of the node as it is once built, in which build-only edges are history. It and its
 * dependencies get `state`, unless they are externals. `copies` holds them by hash. */
const struct node *node_as_built(struct arena *a, const struct node *node, enum node_state state,
                                 struct map *copies);

struct map nodes_by_hash(struct arena *a, nodes list);
/* The nodes reached by one edge of a type in `first`, then any number in `then`; nearest first. */
nodes node_closure(struct arena *a, const struct node *node, unsigned first, unsigned then);
/* The node, and after it all that edges of these types reach. */
nodes node_and_closure(struct arena *a, const struct node *node, unsigned types);
/* Whether it leads to that package, or to the provider of that virtual, and not to a compiler. */
bool edge_answers_to(const struct edge *edge, const char *name);
/* The first such edge. It looks in `built_with` too. */
const struct edge *node_edge(const struct node *node, const char *name);
/* Whether the dependent only runs the package, and neither links it nor builds with it. */
bool edge_only_runs(const struct edge *edge);
/* A build from a working tree: the node itself, what it needs, or what built those; else NULL.
 * `known` remembers the answers by hash. */
const struct node *node_tree_build(struct arena *a, const struct node *node, struct map *known);
/* The folder of that build, or NULL. */
const char *node_working_tree(struct arena *a, const struct node *node);
const struct choice *choice_find(choices list, const char *name);
/* The host facts that are not `none`. */
choices facts_known(struct arena *a, choices all);
void choices_sort(choices list);
void edges_sort(edges list);
strs edge_type_names(struct arena *a, const struct edge *edge);
/* The definition that holds for the node, or NULL if the variant does not exist on it. */
const struct variant_def *node_variant_def(const struct node *node, const struct variant *variant);
/* False if `recipe` is NULL. */
bool choice_is_default(const struct recipe *recipe, const struct node *node,
                       const struct choice *choice);
/* The value as text, with `separator` between the members of a set. */
const char *choice_text(struct arena *a, const struct choice *choice, const char *separator);
struct setting choice_setting(struct arena *a, const struct choice *choice);

/* The state as JSON spells it. */
const char *node_state_name(enum node_state state);
/* "ucx@1.18.0" */
const char *node_label(struct arena *a, const struct node *node);
/* "ucx@1.18.0/abcdefg" */
const char *node_id(struct arena *a, const struct node *node);
/* Everything about the node itself, but for its hash. */
struct term node_term(struct arena *a, const struct node *node);
const char *node_text(struct arena *a, const struct node *node);

#endif
