#include "report/program.h"

#include "elf/loader.h"
#include "store/lifecycle.h"
#include "store/paths.h"
#include "util/fs.h"

#include <stdlib.h>

/* The install that a file really lies in, or NULL. */
static const struct node *install_at(struct store *store, const char *path)
{
    struct arena *a = store->arena;
    for (const char *dir = path_real(a, path); dir && dir[1]; dir = path_dir(a, dir)) {
        const struct node *node = prefix_hash(dir) ? store_present(store, prefix_hash(dir)) : NULL;
        if (node)
            return node;
    }
    return NULL;
}

static strs listed_in(struct arena *a, const char *variable, const char *separators)
{
    return str_split(a, str_or(getenv(variable), ""), separators);
}

static void add_linked(struct store *store, const struct process *process, struct program_use *use)
{
    struct arena *a = store->arena;
    struct map seen = {0};
    EACH (member, process->members) {
        const struct node *install = install_at(store, (*member)->path);
        if (install && map_add(a, &seen, install->hash))
            PUSH(a, use->installs, install);
        for (size_t i = 0; i < (*member)->found.n; i++)
            if (!(*member)->found.at[i])
                strs_add_once(a, &use->missing, str_dup(a, (*member)->object->elf.needed.at[i]));
    }
    use->linked = use->installs.n;
    for (size_t i = 0; i < use->linked; i++) {
        nodes below = node_closure(a, use->installs.at[i], DEP_LINK | DEP_RUN, DEP_LINK | DEP_RUN);
        EACH (node, below)
            if (!(*node)->external && map_add(a, &seen, (*node)->hash))
                PUSH(a, use->installs, *node);
    }
    EACH (library, use->missing)
        PUSH(a, use->faults, str_fmt(a, "it cannot start, since %s is not found", *library));
}

/* A program that was linked with a RUNPATH takes its libraries from LD_LIBRARY_PATH first. */
static void note_diverted(struct store *store, const struct member *here, const struct member *bare,
                          struct program_use *use)
{
    struct arena *a = store->arena;
    for (size_t i = 0; i < here->found.n; i++) {
        const char *found = here->found.at[i], *own = bare->found.at[i];
        const struct node *meant = own ? install_at(store, own) : NULL;
        if (meant && found && install_at(store, found) != meant)
            PUSH(a, use->faults,
                 str_fmt(a, "LD_LIBRARY_PATH gives it %s, though it was linked with %s", found,
                         node_id(a, meant)));
    }
}

static bool provide_the_same(const struct node *x, const struct node *y)
{
    EACH (ours, x->provides.terms)
        EACH (theirs, y->provides.terms)
            if (str_eq(ours->name, theirs->name))
                return true;
    return false;
}

/* Under the launcher of another MPI, each rank may run as a job of its own. */
static void note_other_provider(struct store *store, const struct node *install,
                                struct program_use *use)
{
    struct arena *a = store->arena;
    strs dirs = install->provides.terms.n ? path_dirs(a) : (strs){0};
    EACH (dir, dirs) {
        const struct node *first = install_at(store, *dir);
        if (!first || !provide_the_same(install, first))
            continue;
        if (!str_eq(first->hash, install->hash))
            PUSH(a, use->faults,
                 str_fmt(a, "it links %s, but PATH has the programs of %s", node_id(a, install),
                         node_id(a, first)));
        return;
    }
}

static void note_replaced(struct store *store, const struct node *install, struct program_use *use)
{
    struct arena *a = store->arena;
    const struct node *successor = lifecycle_successor(store, install);
    if (successor)
        PUSH(a, use->faults,
             str_fmt(a, "it uses %s, which %s has replaced; link it again to get that",
                     node_id(a, install), node_id(a, successor)));
}

static bool start(struct store *store, struct loader *loader, struct program_use *use)
{
    struct arena *a = store->arena;
    struct process bare = {0}, here = {0};
    strs preloaded = listed_in(a, "LD_PRELOAD", ": ");
    const struct member *without = loader_load(loader, &bare, use->path);
    if (!without)
        return false;
    loader->library_path = listed_in(a, "LD_LIBRARY_PATH", ":;");
    EACH (dir, loader->library_path)
        *dir = path_absolute(a, NULL, *dir);
    note_diverted(store, loader_load(loader, &here, use->path), without, use);
    EACH (library, preloaded)
        loader_load(loader, &here, *library);
    add_linked(store, &here, use);
    return true;
}

bool program_examine(struct store *store, const char *name, struct program_use *out, struct diag *d)
{
    struct arena *a = store->arena;
    struct loader loader = {.arena = a, .path_serves_all = true};
    const char *on_path = strchr(name, '/') ? NULL : path_search(a, path_dirs(a), name);
    *out = (struct program_use){.path = path_real(a, str_or(on_path, name))};
    if (!out->path)
        return diag_input(d, "there is no program `%s`", name);
    bool is_program = start(store, &loader, out);
    loader_close(&loader);
    if (!is_program) {
        diag_input(d, "%s cannot be read as a compiled program or library of this machine",
                   out->path);
        return diag_hint(d, "for a script, name the program that it starts, or the library that it "
                            "loads");
    }
    for (size_t i = 0; i < out->installs.n; i++) {
        note_replaced(store, out->installs.at[i], out);
        if (i < out->linked)
            note_other_provider(store, out->installs.at[i], out);
    }
    return true;
}
