/* Whoever wants installs: the direct requests, a stack or a view. */
#ifndef HPCPKG_PROFILE_OWNER_H
#define HPCPKG_PROFILE_OWNER_H

#include "util/json.h"

enum owner_kind { OWNER_NONE, OWNER_REQUEST, OWNER_STACK, OWNER_VIEW };

struct replacement {
    const char *name;
    const char *replaced, *successor; /* hashes */
    const char *replaced_version, *successor_version;
    double since; /* when the first of the line that it continues was installed; 0 for none */
    /* What keeps the successor from taking the other's lasting path: empty if nothing does, and
     * NULL if the two were not compared. Only a generation's have it. */
    const char *lacks;
};
typedef VEC(struct replacement) replacements;

/* The first three members say who it is, and the rest is as its latest generation left it. */
struct owner {
    enum owner_kind kind;
    const char *name; /* of a stack that has one, which is then known by that alone */
    const char *path; /* of the stack file or the view, as owner_path gives it */
    bool is_retired;

    const char *settings;   /* a stack's own; see stack_settings.h. NULL if it has none */
    bool settings_are_lost; /* its file was gone before the root came to keep them */
    replacements ahead;     /* what `upgrade` has put in the place of the installs of its lock */

    unsigned follows; /* the profile of the stack that a view was made of, or 0 */
    const char *host; /* on which the view was made */
};
#define DIRECT_REQUESTS ((struct owner){.kind = OWNER_REQUEST})

/* One spelling for all ways to a file, also once it is gone. */
const char *owner_path(struct arena *a, const char *path);
const char *owner_kind_name(enum owner_kind kind);
/* A stack's name, or else the path. */
const char *owner_label(const struct owner *owner);
/* "the stack 2027a" */
const char *owner_text(struct arena *a, const struct owner *owner);

const char *view_trees_path(struct arena *a, const char *view);
/* Whether the owner is a view that has certainly been deleted, and is not merely out of this node's
 * sight. */
bool owner_has_lapsed(struct arena *a, const struct owner *owner);

json_t *owner_to_json(struct arena *a, const struct owner *owner);
struct owner owner_from_json(struct arena *a, const json_t *value);

/* The replaced install or its successor, as node_id has it. */
const char *replacement_id(struct arena *a, const struct replacement *r, bool successor);
/* The hash of what replaces `hash`, or NULL. */
const char *replacements_find(replacements list, const char *hash);
/* The two one after the other: what `first` replaced now leads to where `next` has taken it. */
replacements replacements_then(struct arena *a, replacements first, replacements next);
json_t *replacements_to_json(replacements list);
replacements replacements_from_json(struct arena *a, const json_t *array);

#endif
