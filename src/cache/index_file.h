/* A signed file of a binary cache's index. docs/contributing/formats.md describes the formats. */
#ifndef HPCPKG_CACHE_INDEX_FILE_H
#define HPCPKG_CACHE_INDEX_FILE_H

#include "cache/storage.h"
#include "util/crypto.h"
#include "util/json.h"

#define INDEX_FILE_START "index-"

/* Each key has its own, so that jobs with different keys can share a cache. */
const char *index_file_name(struct arena *a, const struct public_key *key);
/* The name of the index that a file is, or is an edition of; or NULL. */
const char *index_file_name_in(struct arena *a, const char *file);

struct index_file_failure {
    const char *damaged; /* the file, if it came and is no good */
    bool is_forbidden;
};

/* Gives an object with `nodes`, which the caller frees, if the key signed it; or NULL if there is
 * no such file. With no key it is anybody's word. */
bool index_file_get(struct storage *s, const char *file, const struct public_key *key,
                    json_t **body, struct index_file_failure *failure, struct diag *d);
/* It frees `members`, which are all but `format`. */
bool index_file_put(struct storage *s, const char *file, const char *secret_path, json_t *members,
                    struct diag *d);

/* Whether an entry is the description of that hash. */
bool cache_entry_describes(const json_t *entry, const char *hash);
/* The `file` or the `sha256` of an entry's archive. NULL for an external. */
const char *cache_entry_archive(const json_t *entry, const char *member);
/* As node_id. */
const char *cache_entry_id(struct arena *a, const json_t *entry, const char *hash);

#endif
