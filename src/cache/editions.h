/* An index in a storage that has no lock and no conditional write.
 *
 * No file is written twice. A writer adds an edition: the whole index, which names the editions
 * that went into it. A reader merges those that no other names, so writers that race lose nothing.
 *
 * A prune lists in its edition the archives that are leaving, reads the index again, and deletes
 * only those that nothing lists then. A push writes its edition, reads the index again, and sends
 * under a new name whatever it needs that is leaving. Each writes before it reads, so at least one
 * of the two sees the other. */
#ifndef HPCPKG_CACHE_EDITIONS_H
#define HPCPKG_CACHE_EDITIONS_H

#include "cache/key_index.h"

/* These serve key_index.c. */
bool editions_read(struct key_index *x, struct diag *d);
bool editions_write(struct key_index *x, struct diag *d);
bool editions_is_leaving(const struct key_index *x, const json_t *entry);
/* Deletes the editions that had been replaced when the index was read. */
bool editions_tidy(struct key_index *x, struct diag *d);

#endif
