/* The settings of a store and of its builds. docs/reference/configuration.md lists them. */
#ifndef HPCPKG_CONFIG_STORE_H
#define HPCPKG_CONFIG_STORE_H

#include "util/reader.h"

enum audience { AUDIENCE_USER, AUDIENCE_GROUP, AUDIENCE_WORLD };

struct permissions {
    bool given; /* else files follow the installer's umask */
    const char *group;
    enum audience read, write;
    struct loc loc;
};

struct lock_settings {
    bool claims;    /* even where flock seems to work */
    unsigned lease; /* seconds; 0 if it is not set */
};

struct sandbox_settings {
    bool off, network;
    strs writable;
};

/* A zeroed struct holds the defaults. */
struct store_settings {
    struct permissions permissions;
    struct lock_settings locks;
    struct sandbox_settings sandbox;
    strs upstreams;    /* roots */
    unsigned padding;  /* the least length of the path of the folder of prefixes */
    const char *stage; /* a folder for the builds; NULL for the root's own */
    bool compile_cache;
    const char *compile_cache_dir; /* NULL for the root's own */
    bool no_shortcuts;
    const struct diag *path_problem; /* why a path that builds need is unknown, or NULL */
};

/* Reads `permissions`, `locks`, `sandbox`, `upstreams`, `padding`, `stage`, `compile_cache` and
 * `shortcuts`. */
struct store_settings store_settings_read(struct reader *r, const struct yaml *tree);

#endif
