#include "store/permissions.h"

#include "store/paths.h"
#include "store/root.h"
#include "util/fs.h"
#include "util/tree.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <stdlib.h>
#include <unistd.h>

#define ANY_GROUP ((gid_t)-1)

struct policy {
    mode_t mask;
    gid_t group;
};

static mode_t mask_for(const struct permissions *p)
{
    static const mode_t unreadable[] = {077, 007, 0}, unwritable[] = {022, 002};
    return unreadable[p->read] | unwritable[p->write];
}

void permissions_set_umask(const struct permissions *p)
{
    if (p->given)
        umask(mask_for(p));
}

static bool policy_for(const struct permissions *p, struct policy *out, struct diag *d)
{
    *out = (struct policy){mask_for(p), ANY_GROUP};
    if (!p->group)
        return true;
    const struct group *entry = getgrnam(p->group);
    char *end;
    out->group = entry ? entry->gr_gid : (gid_t)strtoul(p->group, &end, 10);
    return entry || (*p->group && !*end) || diag_at(d, p->loc, "there is no group `%s`", p->group);
}

/* Others get what the owner has. Folders are always writable, so that a colleague can uninstall. */
static mode_t mode_for(struct policy policy, mode_t mode)
{
    if (S_ISDIR(mode))
        return (0777 & ~policy.mask) | (policy.group != ANY_GROUP ? S_ISGID : 0);
    return ((mode >> 6) & 7) * 0111 & ~policy.mask;
}

static bool is_right(struct policy policy, const struct stat *st)
{
    return (policy.group == ANY_GROUP || st->st_gid == policy.group) &&
           (S_ISLNK(st->st_mode) ||
            ((st->st_mode ^ mode_for(policy, st->st_mode)) & (0777 | S_ISGID)) == 0);
}

static bool mend(struct policy policy, const char *path, struct diag *d)
{
    struct stat st;
    bool ok = lstat(path, &st) == 0;
    if (ok && !is_right(policy, &st))
        ok = lchown(path, (uid_t)-1, policy.group) == 0 &&
             (S_ISLNK(st.st_mode) || chmod(path, mode_for(policy, st.st_mode)) == 0);
    return ok || diag_errno(d, "cannot give %s the configured group and mode", path);
}

static bool mend_tree(struct policy policy, const char *top, struct diag *d)
{
    tree_entries entries = {0};
    bool ok = mend(policy, top, d) && (!fs_is_dir(top) || tree_list(d->arena, top, &entries, d));
    EACH (entry, entries)
        ok = mend(policy, path_join(d->arena, top, entry->path), d) && ok;
    return ok;
}

/* Every part of the root but the admin's configuration. Of the installs and the stages only the
 * folder is mended, and what belongs to a colleague is left as it is. */
static void mend_own_files(struct policy policy, const char *root, struct arena *a)
{
    struct diag ignored = {.arena = a};
    bool in_use = root_is_store(a, root); /* else what is in those folders is someone else's */
    for (enum root_part part = 0; part < ROOT_PART_COUNT; part++) {
        const char *path = root_path(a, root, part);
        if (part == ROOT_CONFIG || !str_eq(path_dir(a, path), root))
            continue;
        if (in_use && part != ROOT_OPT && part != ROOT_STAGE)
            mend_tree(policy, path, &ignored);
        else
            mend(policy, path, &ignored);
    }
}

bool permissions_adopt(const struct permissions *p, const char *root, struct diag *d)
{
    struct policy policy;
    struct stat st;
    if (!p->given)
        return fs_make_dirs(root, d);
    if (!policy_for(p, &policy, d))
        return false;
    const char *parent = path_dir(d->arena, root);
    if ((!fs_exists(parent) && !permissions_adopt(p, parent, d)) || !fs_make_dirs(root, d))
        return false;
    const char *real = path_join(d->arena, root, ".");
    if (stat(real, &st) == 0 && is_right(policy, &st))
        return true;
    mend_own_files(policy, root, d->arena);
    if (mend(policy, real, d))
        return true;
    return diag_hint(d, "its owner, who has to be in that group, sets them with `hpcpkg reindex`");
}

bool permissions_explain(const char *root, struct diag *d)
{
    while (!fs_exists(root) && !str_eq(root, "/"))
        root = path_dir(d->arena, root);
    if (geteuid() == 0 && faccessat(AT_FDCWD, root, W_OK, AT_EACCESS) != 0 && errno == EACCES)
        diag_hint(
            d,
            "a file server that squashes root takes it for nobody; run this as a user who may write to %s",
            root);
    return false;
}

bool permissions_apply(const struct permissions *p, const char *prefix, struct diag *d)
{
    struct policy policy;
    return !p->given || (policy_for(p, &policy, d) && mend_tree(policy, prefix, d));
}
