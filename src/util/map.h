/* A hash map from byte strings to pointers. A zeroed struct is empty. */
#ifndef HPCPKG_UTIL_MAP_H
#define HPCPKG_UTIL_MAP_H

#include "util/arena.h"

#include <stdint.h>

struct map {
    struct map_entry *entries;
    size_t n, cap;
};

/* Fast and not cryptographic. Stored checksums are made with it, so it must not change. */
uint64_t hash_bytes(const void *bytes, size_t length);

void *map_get_bytes(const struct map *m, const void *key, size_t length);
/* The key is not copied: it must last as long as the map. */
void map_put_bytes(struct arena *a, struct map *m, const void *key, size_t length,
                   const void *value);

void *map_get(const struct map *m, const char *key);
void map_put(struct arena *a, struct map *m, const char *key, const void *value);
/* Uses the map as a set. False if `key` was already in it. */
bool map_add(struct arena *a, struct map *m, const char *key);

#endif
