/* The shorter names that lead to a module. */
#ifndef HPCPKG_MODULES_SHORT_NAMES_H
#define HPCPKG_MODULES_SHORT_NAMES_H

#include "modules/layout.h"

#define DEFAULT_ALIAS "default"

/* What follows `NAME/`: DEFAULT_ALIAS, a version, or a version with its suffixes. */
struct module_alias {
    const char *alias;
    /* It leads to the first of these whose targets the node runs, if the node is known. */
    module_entries by_cpu;
    const struct module_entry *entry; /* else to this */
    module_entries listed;            /* `module avail` has it on a node that runs any of these */
};
typedef VEC(struct module_alias) module_aliases;

/* For the modules of one package in one level. */
module_aliases module_aliases_for(struct arena *a, module_entries siblings);
bool module_alias_is_listed_everywhere(const struct module_alias *alias);
/* Where it leads on a node that runs these targets, as CPU_VARIABLE lists them. */
const struct module_entry *module_alias_on(struct arena *a, const struct module_alias *alias,
                                           const char *runs);
/* A name with no hash that leads to the entry among `builds`, all of its package; else its own. */
const char *module_short_name(const struct layout *layout, const struct module_entry *entry,
                              nodes builds);
/* Leaves out those that an upgrade or a rollback has put behind another of the same package. */
nodes module_in_force(struct layout *layout, nodes installs);

#endif
