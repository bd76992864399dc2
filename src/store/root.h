/* ROOT/store.json: the format of a store, and the one kind of machine that it serves. */
#ifndef HPCPKG_STORE_ROOT_H
#define HPCPKG_STORE_ROOT_H

#include "util/diag.h"

/* Refuses a store of a newer format, or unless `os` is NULL, of another OS or architecture. An
 * absent one is fine. */
bool root_check(struct arena *a, const char *root, const char *os, struct diag *d);
/* The path under which the store was made, if that still leads to it, else `root`. */
const char *root_as_made(struct arena *a, const char *root);
/* Refuses a path that build systems cannot handle. */
bool root_check_path(const char *root, struct diag *d);
/* Whether the folder is a store: it has store.json, or has lost that and holds installs. */
bool root_is_store(struct arena *a, const char *root);
/* Refuses a folder in which someone else's file has a name that a store would write to. */
bool root_check_vacant(struct arena *a, const char *root, struct diag *d);
bool root_create(struct arena *a, const char *root, const char *os, struct diag *d);
/* A store of the first format has no profiles yet, and earlier releases still accept it. */
bool root_is_of_first_format(struct arena *a, const char *root);
bool root_raise_format(struct arena *a, const char *root, struct diag *d);
/* The folder of the prefixes. It is ROOT/opt, unless that is a link into ROOT/padding..., or is yet
 * to be made and has to be at least `padding` long. */
const char *root_opt(struct arena *a, const char *root, unsigned padding, struct diag *d);
bool root_create_opt(const char *root, const char *opt, struct diag *d);

#endif
