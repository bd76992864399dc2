/* Gets the signed indexes of one configured cache, and says what is wrong with one that gives none.
 */
#ifndef HPCPKG_CACHE_INDEXES_H
#define HPCPKG_CACHE_INDEXES_H

#include "config/config.h"
#include "fetch/sources.h"
#include "util/json.h"

struct storage;
typedef VEC(json_t *) cache_indexes;

/* Opens `storage`, and adds to `out` the entries that each of its keys has signed, which the caller
 * frees. What is in the way adds a line to `problems`, and as a rule a warning. Only a bad key or
 * address is an error. */
bool indexes_read(const struct sources *sources, const struct cache_setting *cache,
                  struct storage *storage, cache_indexes *out, strs *problems, struct diag *d);

#endif
