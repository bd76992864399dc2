/* Reads archives and compressed files without unpacking them, through libarchive. */
#ifndef HPCPKG_FETCH_ARCHIVE_READER_H
#define HPCPKG_FETCH_ARCHIVE_READER_H

#include "util/diag.h"
#include "util/text.h"

typedef bool block_taker(void *context, const char *bytes, size_t length);
/* Reads a file that may be compressed, a block at a time. Of a zip archive, it reads each member in
 * turn but for hidden ones. A block of no bytes ends each that had any. It stops if `take` fails.
 */
bool blocks_read(const char *path, block_taker *take, void *context, struct diag *d);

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

/* Where a part starts that carries a checksum of its contents, so that no byte of it can be
 * changed: a zip archive such as a jar or a wheel, a tar archive, a PNG image or a compressed
 * stream. `size` if there is none. A zip may follow a script or a program. */
size_t checksummed_start(const char *bytes, size_t size);
/* Whether one of the texts is in the part, as it stands or unpacked. */
bool checksummed_holds(const char *bytes, size_t size, strs texts);

#endif
