/* Whole trees of files. Nothing here follows a symbolic link, unless it says so. */
#ifndef HPCPKG_UTIL_TREE_H
#define HPCPKG_UTIL_TREE_H

#include "util/diag.h"
#include "util/text.h"

#include <sys/types.h>
#include <time.h>

struct tree_entry {
    const char *path; /* relative to the top */
    mode_t mode;
    off_t size;
    ino_t inode;
    struct timespec changed;
};
typedef VEC(struct tree_entry) tree_entries;

/* Everything below `top`, sorted, each folder before its contents. */
bool tree_list(struct arena *a, const char *top, tree_entries *out, struct diag *d);
/* Waits until the whole tree is on the disk. */
bool tree_flush(const char *top, struct diag *d);
/* Removes a file or a tree, write-protected folders included. A missing one is no error. */
bool tree_remove(const char *path, struct diag *d);
/* Empties a folder, but for the entry called `kept`. */
bool tree_empty(const char *dir, const char *kept_or_null, struct diag *d);
/* As tree_remove, but what cannot be removed, being a colleague's, is moved aside to
 * NAME.*.discarded. */
bool tree_discard(const char *path, struct diag *d);
/* Copies a file, link or tree to `to`, merging into folders that exist. */
bool tree_copy(const char *from, const char *to, struct diag *d);
/* The existing paths that match `pattern`, which starts from `base` unless it is absolute.
 * `**` stands for any number of folders. Links are followed, except by `**`. */
strs tree_glob(struct arena *a, const char *base, const char *pattern);

/* Folders that are set aside: each stands beside another for a while, under that one's name and an
 * ending. */

enum aside {
    ASIDE_DISCARDED, /* what could not be removed */
    ASIDE_UNPACKED,  /* an archive's files, until they are whole */
    ASIDE_REBUILT,   /* a build that is compared with an install */
    /* These two are the only copy, and go back once the folder that took their place is gone. */
    ASIDE_INSTALL, /* an install, while it is made again in its prefix */
    ASIDE_STAGE,   /* a kept stage, while a build that is compared needs its path */
    ASIDE_NONE,
};

const char *aside_path(struct arena *a, const char *path, enum aside kind);
/* What a path is by its ending. *origin gets the path without that. */
enum aside aside_kind(struct arena *a, const char *path, const char **origin);
static inline bool aside_is_rubbish(enum aside kind)
{
    return kind < ASIDE_INSTALL;
}

#endif
