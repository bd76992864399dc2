/* Where sources come from: the download cache, mirrors, and upstream. */
#ifndef HPCPKG_FETCH_SOURCES_H
#define HPCPKG_FETCH_SOURCES_H

#include "graph/node.h"

struct attempt;

struct sources {
    struct arena *arena;
    const char *cache; /* laid out like a mirror */
    strs mirrors;      /* folders and URLs */
    const char *ca_file;
    bool offline;
    /* Called now and then during a download; `total` is 0 if it is unknown. May be NULL. */
    void (*progress)(void *context, double done, double total);
    void *context;
    /* If it is set, it brings the file of a remote URL to `path`, in the place of a download. */
    bool (*download)(const struct sources *s, const char *path, struct attempt *t);
    const void *downloader; /* for that function */
};

static inline bool source_exists(const struct source *source)
{
    return source->sha256 || source->git || source->urls.n;
}

/* Whether it can be had with no network. Contents are not checked until it is fetched. */
bool sources_have_locally(const struct sources *s, const struct source *source);
bool sources_cached(const struct sources *s, const struct source *source);
/* Sets the commit of a source that names only a branch or a tag. */
bool sources_pin(const struct sources *s, struct source *source, struct diag *d);
/* Puts a verified copy in the cache, with any submodules beside it, and gives its path. */
bool sources_fetch(const struct sources *s, const struct source *source, const char **path,
                   struct diag *d);
/* Downloads a file whose checksum is not known yet, and keeps it in the cache under the one it has.
 */
bool sources_fetch_unknown(const struct sources *s, const char *url, const char **sha256,
                           const char **path, struct diag *d);
/* Unpacks a fetched source so that `dir`, which must not exist yet, is the top of its tree. */
bool sources_unpack(struct arena *a, const struct source *source, const char *path, const char *dir,
                    struct diag *d);
/* Fetches a source and copies it into a mirror folder. */
bool sources_to_mirror(const struct sources *s, const struct source *source, const char *dir,
                       struct diag *d);

#endif
