/* Site and user configuration. docs/reference/configuration.md describes each key. */
#ifndef HPCPKG_CONFIG_CONFIG_H
#define HPCPKG_CONFIG_CONFIG_H

#include "config/accept.h"
#include "config/modules.h"
#include "config/store.h"
#include "recipe/repos.h"
#include "util/map.h"

/* The name under `packages` that stands for every package. */
#define CONFIG_ALL "all"
enum { CONFIG_MOST_JOBS = 4096 };

struct config_spec {
    struct spec spec;
    struct loc loc;
};
typedef VEC(struct config_spec) config_specs;

struct external {
    struct term term;
    const char *prefix;
    env_changes env; /* what its programs need in order to run */
    struct loc loc;
};

struct package_config {
    const char *name;
    config_specs require, prefer;
    strs args;
    VEC(struct external) externals;
    enum truth buildable, detect;
    struct loc loc, buildable_loc;
};

struct fact_setting {
    const char *name, *value;
};

struct cache_setting {
    const char *url; /* or a folder */
    strs keys;       /* files of public keys */
    struct loc loc;
    bool has_rival; /* the caches are on more than one registry */
};

struct slurm_settings {
    const char *account, *partition, *time;
    unsigned cores; /* 0 if it is not set */
    strs args;
};

/* A stack file, as one of the files that are merged. */
struct stack_layer {
    const char *name, *path;
    const struct yaml *document; /* NULL if there is no stack */
};

struct config {
    const struct yaml *tree;          /* the files, merged; all else here is read from it */
    const struct yaml *below, *above; /* what a stack overrides, and what overrides a stack */
    struct stack_layer stack;
    strs files;   /* that were merged, in order */
    strs repos;   /* folders, and the word `builtin` */
    strs mirrors; /* folders and URLs */
    VEC(struct cache_setting) caches;
    struct slurm_settings slurm;
    provider_orders providers;
    VEC(struct package_config) packages;
    struct map packages_by_name;
    VEC(struct fact_setting) host;
    acceptances accept;
    const char *ca_file;
    strs public_env; /* globs of the variables in an `env` whose values are no secret */
    struct module_settings modules;
    struct store_settings store;
};

/* Sets the defaults. */
void config_init(struct arena *a, struct config *config);
/* Merges one file over what is there: maps by key, while lists are replaced. */
bool config_merge_file(struct arena *a, struct config *config, const char *path, struct diag *d);
/* Likewise for a stack file, which may also hold the keys `name` and `specs`. It is merged after
 * the files of config_merge_file. */
bool config_merge_stack(struct arena *a, struct config *config, struct stack_layer stack,
                        struct diag *d);
/* Likewise for the one file that overrides a stack, and so comes last. */
bool config_merge_last(struct arena *a, struct config *config, const char *path, struct diag *d);
/* A stack file with today's values in the place of the variables and the `~` in its paths. */
const struct yaml *config_expand_stack(struct arena *a, const struct yaml *document);
/* The same files with another stack among them. The recipes' aliases are yet to be applied. */
bool config_with_stack(struct arena *a, const struct config *config, struct stack_layer stack,
                       struct config *out, struct diag *d);
/* The same files with no stack, but with these `modules` sections in the place of one. */
bool config_with_modules(struct arena *a, const struct config *config, yaml_nodes sections,
                         struct config *out, struct diag *d);
/* The merged files over the defaults, whose values have no file. `part` is NULL, or a dotted path.
 */
bool config_in_force(struct arena *a, const struct config *config, const char *part,
                     const struct yaml **out, struct diag *d);
/* Whether the text is a URL of a kind that a mirror or a cache may have. */
bool config_is_url(const char *text);
/* Never NULL: a package that is not mentioned has empty settings. */
const struct package_config *config_package(const struct config *config, const char *name);
/* The declared copy of that version under whose prefix `path` lies, or NULL. */
const struct external *config_external(const struct config *config, const char *name,
                                       struct version version, const char *path);
/* The entry whose `buildable` counts: the package's own, a virtual's that it provides, or `all`. */
const struct package_config *config_buildable(const struct config *config,
                                              const struct recipe *recipe);
/* Appends to `providers` each package that is declared as an external and cannot be built: to
 * declare such a provider is to choose it. */
void config_list_declared_providers(struct arena *a, struct repos *repos, struct config *config);
/* Where the first `prefer` that bears on a package is written. */
struct loc config_preference(const struct config *config, const char *name);

/* Applies the recipes' aliases to requirements, preferences, externals and the modules' rules. It
 * comes after the last file is merged, since the files say where the recipes are. */
void config_apply_aliases(struct arena *a, struct repos *repos, struct config *config);

#endif
