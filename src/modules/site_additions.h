/* What a site adds to the modules in its configuration: `modules.env` and `modules.notices`. */
#ifndef HPCPKG_MODULES_SITE_ADDITIONS_H
#define HPCPKG_MODULES_SITE_ADDITIONS_H

#include "modules/layout.h"

struct site_additions {
    env_changes env;
    strs notices;
};

/* An upstream's install gets those of its own root first, since its module here hides that one. */
const struct site_additions *site_additions(struct layout *layout, struct module_entry *entry);

#endif
