/* Folders that stand beside another for a while, under its name and an ending. */
#ifndef HPCPKG_UTIL_ASIDE_H
#define HPCPKG_UTIL_ASIDE_H

#include "util/text.h"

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
