/* Finds the paths of prefixes that a compiler has split. Where code copies or compares a constant
 * string, it may get the string's bytes from its own instructions, or from blocks of 16 or more
 * that several strings share. No rewriting of whole paths reaches those. */
#ifndef HPCPKG_CACHE_SPLIT_PATHS_H
#define HPCPKG_CACHE_SPLIT_PATHS_H

#include "elf/elf.h"
#include "util/map.h"

enum { SPLIT_SIEVE_WORDS = 1024 };

struct split_search {
    struct map pieces;                 /* each short stretch of the hashes */
    uint64_t sieve[SPLIT_SIEVE_WORDS]; /* a bit for each of those, which is quicker to ask */
    const char *own;
    strs folders;
    bool keeps_hashes; /* the caller sets it if only the folders change, as in a restore */
};

/* `names` are those of prefixes, without their folder. A stage is named as its install's prefix,
 * `own`, and a path into it does no harm; `folders` are those that this prefix may have been in. */
struct split_search split_search_for(struct arena *a, strs names, const char *own, strs folders);
/* False if no piece of any of the hashes is in these bytes. */
bool split_is_possible(const struct split_search *search, struct elf_span bytes);
/* The name of a prefix whose path the mapped file may hold in pieces, or NULL. */
const char *split_find(const struct split_search *search, struct elf_span file);

#endif
