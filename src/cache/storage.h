/* Where a binary cache's files are: a folder, a registry, a bucket, or a web server. */
#ifndef HPCPKG_CACHE_STORAGE_H
#define HPCPKG_CACHE_STORAGE_H

#include "fetch/retry.h"

#include <time.h>

struct storage {
    const struct storage_kind *kind;
    struct arena *arena;
    const char *url;   /* or a folder */
    const char *shown; /* without a login */
    bool is_writer;
    struct http http;
    void *own;      /* the kind's */
    bool has_rival; /* a login in the environment may be meant for another registry */
};

struct storage_file {
    bool exists;
    double bytes;
    time_t time; /* when it was put there, or now if that is not known */
};

/* What one call is about, and what it gives. Each uses the members that storage_kind names. */
struct storage_call {
    const char *name, *sha256, *path;
    const char *text;
    struct buf contents;
    struct storage_file file;
    strs names;
};

/* One try. It allocates in the arena of t->diag. A file that is missing sets t->transfer.absent. */
typedef bool storage_step(struct storage *s, struct storage_call *c, struct attempt *t);

struct storage_kind {
    /* Checks the address, and uses no network. */
    bool (*open)(struct storage *s, struct diag *d);
    storage_step *get;    /* name, and sha256 if it is known; to path, or else to contents */
    storage_step *put;    /* name, sha256; from path, or with none from text. Whole or not at all */
    storage_step *look;   /* name; to file. With a sha256, a file that has another is missing */
    storage_step *list;   /* those that start with name; to names */
    storage_step *remove; /* name */
    /* No lock can be had and no file is replaced, so an index comes in editions. */
    bool has_editions;
    /* These are for a folder. `prepare` precedes any write. */
    bool (*prepare)(struct storage *s, struct diag *d);
    bool (*lock)(struct storage *s, struct diag *d);
    void (*unlock)(struct storage *s);
};

extern const struct storage_kind FOLDER_STORAGE, REGISTRY_STORAGE, BUCKET_STORAGE;

bool storage_open(struct arena *a, const struct sources *sources, const char *url, bool is_writer,
                  struct storage *out, struct diag *d);
/* Lets go of locks and connections. It can be used again, in a forked process too. */
void storage_rest(struct storage *s);

/* These try again while a server's failure may pass. Results are in `a`. */
typedef bool storage_parser(void *context, struct buf *text, struct diag *d);
/* The error in `d` does not name the file. `how` may be NULL. */
bool storage_read(struct storage *s, const char *name, storage_parser *parse, void *context,
                  struct transfer *how, struct diag *d);
bool storage_write(struct storage *s, const char *name, const char *text, struct diag *d);
/* `sha256` may be NULL. */
bool storage_look(struct storage *s, const char *name, const char *sha256, struct storage_file *out,
                  struct diag *d);
bool storage_list(struct arena *a, struct storage *s, const char *start, strs *out, struct diag *d);
/* It is no failure if there is no such file. */
bool storage_remove(struct storage *s, const char *name, struct diag *d);

/* A file that is to be written here and then put in the storage. A kill leaves nothing of it for
 * long. */
struct upload {
    const char *path;
    int fd;
};
bool storage_start_upload(struct arena *a, struct storage *s, const char *label, struct upload *out,
                          struct diag *d);
/* Sends nothing if the storage has that file already. */
bool storage_put(struct storage *s, const char *name, const struct upload *upload,
                 const char *sha256, struct diag *d);
void storage_discard(struct upload *upload);

bool storage_prepare(struct storage *s, struct diag *d);
/* In a folder, until storage_unlock no index of any key changes, and no archive goes. Elsewhere
 * these do nothing. */
bool storage_lock(struct storage *s, struct diag *d);
void storage_unlock(struct storage *s);

/* Whether a file is too old for a running push to be at work on it. */
bool storage_is_abandoned(time_t made);

/* For registries and buckets: one request. */
bool storage_send(struct storage *s, const struct http_request *request, struct http_reply *reply,
                  struct attempt *t);

#endif
