#include "relink/check.h"

#include "graph/identity.h"
#include "relink/build_log.h"
#include "relink/compare.h"
#include "relink/parts.h"
#include "store/manifest.h"
#include "util/fs.h"

static nodes needs_of(struct arena *a, const struct node *node)
{
    return node_closure(a, node, DEP_RUNTIME, DEP_RUNTIME);
}

successions relink_changes(struct arena *a, const struct node *install,
                           const struct node *successor)
{
    nodes before = needs_of(a, install), after = needs_of(a, successor);
    struct map by_hash = nodes_by_hash(a, after), by_name = {0};
    successions changes = {0};
    for (size_t i = after.n; i-- > 0;)
        map_put(a, &by_name, after.at[i]->name, after.at[i]);
    EACH (old, before)
        if (!map_get(&by_hash, (*old)->hash))
            PUSH(a, changes, {*old, map_get(&by_name, (*old)->name), NULL});
    return changes;
}

bool relink_is_copy(const struct succession *change)
{
    return str_eq(change->successor->relinked_from, change->replaced->hash);
}

static const char *hash_without_dependencies(struct arena *a, const struct node *node)
{
    struct node alone = *node;
    alone.deps = alone.built_with = (edges){0};
    alone.relinked_from = NULL;
    alone.exports = node->incomplete ? (env_changes){0} : node->exports;
    return identity_hash(a, &alone);
}

static const char *check_edges(struct arena *a, const struct node *install,
                               const struct node *successor)
{
    nodes before = needs_of(a, install), after = needs_of(a, successor);
    struct map by_hash = nodes_by_hash(a, before), names = {0};
    EACH (edge, successor->deps) {
        const struct edge *old = node_edge(install, edge->node->name);
        const struct node *dep = edge->node;
        if (edge->types == DEP_TEST || (dep->external && !(edge->types & DEP_RUNTIME)))
            continue;
        if (edge->types == DEP_COMPILER) {
            if (!map_get(&by_hash, dep->hash))
                return str_fmt(a, "its compiler %s changes", dep->name);
        } else if (!old || (old->types | DEP_TEST) != (edge->types | DEP_TEST)) {
            return str_fmt(a, "it now needs %s", dep->name);
        } else if (!(edge->types & DEP_RUNTIME) && !str_eq(old->node->hash, dep->hash)) {
            return str_fmt(a, "%s, which it was built with, changes", dep->name);
        }
    }
    EACH (old, before)
        map_add(a, &names, (*old)->name);
    EACH (dep, after) /* a build sees what its dependencies need, too */
        if (!map_get(&names, (*dep)->name))
            return str_fmt(a, "it now needs %s", (*dep)->name);
    return NULL;
}

static const char *description_difference(struct arena *a, const struct node *install,
                                          const struct node *successor)
{
    if (!str_eq(install->version.text, successor->version.text))
        return "its version changes";
    struct node whole = *install;
    identity_recall(a, &whole, successor->toolchain);
    if (!str_eq(hash_without_dependencies(a, &whole), hash_without_dependencies(a, successor)))
        return "its own source, recipe or settings change";
    successions changes = relink_changes(a, install, successor);
    EACH (each, changes) {
        if (!each->successor)
            return str_fmt(a, "it no longer needs %s", each->replaced->name);
        if (each->replaced->external || each->successor->external)
            return str_fmt(a, "the host's %s cannot be compared", each->replaced->name);
    }
    return check_edges(a, install, successor);
}

/* Copies `why` out of the scratch arena, and frees that. */
static const char *keep_and_free(struct relink_check *check, struct arena *scratch, const char *why)
{
    why = why ? str_dup(check->arena, why) : NULL;
    arena_free(scratch);
    return why;
}

const char *relink_check_descriptions(struct relink_check *check, const struct node *install,
                                      const struct node *successor)
{
    struct arena scratch = {0};
    return keep_and_free(check, &scratch, description_difference(&scratch, install, successor));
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

/* What the change of one dependency means for all that need it. */
struct effect {
    const char *obstacle;
    struct entry_points entry_points;
    strs twins; /* this and `interfaces` are empty for a copy, whose code stays the same */
    struct map interfaces; /* to the path of the shared library that has it */
};

static const char *interface_of(struct arena *a, const char *library)
{
    return strs_join(a, compare_interface(a, library), "\n");
}

static const char *difference_of(struct arena *a, const struct succession *dep)
{
    successions changes = relink_changes(a, dep->replaced, dep->successor), paired = {0};
    EACH (each, changes)
        if (each->successor && !each->replaced->external)
            PUSH(a, paired, *each);
    PUSH(a, paired, *dep);
    const char *damage = damage_of(a, dep->replaced),
               *why = damage ? NULL : compare_installs(a, paired, dep);
    return why ? str_fmt(a, "in the new %s, %s", dep->replaced->name, why) : damage;
}

static void examine(struct relink_check *check, const struct succession *dep, struct effect *f)
{
    struct arena scratch = {0}, *a = check->arena;
    struct diag problem = {.arena = &scratch};
    const char *prefix = dep->replaced->install.prefix;
    bool is_copy = relink_is_copy(dep);
    parts all = {0};
    const char *why = !parts_list(&scratch, prefix, &all, &problem) ? problem.message
                      : is_copy                                     ? NULL
                                                                    : difference_of(&scratch, dep);
    EACH (part, all) {
        const char *path = path_join(&scratch, prefix, part->path);
        if (part->kind == PART_TWIN && !is_copy)
            PUSH(a, f->twins, str_dup(a, part->path));
        else if (part->kind == PART_LIBRARY && !is_copy)
            map_put(a, &f->interfaces, str_dup(a, interface_of(&scratch, path)),
                    str_dup(a, part->path));
    }
    f->entry_points = parts_entry_points(a, prefix, all);
    f->obstacle = keep_and_free(check, &scratch, why);
}

static const struct effect *effect_of(struct relink_check *check, const struct succession *dep)
{
    struct arena scratch = {0};
    const char *key = str_fmt(&scratch, "%s %s", dep->replaced->hash, dep->successor->hash);
    struct effect *f = map_get(&check->effects, key);
    if (!f) {
        map_put(check->arena, &check->effects, str_dup(check->arena, key),
                f = NEW(check->arena, struct effect));
        examine(check, dep, f);
    }
    arena_free(&scratch);
    return f;
}

/* Whether the old code of the dependency's libraries is in the install's own files. */
static const char *check_old_code(struct arena *a, const struct node *install,
                                  const struct node *dep, const struct effect *f)
{
    struct diag problem = {.arena = a};
    parts own = {0};
    EACH (twin, f->twins)
        if (parts_may_hold(install->install.prefix, path_join(a, dep->install.prefix, *twin)))
            return str_fmt(a, "it may have linked the static library %s of %s", *twin, dep->name);
    if (f->interfaces.n && !parts_list(a, install->install.prefix, &own, &problem))
        return problem.message;
    EACH (part, own) {
        const char *path = path_join(a, install->install.prefix, part->path),
                   *original = part->kind == PART_LIBRARY
                                   ? map_get(&f->interfaces, interface_of(a, path))
                                   : NULL;
        if (original)
            return str_fmt(a, "it holds a copy of %s of %s", original, dep->name);
    }
    return NULL;
}

/* What a program makes depends on the libraries that it runs with, and any of them may be new. */
static const char *check_programs(struct relink_check *check, struct arena *a,
                                  const struct node *install, successions changes)
{
    struct build_runs runs = build_runs_of(a, install);
    EACH (dep, changes) {
        const char *why =
            build_may_have_run(a, &runs, dep->replaced->name, effect_of(check, dep)->entry_points);
        if (why)
            return str_fmt(a, "%s, and a library has changed", why);
    }
    return NULL;
}

const char *relink_check_files(struct relink_check *check, const struct node *install,
                               const struct node *successor)
{
    struct arena scratch = {0}, *a = &scratch;
    successions changes = relink_changes(a, install, successor);
    const char *why = damage_of(a, install);
    bool has_new_code = false;
    for (size_t i = 0; !why && i < changes.n; i++) {
        const struct effect *f = effect_of(check, &changes.at[i]);
        why = f->obstacle ? f->obstacle : check_old_code(a, install, changes.at[i].replaced, f);
        has_new_code |= f->interfaces.n > 0;
    }
    return keep_and_free(check, a,
                         why || !has_new_code ? why : check_programs(check, a, install, changes));
}
