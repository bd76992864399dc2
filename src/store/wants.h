/* Who wants which installs: a file in ROOT/wants for each stack, for each view, and for the direct
 * requests. A record's `requested` says only that somebody asked by name. It counts as a direct
 * request unless a stack accounts for it, so most direct requests are in no file, and an install
 * whose file is lost stays. */
#ifndef HPCPKG_STORE_WANTS_H
#define HPCPKG_STORE_WANTS_H

#include "util/diag.h"
#include "util/map.h"

enum wanter_kind { WANTER_NONE, WANTER_REQUEST, WANTER_STACK, WANTER_VIEW };

struct wanter {
    enum wanter_kind kind;
    const char *path; /* of the stack file or the view, absolute */
};
#define DIRECT_REQUEST ((struct wanter){.kind = WANTER_REQUEST})

struct want {
    struct wanter by;
    const char *file;
    strs installs; /* hashes; each is wanted with all that it needs at run time */
    strs dropped;  /* what a stack had before. It stays as what an upgrade replaced does */
    bool changed;
};
typedef VEC(struct want *) want_list;

struct wants {
    struct arena *arena;
    const char *root;
    want_list all;
    strs unreadable;                /* files */
    struct map wanting, dropped_by; /* from a hash to a want_list, as they were read */
};

/* Fails if a file cannot be believed, and `out` then has the others. */
bool wants_read(struct arena *a, const char *root, struct wants *out, struct diag *d);
/* Who wants an install now. `requested` is from its record. A view that is gone wants nothing. */
want_list wants_of(struct wants *wants, const char *hash, bool requested);
/* Whether a stack has or had it, and so may be why its record says `requested`. */
bool wants_stack_explains(const struct wants *wants, const char *hash);
/* Whether the files show that it was asked for by name, as a view does not. */
bool wants_ask_for(const struct wants *wants, const char *hash);
const char *wanter_kind_name(enum wanter_kind kind);
/* "the stack /sw/stack.yaml" */
const char *wanter_text(struct arena *a, struct wanter by);

/* Never NULL: it is empty if there is no file yet. */
struct want *wants_get(struct wants *wants, struct wanter by);
void want_add(struct wants *wants, struct want *want, strs hashes);
/* Leaves it with these alone. A stack remembers the others as dropped. */
void want_only(struct wants *wants, struct want *want, strs hashes);
/* `hashes` is a set. */
void want_forget(struct want *want, const struct map *hashes);
/* Empties the wants of views that are gone. */
void wants_drop_lapsed(struct wants *wants);
bool wants_changed(const struct wants *wants);
/* Writes what has changed, the direct requests first, and removes the files that have become empty.
 * It needs the lock `wants`, or the store's alone. */
bool wants_write(struct wants *wants, struct diag *d);

#endif
