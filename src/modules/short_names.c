#include "modules/short_names.h"

#include "util/fs.h"

static bool is_release(const struct node *node)
{
    bool follows_branch =
        node_source(node)->ref && str_starts(node_source(node)->ref, "refs/heads/");
    return !follows_branch && !version_starts_with_branch(node->version) &&
           !version_is_prerelease(node->version);
}

/* A compiler in the store takes the place of the host's copy of its release, and of its level. */
static bool is_below_an_install(const struct module_entry *entry)
{
    return entry->parent && !entry->parent->node->external && !entry->parent->is_host_compiler;
}

static bool is_only_needed_of_host(const struct module_entry *entry)
{
    return entry->node->external && !entry->asked;
}

/* Each compare_ function is positive if the first has the better right to a name. */

/* Nothing of an unfinished upgrade; then the admin's pin; then what has not been put aside. */
static int compare_lifecycles(const struct module_entry *x, const struct module_entry *y)
{
    int order = (y->lifecycle >= LIFECYCLE_PENDING) - (x->lifecycle >= LIFECYCLE_PENDING);
    order = order ? order : x->pinned - y->pinned;
    return order ? order : (int)y->lifecycle - (int)x->lifecycle;
}

static int compare_releases(const struct node *x, const struct node *y)
{
    if (is_release(x) != is_release(y) && !str_eq(x->version.text, y->version.text))
        return is_release(x) - is_release(y);
    return version_compare(x->version, y->version);
}

/* Its own target, then those of what it needs. */
static int compare_targets(const struct module_entry *x, const struct module_entry *y)
{
    if (x->own_rank != y->own_rank)
        return x->own_rank > y->own_rank ? 1 : -1;
    return (x->top_rank > y->top_rank) - (x->top_rank < y->top_rank);
}

/* One that was asked for, then one by the compiler that heads the level, then the first. A
 * successor has the place of what it replaced, and comes before that. */
static int compare_builds(const struct module_entry *x, const struct module_entry *y)
{
    int order = x->asked - y->asked;
    order = order ? order : is_below_an_install(x) - is_below_an_install(y);
    order = order ? order : (x->since < y->since) - (x->since > y->since);
    return order ? order : (x->serial > y->serial) - (x->serial < y->serial);
}

static bool makes_better_default(const struct module_entry *x, const struct module_entry *y,
                                 bool by_cpu)
{
    int order = compare_lifecycles(x, y);
    order = order ? order : y->node->install.is_broken - x->node->install.is_broken;
    order = order ? order : y->of_working_tree - x->of_working_tree;
    order = order ? order : is_only_needed_of_host(y) - is_only_needed_of_host(x);
    /* Where the node is not known, it may be any. */
    order = order || by_cpu ? order : (x->top_rank < y->top_rank) - (x->top_rank > y->top_rank);
    order = order ? order : compare_releases(x->node, y->node);
    order = order || !by_cpu ? order : compare_targets(x, y);
    return (order ? order : compare_builds(x, y)) > 0;
}

/* Whether `x` runs wherever `y` does, as far as their names tell. */
static bool asks_no_more(const struct module_entry *x, const struct module_entry *y)
{
    EACH (target, x->targets)
        if (!strs_has(y->targets, *target))
            return false;
    return true;
}

/* Keeps `by_cpu` in order, and free of those that no node would get. */
static void offer_by_cpu(struct arena *a, struct module_alias *alias, struct module_entry *entry)
{
    module_entries *list = &alias->by_cpu;
    size_t at = 0, kept;
    for (; at < list->n && !makes_better_default(entry, list->at[at], true); at++)
        if (asks_no_more(list->at[at], entry))
            return;
    kept = at;
    for (size_t i = at; i < list->n; i++)
        if (!asks_no_more(entry, list->at[i]))
            list->at[kept++] = list->at[i];
    list->n = kept;
    PUSH(a, *list, entry);
    for (size_t i = kept; i > at; i--)
        list->at[i] = list->at[i - 1];
    list->at[at] = entry;
}

static void list_for(struct arena *a, struct module_alias *alias, struct module_entry *entry)
{
    EACH (other, alias->listed)
        if (asks_no_more(*other, entry))
            return;
    PUSH(a, alias->listed, entry);
}

static bool needs_working_tree(const struct node *node)
{
    struct arena scratch = {0};
    bool found = node_working_tree(&scratch, node);
    arena_free(&scratch);
    return found;
}

module_aliases module_aliases_for(struct arena *a, module_entries siblings)
{
    VEC(struct module_alias *) found = {0};
    struct map by_name = {0}, taken = {0};
    module_aliases aliases = {0};
    EACH (entry, siblings) {
        map_add(a, &taken, path_base((*entry)->name));
        (*entry)->of_working_tree = siblings.n > 1 && needs_working_tree((*entry)->node);
    }
    EACH (entry, siblings) {
        const char *const keys[] = {DEFAULT_ALIAS, (*entry)->node->version.text,
                                    (*entry)->suffixed_version};
        bool is_named = !(*entry)->borrowed && (*entry)->lifecycle != LIFECYCLE_UNSEEN;
        for (size_t i = 0; is_named && i < COUNT(keys); i++) {
            struct module_alias *alias = map_get(&by_name, keys[i]);
            if (map_get(&taken, keys[i]))
                continue;
            if (!alias) {
                alias = NEW(a, struct module_alias);
                alias->alias = keys[i];
                map_put(a, &by_name, keys[i], alias);
                PUSH(a, found, alias);
            }
            if (!alias->entry || makes_better_default(*entry, alias->entry, false))
                alias->entry = *entry;
            offer_by_cpu(a, alias, *entry);
            if (i == COUNT(keys) - 1 && !(*entry)->hidden)
                list_for(a, alias, *entry);
        }
    }
    EACH (alias, found) {
        module_entries *list = &(*alias)->by_cpu;
        if (list->n && list->at[list->n - 1] == (*alias)->entry)
            list->n--;
        PUSH(a, aliases, **alias);
    }
    return aliases;
}

const char *module_short_name(const struct layout *layout, const struct module_entry *entry,
                              nodes builds)
{
    struct arena *a = layout->arena;
    /* `layout` may know one of them by a node that does not say when it was installed. */
    struct layout stored = {
        .arena = a, .root = layout->root, .settings = layout->settings, .store = layout->store};
    module_entries siblings = {0};
    EACH (build, builds) {
        struct module_entry *other = layout_entry(&stored, *build);
        if (other->has_module && str_eq(other->level, entry->level))
            PUSH(a, siblings, other);
    }
    module_aliases aliases = module_aliases_for(a, siblings);
    EACH (alias, aliases)
        if (!str_eq(alias->alias, DEFAULT_ALIAS) && !alias->by_cpu.n &&
            str_eq(alias->entry->name, entry->name))
            return str_fmt(a, "%s/%s", entry->node->name, alias->alias);
    return entry->name;
}

bool module_alias_is_listed_everywhere(const struct module_alias *alias)
{
    EACH (entry, alias->listed)
        if (!(*entry)->targets.n)
            return true;
    return false;
}

static bool runs_on(struct arena *a, const struct module_entry *entry, const char *runs)
{
    EACH (target, entry->targets)
        if (!strstr(runs, str_fmt(a, ":%s:", *target)))
            return false;
    return true;
}

const struct module_entry *module_alias_on(struct arena *a, const struct module_alias *alias,
                                           const char *runs)
{
    EACH (entry, alias->by_cpu)
        if (runs && *runs && runs_on(a, *entry, runs))
            return *entry;
    return alias->entry;
}

nodes module_in_force(struct layout *layout, nodes installs)
{
    nodes kept = {0};
    EACH (install, installs) {
        const struct module_entry *entry = layout_entry(layout, *install);
        bool behind = false;
        EACH (rival, installs) {
            const struct module_entry *other = layout_entry(layout, *rival);
            behind |= other->lifecycle != entry->lifecycle &&
                      compare_lifecycles(other, entry) > 0 &&
                      str_eq((*rival)->name, (*install)->name);
        }
        if (!behind)
            PUSH(layout->arena, kept, *install);
    }
    return kept;
}
