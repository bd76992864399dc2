/* Whole trees of files. Nothing here follows a symbolic link, unless it says so. */
#ifndef HPCPKG_UTIL_TREE_H
#define HPCPKG_UTIL_TREE_H

#include "util/diag.h"

#include <sys/types.h>

struct tree_entry {
    const char *path; /* relative to the top */
    mode_t mode;
    off_t size;
    ino_t inode;
};
typedef VEC(struct tree_entry) tree_entries;

/* Everything below `top`, sorted, each folder before its contents. */
bool tree_list(struct arena *a, const char *top, tree_entries *out, struct diag *d);
/* Waits until all of it is on the disk. */
bool tree_flush(const char *top, struct diag *d);
/* Removes a file or a tree, write-protected folders included. A missing one is no error. */
bool tree_remove(const char *path, struct diag *d);
/* Empties a folder, but for the entry called `kept`. */
bool tree_empty(const char *dir, const char *kept_or_null, struct diag *d);
/* Frees the name. What cannot be removed, being a colleague's, is moved aside to NAME.*.discarded.
 */
bool tree_discard(const char *path, struct diag *d);
/* Copies a file, link or tree to `to`, merging into folders that exist. */
bool tree_copy(const char *from, const char *to, struct diag *d);
/* The existing paths that match `pattern`, which starts from `base` unless it is absolute.
 * `**` stands for any number of folders. Links are followed, except by `**`. */
strs tree_glob(struct arena *a, const char *base, const char *pattern);

#endif
