#include "modules/settings.h"

#include "store/paths.h"
#include "util/fs.h"

enum { SETTINGS_FORMAT = 1 };

static const char *settings_path(struct arena *a, const char *root)
{
    return root_path(a, root, ROOT_MODULE_SETTINGS);
}

bool modules_read_settings(struct arena *a, const char *root, struct module_settings *out)
{
    struct diag ignored = {.arena = a};
    struct reader r = {.arena = a, .diag = &ignored};
    struct module_settings settings = {0};
    const struct yaml *document;
    *out = settings;
    if (!yaml_load(a, settings_path(a, root), &document, &ignored))
        return false;
    read_format(&r, document, SETTINGS_FORMAT);
    settings = module_settings_read(&r, read_needed(&r, document, "modules"));
    if (!r.failed)
        *out = settings;
    return !r.failed;
}

bool modules_write_settings(struct arena *a, const char *root,
                            const struct module_settings *settings, struct diag *d)
{
    const char *path = settings_path(a, root);
    const char *text = json_pretty(a, json_pack("{s:i, s:o}", "format", SETTINGS_FORMAT, "modules",
                                                module_settings_to_json(a, settings)));
    return fs_update(a, path, text, d);
}
