/* What one key has signed in a binary cache, however the storage keeps that. */
#ifndef HPCPKG_CACHE_KEY_INDEX_H
#define HPCPKG_CACHE_KEY_INDEX_H

#include "cache/index_file.h"

#define ARCHIVE_ENDING ".tar.zst"

/* To read one, start it with the first three members. */
struct key_index {
    struct storage *storage;
    const char *name;             /* from index_file_name */
    const struct public_key *key; /* NULL takes anybody's word */
    const char *secret_path;

    /* As it was last read. */
    bool exists;
    json_t *entries;
    json_t *leaving;      /* archives that a prune may delete at any moment, and since when */
    strs current, former; /* the editions that were merged, and those that they replace */
    unsigned long number; /* of the latest edition */
    bool has_gap;         /* an edition is listed, and is not to be had */
    struct index_file_failure failure;
};

/* For the holder of the key. It reads the key, and writes nothing. */
bool key_index_open(struct storage *s, const char *secret_path, struct key_index *out,
                    struct diag *d);
/* One that does not exist has no entries. */
bool key_index_read(struct key_index *x, struct diag *d);
/* Likewise, with an error for whoever wants to change it. */
bool key_index_read_own(struct key_index *x, struct diag *d);
/* Stores the entries. Under storage_lock, nothing is lost that others wrote since they were read.
 */
bool key_index_write(struct key_index *x, struct diag *d);
/* Clears away what was out of date already when it was last read. */
void key_index_end_push(struct key_index *x);
void key_index_close(struct key_index *x);

/* For an archive of the prefix with the base name `label`. No prune is about to delete it. */
const char *key_index_name_archive(struct arena *a, const struct key_index *x, const char *label,
                                   const char *sha256);
/* Whether the entry is there, and no prune is about to delete its archive. */
bool key_index_holds(const struct key_index *x, const char *hash);

/* For a prune: whether a file is an archive that it may delete once no index lists it. */
bool key_index_may_delete(const struct key_index *x, const char *file);
/* Makes `leaving` include what a prune that was killed had meant to delete. */
void key_index_find_unfinished(struct key_index *x);
/* Stores the entries, and that these archives are to go. The entries are then those that hold,
 * with any that a push has listed meanwhile, and none that comes later counts on those archives. */
bool key_index_let_go(struct key_index *x, strs files, struct diag *d);
/* Once they have gone. */
bool key_index_end_prune(struct key_index *x, struct diag *d);

#endif
