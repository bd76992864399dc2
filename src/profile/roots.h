/* The roots of a profile. The direct requests may have tens of thousands, and one more must cost
 * little. So a large set is a list that never changes, in a file of its own, and a few changes. */
#ifndef HPCPKG_PROFILE_ROOTS_H
#define HPCPKG_PROFILE_ROOTS_H

#include "profile/hashes.h"
#include "util/json.h"

struct roots {
    const struct root_list *list; /* NULL for a small set */
    strs added, dropped; /* sets: `added` has none that the list has, and `dropped` only such */
};

bool roots_have(struct roots roots, const char *hash);
size_t roots_count(struct roots roots);
/* As a set of hashes. */
strs roots_all(struct arena *a, struct roots roots);
struct roots roots_changed(struct arena *a, struct roots roots, strs added, strs removed);

/* The folder of the lists, and those that have been read. Start one with the first two members. */
struct root_lists {
    struct arena *arena;
    const char *folder;
    struct map by_digest;
};

json_t *roots_to_json(struct roots roots);
/* False if the list is missing or damaged. With no `lists`, it is left out. */
bool roots_from_json(struct arena *a, struct root_lists *lists, const json_t *value,
                     struct roots *out, struct diag *d);
/* Writes the list if it is new. It counts once a profile names it. */
bool roots_write(const struct root_lists *lists, struct roots roots, struct diag *d);
/* The name of the list's file, or NULL. */
const char *roots_file(struct roots roots);

#endif
