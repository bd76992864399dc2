/* A stack's own configuration, which its generations keep so that the root can do without its file.
 * A recipe repository whose checkout is gone is read from its copy: see repo_copy.h. */
#ifndef HPCPKG_PROFILE_STACK_SETTINGS_H
#define HPCPKG_PROFILE_STACK_SETTINGS_H

#include "config/config.h"
#include "profile/profiles.h"

/* Who the stack in `config` is. */
struct owner stack_owner(struct arena *a, const struct config *config);
/* The `settings` of a stack file. */
const char *stack_settings_describe(struct arena *a, const struct yaml *document);
/* Gives the owner those of its file. */
bool stack_settings_recover(struct arena *a, struct owner *owner);
/* The folders of its own recipes, with those that a rollback took away. */
strs stack_settings_repos(struct arena *a, const struct owner *owner);
/* False once that folder is gone, or a CI runner has checked out another stack in its place. */
bool stack_still_has_repo(struct arena *a, const struct owner *owner, const char *dir);
/* A rollback takes back no recipe, since an advisory stays true: each repository that both list is
 * read where the later one has it. */
void stack_settings_keep_recipes(struct arena *a, struct owner *earlier, const struct owner *later);
/* Puts first the repositories that a rollback took away. False if there are none. */
bool stack_settings_put_back_dropped(struct arena *a, struct owner *owner);
/* The owner's settings, with the `modules` of the stack in `config` in the place of its own. */
const char *stack_settings_with_modules(struct arena *a, const struct owner *owner,
                                        const struct config *config);

/* `base` with the stack in the place of any that it has. It warns of each copy that it uses.
 * `folder` is the one of the generations. */
bool stack_settings_config(struct arena *a, const char *folder, const struct profile *stack,
                           const struct config *base, struct config *out, struct diag *d);
/* Whether the stack has recipes or settings of packages of its own, or may have had. */
bool stack_settings_alters_builds(const struct owner *owner);
/* The stack's `modules` section, or NULL. */
const struct yaml *stack_settings_modules(struct arena *a, const struct owner *owner);

#endif
