/* The `modules` section of the configuration. docs/modules.md describes each key. */
#ifndef HPCPKG_CONFIG_MODULES_H
#define HPCPKG_CONFIG_MODULES_H

#include "util/reader.h"

/* A zeroed struct holds the defaults. */
struct module_settings {
    bool no_openhpc_variables, no_library_path;
};

void module_settings_merge(struct reader *r, struct module_settings *settings,
                           const struct yaml *map);

#endif
