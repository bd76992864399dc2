/* ROOT/store.json: the format of a store, and the one kind of machine that it serves. */
#ifndef HPCPKG_STORE_ROOT_H
#define HPCPKG_STORE_ROOT_H

#include "util/diag.h"

/* Refuses a store of a newer format, or of another OS or architecture. An absent one is fine. */
bool root_check(struct arena *a, const char *root, const char *os, struct diag *d);
/* Refuses a path that build systems cannot handle. */
bool root_check_path(const char *root, struct diag *d);
bool root_create(struct arena *a, const char *root, const char *os, struct diag *d);

#endif
