/* Which installs want attention, and why. */
#ifndef HPCPKG_MANAGE_OUTDATED_H
#define HPCPKG_MANAGE_OUTDATED_H

#include "host/advisories.h"
#include "request/request.h"

enum concern_kind {
    CONCERN_ADVISORY,
    CONCERN_NEWER,
    CONCERN_DEPRECATED,
    CONCERN_RECIPE,
    CONCERN_HOST,
    CONCERN_DEPENDENCY,
};

struct concern {
    enum concern_kind kind;
    const char *text;
    struct finding finding;   /* if it is of an advisory */
    const struct node *about; /* the dependency, external or compiler, if that is known */
    const char *version;      /* the better one */
    bool broken;              /* the install no longer works */
};
typedef VEC(struct concern) concerns;

struct outdated {
    const struct node *install;
    const struct node *successor; /* what is in force in its place, or NULL */
    concerns concerns;
    bool is_pinned; /* a short name leads to it all the same */
};
typedef VEC(struct outdated) outdated_list;

/* Those of `installs` that have a concern. It fails if a recipe does not load, since its advisories
 * are then unknown; `out` still has all that is known. */
bool outdated_among(struct arena *a, const struct world *world, nodes installs, outdated_list *out,
                    struct diag *d);
/* Only the advisories that this world's recipes know of, for installs that are another's. */
outdated_list outdated_by_advisory(struct arena *a, const struct world *world, nodes installs);
/* Adds what another configuration has to say, and keeps the list in the order of store_installs. */
void outdated_merge(struct arena *a, outdated_list *list, outdated_list more);
/* Whether it is in force, and has an advisory or no longer works. */
bool outdated_is_urgent(const struct outdated *entry);
/* Ordinary releases that would be better for the node, as it is otherwise built. */
struct betters {
    /* The later one that an upgrade would take: with the fewest advisories, then the preferred,
     * then the newest. NULL if by that order its own version is the best. */
    const struct release *later;
    /* The recipe's preferred one, if it is earlier, and has fewer advisories than either. */
    const struct release *earlier;
};
struct betters outdated_betters(struct arena *a, const struct recipe *recipe,
                                const struct node *node);
/* As JSON has it. */
const char *concern_kind_name(enum concern_kind kind);

#endif
