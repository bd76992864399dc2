/* The passes, and what they share. audit.c has their order. */
#ifndef HPCPKG_AUDIT_PASSES_H
#define HPCPKG_AUDIT_PASSES_H

#include "build/wrappers.h"
#include "util/tree.h"

struct audit {
    struct arena *arena;
    const struct node *node;
    const char *root, *prefix;
    tree_entries entries; /* of the prefix. A pass that adds or moves a file lists them again */
    struct diag *diag;
    const struct plan *plan;         /* NULL for an install that is there already */
    const struct wrappers *wrappers; /* NULL unless it has just been built */

    size_t elf_files;
    strs host_libraries; /* the paths of all that its files get from outside its graph */
};

const char *audit_path(const struct audit *au, const struct tree_entry *entry);
/* Fails with `what`, the number of faults, and the first of them as notes. */
bool audit_refuse(const struct audit *au, const char *what, strs faults);

/* wrapper_paths.c: the install names the real programs, and not their wrappers in the stage. */
bool mend_wrapper_paths(struct audit *au);
/* archives.c: static archives lose the builder and the hour that `ar` may have left in them. */
bool mend_archives(struct audit *au);
/* shebang.c: each script runs, however long its interpreter's path is. */
bool mend_shebangs(struct audit *au);
/* lasting_wrappers.c: a script stands in front of each of the recipe's `wrappers`. Doing it twice
 * does no harm. */
bool mend_lasting_wrappers(struct audit *au);
/* lookups.c: each file names the store's libraries by their paths, and searches little. */
bool mend_lookups(struct audit *au);
/* provenance.c: its code was compiled by the compiler, with the flags and dependencies and for the
 * target that its record names. */
bool prove_provenance(struct audit *au);
/* references.c: none of its files leads to something that will be removed. */
bool prove_references(struct audit *au);
/* libraries.c: every ELF file, plugins too, gets the libraries that were planned, and finds in them
 * the symbols and versions that it needs. It fills `elf_files` and `host_libraries`. */
bool prove_libraries(struct audit *au);

#endif
