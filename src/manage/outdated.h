/* Which installs want attention, and why. */
#ifndef HPCPKG_MANAGE_OUTDATED_H
#define HPCPKG_MANAGE_OUTDATED_H

#include "manage/scope.h"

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
    const struct acceptance *acceptance; /* of the advisory; it may have lapsed */
    bool broken;                         /* the install no longer works */
};
typedef VEC(struct concern) concerns;

struct outdated {
    const struct node *install;
    const struct node *successor; /* what is in force in its place, or NULL */
    concerns concerns;
    bool is_pinned; /* a short name leads to it all the same */
};
typedef VEC(struct outdated) outdated_list;

/* Those of the judges' installs that have a concern, in the order of store_installs. It fails if a
 * recipe does not load, since its advisories are then unknown; `out` still has all that is known.
 */
bool outdated_among(struct arena *a, judges all, outdated_list *out, struct diag *d);
/* Whether the concern says that the install no longer works, or is of an advisory that is not
 * accepted. */
bool concern_is_urgent(const struct concern *concern);
/* Whether the install is in force, and has such a concern. */
bool outdated_is_urgent(const struct outdated *entry);
/* Ordinary releases that would be better for the node, as it is otherwise built. */
struct better_releases {
    /* The later one that an upgrade would take: with the fewest advisories, then the preferred,
     * then the newest. NULL if by that order its own version is the best. */
    const struct release *later;
    /* The recipe's preferred one, if it is earlier, and has fewer advisories than either. */
    const struct release *earlier;
};
struct better_releases outdated_better_releases(struct arena *a, const struct config *config,
                                                const struct recipe *recipe,
                                                const struct node *node);
/* The first later release that is free of an advisory, or else the last earlier one; or NULL. */
const struct release *outdated_release_without(struct arena *a, const struct node *node,
                                               const char *id);
/* As JSON has it. */
const char *concern_kind_name(enum concern_kind kind);

#endif
