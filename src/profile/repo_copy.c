#include "profile/repo_copy.h"

#include "recipe/copy.h"
#include "recipe/repos.h"
#include "util/crypto.h"
#include "util/fs.h"
#include "util/tree.h"

#include <stdio.h>

#define COPIES "repos"

/* Links are followed, since what they lead to may go with the checkout. */
static bool list_files(struct arena *a, const char *top, const char *name, unsigned depth,
                       strs *out, struct diag *d)
{
    enum { DEEPEST = 16 };
    const char *path = path_join(a, top, name);
    struct stat st;
    strs names = {0};
    if (stat(path, &st) != 0 || depth > DEEPEST)
        return true;
    if (S_ISREG(st.st_mode))
        PUSH(a, *out, name);
    bool ok = !S_ISDIR(st.st_mode) || fs_list(a, path, &names, d);
    EACH (each, names)
        ok = ok && (str_eq(*each, ".git") ||
                    list_files(a, top, path_join(a, name, *each), depth + 1, out, d));
    return ok;
}

/* A repository may be the top of a checkout, with much in it that is no recipe. */
static bool list_repo(struct arena *a, const char *dir, strs *files, struct diag *d)
{
    strs names = repo_names(a, &(struct repo){.dir = dir});
    strs_add_once(a, &names, "repo.yaml");
    strs_add_once(a, &names, INCLUDE_DIR);
    EACH (name, names)
        if (!list_files(a, dir, *name, 0, files, d))
            return false;
    return true;
}

/* Of the files as a copy has them, which is without logins. */
static bool digest_repo(struct arena *a, const char *dir, const char **out, struct diag *d)
{
    struct arena scratch = {0};
    struct buf text = {.arena = &scratch};
    strs files = {0};
    bool ok = list_repo(&scratch, dir, &files, d);
    EACH (file, files) {
        const char *digest = "";
        const char *path = path_join(&scratch, dir, *file),
                   *public = recipe_public_text(&scratch, path);
        if (public)
            digest = sha256_hex(&scratch, public, strlen(public));
        ok = ok && (public || sha256_file(&scratch, path, &digest, d));
        buf_fmt(&text, "%s %s\n", digest, *file);
    }
    *out = sha256_base32(a, buf_text(&text), text.n);
    arena_free(&scratch);
    return ok;
}

const char *repo_copy_link(struct arena *a, const char *folder, unsigned profile, const char *dir)
{
    return str_fmt(a, "%s/" COPIES "/%u-%s", folder, profile, sha256_base32(a, dir, strlen(dir)));
}

const char *repo_copy_at(struct arena *a, const char *link)
{
    const char *digest = fs_link_target(a, link);
    return digest ? path_join(a, path_dir(a, link), path_base(digest)) : NULL;
}

bool repo_copy_matches(struct arena *a, const char *copy, const char *dir)
{
    const char *found;
    return fs_is_dir(dir) && digest_repo(a, dir, &found, &(struct diag){.arena = a}) &&
           str_eq(found, path_base(copy));
}

static bool copy_repo(struct arena *a, const char *from, const char *to, struct diag *d)
{
    const char *temp = fs_temp_name(a, to);
    strs files = {0};
    bool ok = list_repo(a, from, &files, d) && tree_remove(temp, d) && fs_make_dirs(temp, d);
    EACH (file, files) {
        const char *source = path_join(a, from, *file), *copy = path_join(a, temp, *file),
                   *public = recipe_public_text(a, source);
        ok = ok && fs_make_dirs(path_dir(a, copy), d) &&
             (public ? fs_replace(copy, public, strlen(public), d)
                     : fs_copy(source, copy, fs_is_program(source) ? 0777 : 0666, d));
    }
    if (ok && !repo_copy_matches(a, to, temp))
        ok = diag_fail(d, "%s has just changed; run this command again", from);
    ok = ok && tree_flush(temp, d) &&
         (rename(temp, to) == 0 || diag_errno(d, "cannot write %s", to));
    tree_remove(temp, &(struct diag){.arena = a});
    return ok;
}

static strs paths_in(struct arena *a, const char *dir)
{
    strs paths = {0};
    fs_list(a, dir, &paths, &(struct diag){.arena = a});
    EACH (path, paths)
        *path = path_join(a, dir, *path);
    return paths;
}

/* What cannot be removed, being a colleague's, does no harm. */
static void keep_only(struct arena *a, const char *dir, strs links)
{
    strs paths = paths_in(a, dir);
    struct map kept = {0};
    EACH (link, links)
        if (repo_copy_at(a, *link)) {
            map_add(a, &kept, *link);
            map_add(a, &kept, repo_copy_at(a, *link));
        }
    EACH (path, paths)
        if (!map_get(&kept, *path))
            tree_remove(*path, &(struct diag){.arena = a});
}

bool repo_copy_make(struct arena *a, const char *link, const char *dir, struct diag *d)
{
    const char *all = path_dir(a, link), *digest;
    if (!digest_repo(a, dir, &digest, d))
        return false;
    const char *copy = path_join(a, all, digest);
    bool is_sound = repo_copy_matches(a, copy, copy);
    if (!is_sound && (!tree_discard(copy, d) || !copy_repo(a, dir, copy, d)))
        return false;
    if (!fs_replace_link(link, digest, d) || !fs_flush(all, d))
        return false;
    keep_only(a, all, paths_in(a, all));
    return true;
}

void repo_copies_keep_only(struct arena *a, const char *folder, strs links)
{
    keep_only(a, path_join(a, folder, COPIES), links);
}
