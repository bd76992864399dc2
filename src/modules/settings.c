#include "modules/settings.h"

#include "store/paths.h"
#include "util/fs.h"
#include "util/stored.h"

static const struct stored_format FORMAT = {1, false};

static const char *settings_path(struct arena *a, const char *root)
{
    return root_path(a, root, ROOT_MODULE_SETTINGS);
}

bool modules_read_settings(struct arena *a, const char *root, struct module_settings *out)
{
    struct diag ignored = {.arena = a};
    struct reader r = {.arena = a, .diag = &ignored};
    struct module_settings settings = {0};
    const char *path = settings_path(a, root);
    const struct yaml *document;
    json_t *value;
    *out = settings;
    if (stored_read(path, FORMAT, &value, &ignored) != STORED_OK)
        return false;
    /* The section is the configuration's, and goes through the same reader. */
    const char *text = json_pretty(a, value);
    if (!yaml_parse(a, path, text, strlen(text), &document, &ignored))
        return false;
    settings = module_settings_read(&r, read_needed(&r, document, "modules"));
    if (!r.failed)
        *out = settings;
    return !r.failed;
}

const char *modules_settings_text(struct arena *a, const struct module_settings *settings)
{
    return stored_text(a, FORMAT,
                       json_pack("{s:o}", "modules", module_settings_to_json(a, settings)));
}

bool modules_write_settings(struct arena *a, const char *root,
                            const struct module_settings *settings, struct diag *d)
{
    return fs_update(a, settings_path(a, root), modules_settings_text(a, settings), d);
}

bool module_settings_same(struct arena *a, const struct module_settings *x,
                          const struct module_settings *y)
{
    return str_eq(json_compact(a, module_settings_to_json(a, x)),
                  json_compact(a, module_settings_to_json(a, y)));
}
