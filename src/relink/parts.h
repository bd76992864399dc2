/* The files of an install, by what a dependent's build can have taken from them. */
#ifndef HPCPKG_RELINK_PARTS_H
#define HPCPKG_RELINK_PARTS_H

#include "util/diag.h"

enum part_kind {
    PART_FOLDER,
    PART_LINK,
    PART_FILE,    /* any of its bytes may have gone into a dependent */
    PART_PROGRAM, /* likewise, and it may have been run */
    PART_LIBRARY, /* a shared one, whose code a dependent gets only when it runs */
    PART_TWIN,    /* a static library beside a shared one of its name, which the linker prefers */
};

struct part {
    const char *path; /* under the prefix */
    enum part_kind kind;
};
typedef VEC(struct part) parts;

/* Sorted by path, and without hpcpkg's own. */
bool parts_list(struct arena *a, const char *prefix, parts *out, struct diag *d);
/* The ways by which a dependent's build can run an install's code without linking it. */
struct entry_points {
    strs programs;      /* by each of their names */
    const char *module; /* one of the libraries that an interpreter would load, or NULL */
};
struct entry_points parts_entry_points(struct arena *a, const char *prefix, parts all);
/* False only if the symbols of the files under `prefix` show that none has anything of a static
 * library's in it. */
bool parts_may_hold(const char *prefix, const char *archive);

#endif
