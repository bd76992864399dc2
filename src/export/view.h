/* A view: a link to a tree of links, which a hidden folder beside it holds. Only a link can be
 * replaced in one step on every file system. docs/exporting.md describes it. */
#ifndef HPCPKG_EXPORT_VIEW_H
#define HPCPKG_EXPORT_VIEW_H

#include "install/install.h"

struct view_summary {
    const char *path; /* absolute */
    nodes installs;   /* with what they need at run time */
    size_t links;
};

/* Makes or replaces the view, and has `gc` keep what it uses. After a failure it is as it was. */
bool view_make(struct installer *in, const char *dir, nodes roots, struct view_summary *out,
               struct diag *d);

#endif
