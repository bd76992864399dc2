/* What loading a module does, apart from any module system's syntax. */
#ifndef HPCPKG_MODULES_MODULE_H
#define HPCPKG_MODULES_MODULE_H

#include "modules/aliases.h"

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
    strs help, whatis;
    strs families;
    strs targets;           /* it is refused on a node that cannot run one of these */
    module_entries needs;   /* to load with it */
    env_changes list_items; /* only ENV_PREPEND and ENV_APPEND */
    env_changes man_pages;  /* those of MANPATH, which must not hide the system's own pages */
    VEC(struct assignment) assignments;
};

/* The syntax of one module system. */
struct module_system {
    const char *name; /* of its folder */
    const char *extension;
    /* `opened` has the folders of the level that the module heads, if any. */
    const char *(*modulefile)(struct arena *a, const struct module *m, strs opened);
    /* The file beside a package's modules that gives their aliases, and hides some. */
    const char *(*modulerc)(struct arena *a, const char *level_folder, module_entries siblings,
                            module_aliases aliases);
    /* The modulefile that stands for an alias other than the default; NULL if `modulerc` does. */
    const char *(*alias_file)(struct arena *a, const struct module_alias *alias);
};

extern const struct module_system TCL_MODULES, LUA_MODULES;

struct module module_for(struct arena *a, struct layout *layout, struct module_entry *entry);
/* What loading all of `roots` and all that they need would change, in order. */
env_changes module_changes(struct layout *layout, module_entries roots);

#endif
