#include "modules/module.h"

#include "graph/cpus.h"
#include "graph/env.h"
#include "modules/variables.h"

/* Module systems pass these to a shell unquoted. */
static bool is_awkward(const char *text)
{
    return *text == '~' || *text == '=' || strchr(text, '\n') || strstr(text, ":~") ||
           strstr(text, ":=");
}

static void add_line(struct arena *a, strs *lines, const char *label, const char *text)
{
    if (text && *text)
        PUSH(a, *lines, str_fmt(a, "%s%s", label, text));
}

static void describe(struct arena *a, struct module *m, const struct usage *usage)
{
    const struct node *node = m->entry->node;
    add_line(a, &m->whatis, "Name: ", node->name);
    add_line(a, &m->whatis, "Version: ", node->version.text);
    add_line(a, &m->whatis, "Category: ", usage->category);
    add_line(a, &m->whatis, "Description: ", usage->summary);
    add_line(a, &m->whatis, "URL: ", usage->homepage);
    add_line(a, &m->help, "", usage->summary);
    add_line(a, &m->help, "", usage->description);
    add_line(a, &m->help,
             "Spec: ", m->entry->is_host_compiler ? node_label(a, node) : node_text(a, node));
    add_line(a, &m->help, "Prefix: ", node->install.prefix);
    add_line(a, &m->help, "License: ", strs_join(a, usage->licenses, ", "));
}

struct gatherer {
    struct arena *arena;
    struct layout *layout;
    struct module *module; /* NULL if there is no module system to load anything */
    struct map seen;
    env_changes changes;
};

/* What cannot be loaded from here, having no module or being in another level, is taken in. */
static void gather(struct gatherer *g, struct module_entry *entry)
{
    module_entries needs = layout_needs(g->layout, entry);
    EACH (need, needs) {
        if (!map_add(g->arena, &g->seen, (*need)->node->hash) ||
            (g->module && entry_is_below(g->module->entry, *need)))
            continue;
        if (g->module && entry_sees(g->module->entry, *need))
            PUSH(g->arena, g->module->needs, *need);
        else
            gather(g, *need);
    }
    variables_add(g->arena, g->layout, entry, &g->changes);
}

env_changes module_changes(struct layout *layout, module_entries roots)
{
    struct gatherer g = {.arena = layout->arena, .layout = layout};
    EACH (root, roots)
        if (map_add(g.arena, &g.seen, (*root)->node->hash))
            gather(&g, *root);
    return g.changes;
}

/* All changes to one variable as one, since module systems undo them in the order written. */
static void fold(struct arena *a, struct assignment *whole, const struct env_change *change)
{
    whole->value = env_after_load(a, whole->value, change);
    if (!env_adds_item(change))
        whole->before = whole->after = NULL;
    else if (whole->before && change->action == ENV_PREPEND)
        whole->before = str_fmt(a, "%s%s%s", change->value, change->separator, whole->before);
    else if (whole->after)
        whole->after = str_fmt(a, "%s%s%s", whole->after, change->separator, change->value);
}

/* Lmod would drop a word that a list of flags repeats, and tidy each like a path. */
static bool is_list_item(const struct env_change *change)
{
    return env_adds_item(change) && !is_awkward(change->value) && !str_eq(change->separator, " ");
}

struct module module_for(struct arena *a, struct layout *layout, struct module_entry *entry)
{
    struct module m = {
        .entry = entry, .root = layout->root, .families = layout_families(layout, entry)};
    struct gatherer g = {.arena = a, .layout = layout, .module = &m};
    struct map assigned = {0};
    if (layout->stack)
        m.stack = str_fmt(a, STACK_PACKAGE "/%s", layout->stack->owner.name);
    describe(a, &m, layout_usage(layout, entry));
    EACH (target, entry->targets)
        if (cpu_find(*target))
            PUSH(a, m.targets, *target);
    gather(&g, entry);
    EACH (change, g.changes)
        if (!is_list_item(change) && map_add(a, &assigned, change->name))
            PUSH(a, m.assignments, {change->name, NULL, "", ""});
    EACH (each, m.assignments)
        map_put(a, &assigned, each->name, each);
    EACH (change, g.changes) {
        struct assignment *whole = map_get(&assigned, change->name);
        if (whole)
            fold(a, whole, change);
        else
            PUSH(a, *(str_eq(change->name, MANPATH) ? &m.man_pages : &m.list_items), *change);
    }
    return m;
}
