#include "store/root.h"

#include "graph/target.h"
#include "util/fs.h"
#include "util/json.h"

enum { STORE_FORMAT = 1 };

bool root_check(struct arena *a, const char *root, const char *os, struct diag *d)
{
    const char *path = path_join(a, root, "store.json");
    json_t *value;
    if (fs_exists(root) && !fs_is_dir(root))
        return diag_input(d, "the root %s is not a folder", root);
    if (!fs_exists(path))
        return true;
    if (!json_read(path, &value, d))
        return false;
    json_int_t format = json_integer_value(json_object_get(value, "format"));
    const char *its_os = json_get(a, value, "os"), *its_arch = json_get(a, value, "arch");
    const char *made_at = str_or(json_get(a, value, "root"), root);
    json_decref(value);
    if (format != STORE_FORMAT) {
        diag_input(d, "the store in %s has format %lld, and this hpcpkg knows only %d", root,
                   (long long)format, STORE_FORMAT);
        return diag_hint(d, "use a newer hpcpkg; the store has not been touched");
    }
    if (!str_eq(its_os, os) || !str_eq(its_arch, target_host_arch())) {
        diag_input(d, "the store in %s is for %s on %s, and this host is %s on %s", root,
                   str_or(its_os, "?"), str_or(its_arch, "?"), os, target_host_arch());
        return diag_hint(d, "give each kind of machine its own root, with --root or HPCPKG_ROOT");
    }
    if (!str_eq(made_at, root) && !str_eq(path_real(a, made_at), path_real(a, root)))
        diag_warn(d, "this store was made in %s, and its programs look for their files there",
                  made_at);
    return true;
}

bool root_check_path(const char *root, struct diag *d)
{
    for (const char *c = root; *c; c++) {
        if ((unsigned char)*c > ' ' && !strchr(":;,'\"`$&|<>()[]{}*?!#\\%=", *c))
            continue;
        diag_input(d, "the root %s has %s in its path, which build systems cannot handle", root,
                   (unsigned char)*c <= ' ' ? "a space" : str_fmt(d->arena, "`%c`", *c));
        return diag_hint(d, "choose another with --root or HPCPKG_ROOT");
    }
    return true;
}

bool root_create(struct arena *a, const char *root, const char *os, struct diag *d)
{
    const char *path = path_join(a, root, "store.json");
    if (fs_exists(path))
        return true;
    json_t *value = json_pack("{s:i}", "format", STORE_FORMAT);
    json_put(value, "os", os);
    json_put(value, "arch", target_host_arch());
    json_put(value, "root", root);
    const char *text = json_pretty(a, value);
    return fs_replace_durably(path, text, strlen(text), d);
}
