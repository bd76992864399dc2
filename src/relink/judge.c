#include "relink/judge.h"

#include "build/inputs.h"
#include "build/loader.h"
#include "graph/identity.h"
#include "relink/headers.h"
#include "store/manifest.h"
#include "util/fs.h"
#include "util/tree.h"

enum { WIDEST_QUOTE = 70 };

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
    VEC(struct import) imports; /* of all the install's files */
    const char *tool,
        *plugin; /* a program that the build ran, and a changed plugin that it opened */
};

static void replace_all(struct buf *text, const char *old, const char *new)
{
    struct buf out = {.arena = text->arena};
    const char *from = buf_text(text), *end = from + text->n;
    for (const char *at; (at = memmem(from, (size_t)(end - from), old, strlen(old)));
         from = at + strlen(old)) {
        buf_add_n(&out, from, (size_t)(at - from));
        buf_add(&out, new);
    }
    buf_add_n(&out, from, (size_t)(end - from));
    *text = out;
}

/* NULL if the two say the same, once the old one names the new prefixes. */
static const char *file_difference(struct trial *t, const struct succession *dep, const char *path)
{
    struct arena scratch = {0}, *a = &scratch;
    struct buf old = {.arena = a}, new = {.arena = a};
    struct diag ignored = {.arena = a};
    const char *why = NULL;
    if (!fs_read(path_join(a, dep->replaced->here->prefix, path), SIZE_MAX / 2, &old, &ignored) ||
        !fs_read(path_join(a, dep->successor->here->prefix, path), SIZE_MAX / 2, &new, &ignored))
        why = "is gone";
    EACH (each, t->changes) {
        const char *from = each->replaced->here->prefix, *to = each->successor->here->prefix;
        replace_all(&old, from, to);
        replace_all(&old, path_base(from), path_base(to));
    }
    if (!why && (old.n != new.n || memcmp(buf_text(&old), buf_text(&new), old.n) != 0)) {
        why = "has changed";
        if (header_is_named(path)) {
            const char *at = header_difference(a, buf_lines(&old), buf_lines(&new));
            why = at ? str_fmt(t->arena, "has changed, at `%.*s`", WIDEST_QUOTE,
                               str_replace_chars(a, at, "\n", " "))
                     : NULL;
        }
    }
    arena_free(a);
    return why;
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
    const char *dir = path_dir(a, path_join(a, dep->successor->here->prefix, path));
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
    const char *folder = path_dir(a, path);
    if (!str_eq(folder, "lib") && !str_eq(folder, "lib64") && file_difference(t, dep, path))
        t->plugin = str_fmt(a, "%s of %s", path, owner);
    return NULL;
}

/* What a program makes depends on the libraries that it runs with, too. */
static const char *changed_library_of(struct trial *t, const char *program)
{
    struct process process = {0};
    loader_load(&t->loader, &process, program);
    EACH (member, process.members)
        EACH (dep, t->changes) {
            const char *prefix = path_real(t->arena, dep->replaced->here->prefix),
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
    const char *full = path_join(a, dep->here->prefix, path), *why;
    const struct object *object = loader_object(&t->loader, full);
    if (object && !object->elf.is_program)
        return judge_library(t, change, path, object);
    bool runs = fs_is_program(full) && !header_is_named(path) && !str_ends(path, ".a");
    const char *verb = runs                   ? known ? "ran" : "may have run"
                       : str_ends(path, ".a") ? known ? "linked" : "may have linked"
                       : known                ? "read"
                                              : "may have read";
    const char *subject = str_fmt(a, "its build %s %s of %s", verb, path, dep->name);
    if (runs)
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
    if (!manifest_compare(a, install->here->prefix, &faults, &problem))
        return problem.message;
    return faults.n ? str_fmt(a, "in %s, %s", node_id(a, install), file_fault_text(a, faults.at[0]))
                    : NULL;
}

static void gather_imports(struct trial *t)
{
    const char *prefix = t->install->here->prefix;
    tree_entries entries = {0};
    tree_list(t->arena, prefix, &entries, &(struct diag){.arena = t->arena});
    EACH (entry, entries) {
        const struct object *object =
            S_ISREG(entry->mode)
                ? loader_object(&t->loader, path_join(t->arena, prefix, entry->path))
                : NULL;
        imports found = object ? symbols_imports(t->arena, &object->symbols) : (imports){0};
        EACH (import, found)
            PUSH(t->arena, t->imports, *import);
    }
}

const char *judge_files(struct arena *a, const struct node *install, const struct node *successor)
{
    struct arena scratch = {0};
    struct trial t = {.arena = &scratch,
                      .install = install,
                      .changes = judge_changes(&scratch, install, successor),
                      .loader = {.arena = &scratch}};
    const char *why = damage_of(&scratch, install);
    gather_imports(&t);
    EACH (each, t.changes) {
        why = why ? why : damage_of(&scratch, each->replaced);
        why = why ? why : judge_inputs(&t, each);
    }
    if (!why && t.tool && t.plugin)
        why = str_fmt(&scratch, "%s, which may have loaded the changed %s", t.tool, t.plugin);
    why = why ? str_dup(a, why) : NULL;
    loader_close(&t.loader);
    arena_free(&scratch);
    return why;
}
