/* Answers about the host that cost a process or a long listing, kept between commands.
 * Each is asked again when the file that it came from changes, or what a wrapper passes it on to.
 */
#ifndef HPCPKG_HOST_MEMO_H
#define HPCPKG_HOST_MEMO_H

#include "util/map.h"
#include "util/text.h"

struct memo {
    struct arena *arena;
    const char *path;
    strs keys; /* oldest first */
    struct map answers;
    struct map outputs; /* of this command's own runs, which several patterns may share */
    bool loaded, dirty;
};

struct memo memo_open(struct arena *a, const char *cache_dir);
/* Writes the file, if anything was learnt. */
void memo_save(struct memo *m);
/* Drops every answer, once one has proved stale. */
void memo_forget(struct memo *m);

struct question {
    strs argv;           /* argv[0] is absolute */
    const char *pattern; /* what to find in the output */
    strs env;            /* NAME=value lines; with none, it gets this process's */
    const char *context; /* whatever else the answer depends on; may be NULL */
    bool afresh;         /* run it even if an answer is kept, and keep the new one */
    bool may_fail;       /* failing is an answer, and no mishap that is soon worth another try */
};

struct answer {
    bool ran;          /* and exited with 0 */
    const char *found; /* NULL if it failed or the pattern found nothing */
};

struct answer memo_ask(struct memo *m, struct question question);
/* The names in a folder that match a glob. */
strs memo_list(struct memo *m, const char *dir, const char *glob);

#endif
