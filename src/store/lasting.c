#include "store/lasting.h"

#include "elf/loader.h"
#include "graph/prefix.h"
#include "graph/target.h"
#include "profile/lineage.h"
#include "store/lifecycle.h"
#include "store/paths.h"
#include "store/profiles.h"
#include "util/fs.h"

#include <unistd.h>

static bool runs_wherever(struct arena *a, const char *target, const char *other)
{
    const struct cpu *own = cpu_find(target_name(a, target)),
                     *theirs = cpu_find(target_name(a, other));
    if (target_same(target, other) || target_is_baseline(target))
        return true;
    if (!own || !theirs)
        return false;
    strs needed = cpu_flags(a, own), given = cpu_flags(a, theirs);
    EACH (flag, needed)
        if (!strs_has(given, *flag))
            return false;
    return true;
}

/* A program gets the version that it was linked with, whether or not that is still the default. */
static const char *in_any_version(struct arena *a, const char *export)
{
    const char *at = strstr(export, "@@");
    return at ? str_fmt(a, "%.*s%s", (int)(at - export), export, at + 1) : export;
}

static const char *symbol_lost(struct arena *a, const struct object *old, const struct object *new)
{
    strs before = symbols_exports(a, &old->symbols), after = symbols_exports(a, &new->symbols);
    struct map kept = {0};
    EACH (each, after)
        map_add(a, &kept, in_any_version(a, *each));
    EACH (each, before)
        if (!map_get(&kept, in_any_version(a, *each)))
            return *each;
    return NULL;
}

/* The loader asks for a library by its soname, so the other names of the file do not count. */
static const char *library_lost(struct loader *l, const char *path, const char *successors_path)
{
    const struct object *old = loader_object(l, path);
    const char *name = path_base(path);
    if (!old || !str_eq(str_or(old->elf.soname, name), name) || !strstr(name, ".so"))
        return NULL;
    const struct object *new = loader_object(l, successors_path);
    const char *symbol = new ? symbol_lost(l->arena, old, new) : NULL;
    return !new ? name : symbol ? str_fmt(l->arena, "%s in %s", symbol, name) : NULL;
}

/* The first thing that a program built elsewhere could have relied on in `old` and would miss in
 * `successor`, such as "libucp.so.0". Empty if there is none. */
static const char *successor_lacks(struct arena *a, const struct node *old,
                                   const struct node *successor)
{
    if (!runs_wherever(a, successor->target, old->target))
        return str_fmt(a, "code that runs on %s", old->target);
    struct arena scratch = {0}, *s = &scratch;
    struct loader loader = {.arena = s};
    const char *lost = NULL;
    strs libraries = prefix_glob(s, old->install.prefix, "lib/*");
    EACH (path, libraries)
        if (!lost)
            lost = library_lost(
                &loader, *path,
                str_fmt(s, "%s%s", successor->install.prefix, *path + strlen(old->install.prefix)));
    lost = str_dup(a, str_or(lost, ""));
    loader_close(&loader);
    arena_free(s);
    return lost;
}

/* build/scripts/lasting_wrappers.sh knows the layout too. */
static const char *folder_of(struct arena *a, const char *root, const char *stack)
{
    const char *top = root_path(a, root, ROOT_LASTING);
    return stack ? str_fmt(a, "%s/stacks/%s", top, stack) : top;
}

static const char *default_file(struct arena *a, const char *root)
{
    return path_join(a, folder_of(a, root, NULL), "default-stack");
}

static const char *path_in(struct arena *a, const char *root, const char *stack,
                           const struct node *install)
{
    const char *name = path_base(install->install.prefix),
               *common = path_join(a, folder_of(a, root, NULL), name);
    stack = stack ? stack : str_trim(a, str_or(fs_read_or_null(a, default_file(a, root)), ""));
    const char *own = path_join(a, folder_of(a, root, stack), name);
    if (*stack && str_eq(path_real(a, own), path_real(a, install->install.prefix)))
        return own;
    return fs_exists(common) ? common : NULL;
}

const char *lasting_path(struct store *store, const char *stack, const struct node *install)
{
    const char *path = path_in(store->arena, store->root, stack, install),
               *upstream = install->install.upstream;
    return path || !upstream ? path : path_in(store->arena, upstream, NULL, install);
}

bool lasting_any_is_dead(struct store *store, nodes installs)
{
    struct arena *a = store->arena;
    EACH (each, installs) {
        const char *path =
            path_join(a, folder_of(a, store->root, NULL), path_base((*each)->install.prefix));
        if (!fs_is_absent(path) && !fs_is_dir(path))
            return true;
    }
    return false;
}

void lasting_compare(struct store *store, struct generation *made, struct diag *d)
{
    struct arena *a = store->arena;
    EACH (each, made->replacements) {
        const struct node *old = store_present(store, each->replaced),
                          *successor = store_present(store, each->successor);
        each->lacks = old && successor ? successor_lacks(a, old, successor) : NULL;
        if (!each->lacks || !*each->lacks)
            continue;
        const char *text =
            made->undoes
                ? str_fmt(d->arena,
                          "%s lacks %s; a program that was built since the upgrade and uses that "
                          "has to be built again",
                          node_id(a, successor), each->lacks)
                : str_fmt(d->arena,
                          "%s lacks %s, so programs that were built on %s outside hpcpkg go on "
                          "using that; build them again before `gc --replaced` removes it",
                          node_id(a, successor), each->lacks, node_id(a, old));
        strs_add_once(d->arena, &d->warnings, text);
    }
}

static struct lineage lineage_of(struct store *store, const struct profile *profile, bool may_write)
{
    return lineage_read(store->arena, root_path(store->arena, store->root, ROOT_GENERATIONS),
                        store_profiles(store), profile, may_write);
}

void lasting_warn_of_removal(struct store *store, nodes victims, struct diag *d)
{
    struct arena *a = store->arena;
    struct map told = {0};
    profile_list owners = victims.n ? store_profiles(store)->all : (profile_list){0};
    EACH (owner, owners) {
        struct lineage lineage = lineage_of(store, *owner, false);
        EACH (node, victims) {
            const struct replacement *r = map_get(&lineage.latest, (*node)->hash);
            if (r && *str_or(r->lacks, "") && map_add(a, &told, r->replaced))
                diag_warn(d,
                          "programs that were built on %s outside hpcpkg do not start once it is "
                          "gone, since its successor %s lacks %s",
                          node_id(a, *node), replacement_id(a, r, true), r->lacks);
        }
    }
}

/* Some owners, whose installs are looked up only if something has been replaced. */
struct owner_group {
    profile_list owners;
    struct reach in_force;
    bool is_known;
};

/* A folder of paths: a named stack's, or the root's own. */
struct folder {
    const char *path;
    struct owner_group stack; /* with no owner for the root's own */
    strs names;               /* to be looked at */
    struct map holders;       /* by hash */
};

struct updater {
    struct arena *arena;
    struct store *store;
    struct lasting_update how;
    struct map leaving;
    struct lineage *lineages; /* by the profile's id; all empty if nothing can have moved */
    struct owner_group sharing, everyone;
};

static bool has_in_force(struct updater *u, struct owner_group *c, const char *hash)
{
    if (!c->is_known)
        c->in_force = lifecycles_of(u->store, c->owners).now;
    c->is_known = true;
    return map_get(&c->in_force.hashes, hash);
}

static const struct replacement *replacement_in(const struct updater *u,
                                                const struct owner_group *c, const char *hash)
{
    EACH (owner, c->owners)
        if (map_get(&u->lineages[(*owner)->id].latest, hash))
            return map_get(&u->lineages[(*owner)->id].latest, hash);
    return NULL;
}

/* The install that the path of `hash` moves on to, or NULL. The narrowest group of owners that has
 * it in force, or has replaced it, decides. */
static const char *next_in_line(struct updater *u, struct folder *f, const char *hash)
{
    struct owner_group *groups[] = {&f->stack, &u->sharing, &u->everyone};
    if (!replacement_in(u, &u->everyone, hash))
        return NULL;
    for (size_t i = 0; i < COUNT(groups); i++) {
        const struct replacement *r = replacement_in(u, groups[i], hash);
        if (has_in_force(u, groups[i], hash))
            return NULL;
        if (r)
            return str_eq(r->lacks, "") ? r->successor : NULL;
    }
    return NULL;
}

/* The last in the install's line that is still there, or NULL. Two owners can make a ring. */
static const struct node *holder(struct updater *u, struct folder *f, const char *hash)
{
    const struct node **found = map_get(&f->holders, hash);
    if (found)
        return *found;
    found = NEW_N(u->arena, const struct node *, 1);
    map_put(u->arena, &f->holders, hash, found);
    *found = map_get(&u->leaving, hash) ? NULL : store_present(u->store, hash);
    const char *next = next_in_line(u, f, hash);
    const struct node *later = next ? holder(u, f, next) : NULL;
    if (later)
        *found = later;
    return *found;
}

/* Where a path leads. For an upstream's install that is the upstream's own lasting path, so that it
 * follows that root's upgrades too. The one that it has `now` stays, as that may have led to a fix
 * which the others have not. */
static const char *target_for(struct arena *a, const struct node *install, const char *now)
{
    const char *upstream = install->install.upstream, *prefix = install->install.prefix;
    if (!upstream)
        return prefix;
    if (now && path_within(now, folder_of(a, upstream, NULL)) &&
        str_eq(path_base(now), path_base(prefix)) && fs_is_dir(now))
        return now;
    return str_or(path_in(a, upstream, NULL, install), prefix);
}

/* A path of which nothing is known any more stays for as long as it leads somewhere. */
static bool update_path(struct updater *u, struct folder *f, const char *name, struct diag *d)
{
    struct arena *a = u->arena;
    const char *path = path_join(a, f->path, name);
    bool is_there = !fs_is_absent(path);
    const char *now = is_there ? fs_link_target(a, path) : NULL;
    const struct node *install = holder(u, f, prefix_hash(name));
    if (is_there && !now) /* somebody has put a file of their own there */
        return true;
    if (!install || install->external) {
        bool is_dead = now && !u->store->upstreams.away.n && fs_is_absent(path_join(a, path, "."));
        if (is_dead && unlink(path) != 0)
            return diag_errno(d, "cannot remove %s", path);
        return true;
    }
    const char *target = target_for(a, install, now);
    if (str_eq(now, target))
        return true;
    if (!now || !u->how.moves)
        return fs_replace_link(path, target, d);
    PUSH(a, u->how.moves->links, {path, target});
    return true;
}

static void add_installs(struct updater *u, struct folder *f, nodes installs)
{
    EACH (node, installs)
        PUSH(u->arena, f->names, path_base((*node)->install.prefix));
}

static void add_needed(struct updater *u, struct folder *f, strs roots)
{
    add_installs(u, f, reach_of(u->store, roots, false).installs);
}

static void add_replaced(struct updater *u, struct folder *f, const struct profile *owner)
{
    struct arena *a = u->arena;
    const struct lineage *lineage = &u->lineages[owner->id];
    EACH (hash, lineage->hashes) {
        const struct replacement *r = map_get(&lineage->latest, *hash);
        if (!r)
            continue;
        PUSH(a, f->names, prefix_name(a, r->name, r->replaced_version, r->replaced));
        PUSH(a, f->names, prefix_name(a, r->name, r->successor_version, r->successor));
    }
}

static void add_existing(struct updater *u, struct folder *f)
{
    strs names = {0};
    fs_list(u->arena, f->path, &names, &(struct diag){.arena = u->arena});
    strs_extend(u->arena, &f->names, names);
}

static bool update_folder(struct updater *u, struct folder *f, struct diag *d)
{
    struct map done = {0};
    EACH (name, f->names)
        if (prefix_hash(*name) && map_add(u->arena, &done, *name) && !update_path(u, f, *name, d))
            return false;
    return true;
}

static bool update_stack(struct updater *u, struct profile *stack, struct diag *d)
{
    struct folder f = {.path = folder_of(u->arena, u->store->root, stack->owner.name)};
    PUSH(u->arena, f.stack.owners, stack);
    add_needed(u, &f, roots_all(u->arena, stack->roots));
    add_replaced(u, &f, stack);
    add_existing(u, &f);
    bool ok = update_folder(u, &f, d);
    if (!profile_is_live(stack))
        rmdir(f.path);
    return ok;
}

static bool update_default(struct updater *u, const struct profiles *p, struct diag *d)
{
    struct arena *a = u->arena;
    const char *path = default_file(a, u->store->root), *now = fs_read_or_null(a, path),
               *name = p->default_stack ? p->all.at[p->default_stack - 1]->owner.name : NULL,
               *text = name ? str_fmt(a, "%s\n", name) : "";
    if (str_eq(str_or(now, ""), text))
        return true;
    if (!u->how.moves)
        return fs_update(a, path, text, d);
    PUSH(a, u->how.moves->files, {path, text});
    return true;
}

/* Whether any path may have to move. If not, the direct requests have only gained installs that
 * were never replaced, and one more of those must cost the same in a root of any size. */
static bool may_have_moved(struct updater *u, const struct profiles *p, const struct folder *own)
{
    bool may = u->how.all || u->how.leaving.n || p->is_unsettled;
    EACH (made, p->fresh)
        may |= (*made)->owner.kind == OWNER_STACK;
    EACH (name, own->names) {
        const char *path = path_join(u->arena, own->path, *name),
                   *now = fs_is_absent(path) ? NULL : fs_link_target(u->arena, path);
        may |= now && !str_eq(path_base(now), *name);
    }
    return may;
}

bool lasting_update(struct store *store, struct lasting_update how, struct diag *d)
{
    struct arena *a = store->arena;
    const struct profiles *p = store_profiles(store);
    struct updater u = {.arena = a,
                        .store = store,
                        .how = how,
                        .leaving = nodes_by_hash(a, how.leaving),
                        .lineages = NEW_N(a, struct lineage, p->all.n + 1)};
    struct folder own = {.path = folder_of(a, store->root, NULL)};
    EACH (made, p->fresh)
        add_needed(&u, &own, (*made)->added);
    if (!may_have_moved(&u, p, &own))
        return update_folder(&u, &own, d);
    EACH (owner, p->all) {
        if ((*owner)->owner.kind == OWNER_VIEW)
            continue;
        PUSH(a, u.everyone.owners, *owner);
        if (profile_shares_names(p, *owner))
            PUSH(a, u.sharing.owners, *owner);
        u.lineages[(*owner)->id] = lineage_of(store, *owner, true);
        add_replaced(&u, &own, *owner);
    }
    add_installs(&u, &own, how.leaving);
    if (how.all) {
        add_installs(&u, &own, store_installs(store, NULL, true));
        add_installs(&u, &own, store_borrowed(store));
        add_existing(&u, &own);
    }
    EACH (owner, u.everyone.owners)
        if ((*owner)->owner.name && !update_stack(&u, *owner, d))
            return false;
    return update_folder(&u, &own, d) && update_default(&u, p, d);
}
