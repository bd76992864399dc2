/* Where things are inside an install prefix. */
#ifndef HPCPKG_GRAPH_PREFIX_H
#define HPCPKG_GRAPH_PREFIX_H

#include "util/text.h"

/* The folder in which each prefix keeps its own record. */
#define PREFIX_META ".hpcpkg"
/* A repository in that folder, with the recipe that the install was built from. */
#define PREFIX_RECIPES PREFIX_META "/recipe"
/* The hidden folder beside a view ends so. The number is the version of its format. */
#define VIEW_TREES_ENDING ".hpcpkg-view-1"

/* Whether it is an install of any root, or a view of installs. */
bool prefix_is_ours(struct arena *a, const char *prefix);
/* Says which program of an install is a link to a file elsewhere that is gone. NULL if none is. */
const char *prefix_dead_program(struct arena *a,
                                const char *prefix); /* A pattern for the folders that the Makefiles
                                                        and users of a prefix take for granted. */
#define PREFIX_USUAL_FOLDER                                                                        \
    "s?bin|etc|games|include|lib(64|exec)?|(lib|lib64|share)/(aclocal|cmake|pkgconfig)|"           \
    "share(/doc|/info)?|(share/)?man(/man[1-9])?"

/* Whether compilers and the loader search the prefix anyway. To name it to them would hide what we
 * built. */
bool prefix_is_system(const char *prefix);
/* Those of lib, lib64 and Debian's lib/TRIPLET that exist; `lib` for a prefix not yet made. */
strs prefix_lib_dirs(struct arena *a, const char *prefix);
/* Those of the space-separated `names` that exist under the prefix; a leading `lib/` stands for
 * each library folder. For a prefix not yet made, the first name. */
strs prefix_dirs(struct arena *a, const char *prefix, const char *names);
/* The files that match a glob under the prefix, with a leading `lib/` read in the same way. */
strs prefix_glob(struct arena *a, const char *prefix, const char *pattern);
/* Where some distribution's loader looks by itself, whether or not this host has the folder. */
strs prefix_usual_lib_dirs(struct arena *a);

#endif
