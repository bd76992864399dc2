/* Takes generations back. What an owner has gained or dropped since stays as it is, and the
 * rollback is itself a generation. Nothing is built or removed. */
#ifndef HPCPKG_MANAGE_ROLLBACK_H
#define HPCPKG_MANAGE_ROLLBACK_H

#include "modules/publish.h"
#include "profile/profiles.h"

struct rollback {
    const char *stack;         /* the name of the only one to go back, or NULL */
    generations undone;        /* all made by one command */
    replacements replacements; /* of all of them, each once */
};

/* For the last upgrade, or for a named stack's last generation. It fails if there is none, or if an
 * install that would come back is gone. */
bool rollback_plan(struct store *store, const char *stack, struct rollback *out, struct diag *d);
/* Fails if the planned generations are no longer the last. */
bool rollback_carry_out(struct publisher *pub, const struct rollback *plan, struct diag *d);

#endif
