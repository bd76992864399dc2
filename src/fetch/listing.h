/* Reads a tar archive without unpacking it, through libarchive. */
#ifndef HPCPKG_FETCH_LISTING_H
#define HPCPKG_FETCH_LISTING_H

#include "util/diag.h"

/* Its texts last until the visit is over. */
struct listed {
    const char *name;
    const char *symlink, *hardlink; /* NULL unless it is one */
    bool is_folder;
};

/* Returns the file to write the entry's contents to, or NULL. */
typedef const char *listing_visitor(void *context, const struct listed *entry);
/* The archive may be compressed, and may hold any kind of file. */
bool listing_visit(const char *path, listing_visitor *visit, void *context, struct diag *d);

#endif
