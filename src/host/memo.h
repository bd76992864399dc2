/* Answers about the host that cost a process or a long listing, kept between commands.
 * Each is tied to the file it came from, and is asked again when that file changes. */
#ifndef HPCPKG_HOST_MEMO_H
#define HPCPKG_HOST_MEMO_H

#include "util/map.h"
#include "util/text.h"

struct memo {
    struct arena *arena;
    const char *path;
    strs keys; /* oldest first */
    struct map answers;
    bool loaded, dirty;
};

struct memo memo_open(struct arena *a, const char *cache_dir);
/* Writes the file, if anything was learnt. */
void memo_save(struct memo *m);

/* What `pattern` finds in the output of a command whose argv[0] is absolute. NULL if it finds
 * nothing or the command fails. `context` is whatever else the answer depends on. */
const char *memo_run(struct memo *m, strs argv, const char *pattern, const char *context);
/* The names in a folder that match a glob. */
strs memo_list(struct memo *m, const char *dir, const char *glob);

#endif
