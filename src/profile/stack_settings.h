/* A stack's own configuration, which its generations keep so that the root can do without its file.
 * Each of its recipe repositories is copied too, for the day that the checkout is gone. */
#ifndef HPCPKG_PROFILE_STACK_SETTINGS_H
#define HPCPKG_PROFILE_STACK_SETTINGS_H

#include "config/config.h"
#include "profile/owner.h"

/* Who the stack in `config` is. */
struct owner stack_owner(struct arena *a, const struct config *config);
/* Gives the `settings` of the stack in `config`, and writes nothing. */
bool stack_settings_describe(struct arena *a, const struct config *config, const char **out,
                             struct diag *d);
/* Likewise from the owner's file, with no copy of its repositories. */
bool stack_settings_recover(struct arena *a, struct owner *owner);
/* Makes the copies that are missing. `folder` is the one of the generations. */
bool stack_settings_copy_repos(struct arena *a, const char *folder, const struct owner *owner,
                               struct diag *d);
/* Makes the stack's settings name today's contents of those of its repositories that are still
 * there. */
bool stack_settings_renew(struct arena *a, struct owner *owner, struct diag *d);
/* A rollback takes back no recipe, since an advisory stays true: each repository that both list is
 * read where, and as, the later one has it. */
void stack_settings_keep_recipes(struct arena *a, struct owner *earlier, const struct owner *later);
/* Puts first the repositories that a rollback took away. False if there are none. */
bool stack_settings_put_back_dropped(struct arena *a, struct owner *owner);
/* The owner's settings, with the `modules` of the stack in `config` in the place of its own. */
const char *stack_settings_with_modules(struct arena *a, const struct owner *owner,
                                        const struct config *config);

/* `base` with the owner in the place of any stack that it has. It warns of each copy that it uses.
 */
bool stack_settings_config(struct arena *a, const char *folder, const struct owner *owner,
                           const struct config *base, struct config *out, struct diag *d);
/* Whether the stack has recipes or settings of packages of its own, or may have had. */
bool stack_settings_alters_builds(const struct owner *owner);
/* The stack's `modules` section, or NULL. */
const struct yaml *stack_settings_modules(struct arena *a, const struct owner *owner);

#endif
