/* What decides the behaviour of a program that may only pass its work on: a site's script, a
 * version manager's shim, or a link to ccache. It is judged from files alone, and nothing is run.
 */
#ifndef HPCPKG_HOST_LAUNCHER_H
#define HPCPKG_HOST_LAUNCHER_H

#include "util/text.h"

#include <stdint.h>

struct launcher {
    bool is_script, is_link;
    strs variables; /* those of the environment that a script names, and PATH; sorted */
    uint64_t stamp; /* changes with the program, those variables, and whatever it seems to run */
    bool too_new;   /* so that another change might leave the stamp as it is */
};

/* `env` is the NAME=value lines that it would run with. False if there is no such program. */
bool launcher_examine(struct arena *a, const char *program, strs env, struct launcher *out);

#endif
