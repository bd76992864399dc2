/* The one record of who wants what. Each owner has a profile, which is the sum of its generations.
 * All profiles are in one file, so that a change to several is one step.
 * docs/contributing/formats.md has the format. Nothing here knows which installs there are, or what
 * they need. */
#ifndef HPCPKG_PROFILE_PROFILES_H
#define HPCPKG_PROFILE_PROFILES_H

#include "profile/generation.h"
#include "profile/roots.h"

/* A generation that a rollback could take back. */
struct undoable {
    unsigned number, serial;
    bool is_upgrade;
};

/* What installs of a stack have brought into the root with no generation to show for it, since they
 * were of a part, have failed or are still running. */
struct partial {
    struct owner owner; /* as the last of them had it */
    strs builds;        /* a set of hashes, empty if there is no such install */
};

struct profile {
    unsigned id;
    struct owner owner;
    unsigned number, serial;       /* of its current generation; 0 before the first */
    unsigned moved;                /* the latest generation that did more than add roots */
    VEC(struct undoable) undoable; /* the oldest first */

    /* Sets of hashes, each of which stands for an install with all that it needs at run time. */
    struct roots roots;
    strs pending; /* being installed; for a view, what it links to until it has caught up */
    strs former;  /* roots of earlier generations, until `gc --replaced` */
    strs undone;  /* likewise, of those that were rolled back */

    struct partial partial;
};
typedef VEC(struct profile *) profile_list;

/* An install's place in its lifecycle, from the best right to a short name to the worst. */
enum lifecycle {
    LIFECYCLE_IN_FORCE,    /* a current generation reaches it, or none at all does */
    LIFECYCLE_REPLACED,    /* only earlier ones do */
    LIFECYCLE_ROLLED_BACK, /* only those that were rolled back do */
    LIFECYCLE_PENDING,     /* it was built for a generation that has not come about */
    LIFECYCLE_UNSEEN,      /* only stacks with names of their own reach it */
};

/* What there is to say of an install beyond who has it as a root. Most have no note. */
struct note {
    const char *hash;
    /* store/lifecycle.h works these out whenever the profiles change, to spare each query a walk
     * over the whole store. The first counts all owners, and the second those that share the root's
     * short names. The file has them as `tenure` and `claim`. */
    enum lifecycle lifecycle, for_short_names;
    const char *successor; /* what last replaced it, for any owner; or NULL */
    double since;          /* if it is a successor: the age of its line, */
    unsigned serial;       /* and the command by which it joined that */
};

struct profiles {
    struct arena *arena;
    profile_list all;       /* by id, which counts from 1. The first is the direct requests' */
    unsigned default_stack; /* an id, or 0 */
    unsigned serial;        /* of the latest command */
    VEC(struct note *) notes;
    struct map notes_by_hash;

    const char *seal; /* of the file that it was read from; NULL if it is not stored yet */
    const char *flaw; /* what is wrong with one copy while the other is sound, or NULL */

    /* While it is being changed. */
    struct command_run command_run;
    generations fresh;
    bool is_unsettled; /* more has happened than that an owner with short names has gained roots */
};

struct profiles profiles_empty(struct arena *a);
/* From the first of the copies that is sound. With no copy, `out` is empty and has no seal. With
 * no `lists`, only the notes count. */
bool profiles_read(struct arena *a, strs copies, struct root_lists *lists, struct profiles *out,
                   struct diag *d);
const char *profiles_text(struct arena *a, const struct profiles *p);
/* Sums up the generations in `folder` again, for a root that has lost every copy. */
bool profiles_replay(struct arena *a, const char *folder, struct profiles *out, struct diag *d);

struct profile *profiles_requests(const struct profiles *p);
/* NULL if there is none. The first stack to be given a name is still found by its path. */
struct profile *profiles_find(const struct profiles *p, struct owner owner);
/* As profiles_find, but it adds one that is missing. */
struct profile *profiles_get(struct profiles *p, struct owner owner);
/* The stacks that have a name and are in service. */
profile_list profiles_named(struct arena *a, const struct profiles *p);
/* The stacks whose configuration speaks for installs. One with a partial install also comes with
 * the configuration of that, as a profile of the same id that is not live. These come first. */
profile_list profiles_configured(struct arena *a, const struct profiles *p);
/* The stack of that name, or an error that lists the stacks. A stack counts too while it holds
 * installs before its first generation, or after its last. */
bool profiles_need_stack(const struct profiles *p, const char *name, struct profile **out,
                         struct diag *d);

/* Whether the profile has had a generation, and has not been retired since. */
bool profile_is_live(const struct profile *profile);
bool profile_need_live(const struct profile *stack, struct diag *d);
/* Whether the profile's installs compete for the root's short names. */
bool profile_shares_names(const struct profiles *p, const struct profile *profile);
/* Likewise once this owner, which may be new, has been deployed. */
bool profiles_would_share_names(const struct profiles *p, struct owner owner);
/* The roots that it has had, and those that a rollback took from it. */
strs profile_past(struct arena *a, const struct profile *profile);
/* Its roots, present, pending and past. */
strs profile_everything(struct arena *a, const struct profile *profile);
/* Whether profile_everything would give any. */
bool profile_holds_any(const struct profile *profile);
bool profile_had(const struct profile *profile, const char *hash);
/* The profiles that have the install as a root, or pending. A view that has lapsed wants nothing.
 */
profile_list profiles_wanting(struct arena *a, const struct profiles *p, const char *hash);
/* Whether a direct request or a stack names the install, or did until it went out of force. */
bool profiles_ask_for(const struct profiles *p, const char *hash);
/* Likewise, of the owners that share the root's short names. */
bool profiles_ask_for_short_name(const struct profiles *p, const char *hash);

/* Never NULL: an install with no note has an empty one. */
const struct note *profiles_note(const struct profiles *p, const char *hash);
struct note *profiles_edit_note(struct profiles *p, const char *hash);

/* What becomes of the roots that a generation removes. */
enum departure { DEPARTURE_FORMER, DEPARTURE_UNDONE, DEPARTURE_FORGOTTEN };

/* Names the command that the generations from here on are made by. It precedes profile_advance. */
void profiles_begin_command(struct profiles *p, double at, const char *user, const char *command);
/* Gives the profile its next generation, with its owner as that is now. `roots` is a set. */
struct generation *profile_advance(struct profiles *p, struct profile *profile, strs roots,
                                   replacements list, enum departure departure);
/* Likewise by its changes, which are sets of what it lacks and of what it has. */
struct generation *profile_change(struct profiles *p, struct profile *profile, strs added,
                                  strs removed, replacements list, enum departure departure);
/* Lets `rollback` take back the generation that was just made. */
void profile_allow_undo(struct profiles *p, struct profile *profile, const struct generation *made);
void profile_forbid_undo(struct profile *profile, unsigned number);
/* Ends a stack or a view. What it had becomes former, or is forgotten. */
void profile_retire(struct profiles *p, struct profile *profile, enum departure departure);
/* The set, with the successor in the place of each that is replaced. */
strs roots_after(struct arena *a, strs roots, replacements list);
/* Takes these hashes out of what is pending or past. */
void profile_forget(struct arena *a, struct profile *profile, strs hashes);
void profiles_make_default(struct profiles *p, const struct profile *stack);

#endif
