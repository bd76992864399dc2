#include "audit/binding.h"

#include "graph/env.h"
#include "graph/prefix.h"
#include "host/place.h"
#include "store/manifest.h"
#include "util/fs.h"
#include "util/pattern.h"
#include "util/proc.h"
#include "util/tree.h"

#include <elf.h>

enum { MOST_NAMED = 3, MOST_LIBRARIES_NAMED = 8, PROBE_SECONDS = 60 };

static void add_library_path(struct arena *a, const struct node *node, strs *dirs)
{
    env_changes none = {0}, env = !node ? none : node->today.env.n ? node->today.env : node->env;
    EACH (change, env)
        if (str_eq(change->name, "LD_LIBRARY_PATH") && change->value)
            strs_extend(a, dirs, str_split(a, change->value, ":"));
}

strs binding_library_path(struct arena *a, const struct node *node)
{
    nodes all = node_closure(a, node, DEP_RUNTIME, DEP_RUNTIME);
    strs dirs = {0};
    PUSH(a, all, node);
    EACH (each, all) {
        add_library_path(a, *each, &dirs);
        add_library_path(a, (*each)->toolchain.compiler, &dirs);
        add_library_path(a, (*each)->toolchain.fortran, &dirs);
    }
    return dirs;
}

static void learn_excuses(struct binding *b)
{
    struct arena *a = b->loader->arena;
    const struct install *install = &b->node->install;
    const struct recipe *recipe = b->node->today.recipe;
    if (b->excuses_known)
        return;
    b->excuses_known = true;
    b->trusts_libraries =
        install->state != NODE_TO_BUILD && manifest_predates_symbols(install->prefix);
    strs_extend(a, &b->loaded_at_run_time, recipe->loaded_at_run_time);
    nodes deps = node_closure(a, b->node, DEP_RUNTIME, DEP_RUNTIME);
    EACH (dep, deps) {
        const struct recipe *recipes[] = {(*dep)->today.recipe, place_kept_recipe(a, *dep)};
        for (size_t i = 0; i < COUNT(recipes); i++)
            if (recipes[i])
                strs_extend(a, &b->loaded_at_run_time, recipes[i]->loaded_at_run_time);
    }
    EACH (pattern, recipe->plugins) {
        strs paths = prefix_glob(a, install->prefix, *pattern);
        EACH (path, paths)
            PUSH(a, b->plugins, path_real_or_same(a, *path));
    }
}

/* Such a library is absent here, or a stub, or another version than the one that will be used. */
static bool is_loaded_at_run_time(struct binding *b, const char *library)
{
    learn_excuses(b);
    return loader_name_matches(b->loaded_at_run_time, library);
}

static bool needs_one_loaded_at_run_time(struct binding *b, const struct member *m)
{
    EACH (library, m->object->elf.needed)
        if (is_loaded_at_run_time(b, *library))
            return true;
    return false;
}

static void add_providers(struct binding *b, strs paths)
{
    EACH (path, paths)
        loader_gather(b->loader, &b->providers, *path);
}

/* The program behind a launcher such as pyenv's, or NULL. */
static const char *real_program(struct arena *a, const struct node *copy)
{
    const struct probe *probe =
        copy->today.recipe ? &copy->today.recipe->detect.real_program : NULL;
    if (!probe || !probe->argv.n)
        return NULL;
    strs env = STRS(a, "PATH=/usr/bin:/bin");
    struct proc p = {.env = &env, .dir = "/", .timeout = PROBE_SECONDS};
    strs_extend(a, &p.argv, probe->argv);
    p.argv.at[0] =
        str_or(copy->install.program, str_fmt(a, "%s/bin/%s", copy->install.prefix, p.argv.at[0]));
    env_apply(a, &env, copy->today.env);
    return proc_run(a, &p, &(struct diag){.arena = a}) ? pattern_find(a, probe->match, p.output)
                                                       : NULL;
}

static void add_providers_in(struct binding *b, const struct node *node)
{
    struct arena *a = b->loader->arena;
    const char *prefix = node->install.prefix;
    tree_entries entries = {0};
    if (node->external) {
        /* Of all that the system holds, only what bears the package's name is taken for its own. */
        const char *start = prefix_is_system(prefix) ? node->name : "";
        add_providers(b, STRS(a, node->install.program));
        add_providers(b, STRS(a, real_program(a, node)));
        add_providers(b, prefix_glob(a, prefix, str_fmt(a, "*bin/%s*", start)));
        add_providers(b, prefix_glob(a, prefix, str_fmt(a, "lib/lib%s*.so*", start)));
    } else if (tree_list(a, prefix, &entries, &(struct diag){.arena = a})) {
        EACH (entry, entries) {
            const char *path = path_join(a, prefix, entry->path);
            if (S_ISREG(entry->mode) && fs_starts_with(path, ELFMAG))
                loader_gather(b->loader, &b->providers, path);
        }
    }
}

/* Whether a program or library of the install or of its dependencies has the symbol, or something
 * that those load. Another copy of a library that the process has already cannot count. */
static bool is_provided(struct binding *b, const struct process *p, const struct import *import)
{
    struct arena *a = b->loader->arena;
    if (!b->providers_known) {
        nodes deps = node_closure(a, b->node, DEP_LINK | DEP_RUN, DEP_LINK | DEP_RUN);
        b->providers_known = true;
        loader_gather(b->loader, &b->providers, "libc.so.6");
        add_providers(b, b->own_files);
        EACH (dep, deps)
            add_providers_in(b, *dep);
    }
    strs *sonames = map_get(&b->provided, import->name);
    if (!sonames) {
        map_put(a, &b->provided, import->name, sonames = NEW(a, strs));
        EACH (host, b->providers.members)
            if (symbols_supply(&(*host)->object->symbols, import))
                PUSH(a, *sonames, str_or((*host)->object->elf.soname, ""));
    }
    EACH (soname, *sonames)
        if (!map_get(&p->by_name, *soname))
            return true;
    return false;
}

struct symbol_check {
    struct binding *binding;
    struct arena *arena;
    const struct process *process;
    const struct member *subject;
    const char *real_path; /* the subject's, once it is needed */
    strs faults;
};

static void add_fault(struct symbol_check *t, const struct member *m, const char *what)
{
    const char *name = t->subject->path + strlen(t->binding->node->install.prefix) + 1;
    PUSH(t->arena, t->faults,
         m == t->subject ? str_fmt(t->arena, "%s needs %s", name, what)
                         : str_fmt(t->arena, "%s loads %s, which needs %s", name, m->path, what));
}

/* What loads a library that is older than this audit is not known, and may supply all it lacks. */
static bool is_trusted(struct symbol_check *t)
{
    learn_excuses(t->binding);
    return t->binding->trusts_libraries && !t->subject->object->elf.is_program;
}

static bool is_plugin(struct symbol_check *t)
{
    learn_excuses(t->binding);
    if (!t->real_path)
        t->real_path = path_real_or_same(t->arena, t->subject->path);
    EACH (path, t->binding->plugins)
        if (path_within(t->real_path, *path))
            return true;
    return false;
}

static void find_libraries(struct symbol_check *t, const struct member *m)
{
    strs needed = m->object->elf.needed;
    for (size_t i = 0; m != t->subject && i < needed.n; i++)
        if (!m->found.at[i] && !is_loaded_at_run_time(t->binding, needed.at[i]) && !is_trusted(t))
            add_fault(t, m, str_fmt(t->arena, "%s, which is not found", needed.at[i]));
}

static void find_versions(struct symbol_check *t, const struct member *m)
{
    EACH (version, m->object->symbols.versions) {
        const struct member *library =
            version->library ? map_get(&t->process->by_name, version->library) : NULL;
        if (library && !version->weak &&
            !symbols_have_version(&library->object->symbols, version->name) &&
            !is_loaded_at_run_time(t->binding, version->library))
            add_fault(t, m,
                      str_fmt(t->arena, "version %s of %s, which %s lacks", version->name,
                              version->library, library->path));
    }
}

/* A symbol with a version was in a library when the file was linked, and has to be there still. One
 * without may always have been meant to come from whatever loads the file. */
static bool is_excused(struct symbol_check *t, const struct member *m, const struct import *import)
{
    struct binding *b = t->binding;
    if (import->version && import->version->library)
        return is_loaded_at_run_time(b, import->version->library);
    if (needs_one_loaded_at_run_time(b, m) || is_trusted(t) || is_plugin(t))
        return true;
    if (t->subject->object->elf.is_program)
        return false;
    EACH (other, t->process->members)
        if (needs_one_loaded_at_run_time(b, *other))
            return true;
    return m != t->subject || is_provided(b, t->process, import);
}

static void find_symbols(struct symbol_check *t, const struct member *m)
{
    struct arena *a = t->arena;
    imports unbound = loader_unbound(t->binding->loader, t->process, m);
    strs names = {0}, places = {0};
    EACH (import, unbound)
        if (!is_excused(t, m, import))
            PUSH(a, names,
                 import->version ? str_fmt(a, "%s@%s", import->name, import->version->name)
                                 : import->name);
    if (!names.n)
        return;
    EACH (path, m->found)
        if (*path)
            PUSH(a, places, *path);
    add_fault(t, m,
              str_fmt(a, "the symbol%s %s, which %s not in %s", plural(names.n),
                      strs_phrase(a, names, "and", MOST_NAMED), names.n > 1 ? "are" : "is",
                      places.n ? strs_phrase(a, places, "or", MOST_LIBRARIES_NAMED)
                               : "any library that it loads"));
}

/* A missing library takes its versions with it, and a version its symbols: we tell the cause. */
strs binding_faults(struct binding *b, const struct process *p, const struct member *subject)
{
    static void (*const stages[])(struct symbol_check *, const struct member *) = {
        find_libraries, find_versions, find_symbols};
    struct symbol_check t = {
        .binding = b, .arena = b->loader->arena, .process = p, .subject = subject};
    for (size_t i = 0; i < COUNT(stages) && !t.faults.n; i++)
        EACH (member, p->members)
            stages[i](&t, *member);
    return t.faults;
}
