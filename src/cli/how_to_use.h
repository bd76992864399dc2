/* The last lines of an install. */
#ifndef HPCPKG_CLI_HOW_TO_USE_H
#define HPCPKG_CLI_HOW_TO_USE_H

#include "cli/session.h"

void say_how_to_use(struct session *s, const struct graph *graph);

#endif
