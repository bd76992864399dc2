/* What loading a module does, apart from any module system's syntax. */
#ifndef HPCPKG_MODULES_MODULE_H
#define HPCPKG_MODULES_MODULE_H

#include "modules/short_names.h"
#include "util/atomic_files.h"

/* After a comment mark near the top of each file, so that we know which ones we may remove. */
#define MODULE_SIGNATURE " Written by hpcpkg. `hpcpkg module refresh` replaces it.\n"

/* A variable that gets a whole new value, and has its old one back after unloading. */
struct assignment {
    const char *name;
    const char *value; /* NULL unsets it */
    /* Unless these are NULL, an old value that is not empty is kept between them instead. */
    const char *before, *after;
};

struct module {
    const struct module_entry *entry;
    const char *root;
    const char *stack; /* the module of the named stack in whose tree it is, or NULL */
    strs help, whatis, notices;
    strs families;
    strs targets;         /* it is refused on a node that cannot run one of these */
    module_entries needs; /* to load with it */
    strs includes;        /* the modules whose changes it makes itself, in place of loading them */
    env_changes list_items; /* only ENV_PREPEND and ENV_APPEND */
    env_changes man_pages;  /* those of MANPATH, which must not hide the system's own pages */
    VEC(struct assignment) assignments;
};

/* The modules `stack/NAME` are those of a package of this name, to a module system. */
#define STACK_PACKAGE "stack"

/* The modules of one package in one level of a tree. */
struct module_folder {
    const char *root, *tree, *level;
    module_entries siblings;
    module_aliases aliases;
    /* In the own tree of a root that has named stacks, how the paths of their trees start. */
    const char *stack_trees;
};

/* The syntax of one module system. */
struct module_system {
    const char *name; /* of its folder */
    const char *extension;
    /* `opened` has the folders of the level that the module heads, if any. */
    const char *(*modulefile)(struct arena *a, const struct module *m, strs opened);
    /* The file beside a package's modules that gives their aliases, and hides some. */
    const char *(*modulerc)(struct arena *a, const struct module_folder *folder);
    /* The modulefile that stands for an alias other than the default; NULL if `modulerc` does. */
    const char *(*alias_file)(struct arena *a, const struct module_alias *alias);

    /* The modulefile `stack/NAME`, and the file beside it that names the default. */
    const char *(*stack_file)(struct arena *a, const char *root, const char *name);
    const char *(*stack_default)(struct arena *a, const char *name);
    /* Code for every module of a root: while a stack is loaded, it refuses all but that one's. */
    const char *(*stack_guard)(struct arena *a, const char *stack_trees);
    /* Files below a stack's core, by which its modules come before those of the root; or NULL. */
    new_files (*precedence)(struct arena *a);
};

extern const struct module_system TCL_MODULES, LUA_MODULES;

struct module module_for(struct arena *a, struct layout *layout, struct module_entry *entry);

struct module_effects {
    env_changes changes; /* in order */
    strs notices;
};
/* Of loading all of `roots` and all that they need. */
struct module_effects module_effects(struct layout *layout, module_entries roots);

#endif
