/* Spares the loader its search. Each folder of an RPATH costs every process some twenty look-ups
 * that fail, and on a shared file system that is what a job of many ranks waits for. So a new file
 * is bound: it names the store's libraries by their paths, and keeps only the folders that it may
 * still need. The shim's linker has made room for that. */
#include "audit/passes.h"
#include "elf/loader.h"
#include "elf/rename.h"
#include "graph/toolchain.h"
#include "util/fs.h"

/* An install of the store that the new files may load from. */
struct supplier {
    const char *prefix;
    /* A process has to have one copy of a compiler's library, whichever compilers built its parts.
     */
    bool is_compiler;
    bool opens_by_path;
};

struct binder {
    struct arena *arena;
    struct loader loader;
    VEC(struct supplier) suppliers;
    const struct supplier *own;
    strs loaded_at_run_time;
    struct map calls_dlopen; /* a bool, by path */
};

/* What one file is to have. */
struct change {
    const char *path;
    strs needed, dirs;
    strs old_needed, existing_dirs; /* if those do not fit */
};

static void list_suppliers(struct binder *b, const struct node *node)
{
    struct arena *a = b->arena;
    nodes all = node_closure(a, node, DEP_RUNTIME, DEP_RUNTIME),
          linked = node_closure(a, node, DEP_LINK | DEP_RUN, DEP_LINK | DEP_RUN);
    PUSH(a, all, node);
    PUSH(a, linked, node);
    struct map is_linked = nodes_by_hash(a, linked);
    EACH (each, all) {
        const struct recipe *recipe = (*each)->today.recipe;
        if (recipe)
            strs_extend(a, &b->loaded_at_run_time, recipe->loaded_at_run_time);
        if (!(*each)->external)
            PUSH(a, b->suppliers,
                 {(*each)->install.prefix,
                  !map_get(&is_linked, (*each)->hash) || (recipe && recipe_is_compiler(recipe)),
                  recipe && recipe->opens_by_path});
    }
}

static const struct supplier *supplier_of(const struct binder *b, const char *path)
{
    EACH (supplier, b->suppliers)
        if (path && path_within(path, supplier->prefix) && !strstr(path, "/.."))
            return supplier;
    return NULL;
}

static bool may_open_by_name(struct binder *b, const struct member *m)
{
    const struct supplier *supplier = supplier_of(b, m->path);
    bool *calls = map_get(&b->calls_dlopen, m->path);
    if (!calls) {
        imports all = symbols_imports(b->arena, &m->object->symbols);
        map_put(b->arena, &b->calls_dlopen, m->path, calls = NEW(b->arena, bool));
        EACH (import, all)
            *calls |= str_eq(import->name, "dlopen") || str_eq(import->name, "dlmopen") ||
                      str_eq(import->name, "dlsym");
    }
    return *calls && !(supplier && supplier->opens_by_path);
}

static bool has_folder_of(struct arena *a, strs dirs, const char *library)
{
    EACH (dir, dirs)
        if (str_eq(path_absolute(a, "/", *dir), path_dir(a, path_absolute(a, "/", library))))
            return true;
    return false;
}

/* An RPATH also serves all that is loaded below its file, and any name that those pass to dlopen.
 */
static bool rpath_serves_others(struct binder *b, const struct process *p)
{
    EACH (each, p->members) {
        const struct member *m = *each;
        if (m->object->elf.has_filtees || may_open_by_name(b, m))
            return true;
        for (size_t i = 0; i < m->found.n; i++)
            if (!strchr(m->object->elf.needed.at[i], '/') && supplier_of(b, m->found.at[i]) &&
                !has_folder_of(b->arena, m->dirs, m->found.at[i]))
                return true;
    }
    return false;
}

/* The loader prefers a copy for this CPU in a folder such as glibc-hwcaps/x86-64-v3. */
static bool has_copies_below(struct arena *a, const char *library)
{
    const char *dir = path_dir(a, library);
    return fs_exists(path_join(a, dir, "glibc-hwcaps")) ||
           tree_glob(a, dir, str_fmt(a, "*/%s", path_base(library))).n;
}

/* A program may have loaded another copy of the library by its name, and a path would then load
 * ours as well. All calls go to the first, so that does no harm unless ours runs code as it is
 * loaded or unloaded, or brings in one that does. */
static bool may_load_twice(struct binder *b, const struct supplier *supplier, const char *library)
{
    struct process p = {0};
    loader_load(&b->loader, &p, library);
    EACH (member, p.members)
        if ((*member)->object->elf.has_constructors && supplier_of(b, (*member)->path) == supplier)
            return false;
    return true;
}

/* `dirs` are the store's folders in the RPATH. */
static bool can_bind(struct binder *b, const char *name, const char *library, strs dirs)
{
    const struct supplier *supplier = supplier_of(b, library);
    return supplier && !supplier->is_compiler && !strchr(name, '/') &&
           has_folder_of(b->arena, dirs, library) &&
           !loader_name_matches(b->loaded_at_run_time, name) &&
           !has_copies_below(b->arena, library) &&
           (supplier == b->own || may_load_twice(b, supplier, library));
}

static struct change plan_change(struct binder *b, const char *path, strs written)
{
    struct arena *a = b->arena;
    struct process p = {0};
    const struct member *m = loader_load(&b->loader, &p, path);
    const struct elf_info *elf = &m->object->elf;
    struct change change = {.path = path, .old_needed = elf->needed};
    /* A RUNPATH is there to be overridden, and only the loader knows what $LIB stands for. */
    bool has_to_search = elf->runpath || strchr(strs_join(a, m->dirs, ":"), '$');
    bool keeps_all = has_to_search || rpath_serves_others(b, &p);
    strs searched = {0}, store_dirs = {0};
    EACH (entry, written)
        if (supplier_of(b, *entry))
            PUSH(a, store_dirs, *entry);
    for (size_t i = 0; i < elf->needed.n; i++) {
        const char *name = elf->needed.at[i],
                   *found = m->found.at[i] ? path_absolute(a, "/", m->found.at[i]) : NULL;
        bool binds = !has_to_search && can_bind(b, name, found, store_dirs);
        PUSH(a, change.needed, binds ? found : name);
        if (found && !binds && !strchr(name, '/'))
            PUSH(a, searched, path_dir(a, found));
    }
    /* A preloaded tool looks for its libraries before those of the second level are loaded. */
    for (size_t i = 1; elf->is_program && i < p.members.n; i++)
        if (p.members.at[i]->parent != m && supplier_of(b, p.members.at[i]->path) != b->own)
            PUSH(a, searched, path_dir(a, path_absolute(a, "/", p.members.at[i]->path)));
    EACH (entry, written) {
        const struct supplier *supplier = supplier_of(b, *entry);
        const char *dir = supplier ? path_absolute(a, "/", *entry) : *entry;
        if (supplier && !strchr(dir, '$') && !fs_is_dir(dir))
            continue;
        strs_add_once(a, &change.existing_dirs, dir);
        if (!supplier || supplier->is_compiler || keeps_all || strs_has(searched, dir))
            strs_add_once(a, &change.dirs, dir);
    }
    return change;
}

/* Empty unless it has a folder of the store's, and so was linked by a build of ours. */
static strs written_dirs(struct binder *b, const char *path)
{
    const struct object *object = loader_object(&b->loader, path);
    const char *text = object ? str_or(object->elf.runpath, object->elf.rpath) : NULL;
    strs dirs = str_split(b->arena, str_or(text, ""), ":");
    EACH (dir, dirs)
        if (supplier_of(b, *dir))
            return dirs;
    return (strs){0};
}

static bool carry_out(struct arena *a, const struct change *change, struct diag *d)
{
    struct fs_mapping file;
    if (!fs_map_to_change(change->path, &file, d))
        return false;
    if (!elf_rename(a, file.bytes, file.size, change->needed, change->dirs))
        elf_rename(a, file.bytes, file.size, change->old_needed, change->existing_dirs);
    return fs_unmap_changed(&file, d);
}

bool mend_lookups(struct audit *au)
{
    struct arena scratch = {0}, *a = &scratch;
    struct binder b = {.arena = a, .loader = {.arena = a}};
    VEC(struct change) changes = {0};
    struct map seen = {0};
    bool ok = true;
    if (au->node->today.recipe->build.unbound)
        return true;
    list_suppliers(&b, au->node);
    b.own = supplier_of(&b, au->prefix);
    EACH (entry, au->entries) {
        const char *path = path_join(a, au->prefix, entry->path);
        strs written = S_ISREG(entry->mode) ? written_dirs(&b, path) : (strs){0};
        if (written.n && map_add(a, &seen, str_fmt(a, "%jx", (uintmax_t)entry->inode)))
            PUSH(a, changes, plan_change(&b, path, written));
    }
    loader_close(&b.loader);
    EACH (change, changes)
        ok = ok && carry_out(a, change, au->diag);
    arena_free(a);
    return ok;
}
