/* The record that makes a prefix an install, and its coming and going. */
#ifndef HPCPKG_STORE_RECORD_H
#define HPCPKG_STORE_RECORD_H

#include "graph/usage.h"
#include "util/map.h"

struct record {
    const struct node *node; /* with all that it needs at run time */
    struct usage usage;
    double size; /* of its files, in bytes; below 0 if an older release wrote it */
};

/* What a folder that is named as a prefix turns out to be. */
enum prefix_state {
    PREFIX_INSTALLED,
    PREFIX_VACANT,    /* absent, empty, or labelled unfinished: nothing is worth keeping */
    PREFIX_NO_RECORD, /* files, and no sign of a record: perhaps an older release's killed build */
    PREFIX_MISNAMED,  /* of an install that belongs under another name */
    PREFIX_DAMAGED,   /* it is or was an install, and its record cannot be believed */
};

/* Each record describes all that its install needs. With this, a description that many records
 * have is parsed once, and its node lasts as long as the arena. */
struct record_memory {
    struct arena *arena;
    struct map by_text;
};

/* Unless the result is PREFIX_INSTALLED, `d` says why not. No answer rests on what an NFS client
 * remembers. `memory` may be NULL. */
enum prefix_state record_look(struct arena *a, struct record_memory *memory, const char *prefix,
                              struct record *out, struct diag *d);
bool record_read(struct arena *a, const char *prefix, struct record *out, struct diag *d);
/* The prefixes in other roots that a record's node was made with. Unlike the rest of what it needs,
 * they are not beside it. */
strs record_borrowed(struct arena *a, const struct node *recorded);
/* The prefixes that a record's node was made with and that are gone. `prefix` is where the record
 * was read. */
strs record_lost(struct arena *a, const char *prefix, const struct node *recorded);
/* Whether the prefix is an install that has lost nothing. */
bool record_is_there(struct arena *a, const char *prefix);

/* Makes the prefix if need be, and puts the file `unfinished` in it, so that nothing which a build
 * writes there passes for a record. Whatever else is in its own folder goes. */
bool record_begin(struct arena *a, const char *prefix, struct diag *d);
/* Keeps the recipe, the log and a manifest of the files, flushes it all to the disk, and last turns
 * the file `unfinished` into the record: the commit point. A cached node came with its recipe and
 * its build's log. */
bool record_commit(struct arena *a, const struct node *node, const char *log, struct diag *d);
/* Turns the record back into the file `unfinished`, and then removes the prefix, that file last. */
bool record_discard(struct arena *a, const char *prefix, struct diag *d);

bool record_set_owed(struct arena *a, const char *prefix, strs owed, struct diag *d);

#endif
