/* A binary cache's signed index. docs/caches.md describes the format. */
#ifndef HPCPKG_CACHE_CATALOG_H
#define HPCPKG_CACHE_CATALOG_H

#include "util/ed25519.h"
#include "util/json.h"

/* Each key has its own, so that jobs with different keys can share a folder. */
const char *catalog_file_name(struct arena *a, const struct public_key *key);
bool catalog_is_file_name(const char *name);
/* Gives the entries by hash, which the caller frees, if the key signed them. With no key they are
 * anybody's word. */
bool catalog_read(const char *path, const struct public_key *key, json_t **entries, struct diag *d);
bool catalog_write(const char *path, const char *secret_path, json_t *entries, struct diag *d);
/* Whether an entry is the description of that hash. */
bool catalog_describes(const json_t *entry, const char *hash);

#endif
