/* A generation: what one command changed for one owner. Its file is written once. */
#ifndef HPCPKG_PROFILE_GENERATION_H
#define HPCPKG_PROFILE_GENERATION_H

#include "profile/owner.h"

/* One run of a command. It may make a generation for each of several owners. */
struct command_run {
    unsigned serial; /* counts them over the whole root */
    double at;
    const char *user, *command; /* NULL if they are not known */
};

/* An install that may since have been removed. */
struct install_ref {
    const char *hash, *label;
};
typedef VEC(struct install_ref) install_refs;

struct generation {
    unsigned profile, number;
    struct command_run command_run;
    struct owner owner;
    strs added, removed; /* roots */
    replacements replacements;
    install_refs came, went;  /* for people, and so with dependencies */
    strs relinked;            /* the hashes of those that went, and were no builds from source */
    unsigned undoes;          /* the generation that a rollback took back, or 0 */
    const char *made_default; /* the stack that was given the root's short names, or NULL */
};
typedef VEC(struct generation *) generations;

/* As node_id has it. */
const char *install_ref_id(struct arena *a, struct install_ref install_ref);

/* `folder` has a folder for each profile. */
bool generation_read(struct arena *a, const char *folder, unsigned profile, unsigned number,
                     struct generation **out, struct diag *d);
bool generation_write(const char *folder, const struct generation *generation, struct diag *d);
/* From the latest command to the first. */
void generations_sort(generations list);

#endif
