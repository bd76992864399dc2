#include "manage/clean.h"

#include "build/plan.h"
#include "fetch/mirror.h"
#include "store/paths.h"
#include "store/record.h"
#include "store/root.h"
#include "util/fs.h"
#include "util/tree.h"

#include <stdio.h>
#include <unistd.h>

struct cleaner {
    struct arena *arena;
    const char *root, *stage; /* the configured folder for builds, or NULL */
    bool dry_run;
    strs *removed, stuck;
    struct diag *diag;
};

static strs paths_in(struct cleaner *c, const char *dir)
{
    struct diag problem = {.arena = c->arena};
    strs names = {0};
    if (!fs_is_absent(dir) && !fs_list(c->arena, dir, &names, &problem))
        PUSH(c->arena, c->stuck, problem.message);
    EACH (name, names)
        *name = path_join(c->arena, dir, *name);
    return names;
}

static void remove_path(struct cleaner *c, const char *path)
{
    struct diag problem = {.arena = c->arena};
    if (c->dry_run || tree_remove(path, &problem))
        PUSH(c->arena, *c->removed, path);
    else
        PUSH(c->arena, c->stuck, problem.message);
}

/* An earlier release had no file `unfinished`, but its killed build has left a stage. */
static bool is_unfinished(struct cleaner *c, const char *prefix)
{
    struct arena scratch = {0};
    struct diag why = {.arena = &scratch};
    bool unfinished = false;
    if (!fs_exists(meta_path(&scratch, prefix, META_RECORD)) ||
        fs_exists(meta_path(&scratch, prefix, META_UNFINISHED))) {
        enum prefix_state state = record_look(&scratch, NULL, prefix, &(struct record){0}, &why);
        unfinished =
            state == PREFIX_VACANT ||
            (state == PREFIX_NO_RECORD && fs_is_dir(root_stage_path(&scratch, c->root, prefix)));
        if (!unfinished && state != PREFIX_INSTALLED)
            diag_warn(c->diag, "%s is kept, as it may have been an install: %s", prefix,
                      why.message);
    }
    arena_free(&scratch);
    return unfinished;
}

/* The last good install of a working tree comes back, unless a new one has taken its place. */
static void settle_aside(struct cleaner *c, const char *aside, const char *prefix)
{
    if (record_read(c->arena, prefix, &(struct record){0}, &(struct diag){.arena = c->arena}))
        remove_path(c, aside);
    else if (!c->dry_run && fs_is_absent(prefix) && rename(aside, prefix) != 0)
        diag_warn(c->diag, "%s could not be put back", aside);
}

static void clean_prefixes(struct cleaner *c)
{
    strs paths = paths_in(c, root_path(c->arena, c->root, ROOT_OPT));
    const char *prefix;
    EACH (path, paths)
        if (aside_is_rubbish(aside_kind(c->arena, *path, &prefix))
                ? named_for_prefix(path_base(*path))
                : prefix_hash(*path) && is_unfinished(c, *path))
            remove_path(c, *path);
    EACH (path, paths)
        if (aside_kind(c->arena, *path, &prefix) == ASIDE_INSTALL && prefix_hash(prefix))
            settle_aside(c, *path, prefix);
}

static void clean_named_for_prefixes(struct cleaner *c, enum root_part part)
{
    strs paths = paths_in(c, root_path(c->arena, c->root, part));
    EACH (path, paths)
        if (named_for_prefix(path_base(*path)))
            remove_path(c, *path);
}

/* Cleans the configured folder for builds, where other roots may build too. */
static void clean_outside_stage(struct cleaner *c)
{
    strs paths = c->stage ? paths_in(c, c->stage) : (strs){0};
    EACH (path, paths) {
        const char *stage;
        aside_kind(c->arena, *path, &stage);
        if (named_for_prefix(path_base(stage)) &&
            str_ends(stage, plan_stage_ending(c->arena, c->root)))
            remove_path(c, *path);
    }
}

static void clean_downloads(struct cleaner *c)
{
    const char *dir = root_path(c->arena, c->root, ROOT_DOWNLOADS);
    struct stat st;
    if (lstat(dir, &st) == 0 && S_ISLNK(st.st_mode)) {
        diag_warn(c->diag, "%s is a link, perhaps to a mirror, so it is not emptied", dir);
        return;
    }
    strs paths = paths_in(c, dir);
    EACH (path, paths)
        if (mirror_owns(c->arena, *path))
            remove_path(c, *path);
    if (!c->dry_run)
        rmdir(dir); /* it stays unless it is empty */
}

static bool clean(struct publisher *pub, bool downloads_too, bool dry_run, strs *removed,
                  struct diag *d)
{
    struct cleaner c = {.arena = pub->arena,
                        .root = pub->store->root,
                        .stage = pub->host->config->store.stage,
                        .dry_run = dry_run,
                        .removed = removed,
                        .diag = d};
    struct lock lock = {0};
    if (!root_is_store(c.arena, c.root))
        return true;
    if (!dry_run && !publisher_enter(pub, LOCK_EXCLUSIVE, &lock, d))
        return false;
    clean_prefixes(&c);
    clean_named_for_prefixes(&c, ROOT_STAGE);
    clean_outside_stage(&c);
    clean_named_for_prefixes(&c, ROOT_LOGS);
    if (downloads_too)
        clean_downloads(&c);
    bool ok = dry_run || store_index(pub->store, (struct index_change){0}, d);
    lock_release(&lock);
    if (!c.stuck.n)
        return ok;
    diag_fail(d, "%zu of them could not be removed; whoever made them can", c.stuck.n);
    d->notes = c.stuck;
    return false;
}

bool clean_store(struct publisher *pub, bool downloads_too, strs *removed, struct diag *d)
{
    return clean(pub, downloads_too, false, removed, d);
}

bool clean_preview(struct publisher *pub, bool downloads_too, strs *removed, struct diag *d)
{
    return clean(pub, downloads_too, true, removed, d);
}
