/* Finds the installs that `outdated` and `advisories` are about, and opens their judges. */
#ifndef HPCPKG_CLI_JUDGING_H
#define HPCPKG_CLI_JUDGING_H

#include "cli/session.h"
#include "manage/scope.h"
#include "modules/layout.h"

struct judging {
    nodes installs;
    judges judges;
    struct layout layout;
    struct diag problem; /* it has a message if some advisories are unknown */
};

/* With `in_use`, it leaves out what is replaced and not pinned. */
bool judging_open(struct session *s, bool in_use, struct judging *out);
/* The root's recipes and every stack's. It warns of those that cannot be had. */
recipe_list judging_recipes(struct session *s);
/* Whether `modules.defaults` leads users to an install, whatever has replaced it. */
bool judging_is_pinned(struct judging *j, const struct node *install, const struct node *successor);
/* Where an error goes that must not hide an earlier one. */
struct diag *judging_diag(struct judging *j);
/* Once all has been judged: false if anything is unknown. What is known is still to be printed. */
bool judging_end(struct session *s, struct judging *j);

#endif
