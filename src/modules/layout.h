/* Each install's place among the modules: its name, its level, and what has to come with it. */
#ifndef HPCPKG_MODULES_LAYOUT_H
#define HPCPKG_MODULES_LAYOUT_H

#include "config/config.h"
#include "graph/usage.h"
#include "util/map.h"

/* The level that is in view from the start. The flat layout has no other. */
#define CORE_LEVEL ""

typedef VEC(struct place *) places;

/* Where the module of an install goes, or of a compiler or MPI of the host that heads a level. */
struct place {
    const struct node *node;
    const char *name;    /* ucx/1.18.0-verbs-abcdefg */
    const char *release; /* 1.18.0-verbs */
    const char *level;
    const char *opens;    /* the level that loading it brings into view, or NULL */
    struct place *parent; /* what opens `level`, or NULL */
    bool has_module, hidden, pinned;
    bool is_host_compiler; /* then `node` stands for node->compiler */

    /* Private to layout.c. */
    struct place *provider; /* of the level's virtual, at or below this node */
    const struct usage *usage;
    const char *problem;
    const places *needs;
};

/* Start one with the first four members. It remembers what it has worked out. */
struct layout {
    struct arena *arena;
    const char *root;
    const struct module_settings *settings;
    const struct config *config; /* for the `env` of declared externals; may be NULL */
    struct map places;
};

struct place *layout_place(struct layout *layout, const struct node *node);
/* From the node's recipe, else from its record. Empty if neither can be read. */
const struct usage *layout_usage(struct layout *layout, struct place *place);
/* Why layout_usage is empty, or NULL. */
const char *layout_problem(struct layout *layout, struct place *place);
strs layout_families(struct layout *layout, struct place *place);
/* The nearest dependencies that have to be in the environment for it to run. */
places layout_needs(struct layout *layout, struct place *place);
/* Whether `other` has a module that is in view wherever the one of `place` is. */
bool place_sees(const struct place *place, const struct place *other);
/* Whether `other` has to be loaded before the module of `place` comes into view. */
bool place_is_below(const struct place *place, const struct place *other);

/* The folder for `module use`, where `system` is "tcl" or "lua". */
const char *level_dir(struct arena *a, const char *root, const char *system, const char *level);
/* The folder that holds all levels but the core. */
const char *levels_dir(struct arena *a, const char *root, const char *system);

#endif
