/* Reads a tar archive without unpacking it, through libarchive. */
#ifndef HPCPKG_FETCH_TAR_READER_H
#define HPCPKG_FETCH_TAR_READER_H

#include "util/diag.h"

/* Its texts last until the visit is over. */
struct tar_entry {
    const char *name;
    const char *symlink, *hardlink; /* NULL unless it is one */
    bool is_folder;
};

/* Returns the file to write the entry's contents to, or NULL. */
typedef const char *tar_visitor(void *context, const struct tar_entry *entry);
/* The archive may be compressed, and may hold any kind of file. */
bool tar_visit(const char *path, tar_visitor *visit, void *context, struct diag *d);

#endif
