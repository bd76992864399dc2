#include "modules/tree.h"

#include "modules/tcl.h"
#include "util/fs.h"

#include <unistd.h>

const char *modules_dir(struct arena *a, const char *root)
{
    return path_join(a, root, "modules/tcl");
}

bool modules_has(struct arena *a, const char *root, const struct node *node)
{
    const char *dir = modules_dir(a, root);
    return fs_exists(path_join(a, dir, module_name(a, node))) &&
           fs_exists(str_fmt(a, "%s/%s/.modulerc", dir, node->name));
}

static bool write_if_changed(struct arena *a, const char *path, const char *text, struct diag *d)
{
    return str_eq(fs_read_or_null(a, path), text) || fs_replace(path, text, strlen(text), d);
}

bool modules_write(struct arena *a, const char *root, const struct module *m, struct diag *d)
{
    return write_if_changed(a, path_join(a, modules_dir(a, root), m->name), tcl_modulefile(a, m),
                            d);
}

bool modules_settle(struct arena *a, const char *root, const char *package, nodes installs,
                    struct diag *d)
{
    const char *dir = path_join(a, modules_dir(a, root), package);
    struct map wanted = {0};
    strs names = {0};
    EACH (install, installs)
        map_add(a, &wanted, path_base(module_name(a, *install)));
    if (installs.n) {
        map_add(a, &wanted, ".modulerc");
        if (!write_if_changed(a, path_join(a, dir, ".modulerc"),
                              tcl_modulerc(a, module_aliases_for(a, installs)), d))
            return false;
    }
    if (fs_is_dir(dir) && !fs_list(a, dir, &names, d))
        return false;
    EACH (name, names) {
        const char *path = path_join(a, dir, *name);
        if (!map_get(&wanted, *name) &&
            strstr(str_or(fs_read_or_null(a, path), ""), TCL_SIGNATURE) && unlink(path) != 0)
            return diag_errno(d, "cannot remove %s", path);
    }
    if (!installs.n)
        rmdir(dir); /* it stays if the site has files of its own there */
    return true;
}
