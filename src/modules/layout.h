/* Each install's entry among the modules: its name, its level, and what has to come with it. */
#ifndef HPCPKG_MODULES_LAYOUT_H
#define HPCPKG_MODULES_LAYOUT_H

#include "config/config.h"
#include "graph/remake.h"
#include "graph/usage.h"
#include "host/host.h"
#include "recipe/repos.h"
#include "store/lifecycle.h"

/* The level that is in view from the start. The flat layout has no other. */
#define CORE_LEVEL ""

/* The edges that matter to a module. A compiler's libraries are found through RPATHs, and what it
 * built does not need its module. */
#define DEP_IN_USE (DEP_LINK | DEP_RUN)

typedef VEC(struct module_entry *) module_entries;

/* Where the module of an install goes, of an MPI of the host, or of a compiler of the host that
 * heads a level. */
struct module_entry {
    const struct node *node;
    const char *name;             /* ucx/1.18.0-verbs-abcdefg */
    const char *suffixed_version; /* 1.18.0-verbs */
    const char *level;
    const char *level_below;     /* the level that loading it brings into view, or NULL */
    struct module_entry *parent; /* what brings `level` into view, or NULL */
    bool has_module, hidden, pinned;
    bool borrowed; /* it is an upstream's, here only for what needs it, and takes no short name */
    enum lifecycle lifecycle;
    bool asked; /* an owner whose modules these are names it */
    double since;
    unsigned serial;            /* see lifecycle_since */
    module_entries host_copies; /* that it needs, however far down, and that have modules */
    /* Its own target and those of all that it needs, but for the baseline. */
    strs targets;
    unsigned own_rank, top_rank; /* cpu_rank of its own, and the highest; 0 for the baseline */
    bool is_host_compiler;       /* then `node` stands for the compiler of its toolchain */
    const struct node *user;     /* of what is the host's: an install that uses it, or NULL */

    /* Private to short_names.c, which walks the graph for it only if there is a rival. */
    bool of_working_tree;

    /* Private to layout.c. */
    struct module_entry *provider; /* of the level's virtual, at or below this node */
    const struct usage *usage;
    const char *problem;

    /* Private to needs.c, site_additions.c and variables.c. */
    const module_entries *needs;
    const struct module_entry *last_needed_by;
    const struct site_additions *site;
    const strs *pkg_config_dirs;
};

/* Start one with all but the last four members. It remembers what it has worked out. */
struct layout {
    struct arena *arena;
    const char *root;
    const struct module_settings *settings;
    const struct config *config; /* for the `env` of declared externals; may be NULL */
    struct host *host;           /* set only to write modules */
    struct store *store;         /* may be NULL, if no short name is asked for */
    strs upstreams;              /* their roots, the nearest first; needed only to write modules */
    bool leaves_the_site;        /* as an image does, which so gets no `env` and no `notices` */
    /* For the tree of one named stack, and not the root's own: that stack and what it reaches. */
    const struct profile *stack;
    const struct lifecycles *of_stack;
    /* Whose recipes say what a module does. With none, an install's record stands in. */
    struct repos *repos;
    struct map repos_by_hash; /* of the installs that have others */
    struct map entries, upstream_settings;
    struct remake with_recipes;
    strs warnings;
};

struct module_entry *layout_entry(struct layout *layout, const struct node *node);
/* Whether `modules.defaults` keeps a name from moving to the successor. */
bool layout_pins_old(struct layout *layout, const struct node *old, const struct node *successor);
/* Whether the node is a copy of the host's of the kind that gets a module: one that provides the
 * virtual of a family or of the level. */
bool layout_takes_host_copy(struct layout *layout, const struct node *node);
/* From the node's recipe, else from its record. Empty if neither can be read. */
const struct usage *layout_usage(struct layout *layout, struct module_entry *entry);
/* Why layout_usage is empty, or NULL. */
const char *layout_problem(struct layout *layout, struct module_entry *entry);
strs layout_families(struct layout *layout, struct module_entry *entry);
/* The settings that an upstream's modules were written with. */
const struct module_settings *layout_upstream_settings(struct layout *layout, const char *root);
/* The folders that loading the entry's module puts in view, in order. */
strs layout_opened(struct arena *a, struct layout *layout, const struct module_entry *entry,
                   const char *system);
/* Whether a spec in the modules' settings speaks of the entry. */
bool entry_fits(struct arena *a, const struct module_entry *entry, const struct spec *spec);
/* The module's name. With `as_listed` it lacks the hash, as in `module avail`. */
const char *entry_name(struct arena *a, const struct module_entry *entry, bool as_listed);
/* The name of what has to be loaded for its level to be in view. It must have a parent. */
const char *entry_prerequisite(const struct module_entry *entry);
/* The names of the modules that lead from the core to its level. */
strs entry_modules_above(struct arena *a, const struct module_entry *entry);
/* Whether `other` has a module that is in view wherever the one of `entry` is. */
bool entry_sees(const struct module_entry *entry, const struct module_entry *other);
/* Whether `other` has to be loaded before the module of `entry` comes into view. */
bool entry_is_below(const struct module_entry *entry, const struct module_entry *other);

const char *compiler_level(struct arena *a, const struct node *compiler);
/* The start of a hash that a full name ends with, or NULL for another name. */
const char *module_name_hash(const char *name);
/* The folder that holds a named stack's modules, or with NULL the root's own. */
const char *tree_dir(struct arena *a, const char *root, const char *stack);
const char *layout_tree(struct arena *a, const struct layout *layout);
/* The folder for `module use`, where `system` is "tcl" or "lua". */
const char *level_dir(struct arena *a, const char *tree, const char *system, const char *level);
/* The folder that holds all levels but the core. */
const char *levels_dir(struct arena *a, const char *tree, const char *system);

#endif
