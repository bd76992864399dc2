/* What a binary cache holds, for any machine. */
#ifndef HPCPKG_CACHE_LIST_H
#define HPCPKG_CACHE_LIST_H

#include "cache/storage.h"
#include "util/json.h"

/* An array of the installs' entries, by name, which the caller frees. Each gains the `key` whose
 * index lists it, and `verified` if that is in one of the files `keys`, which may be public or
 * private. With `only_those`, or on a web server, no other key's index is read. */
bool cache_list(struct storage *s, strs keys, bool only_those, json_t **out, struct diag *d);

#endif
