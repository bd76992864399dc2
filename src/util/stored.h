/* The one way to store a JSON file: an object whose `format` is its version. */
#ifndef HPCPKG_UTIL_STORED_H
#define HPCPKG_UTIL_STORED_H

#include "util/json.h"

struct stored_format {
    int version;    /* the one that is written. Every earlier one is read too */
    bool is_sealed; /* it is one line that starts with a checksum, and not one for people to read */
};

enum stored { STORED_OK, STORED_ABSENT, STORED_DAMAGED, STORED_NEWER };

/* Unless it is STORED_OK, *out is NULL and `d` names the file. The caller frees *out. */
enum stored stored_read(const char *path, struct stored_format format, json_t **out,
                        struct diag *d);
int stored_version(const json_t *value);
/* A short text that is the same for two sealed files only if they are meant to be; or NULL. */
const char *stored_seal_at(struct arena *a, const char *path);
const char *stored_seal_in(struct arena *a, const char *text);

/* These free `members`, which are all but `format`. */
const char *stored_text(struct arena *a, struct stored_format format, json_t *members);
/* In one step, and it is on the disk when this returns. */
bool stored_write(const char *path, struct stored_format format, json_t *members, struct diag *d);
/* Likewise for what stored_text has given. */
bool stored_write_text(const char *path, const char *text, struct diag *d);

#endif
