/* What loading an install's module does, apart from any module system's syntax. */
#ifndef HPCPKG_MODULES_MODULE_H
#define HPCPKG_MODULES_MODULE_H

#include "config/config.h"
#include "graph/usage.h"

struct module {
    const char *name;    /* ucx/1.18.0-abcdefg */
    const char *package; /* only one module of a package can be loaded */
    strs help, whatis;
    strs needs; /* modules to load with it */
    env_changes env;
};

/* A shorter name that leads to one module: `default`, or a version. */
struct module_alias {
    const char *module, *alias;
};
typedef VEC(struct module_alias) module_aliases;

const char *module_name(struct arena *a, const struct node *node);
struct module module_for(struct arena *a, const struct node *node, const struct usage *usage,
                         const struct config *config);
/* For the installs of one package. */
module_aliases module_aliases_for(struct arena *a, nodes installs);

#endif
