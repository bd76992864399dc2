#include "audit/binding.h"
#include "audit/host_libraries.h"
#include "audit/passes.h"
#include "graph/prefix.h"
#include "store/paths.h"
#include "util/fs.h"

#include <elf.h>

struct planned {
    const struct node *node;
    const char *real_prefix;
};

struct library_audit {
    struct arena *arena;
    const struct node *node;
    const char *real_stage, *real_opt;
    VEC(struct planned) planned;
    struct map suppliers; /* from a library's stem to the first planned prefix that has one */
    struct loader loader;
    struct binding binding;
    strs programs, libraries; /* the install's own */
    strs faults, hosts;
    bool unbound; /* one of the faults is of binding */
};

/* libfoo.so.1 and libfoo.so.2 are both libfoo.so: a host's older copy is still the host's. */
static const char *stem(struct arena *a, const char *library)
{
    const char *name = path_base(library), *end = strstr(name, ".so");
    return end ? str_ndup(a, name, (size_t)(end - name) + 3) : name;
}

static void add_supplier(struct library_audit *s, const struct node *node, const char *pattern)
{
    struct arena *a = s->arena;
    const char *prefix = node->install.prefix;
    strs libraries = prefix_is_system(prefix) ? (strs){0} : prefix_glob(a, prefix, pattern);
    EACH (library, libraries)
        if (!map_get(&s->suppliers, stem(a, *library)))
            map_put(a, &s->suppliers, stem(a, *library), node);
}

/* A dependency's compiler and a compiler's own libraries may be used, but do not have to be. */
static void list_sources(struct library_audit *s)
{
    struct arena *a = s->arena;
    nodes all = node_closure(a, s->node, DEP_RUNTIME, DEP_RUNTIME),
          deps = node_closure(a, s->node, DEP_LINK | DEP_RUN, DEP_LINK | DEP_RUN);
    PUSH(a, all, s->node);
    EACH (node, all) {
        const char *prefix = (*node)->install.prefix;
        if (!prefix_is_system(prefix))
            PUSH(a, s->planned, {*node, path_real_or_same(a, prefix)});
    }
    add_supplier(s, s->node, "**/lib*.so*");
    EACH (dep, deps)
        if (!(*dep)->external)
            add_supplier(s, *dep, "lib/**/lib*.so*");
    /* An external's subfolders hold stubs, and other people's libraries. */
    EACH (dep, deps)
        if ((*dep)->external)
            add_supplier(s, *dep, "lib/*.so*");
    EACH (edge, s->node->deps)
        if (!(edge->types & (DEP_LINK | DEP_RUN)) && !edge->node->external)
            add_supplier(s, edge->node, "lib/*.so*");
}

/* Whether it is among the prefixes of this root, or of an upstream that holds a dependency. */
static bool is_in_a_store(const struct library_audit *s, const char *real)
{
    EACH (planned, s->planned)
        if (planned->node->install.upstream &&
            path_within(real, path_dir(s->arena, planned->real_prefix)))
            return true;
    return path_within(real, s->real_opt);
}

/* An upgrade would move a lasting path to an install that the record does not name. */
static bool is_lasting(struct library_audit *s, const char *dir)
{
    const char *folder = root_path(s->arena, "/", ROOT_LASTING),
               *real = strstr(dir, folder) ? path_real(s->arena, dir) : NULL;
    return real && !strstr(real, folder) && is_in_a_store(s, real);
}

/* What is wrong with getting `library` from `found`, or NULL. */
static const char *fault_of(struct library_audit *s, const char *library, const char *found)
{
    struct arena *a = s->arena;
    const struct node *supplier = map_get(&s->suppliers, stem(a, library));
    const char *instead = supplier ? str_fmt(a, "; it is in %s", supplier->install.prefix) : "";
    if (!found)
        return loader_name_matches(s->node->today.recipe->loaded_at_run_time, library)
                   ? NULL
                   : str_fmt(a, "is not found%s", instead);
    const char *real = path_real_or_same(a, found);
    const char *real_dir = str_or(path_real(a, path_dir(a, found)), found);
    if (path_within(real, s->real_stage) || path_within(real_dir, s->real_stage))
        return str_fmt(a, "comes from the build folder, %s", found);
    /* An external's folder may hold more than the external, and must not hide what we built. */
    bool built_by_us = supplier && !supplier->external;
    EACH (planned, s->planned)
        if (path_within(real_dir, planned->real_prefix) &&
            !(built_by_us && planned->node->external))
            return NULL;
    if (is_in_a_store(s, real))
        return str_fmt(a, "comes from %s, which is not a link or run dependency", found);
    if (supplier)
        return str_fmt(a, "comes from %s, and not from %s in %s", found, node_label(a, supplier),
                       supplier->install.prefix);
    strs_add_once(a, &s->hosts, found);
    return NULL;
}

static void check_library(struct library_audit *s, const char *file, const char *library,
                          const char *found, strs *faults)
{
    const char *fault = fault_of(s, library, found);
    if (fault)
        PUSH(s->arena, *faults, str_fmt(s->arena, "%s needs %s, which %s", file, library, fault));
}

/* What is wrong with the places from which a file of the install gets its own libraries. */
static strs misplaced(struct library_audit *s, const struct member *m)
{
    struct arena *a = s->arena;
    const struct elf_info *elf = &m->object->elf;
    const char *file = m->path + strlen(s->node->install.prefix) + 1;
    strs faults = {0};
    if (elf->is_program && elf->interpreter)
        check_library(s, file, elf->interpreter,
                      fs_is_program(elf->interpreter) ? elf->interpreter : NULL, &faults);
    for (size_t i = 0; i < elf->needed.n; i++)
        check_library(s, file, elf->needed.at[i], m->found.at[i], &faults);
    /* Whatever a later build put there would be loaded. */
    EACH (dir, m->dirs)
        if (!faults.n && path_within(path_real_or_same(a, *dir), s->real_stage) && **dir == '/')
            PUSH(a, faults,
                 str_fmt(a, "%s looks for libraries in the build folder, %s", file, *dir));
    EACH (dir, m->dirs)
        if (!faults.n && is_lasting(s, *dir))
            PUSH(
                a, faults,
                str_fmt(
                    a,
                    "%s looks for libraries through a lasting path, %s; the build has to keep HPCPKG_EXACT_PATHS set",
                    file, *dir));
    return faults;
}

/* Others link what is directly in a library folder, and cannot be relied on for an RPATH. */
static bool is_public(struct library_audit *s, const char *path)
{
    return strs_has(prefix_lib_dirs(s->arena, s->node->install.prefix), path_dir(s->arena, path));
}

/* A library that cannot be loaded alone may be by a program of the install, which brings its RPATH
 * and its libraries. One that does not even find its own has to be private, and linked there. */
static bool works_in_a_program(struct library_audit *s, const char *library, bool finds_its_own)
{
    if (!finds_its_own && is_public(s, library))
        return false;
    EACH (program, s->programs) {
        struct process p = {0};
        loader_load(&s->loader, &p, *program);
        size_t linked = p.members.n;
        struct member *m = loader_load(&s->loader, &p, library);
        m->path = library; /* which the program may know by another name */
        if ((finds_its_own || (p.members.n == linked && !misplaced(s, m).n)) &&
            !binding_faults(&s->binding, &p, m).n)
            return true;
    }
    return false;
}

static void audit_file(struct library_audit *s, const char *path)
{
    struct process alone = {0};
    const struct member *m = loader_load(&s->loader, &alone, path);
    strs faults = misplaced(s, m);
    bool finds_its_own = !faults.n;
    if (finds_its_own)
        faults = binding_faults(&s->binding, &alone, m);
    if (!faults.n || (!m->object->elf.is_program && works_in_a_program(s, path, finds_its_own)))
        return;
    s->unbound = s->unbound || finds_its_own;
    strs_extend(s->arena, &s->faults, faults);
}

static void classify_file(struct library_audit *s, const struct tree_entry *entry)
{
    struct arena *a = s->arena;
    const char *path = path_join(a, s->node->install.prefix, entry->path);
    const char *target = S_ISLNK(entry->mode) ? path_real(a, path) : NULL;
    const struct object *object = S_ISREG(entry->mode) && fs_starts_with(path, ELFMAG)
                                      ? loader_object(&s->loader, path)
                                      : NULL;
    if (target && path_within(target, s->real_stage))
        PUSH(a, s->faults,
             str_fmt(a, "%s is a link into the build folder, to %s", entry->path, target));
    if (object && object->elf.is_program)
        PUSH(a, s->programs, path);
    else if (object)
        PUSH(a, s->libraries, path);
}

static bool refuse(const struct audit *au, const struct library_audit *s)
{
    struct diag *d = au->diag;
    audit_refuse(au, "the install would not get the files that were planned", s->faults);
    if (s->node->install.state != NODE_TO_BUILD)
        return diag_hint(
            d,
            "a library of the host or of the compiler is not here as it was for the build; provide it where the RPATH leads, or build from source with --no-cache");
    diag_hint(
        d,
        "a file finds libraries by its RPATH: the build has to link with $CC, $CXX or $FC and must not take that out, and the recipe has to list what it links under `depends`");
    if (s->unbound)
        diag_hint(
            d,
            "the RPATH has to lead to the very library that was linked, a compiler's too; a file that takes symbols from the program that loads it goes under `audit: {plugins: [GLOB]}`");
    return false;
}

static const char *real_part(struct arena *a, const char *root, enum root_part part)
{
    return str_or(path_real(a, root_path(a, root, part)),
                  root_path(a, path_real_or_same(a, root), part));
}

bool prove_libraries(struct audit *au)
{
    struct arena scratch = {0}, *a = &scratch;
    struct library_audit s = {.arena = a,
                              .node = au->node,
                              .real_stage = real_part(a, au->root, ROOT_STAGE),
                              .real_opt = real_part(a, au->root, ROOT_OPT),
                              .loader = {.arena = a},
                              .binding = {.loader = &s.loader, .node = au->node}};
    const char *own_stage = au->plan ? path_real(a, au->plan->stage) : NULL;
    if (own_stage && !path_within(own_stage, s.real_stage))
        s.real_stage = own_stage;
    EACH (entry, au->entries)
        classify_file(&s, entry);
    strs_extend(a, &s.binding.own_files, s.programs);
    strs_extend(a, &s.binding.own_files, s.libraries);
    au->elf_files = s.binding.own_files.n;
    if (au->elf_files) {
        s.loader.library_path = binding_library_path(a, au->node);
        list_sources(&s);
    }
    EACH (path, s.binding.own_files) {
        audit_file(&s, *path);
        strs_extend(au->arena, &au->host_libraries, host_archives_in(au->arena, *path));
    }
    EACH (path, s.hosts)
        PUSH(au->arena, au->host_libraries, str_dup(au->arena, *path));
    bool ok = !s.faults.n || refuse(au, &s);
    loader_close(&s.loader);
    arena_free(a);
    return ok;
}
