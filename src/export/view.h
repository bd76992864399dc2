/* A view: a link to a tree of links, which a hidden folder beside it holds. Only a link can be
 * replaced in one step on every file system. docs/reference/views-and-images.md describes it. */
#ifndef HPCPKG_EXPORT_VIEW_H
#define HPCPKG_EXPORT_VIEW_H

#include "modules/publish.h"
#include "profile/profiles.h"

struct view_summary {
    const char *path; /* absolute */
    nodes installs;   /* with what they need at run time */
    size_t links;
};

/* Makes or replaces the view, and gives it a generation. After a failure it is as it was. If the
 * roots are a stack's, it goes on following that `stack`, which is otherwise NULL. */
bool view_make(struct publisher *pub, const char *dir, nodes roots, const struct profile *stack,
               struct view_summary *out, struct diag *d);
/* Removes the view if it is there, and in any case makes the root forget it. */
bool view_remove(struct publisher *pub, const char *dir, struct diag *d);
/* Makes the links anew of each view whose generation has moved on, or which uses one of these
 * installs. It warns of a view that it cannot move, which then keeps its old installs in force. */
void views_catch_up(struct publisher *pub, nodes remade, struct diag *d);

#endif
