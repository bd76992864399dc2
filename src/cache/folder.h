/* A binary cache's folder, as the holder of one key changes it. */
#ifndef HPCPKG_CACHE_FOLDER_H
#define HPCPKG_CACHE_FOLDER_H

#include "cache/catalog.h"
#include "store/lock.h"

#define ARCHIVE_ENDING ".tar.zst"

/* Start one with the first three members. */
struct cache_folder {
    struct arena *arena;
    const char *dir, *secret_path;
    struct public_key key;
    const char *index_path;
    json_t *entries; /* of the index, when it was last read */
    struct lock lock;
};

/* Reads the key, and writes nothing. */
bool folder_open(struct cache_folder *f, struct diag *d);
/* Makes the folder if need be, and clears away what killed pushes have left. It precedes any write.
 */
bool folder_prepare(struct cache_folder *f, struct diag *d);
bool folder_read_index(struct cache_folder *f, struct diag *d);
/* Until folder_unlock no index of any key changes, and no archive goes. */
bool folder_lock(struct cache_folder *f, struct diag *d);
void folder_unlock(struct cache_folder *f);
void folder_close(struct cache_folder *f);
/* Whether a file is too old for a running push to be at work on it. */
bool folder_is_abandoned(const char *path);

#endif
