#include "modules/aliases.h"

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

/* Nothing of an unfinished upgrade. Then the admin's pin, else what no upgrade or rollback has put
 * aside, else the highest release; among its builds one that was asked for, then one by the
 * compiler that heads the level, then the first installed. */
static bool makes_better_default(const struct module_entry *one, const struct module_entry *other)
{
    const struct node *x = one->node, *y = other->node;
    if ((one->tenure == TENURE_PENDING) != (other->tenure == TENURE_PENDING))
        return other->tenure == TENURE_PENDING;
    if (one->pinned != other->pinned)
        return one->pinned;
    if (one->tenure != other->tenure)
        return one->tenure < other->tenure;
    if (is_release(x) != is_release(y) && !str_eq(x->version.text, y->version.text))
        return is_release(x);
    if (version_compare(x->version, y->version) != 0)
        return version_compare(x->version, y->version) > 0;
    if (x->here->requested != y->here->requested)
        return x->here->requested;
    if (is_below_an_install(one) != is_below_an_install(other))
        return is_below_an_install(one);
    return one->seniority < other->seniority;
}

module_aliases module_aliases_for(struct arena *a, module_entries siblings)
{
    module_aliases aliases = {0};
    struct map best = {0}, taken = {0};
    EACH (entry, siblings)
        map_add(a, &taken, path_base((*entry)->name));
    EACH (entry, siblings) {
        const char *const keys[] = {DEFAULT_ALIAS, (*entry)->node->version.text,
                                    (*entry)->suffixed_version};
        for (size_t i = 0; i < COUNT(keys); i++) {
            const struct module_entry *known = map_get(&best, keys[i]);
            if (!known && !map_get(&taken, keys[i]))
                PUSH(a, aliases, {.alias = keys[i]});
            if (!known || makes_better_default(*entry, known))
                map_put(a, &best, keys[i], *entry);
        }
    }
    EACH (alias, aliases)
        alias->entry = map_get(&best, alias->alias);
    return aliases;
}

const char *module_short_name(const struct layout *layout, const struct module_entry *entry,
                              nodes builds)
{
    struct arena *a = layout->arena;
    /* `layout` may know one of them by a node that does not say when it was installed. */
    struct layout stored = {
        .arena = a, .root = layout->root, .settings = layout->settings, .history = layout->history};
    module_entries siblings = {0};
    EACH (build, builds) {
        struct module_entry *other = layout_entry(&stored, *build);
        if (other->has_module && str_eq(other->level, entry->level))
            PUSH(a, siblings, other);
    }
    module_aliases aliases = module_aliases_for(a, siblings);
    EACH (alias, aliases)
        if (!str_eq(alias->alias, DEFAULT_ALIAS) && str_eq(alias->entry->name, entry->name))
            return str_fmt(a, "%s/%s", entry->node->name, alias->alias);
    return entry->name;
}
