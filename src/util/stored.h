/* The one way to store a JSON file: an object whose `format` is its version. */
#ifndef HPCPKG_UTIL_STORED_H
#define HPCPKG_UTIL_STORED_H

#include "util/json.h"

struct stored_format {
    int version;    /* the one that is written. Every earlier one is read too */
    bool is_sealed; /* one line that starts with a checksum, rather than text for people */
};

enum stored { STORED_OK, STORED_ABSENT, STORED_DAMAGED, STORED_NEWER };

/* Unless the result is STORED_OK, *out is NULL and `d` names the file. The caller frees *out. */
enum stored stored_read(const char *path, struct stored_format format, json_t **out,
                        struct diag *d);
int stored_version(const json_t *value);
/* The start of a sealed file or text, which holds its checksum and so shows whether it has changed.
 * NULL if the file cannot be read. */
const char *stored_seal_at(struct arena *a, const char *path);
const char *stored_seal_in(struct arena *a, const char *text);

/* These free `members`, which are all but `format`. */
const char *stored_text(struct arena *a, struct stored_format format, json_t *members);
/* Replaces the file in one step, and returns once it is on the disk. */
bool stored_write(const char *path, struct stored_format format, json_t *members, struct diag *d);
/* Likewise for what stored_text has given. */
bool stored_write_text(const char *path, const char *text, struct diag *d);

#endif
