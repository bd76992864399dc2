/* Installs as EasyBuild's external modules: a section for each name that an easyconfig may use. */
#include "export/handoff.h"

#include "modules/short_names.h"

static bool leads_to(const struct module_alias *alias, const struct module_entry *entry)
{
    EACH (each, alias->by_cpu)
        if (*each == entry)
            return true;
    return alias->entry == entry;
}

static module_entries siblings_of(struct layout *layout, const struct module_entry *entry)
{
    module_entries siblings = {0};
    nodes builds = layout->stack ? layout->of_stack->now.installs
                                 : store_usable(layout->store, entry->node->name, false);
    EACH (build, builds) {
        struct module_entry *other = layout_entry(layout, *build);
        if (other != entry && other->has_module && str_eq((*build)->name, entry->node->name) &&
            str_eq(other->level, entry->level))
            PUSH(layout->arena, siblings, other);
    }
    return siblings;
}

/* Those that hold a version: a bare name may come to mean another release. */
static strs short_names(struct layout *layout, struct module_entry *entry)
{
    struct arena *a = layout->arena;
    module_entries siblings = siblings_of(layout, entry);
    strs names = {0};
    PUSH(a, siblings, entry);
    module_aliases aliases = module_aliases_for(a, siblings);
    EACH (alias, aliases)
        if (!str_eq(alias->alias, DEFAULT_ALIAS) && leads_to(alias, entry))
            PUSH(a, names, str_fmt(a, "%s/%s", entry->node->name, alias->alias));
    return names;
}

/* A name can lead to a build for each CPU, and has only one section. */
static void count_names(struct arena *a, strs names, struct map *once, struct map *twice)
{
    EACH (name, names)
        if (!map_add(a, once, *name))
            map_add(a, twice, *name);
}

const char *handoff_to_easybuild(struct layout *layout, handoff all, struct diag *d)
{
    struct arena *a = layout->arena;
    struct buf b = {.arena = a};
    struct map once = {0}, twice = {0};
    strs *names = NEW_N(a, strs, all.n);
    for (size_t i = 0; i < all.n; i++) {
        struct module_entry *entry = layout_entry(layout, all.at[i].node);
        if (entry->has_module) {
            names[i] = short_names(layout, entry);
            strs_add_once(a, &names[i], entry->name);
        } else if (!entry->node->external) {
            diag_warn(d, "%s has no module, and so is left out", node_id(a, entry->node));
        }
        count_names(a, names[i], &once, &twice);
    }
    buf_add(&b, "# Written by `hpcpkg export --easybuild`.\n");
    for (size_t i = 0; i < all.n; i++) {
        const struct handed_out *each = &all.at[i];
        EACH (name, names[i])
            if (map_get(&twice, *name))
                strs_add_once(
                    d->arena, &d->warnings,
                    str_fmt(
                        a,
                        "%s leads to a build for each CPU, and so is left out; export one target at a time",
                        *name));
            else
                buf_fmt(&b, "\n[%s]\nname = %s\nversion = %s\nprefix = %s\n", *name,
                        str_or(each->recipe->easybuild_name, each->node->name),
                        each->node->version.text, each->path);
    }
    return buf_text(&b);
}
