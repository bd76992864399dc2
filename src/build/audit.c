#include "build/audit.h"

#include "build/loader.h"
#include "graph/prefix.h"
#include "util/fs.h"
#include "util/tree.h"

#include <fnmatch.h>

enum { MOST_SHOWN = 10 };

struct planned {
    const struct node *node;
    const char *real_prefix;
};

struct audit {
    struct arena *arena;
    const struct node *node;
    const char *real_stage, *real_opt;
    VEC(struct planned) planned;
    struct map suppliers; /* from a library's stem to the first planned prefix that has one */
    struct loader loader;
    strs faults;
};

/* libfoo.so.1 and libfoo.so.2 are both libfoo.so: a host's older copy is still the host's. */
static const char *stem(struct arena *a, const char *library)
{
    const char *name = path_base(library), *end = strstr(name, ".so");
    return end ? str_ndup(a, name, (size_t)(end - name) + 3) : name;
}

static void add_supplier(struct audit *au, const struct node *node, const char *pattern)
{
    struct arena *a = au->arena;
    strs libraries = prefix_glob(a, node->here->prefix, pattern);
    EACH (library, libraries)
        if (!map_get(&au->suppliers, stem(a, *library)))
            map_put(a, &au->suppliers, stem(a, *library), node);
}

static void add_planned(struct audit *au, const struct node *node)
{
    if (prefix_is_system(node->here->prefix))
        return;
    PUSH(au->arena, au->planned,
         {node, str_or(path_real(au->arena, node->here->prefix), node->here->prefix)});
    /* An external's subfolders hold stubs, and other people's libraries. */
    add_supplier(au, node,
                 node == au->node                     ? "**/lib*.so*"
                 : node->here->state == NODE_EXTERNAL ? "lib/*.so*"
                                                      : "lib/**/lib*.so*");
}

static void list_sources(struct audit *au)
{
    nodes deps = node_closure(au->arena, au->node, DEP_RUNTIME, DEP_RUNTIME);
    add_planned(au, au->node);
    for (int external = 0; external < 2; external++)
        EACH (dep, deps)
            if (((*dep)->here->state == NODE_EXTERNAL) == external)
                add_planned(au, *dep);
    EACH (edge, au->node->deps)
        if (!(edge->types & DEP_RUNTIME) && edge->node->here->state != NODE_EXTERNAL)
            add_supplier(au, edge->node, "lib/*.so*");
}

static bool is_loaded_at_run_time(const struct node *node, const char *library)
{
    EACH (pattern, node->here->recipe->loaded_at_run_time)
        if (fnmatch(*pattern, library, 0) == 0)
            return true;
    return false;
}

/* What is wrong with getting `library` from `found`, or NULL. */
static const char *judge(struct audit *au, const char *library, const char *found)
{
    struct arena *a = au->arena;
    const struct node *supplier = map_get(&au->suppliers, stem(a, library));
    const char *instead = supplier ? str_fmt(a, "; it is in %s", supplier->here->prefix) : "";
    if (!found)
        return is_loaded_at_run_time(au->node, library) ? NULL
                                                        : str_fmt(a, "is not found%s", instead);
    const char *real = str_or(path_real(a, found), found);
    const char *real_dir = str_or(path_real(a, path_dir(a, found)), found);
    if (path_within(real, au->real_stage) || path_within(real_dir, au->real_stage))
        return str_fmt(a, "comes from the build folder, %s", found);
    /* An external's folder may hold more than the external, and must not hide what we built. */
    bool built_by_us = supplier && supplier->here->state != NODE_EXTERNAL;
    EACH (planned, au->planned)
        if (path_within(real_dir, planned->real_prefix) &&
            !(built_by_us && planned->node->here->state == NODE_EXTERNAL))
            return NULL;
    if (path_within(real, au->real_opt))
        return str_fmt(a, "comes from %s, which is not a link or run dependency", found);
    if (supplier)
        return str_fmt(a, "comes from %s, and not from %s in %s", found, node_label(a, supplier),
                       supplier->here->prefix);
    return NULL;
}

static void audit_file(struct audit *au, const char *relative, const char *path,
                       const struct elf_info *info)
{
    struct arena *a = au->arena;
    strs dirs = loader_own_dirs(a, path, info);
    size_t before = au->faults.n;
    EACH (library, info->needed) {
        const char *fault =
            judge(au, *library, loader_find(&au->loader, dirs, info->machine, *library));
        if (fault)
            PUSH(a, au->faults, str_fmt(a, "%s needs %s, which %s", relative, *library, fault));
    }
    /* Whatever a later build put there would be loaded. */
    EACH (dir, dirs)
        if (au->faults.n == before &&
            path_within(str_or(path_real(a, *dir), *dir), au->real_stage) && **dir == '/')
            PUSH(a, au->faults,
                 str_fmt(a, "%s looks for libraries in the build folder, %s", relative, *dir));
}

bool audit_install(struct arena *a, const struct node *node, const char *root, size_t *files,
                   struct diag *d)
{
    const char *real_root = str_or(path_real(a, root), root);
    struct audit au = {.arena = a, .node = node, .loader = {.arena = a}};
    au.real_stage =
        str_or(path_real(a, path_join(a, root, "stage")), path_join(a, real_root, "stage"));
    au.real_opt = str_or(path_real(a, path_join(a, root, "opt")), path_join(a, real_root, "opt"));
    struct elf_info self = {0}, info;
    tree_entries entries;
    if (!tree_list(a, node->here->prefix, &entries, d))
        return false;
    list_sources(&au);

    /* Code for a GPU or another machine is not this loader's business. */
    elf_read(a, "/proc/self/exe", &self);
    *files = 0;
    EACH (entry, entries) {
        const char *path = path_join(a, node->here->prefix, entry->path);
        const char *target = S_ISLNK(entry->mode) ? path_real(a, path) : NULL;
        if (target && path_within(target, au.real_stage))
            PUSH(a, au.faults,
                 str_fmt(a, "%s is a link into the build folder, to %s", entry->path, target));
        if (!S_ISREG(entry->mode) || !elf_read(a, path, &info) ||
            (self.machine && info.machine != self.machine))
            continue;
        ++*files;
        audit_file(&au, entry->path, path, &info);
    }
    if (!au.faults.n)
        return true;
    diag_fail(d, "the install would not get the files that were planned (%zu fault%s)", au.faults.n,
              plural(au.faults.n));
    for (size_t i = 0; i < au.faults.n && i < MOST_SHOWN; i++)
        diag_note(d, "%s", au.faults.at[i]);
    return diag_hint(
        d,
        "the build has to link with $LDFLAGS, and the recipe has to list what it links under `depends`");
}
