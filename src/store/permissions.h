/* Gives a store's files the configured group and modes, whatever the installer's umask. What we
 * write gets them from our own umask and from set-group-ID folders; a build's files are mended. */
#ifndef HPCPKG_STORE_PERMISSIONS_H
#define HPCPKG_STORE_PERMISSIONS_H

#include "config/store.h"

void permissions_set_umask(const struct permissions *p);
/* Makes the root. If it is there with other permissions, all that hpcpkg keeps in it is mended, but
 * for the installs themselves. */
bool permissions_adopt(const struct permissions *p, const char *root, struct diag *d);
/* Returns false. Adds a hint to the failure in `d` if the superuser may not write to the root. */
bool permissions_explain(const char *root, struct diag *d);
bool permissions_apply(const struct permissions *p, const char *prefix, struct diag *d);

#endif
