#include "config/modules.h"

void module_settings_merge(struct reader *r, struct module_settings *settings,
                           const struct yaml *map)
{
    read_keys(r, map, "layout openhpc_variables ld_library_path");
    read_choice(r, read_key(map, "layout"), "flat");
    settings->no_openhpc_variables =
        !read_bool(r, read_key(map, "openhpc_variables"), !settings->no_openhpc_variables);
    settings->no_library_path =
        !read_bool(r, read_key(map, "ld_library_path"), !settings->no_library_path);
}
