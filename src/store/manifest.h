/* The list of an install's files, against which it can be checked later. */
#ifndef HPCPKG_STORE_MANIFEST_H
#define HPCPKG_STORE_MANIFEST_H

#include "util/diag.h"

/* How the line for a file that is not in the list ends. */
#define MANIFEST_STRAY " is stray"

bool manifest_write(struct arena *a, const char *prefix, struct diag *d);
/* Gives unpacked files the modes that the manifest lists, under our umask and not the builder's. */
bool manifest_restore_modes(struct arena *a, const char *prefix, struct diag *d);
/* Appends a line for each file that is changed, missing or stray. */
bool manifest_compare(struct arena *a, const char *prefix, strs *faults, struct diag *d);

#endif
