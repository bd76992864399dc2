/* Telling users which modules to load. */
#ifndef HPCPKG_CLI_HOW_TO_USE_H
#define HPCPKG_CLI_HOW_TO_USE_H

#include "cli/session.h"
#include "modules/module.h"

/* The layout of the modulefiles as they were last written. */
struct layout written_layout(struct session *s);
/* The folder for `module use`. */
const char *module_path(struct session *s, const struct module_system *system);

/* The last lines of an install. */
void say_how_to_use(struct session *s, const struct graph *graph);

#endif
