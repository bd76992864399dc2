/* Several installs as one tree of links: which folders and links it has, and where they clash. */
#ifndef HPCPKG_EXPORT_LINKS_H
#define HPCPKG_EXPORT_LINKS_H

#include "graph/node.h"

struct link {
    const char *path;         /* under the tree's top */
    const char *target;       /* NULL for a folder */
    const struct node *owner; /* for a folder, the first of them */
};
/* Each folder comes before its contents. */
typedef VEC(struct link) links;

/* For the graph's installs, and not its externals. It fails, naming the paths, if two have
 * different things in one place. Where nothing is lost by it, one gives way with a warning. */
bool links_plan(struct arena *a, const struct graph *graph, links *out, struct diag *d);
/* Writes a file under `dir`, and makes the link lead to that in place of its owner's. */
bool link_to_own_file(struct arena *a, struct link *link, const char *dir, const void *bytes,
                      size_t length, bool is_program, struct diag *d);
/* `top` is an empty folder. */
bool links_make(links plan, const char *top, struct diag *d);
/* Removes what links_make made. False if anything else is there, which stays. */
bool links_remove(const char *top);

#endif
