/* The modulefiles under a root, for every module system. Each file is replaced in one step. */
#ifndef HPCPKG_MODULES_FILES_H
#define HPCPKG_MODULES_FILES_H

#include "modules/module.h"
#include "modules/settings.h"
#include "util/atomic_files.h"

/* Whether it has all the files that it should. */
bool modules_has_entry(const struct layout *layout, const struct module_entry *entry);

/* Whether the modules of the named stack are there. */
bool modules_has_stack(struct arena *a, const char *root, const char *name);

struct module_update {
    const char *package; /* the one to look at; NULL for all */
    nodes installs;      /* all that there are of it, and the host's copies that were asked for */
    bool rewrite_all;    /* else only files that are missing are written, */
    struct map rewrite;  /* and those of the installs with these hashes */
    bool keep_unwanted;  /* `installs` may not be all */
    new_files *names; /* unless NULL, takes in place of the disk the files of short names, and those
                         that are to go */
};

/* Writes modulefiles, then their aliases, and last removes those of ours that are not wanted. */
bool modules_update(struct layout *layout, const struct module_update *update, struct diag *d);
/* After it, writes init.sh and its fellows. They go with the last module, unless there are
 * upstreams to put in view. */
bool modules_update_init(struct layout *layout, struct diag *d);

#endif
