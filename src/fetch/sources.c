#include "fetch/sources.h"

#include "fetch/git.h"
#include "fetch/git_checkout.h"
#include "fetch/merge_tree.h"
#include "fetch/mirror.h"
#include "fetch/retry.h"
#include "fetch/unpack.h"
#include "util/crypto.h"
#include "util/fs.h"
#include "util/tree.h"

#include <stdio.h>
#include <unistd.h>

enum { MOST_SUBMODULES = 1000 };

/* The cache's or a local mirror's file of that name, or NULL. */
static const char *find_locally(const struct sources *s, const char *name)
{
    for (size_t i = 0; i <= s->mirrors.n; i++) {
        const char *dir = i ? url_local_path(s->arena, s->mirrors.at[i - 1]) : s->cache;
        const char *path = dir ? path_join(s->arena, dir, name) : NULL;
        if (path && fs_exists(path))
            return path;
    }
    return NULL;
}

static const char *read_commit(struct arena *a, const char *path)
{
    const char *text = path ? fs_read_or_null(a, path) : NULL;
    return text && str_is_hex(str_trim(a, text), GIT_ID_LENGTH) ? str_trim(a, text) : NULL;
}

static const char *remembered_commit(const struct sources *s, const struct source *source)
{
    struct arena *a = s->arena;
    const char *path =
        find_locally(s, mirror_ref_name(a, url_for_display(a, source->git), source->ref));
    /* Earlier releases named the file for the address with its login. */
    return read_commit(a,
                       str_or(path, find_locally(s, mirror_ref_name(a, source->git, source->ref))));
}

static bool is_local(struct arena *a, const char *url)
{
    const char *path = url_local_path(a, url);
    return path && fs_exists(path);
}

bool sources_have_locally(const struct sources *s, const struct source *source)
{
    struct source pinned = *source;
    if (source->git && is_local(s->arena, source->git))
        return true;
    if (source->git && !source->commit)
        pinned.commit = remembered_commit(s, source);
    const char *name = mirror_file_name(s->arena, &pinned);
    EACH (url, source->urls)
        if (name && is_local(s->arena, *url))
            return true;
    return name && find_locally(s, name);
}

bool sources_cached(const struct sources *s, const struct source *source)
{
    const char *name = mirror_file_name(s->arena, source);
    return name && fs_exists(path_join(s->arena, s->cache, name));
}

bool sources_pin(const struct sources *s, struct source *source, struct diag *d)
{
    if (!source->git || source->commit)
        return true;
    const char *url = url_for_display(s->arena, source->git), *problem = NULL;
    if (!s->offline || is_local(s->arena, source->git)) {
        if (git_resolve_ref(s, source, &source->commit, d))
            return true;
        problem = diag_line(d);
    }
    source->commit = remembered_commit(s, source);
    if (!source->commit) {
        strs hints = d->hints;
        diag_fail(d, "cannot tell which commit %s of %s is at: %s", source->ref, url,
                  str_or(problem, "offline"));
        d->hints = hints;
        return false;
    }
    diag_clear(d);
    if (problem)
        diag_warn(d, "using the commit that %s of %s was last seen at: %s", source->ref, url,
                  problem);
    return true;
}

static bool looks_like_html(const char *path)
{
    static const char *const tags[] = {"<!doctype html", "<html", "<head",   "<body",
                                       "<title",         "<meta", "<script", "<form"};
    /* An archive has a NUL among its first bytes, so the pages inside it are not seen. */
    char start[4096];
    unpack_peek(path, start, sizeof start);
    for (size_t i = 0; i < COUNT(tags); i++)
        if (strcasestr(start, tags[i]))
            return true;
    return false;
}

static bool verify(struct arena *a, const struct source *source, const char *path, struct diag *d)
{
    const char *digest;
    struct stat st;
    if (source->git)
        return git_verify_pack(a, path, source->commit, d);
    if (!sha256_file(a, path, &digest, d))
        return false;
    if (str_eq(digest, source->sha256))
        return true;
    bool page = looks_like_html(path);
    diag_fail(d, "wrong checksum: its %lld bytes %shave the sha256 %s",
              stat(path, &st) == 0 ? (long long)st.st_size : 0,
              page ? "look like an HTML page, and " : "", digest);
    if (page)
        diag_hint(
            d,
            "a page in place of a file usually asks for a login, or says that access is blocked");
    return false;
}

static bool copy_local(const char *path, const char *temp, struct diag *d)
{
    return fs_exists(path) ? fs_copy(path, temp, 0666, d) : diag_fail(d, "no such file");
}

/* A source that is wanted, and the file to which each place's copy is brought. */
struct wanted_source {
    const struct sources *sources;
    const struct source *source;
    const char *temp;
};

static bool bring(void *context, struct attempt *t)
{
    const struct wanted_source *o = context;
    const struct sources *s = o->sources;
    const char *local = url_local_path(s->arena, t->location);
    t->transfer.absent = local ? !fs_exists(local) : s->offline;
    if (s->offline && !local)
        return diag_fail(&t->diag, "not tried, because of --offline");
    if (t->location == o->source->git)
        return git_fetch_pack(s, o->source, o->temp, &t->diag);
    if (local)
        return copy_local(local, o->temp, &t->diag);
    return s->download ? s->download(s, o->temp, t)
                       : download_once(s, t->location, o->temp, NULL, &t->transfer, &t->diag);
}

static bool bring_verified(void *context, struct attempt *t)
{
    const struct wanted_source *o = context;
    if (bring(context, t)) {
        if (verify(o->sources->arena, o->source, o->temp, &t->diag))
            return true;
        t->transfer.shaky = t->transfer.shaky && !looks_like_html(o->temp);
        http_explain_route(t->transfer.final_url, &t->diag);
    }
    unlink(o->temp);
    return false;
}

static bool bring_unknown(void *context, struct attempt *t)
{
    const struct wanted_source *o = context;
    if (!bring(context, t))
        return false;
    t->transfer.shaky = false;
    return !looks_like_html(o->temp) || diag_fail(&t->diag, "it is an HTML page, and no archive");
}

static strs list_locations(const struct sources *s, const struct source *source, const char *name)
{
    strs locations = {0};
    EACH (mirror, s->mirrors)
        PUSH(s->arena, locations, path_join(s->arena, *mirror, name));
    strs_extend(s->arena, &locations, source->urls);
    if (source->git)
        PUSH(s->arena, locations, source->git);
    return locations;
}

static const char *attempt_text(struct arena *a, const struct attempt *t)
{
    return str_fmt(a, "%s: %s", url_for_display(a, t->location), diag_line(&t->diag));
}

static bool fetch_anew(const struct sources *s, const struct source *source, const char *path,
                       struct diag *d)
{
    struct arena *a = s->arena;
    const char *temp = fs_temp_name(a, path);
    attempts failed = {0};
    if (attempts_run(a, list_locations(s, source, path_base(path)), bring_verified,
                     &(struct wanted_source){s, source, temp}, &failed)) {
        EACH (t, failed)
            if (!t->transfer.absent)
                diag_warn(d, "%s", attempt_text(a, t));
        bool ok = rename(temp, path) == 0 || diag_errno(d, "cannot write %s", path);
        unlink(temp);
        return ok;
    }
    diag_fail(d, "cannot get the source with the %s %s", source->git ? "commit" : "sha256",
              str_or(source->commit, source->sha256));
    EACH (t, failed) {
        diag_note(d, "%s", attempt_text(a, t));
        EACH (hint, t->diag.hints)
            strs_add_once(a, &d->hints, *hint);
    }
    if (!source->urls.n && !source->git)
        diag_note(d, "the recipe gives no URL for this archive");
    if (!source->git)
        diag_hint(
            d,
            "if you have the file, run `hpcpkg mirror add DIR FILE` and list DIR under `mirrors`");
    return false;
}

static bool fetch_one(const struct sources *s, const struct source *source, const char **path,
                      struct diag *d)
{
    const char *name = mirror_file_name(s->arena, source);
    if (!name) {
        diag_input(
            d, "the recipe gives no sha256 for this version, so nothing can vouch for a download");
        return diag_hint(d, "add the archive's `sha256` to its entry under `versions`");
    }
    *path = path_join(s->arena, s->cache, name);
    bool good =
        fs_exists(*path) && verify(s->arena, source, *path, &(struct diag){.arena = s->arena});
    /* A file that could not be checked, for want of git or of the right to read it, may be good. */
    if (!good && !source->git && access(*path, R_OK) == 0)
        unlink(*path);
    if (!good && (!mirror_prepare(s->cache, d) || !fetch_anew(s, source, *path, d)))
        return false;
    return mirror_put_ref(s->cache, source, d);
}

/* `paths` gets the source's file, and then those of its submodules at any depth. */
static bool fetch_whole(const struct sources *s, const struct source *source, strs *paths,
                        struct diag *d)
{
    source_list queue = {0};
    PUSH(s->arena, queue, *source);
    for (size_t i = 0; i < queue.n; i++) {
        const struct source next = queue.at[i];
        const char *path;
        if (i > MOST_SUBMODULES)
            return diag_fail(d, "it has more than the limit of %d submodules", MOST_SUBMODULES);
        if (!fetch_one(s, &next, &path, d) ||
            (next.submodules && !git_list_submodules(s->arena, path, &next, &queue, d))) {
            if (i > 0)
                diag_note(d, "it is the submodule `%s`", next.into);
            return false;
        }
        PUSH(s->arena, *paths, path);
    }
    return true;
}

bool sources_fetch(const struct sources *s, const struct source *source, const char **path,
                   struct diag *d)
{
    strs paths = {0};
    bool ok = fetch_whole(s, source, &paths, d);
    *path = paths.n ? paths.at[0] : "";
    return ok;
}

bool sources_fetch_unknown(const struct sources *s, const char *url, const char **sha256,
                           const char **path, struct diag *d)
{
    struct arena *a = s->arena;
    const char *temp = fs_temp_name(a, path_join(a, s->cache, "download"));
    attempts failed = {0};
    if (!mirror_prepare(s->cache, d))
        return false;
    bool brought = attempts_run(a, STRS(a, url), bring_unknown,
                                &(struct wanted_source){s, &(struct source){0}, temp}, &failed);
    bool ok = brought && mirror_add_file(s->cache, temp, sha256, d);
    unlink(temp);
    EACH (t, failed)
        if (!brought) {
            diag_fail(d, "cannot get %s: %s", url_for_display(a, url), t->diag.message);
            d->notes = t->diag.notes;
            d->hints = t->diag.hints;
        }
    if (!ok)
        return false;
    *path = path_join(s->arena, s->cache, *sha256);
    return true;
}

/* A download has no mode, so a script or a program is known by its first bytes. */
static bool place_file(struct arena *a, const char *path, const char *dir, const char *name,
                       struct diag *d)
{
    char start[8];
    unpack_peek(path, start, sizeof start);
    bool runs = str_starts(start, "#!") || str_starts(start, "\177ELF");
    return fs_make_dirs(dir, d) &&
           fs_copy(path, path_join(a, dir, path_base(name)), runs ? 0777 : 0666, d);
}

bool sources_unpack(struct arena *a, const struct source *source, const char *path, const char *dir,
                    struct diag *d)
{
    source_list submodules = {0};
    if (!source->git)
        return source->file ? place_file(a, path, dir, source->file, d)
                            : unpack_archive(a, path, dir, d);
    bool ok = git_check_out(a, path, source, dir, &submodules, d);
    const char *apart = str_fmt(a, "%s.sub", dir);
    EACH (each, submodules)
        ok = ok &&
             sources_unpack(a, each, path_join(a, path_dir(a, path), mirror_file_name(a, each)),
                            apart, d) &&
             merge_tree_into(a, apart, dir, each->into, false, d) && tree_remove(apart, d);
    return ok;
}

bool sources_to_mirror(const struct sources *s, const struct source *source, const char *dir,
                       struct diag *d)
{
    strs paths = {0};
    bool ok = fetch_whole(s, source, &paths, d);
    EACH (path, paths)
        ok = ok && mirror_put(dir, path_base(*path), *path, d);
    return ok && mirror_put_ref(dir, source, d);
}
