#include "relink/judge.h"

#include "build/inputs.h"
#include "elf/loader.h"
#include "graph/identity.h"
#include "graph/prefix.h"
#include "relink/compare.h"
#include "relink/headers.h"
#include "store/manifest.h"
#include "util/fs.h"
#include "util/pattern.h"
#include "util/tree.h"

#include <ctype.h>

static nodes needs_of(struct arena *a, const struct node *node)
{
    return node_closure(a, node, DEP_RUNTIME, DEP_RUNTIME);
}

/* A compiler may have the name of another node, so an equal hash comes first. */
static const struct node *counterpart(nodes list, const struct node *node)
{
    const struct node *named = NULL;
    EACH (each, list) {
        if (str_eq((*each)->hash, node->hash))
            return *each;
        named = !named && str_eq((*each)->name, node->name) ? *each : named;
    }
    return named;
}

successions judge_changes(struct arena *a, const struct node *install, const struct node *successor)
{
    nodes before = needs_of(a, install), after = needs_of(a, successor);
    successions changes = {0};
    EACH (old, before) {
        const struct node *new = counterpart(after, *old);
        if (!new || !str_eq(new->hash, (*old)->hash))
            PUSH(a, changes, {*old, new, NULL});
    }
    return changes;
}

static const char *hash_without_dependencies(struct arena *a, const struct node *node)
{
    struct node alone = *node;
    alone.deps = alone.built_with = (edges){0};
    alone.relinked_from = NULL;
    alone.exports = node->incomplete ? (env_changes){0} : node->exports;
    return identity_hash(a, &alone);
}

static const char *judge_edges(struct arena *a, const struct node *install,
                               const struct node *successor)
{
    EACH (edge, successor->deps) {
        const struct edge *old = node_edge(install, edge->node->name);
        const struct node *dep = edge->node;
        if (edge->types == DEP_TEST || (dep->external && !(edge->types & DEP_RUNTIME)))
            continue;
        if (edge->types == DEP_COMPILER) {
            const struct node *same = counterpart(needs_of(a, install), dep);
            if (!same || !str_eq(same->hash, dep->hash))
                return str_fmt(a, "its compiler %s changes", dep->name);
        } else if (!old || (old->types | DEP_TEST) != (edge->types | DEP_TEST)) {
            return str_fmt(a, "it now needs %s", dep->name);
        } else if (!(edge->types & DEP_RUNTIME) && !str_eq(old->node->hash, dep->hash)) {
            return str_fmt(a, "%s, which it was built with, changes", dep->name);
        }
    }
    return NULL;
}

const char *judge_descriptions(struct arena *a, const struct node *install,
                               const struct node *successor)
{
    if (!str_eq(install->version.text, successor->version.text))
        return "its version changes";
    if (!str_eq(hash_without_dependencies(a, install), hash_without_dependencies(a, successor)))
        return "its own source, recipe or settings change";
    successions changes = judge_changes(a, install, successor);
    EACH (each, changes) {
        if (!each->successor)
            return str_fmt(a, "it no longer needs %s", each->replaced->name);
        if (each->replaced->external || each->successor->external)
            return str_fmt(a, "the host's %s cannot be compared", each->replaced->name);
    }
    return judge_edges(a, install, successor);
}

struct trial {
    struct arena *arena;
    const struct node *install;
    successions changes;
    struct loader loader;
    /* Of all the install's files. */
    VEC(struct import) imports;
    strs sonames;
    struct map versions_named; /* the hashes of the old dependencies whose versions they hold */
    /* A tool that the build ran and that can load any library, and a changed one that was opened.
     */
    const char *tool, *library;
};

static const char *file_difference(struct trial *t, const struct succession *dep, const char *path)
{
    return compare_file(t->arena, t->changes, dep, path,
                        !map_get(&t->versions_named, dep->replaced->hash));
}

static const char *symbol_text(struct arena *a, const struct import *import)
{
    return import->version ? str_fmt(a, "%s@%s", import->name, import->version->name)
                           : import->name;
}

static const char *judge_library(struct trial *t, const struct succession *dep, const char *path,
                                 const struct object *old)
{
    struct arena *a = t->arena;
    const char *name = str_or(old->elf.soname, path_base(path)), *owner = dep->replaced->name;
    const char *dir = path_dir(a, path_join(a, dep->successor->install.prefix, path));
    const struct object *new = loader_object(&t->loader, path_join(a, dir, name));
    if (!new || !str_eq(new->elf.soname, old->elf.soname))
        return str_fmt(a, "the new %s has no library with the soname %s", owner, name);
    EACH (import, t->imports) {
        if (!symbols_supply(&old->symbols, import))
            continue;
        if (!symbols_supply(&new->symbols, import) ||
            (import->version && str_eq(import->version->library, name) &&
             !symbols_have_version(&new->symbols, import->version->name)))
            return str_fmt(a, "the new %s lacks the symbol %s", name, symbol_text(a, import));
        if (symbols_data_size(&old->symbols, import) != symbols_data_size(&new->symbols, import))
            return str_fmt(a, "the size of %s in %s has changed", symbol_text(a, import), name);
    }
    if (!file_difference(t, dep, path))
        return NULL;
    t->library = name;
    return strs_has(t->sonames, name) ? str_fmt(a, "it holds a copy of %s", name) : NULL;
}

static bool calls_dlopen(struct arena *a, const struct object *object)
{
    imports all = symbols_imports(a, &object->symbols);
    EACH (import, all)
        if (str_eq(import->name, "dlopen"))
            return true;
    return false;
}

/* A shell loads no library but through other programs, and those are watched too. */
static bool may_load_libraries(struct trial *t, const char *path, bool runs)
{
    struct process process = {0};
    struct buf text = {.arena = t->arena};
    if (!runs)
        return pattern_find(t->arena, "\\.(py|pl|pm|rb|lua|tcl)$", path);
    if (!loader_load(&t->loader, &process, path))
        return !fs_read(path, SIZE_MAX / 2, &text, &(struct diag){.arena = t->arena}) ||
               !pattern_find(t->arena, "\\`#!.*[/ ](ba|da)?sh\\>", buf_lines(&text));
    EACH (member, process.members)
        if (calls_dlopen(t->arena, (*member)->object))
            return true;
    return false;
}

/* What a program makes depends on the libraries that it runs with, too. */
static const char *changed_library_of(struct trial *t, const char *program)
{
    struct process process = {0};
    loader_load(&t->loader, &process, program);
    EACH (member, process.members)
        EACH (dep, t->changes) {
            const char *prefix = path_real(t->arena, dep->replaced->install.prefix),
                       *path = path_real(t->arena, (*member)->path);
            if (prefix && path && path_within(path, prefix) &&
                file_difference(t, dep, path + strlen(prefix) + 1))
                return path_base(path);
        }
    return NULL;
}

static const char *judge_input(struct trial *t, const struct succession *change, const char *path,
                               bool known)
{
    const struct node *dep = change->replaced;
    struct arena *a = t->arena;
    const char *full = path_join(a, dep->install.prefix, path), *why;
    const struct object *object = loader_object(&t->loader, full);
    if (object && !object->elf.is_program)
        return judge_library(t, change, path, object);
    bool runs = fs_is_program(full) && !header_is_named(path) && !str_ends(path, ".a");
    const char *verb = runs                   ? known ? "ran" : "may have run"
                       : str_ends(path, ".a") ? known ? "linked" : "may have linked"
                       : known                ? "read"
                                              : "may have read";
    const char *subject = str_fmt(a, "its build %s %s of %s", verb, path, dep->name);
    if (may_load_libraries(t, full, runs))
        t->tool = subject;
    if ((why = file_difference(t, change, path)))
        return str_fmt(a, "%s, which %s%s", subject,
                       str_ends(path, ".a") ? "is a static library and " : "", why);
    if (object && (why = changed_library_of(t, full)))
        return str_fmt(a, "%s, whose library %s has changed", subject, why);
    return NULL;
}

static const char *judge_inputs(struct trial *t, const struct succession *change)
{
    const char *why = NULL;
    bool known;
    strs paths = inputs_opened(t->arena, t->install, change->replaced, &known);
    for (size_t i = 0; !why && i < paths.n; i++)
        why = judge_input(t, change, paths.at[i], known);
    return why;
}

static const char *damage_of(struct arena *a, const struct node *install)
{
    struct diag problem = {.arena = a};
    file_faults faults = {0};
    if (!manifest_compare(a, install->install.prefix, &faults, &problem))
        return problem.message;
    return faults.n ? str_fmt(a, "in %s, %s", node_id(a, install), file_fault_text(a, faults.at[0]))
                    : NULL;
}

/* As a whole word, and so not within the name of a prefix. */
static bool names_version(struct elf_span file, const char *version)
{
    const char *end = file.bytes + file.size;
    size_t length = strlen(version);
    for (const char *at = file.bytes; (at = memmem(at, (size_t)(end - at), version, length));
         at++) {
        const char *after = at + length;
        bool starts = at == file.bytes || !(isdigit((unsigned char)at[-1]) || at[-1] == '.');
        if (starts &&
            (after == end || !(isdigit((unsigned char)*after) || *after == '-' || *after == '.')) &&
            elf_is_loaded(file.bytes, file.size, (size_t)(at - file.bytes)))
            return true;
    }
    return false;
}

/* A path into the old dependency that would lead nowhere in the new, or NULL. */
static const char *lost_path(struct arena *a, struct elf_span file, const struct succession *dep)
{
    const char *end = file.bytes + file.size, *hash = dep->replaced->hash;
    for (const char *at = file.bytes; (at = memmem(at, (size_t)(end - at), hash, strlen(hash)));) {
        const char *start = at += strlen(hash);
        while (at < end && *at && (isalnum((unsigned char)*at) || strchr("/._+-", *at)))
            at++;
        const char *path = str_fmt(a, ".%.*s", (int)(at - start), start);
        if (fs_exists(path_join(a, dep->replaced->install.prefix, path)) &&
            !fs_exists(path_join(a, dep->successor->install.prefix, path)) &&
            elf_is_loaded(file.bytes, file.size, (size_t)(start - 1 - file.bytes)))
            return path + strlen("./");
    }
    return NULL;
}

static const char *survey_file(struct trial *t, const char *name)
{
    struct arena *a = t->arena;
    const char *path = path_join(a, t->install->install.prefix, name), *why = NULL;
    const struct object *object = loader_object(&t->loader, path);
    imports found = object ? symbols_imports(a, &object->symbols) : (imports){0};
    EACH (import, found)
        PUSH(a, t->imports, *import);
    if (object)
        PUSH(a, t->sonames, str_or(object->elf.soname, path_base(name)));
    struct elf_span file = elf_map(path);
    for (size_t i = 0; file.size && !why && i < t->changes.n; i++) {
        const struct node *old = t->changes.at[i].replaced;
        const char *lost = lost_path(a, file, &t->changes.at[i]);
        if (lost)
            why = str_fmt(a, "its %s names %s of %s, which is gone", name, lost, old->name);
        if (!str_eq(old->version.text, t->changes.at[i].successor->version.text) &&
            names_version(file, old->version.text))
            map_add(a, &t->versions_named, old->hash);
    }
    elf_unmap(file);
    return why;
}

static const char *survey_install(struct trial *t)
{
    const char *why = NULL;
    tree_entries entries = {0};
    tree_list(t->arena, t->install->install.prefix, &entries, &(struct diag){.arena = t->arena});
    EACH (entry, entries)
        if (!why && S_ISREG(entry->mode) && !path_within(entry->path, PREFIX_META))
            why = survey_file(t, entry->path);
    return why;
}

const char *judge_files(struct arena *a, const struct node *install, const struct node *successor)
{
    struct arena scratch = {0};
    struct trial t = {.arena = &scratch,
                      .install = install,
                      .changes = judge_changes(&scratch, install, successor),
                      .loader = {.arena = &scratch}};
    const char *why = damage_of(&scratch, install);
    why = why ? why : survey_install(&t);
    EACH (each, t.changes) {
        why = why ? why : damage_of(&scratch, each->replaced);
        why = why ? why : judge_inputs(&t, each);
    }
    if (!why && t.tool && t.library)
        why = str_fmt(&scratch, "%s, which may have loaded the changed %s", t.tool, t.library);
    why = why ? str_dup(a, why) : NULL;
    loader_close(&t.loader);
    arena_free(&scratch);
    return why;
}
