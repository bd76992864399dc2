/* The `modules` section of the configuration. docs/reference/modules.md describes each key. */
#ifndef HPCPKG_CONFIG_MODULES_H
#define HPCPKG_CONFIG_MODULES_H

#include "recipe/recipe.h"
#include "util/json.h"
#include "util/reader.h"

struct module_rule {
    struct spec spec;
    const char *text; /* under `suffixes` and `notices` */
    env_changes env;  /* under `env`, with the list that it was read from */
    const struct yaml *written;
    struct loc loc;
};
typedef VEC(struct module_rule) module_rules;

/* A zeroed struct holds the defaults. */
struct module_settings {
    bool given; /* some file has the section */
    bool hierarchical, autoload_all, show_dependencies;
    bool no_openhpc_variables, no_library_path;
    module_rules defaults, exclude, core, suffixes, env, notices;
    const strs *families; /* read these two through the functions below */
    const char *level;
};

/* The rules of all six kinds. */
typedef VEC(struct module_rule *) module_rule_list;
module_rule_list module_settings_rules(struct arena *a, const struct module_settings *m);

struct module_settings module_settings_read(struct reader *r, const struct yaml *map);
/* As a section that module_settings_read reads back. Equal settings give equal JSON. */
json_t *module_settings_to_json(struct arena *a, const struct module_settings *settings);

/* The virtuals whose providers exclude each other. */
strs module_settings_families(struct arena *a, const struct module_settings *settings);
/* The virtual whose providers each get a level of the hierarchy. */
const char *module_settings_level(const struct module_settings *settings);

#endif
