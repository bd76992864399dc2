/* ROOT/modules/settings.json. */
#ifndef HPCPKG_MODULES_SETTINGS_H
#define HPCPKG_MODULES_SETTINGS_H

#include "config/modules.h"

/* The settings that the files were written with. False, and the defaults, if none are kept. */
bool modules_read_settings(struct arena *a, const char *root, struct module_settings *out);
const char *modules_settings_text(struct arena *a, const struct module_settings *settings);
bool modules_write_settings(struct arena *a, const char *root,
                            const struct module_settings *settings, struct diag *d);
bool module_settings_same(struct arena *a, const struct module_settings *x,
                          const struct module_settings *y);

#endif
