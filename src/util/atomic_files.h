/* Replaces several files in one step: a reader, or what a kill leaves, has all the old contents or
 * all the new. For a moment each file is a link that leads through one other link, in a folder that
 * is kept for the purpose, and renaming that link is the step. One process at a time may use the
 * folder. */
#ifndef HPCPKG_UTIL_ATOMIC_FILES_H
#define HPCPKG_UTIL_ATOMIC_FILES_H

#include "util/diag.h"

struct new_file {
    const char *path, *text;
};
typedef VEC(struct new_file) new_files;

/* The text of a link is the absolute path that it leads to. */
struct new_contents {
    new_files files, links;
};

/* `folder` and the files are below `top`. A file that is not there yet is written at once, and
 * one with no text is removed afterwards, with its folder if that is then empty. */
bool atomic_files_replace(const char *top, const char *folder, struct new_contents contents,
                          struct diag *d);
/* If a replacement was cut short, makes plain files of its links, with the contents that they show
 * now. Last it removes the folder. */
bool atomic_files_settle(const char *top, const char *folder, struct diag *d);

#endif
