#include "store/root.h"

#include "graph/target.h"
#include "store/paths.h"
#include "util/fs.h"
#include "util/stored.h"
#include "util/tree.h"

#include <errno.h>
#include <limits.h>
#include <unistd.h>

static const struct stored_format FORMAT = {2, false};
#define PADDING "padding"
#define MEND_STORE_FILE "if it is damaged, delete it and run `hpcpkg reindex`"

bool root_check(struct arena *a, const char *root, const char *os, struct diag *d)
{
    const char *path = root_path(a, root, ROOT_STORE_FILE);
    json_t *value;
    if (fs_exists(root) && !fs_is_dir(root))
        return diag_input(d, "the root %s is not a folder", root);
    if (fs_is_absent(path) || !fs_exists(path_join(a, root, ".")))
        return true;
    enum stored found = stored_read(path, FORMAT, &value, d);
    if (found == STORED_NEWER)
        d->kind = DIAG_INPUT;
    if (found != STORED_OK)
        return diag_hint(d, found == STORED_NEWER
                                ? "use a newer hpcpkg; the store has not been touched"
                                : MEND_STORE_FILE);
    const char *its_os = json_get(a, value, "os"), *its_arch = json_get(a, value, "arch");
    const char *made_at = str_or(json_get(a, value, "root"), root);
    json_decref(value);
    if (os && (!str_eq(its_os, os) || !str_eq(its_arch, target_host_arch()))) {
        diag_input(d, "the store in %s is for %s on %s, and this host is %s on %s", root,
                   str_or(its_os, "?"), str_or(its_arch, "?"), os, target_host_arch());
        diag_note(d, "%s says so", path);
        return diag_hint(d, "give each kind of machine its own root, with --root or HPCPKG_ROOT");
    }
    if (!str_eq(made_at, root) && !str_eq(path_real(a, made_at), path_real(a, root)))
        diag_warn(
            d, "this store was made in %s, and its programs look for their files there; %s says so",
            made_at, path);
    return true;
}

const char *root_as_made(struct arena *a, const char *root)
{
    json_t *value;
    if (stored_read(root_path(a, root, ROOT_STORE_FILE), FORMAT, &value,
                    &(struct diag){.arena = a}) != STORED_OK)
        return root;
    const char *made_at = str_or(json_get(a, value, "root"), root);
    json_decref(value);
    return str_eq(path_real(a, made_at), path_real(a, root)) ? made_at : root;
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

bool root_is_store(struct arena *a, const char *root)
{
    if (!fs_is_absent(root_path(a, root, ROOT_STORE_FILE)))
        return true;
    strs entries = tree_glob(a, root_path(a, root, ROOT_OPT), "*");
    EACH (entry, entries)
        if (prefix_hash(*entry) && fs_exists(meta_path(a, *entry, META_RECORD)))
            return true;
    return false;
}

bool root_check_vacant(struct arena *a, const char *root, struct diag *d)
{
    static const enum root_part replaced[] = {
        ROOT_INDEX,         ROOT_BACKLOG,   ROOT_MODULE_SETTINGS, ROOT_PROFILES,
        ROOT_PROFILES_COPY, ROOT_UPSTREAMS, ROOT_ADVISORIES};
    for (size_t i = 0; i < COUNT(replaced); i++) {
        const char *path = root_path(a, root, replaced[i]);
        /* In this order, since whoever makes a store at this moment writes store.json first. */
        if (fs_is_absent(path) || root_is_store(a, root))
            continue;
        diag_input(d, "%s is no store, and making it one would overwrite %s", root, path);
        return diag_hint(d, "move that file, or choose another root with --root or HPCPKG_ROOT");
    }
    return true;
}

bool root_create(struct arena *a, const char *root, const char *os, struct diag *d)
{
    const char *path = root_path(a, root, ROOT_STORE_FILE);
    if (!fs_is_absent(path))
        return true;
    json_t *value = json_object();
    json_put(value, "os", os);
    json_put(value, "arch", target_host_arch());
    json_put(value, "root", root);
    return stored_write(path, FORMAT, value, d);
}

bool root_is_of_first_format(struct arena *a, const char *root)
{
    json_t *value;
    stored_read(root_path(a, root, ROOT_STORE_FILE), FORMAT, &value, &(struct diag){.arena = a});
    bool is_first = stored_version(value) == 1;
    json_decref(value);
    return is_first;
}

bool root_raise_format(struct arena *a, const char *root, struct diag *d)
{
    const char *path = root_path(a, root, ROOT_STORE_FILE);
    json_t *value;
    if (stored_read(path, FORMAT, &value, d) != STORED_OK)
        return false;
    json_object_del(value, "format");
    return stored_write(path, FORMAT, value, d);
}

const char *root_opt(struct arena *a, const char *root, unsigned padding, struct diag *d)
{
    enum { LONGEST_NAME = 200 };
    const char *opt = root_path(a, root, ROOT_OPT);
    const char *target = fs_is_absent(opt) ? NULL : fs_link_target(a, opt);
    if (target && str_starts(target, PADDING))
        opt = path_join(a, root, target);
    if (strlen(opt) >= padding)
        return opt;
    if (fs_exists(opt)) {
        diag_warn(d, "`padding` does nothing: %s was made with less, and installs cannot move",
                  root);
        return opt;
    }
    struct buf padded = {.arena = a};
    buf_add(&padded, path_join(a, root, PADDING));
    for (size_t i = 1; padded.n + strlen("/opt") < padding; i++)
        buf_add(&padded, i % LONGEST_NAME ? "_" : "/_");
    return path_join(a, buf_text(&padded), "opt");
}

bool root_create_opt(const char *root, const char *opt, struct diag *d)
{
    const char *link = root_path(d->arena, root, ROOT_OPT);
    if (str_eq(opt, link))
        return true;
    if (!fs_make_dirs(opt, d))
        return false;
    if (symlink(strstr(opt + strlen(root), PADDING), link) == 0 ||
        (errno == EEXIST && str_eq(root_opt(d->arena, root, 0, d), opt)))
        return true;
    return diag_errno(d, "cannot make %s", link);
}
