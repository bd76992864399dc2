#include "modules/module.h"

#include "graph/env.h"
#include "graph/target.h"
#include "modules/needs.h"
#include "modules/site_additions.h"
#include "modules/variables.h"

/* Module systems pass these to a shell unquoted. */
static bool is_awkward(const char *text)
{
    return *text == '~' || *text == '=' || strpbrk(text, "\n\\") || strstr(text, ":~") ||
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
    bool includes_needs;   /* since they are many */
    struct map seen, libraries;
    struct module_effects effects;
};

/* A library's .pc and CMake files name the libraries that it links, which have to be found too.
 * One that is needed for more than that brings its own. */
static void gather_libraries(struct gatherer *g, const struct node *node)
{
    EACH (edge, node->deps) {
        if (!(edge->types & DEP_LINK))
            continue;
        struct module_entry *library = layout_entry(g->layout, edge->node);
        bool is_bare = library->node->install.state == NODE_EXTERNAL && !library->has_module;
        if ((is_bare || !needs_edge(g->layout, edge)) &&
            map_add(g->arena, &g->libraries, edge->node->hash)) {
            gather_libraries(g, edge->node);
            variables_add_library(g->arena, g->layout, library, &g->effects.changes);
        }
    }
}

static void gather(struct gatherer *g, struct module_entry *entry, bool is_included);

/* What cannot be loaded from here, having no module or being in another level, is taken in. So is
 * each of many, but for a member of a family, which only its own module can keep alone. */
static void gather_need(struct gatherer *g, struct module_entry *need)
{
    struct module *m = g->module;
    if (m && entry_is_below(m->entry, need))
        return;
    if (!m || !entry_sees(m->entry, need)) {
        gather(g, need, false);
    } else if (!g->includes_needs || layout_families(g->layout, need).n) {
        PUSH(g->arena, m->needs, need);
    } else {
        gather(g, need, true);
        PUSH(g->arena, m->includes, need->name);
    }
}

static void gather(struct gatherer *g, struct module_entry *entry, bool is_included)
{
    const struct site_additions *site = site_additions(g->layout, entry);
    module_entries needs = needs_nearest(g->layout, entry);
    EACH (need, needs)
        if (map_add(g->arena, &g->seen, (*need)->node->hash))
            gather_need(g, *need);
    gather_libraries(g, entry->node);
    variables_add(g->arena, g->layout, entry, !is_included, &g->effects.changes);
    strs_extend(g->arena, &g->effects.notices, site->notices);
}

struct module_effects module_effects(struct layout *layout, module_entries roots)
{
    struct gatherer g = {.arena = layout->arena, .layout = layout};
    EACH (root, roots)
        if (map_add(g.arena, &g.seen, (*root)->node->hash))
            gather(&g, *root, false);
    return g.effects;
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

static bool is_same_list(const struct env_change *x, const struct env_change *y)
{
    return x->action == y->action && str_eq(x->name, y->name) && str_eq(x->separator, y->separator);
}

/* One change that does what all of `all` do that are like `first`. */
static struct env_change joined_list(struct arena *a, env_changes all,
                                     const struct env_change *first)
{
    struct env_change joined = *first;
    struct map seen = {0};
    strs values = {0};
    for (size_t i = 0; i < all.n; i++) {
        const struct env_change *change = &all.at[first->action == ENV_PREPEND ? all.n - 1 - i : i];
        if (is_same_list(change, first) && map_add(a, &seen, change->value))
            PUSH(a, values, change->value);
    }
    joined.value = strs_join(a, values, first->separator);
    return joined;
}

/* A module system goes through the whole of a search path for each command that changes it. */
static void add_list_items(struct arena *a, struct module *m, env_changes items)
{
    EACH (item, items) {
        env_changes *out = str_eq(item->name, MANPATH) ? &m->man_pages : &m->list_items;
        bool is_done = false;
        EACH (done, *out)
            is_done |= is_same_list(done, item);
        if (!is_done)
            PUSH(a, *out, joined_list(a, items, item));
    }
}

static void add_changes(struct arena *a, struct module *m, env_changes changes)
{
    struct map assigned = {0};
    env_changes items = {0};
    EACH (change, changes)
        if (!is_list_item(change) && map_add(a, &assigned, change->name))
            PUSH(a, m->assignments, {change->name, NULL, "", ""});
    EACH (each, m->assignments)
        map_put(a, &assigned, each->name, each);
    EACH (change, changes) {
        struct assignment *whole = map_get(&assigned, change->name);
        if (whole)
            fold(a, whole, change);
        else
            PUSH(a, items, *change);
    }
    add_list_items(a, m, items);
}

struct module module_for(struct arena *a, struct layout *layout, struct module_entry *entry)
{
    struct module m = {
        .entry = entry, .root = layout->root, .families = layout_families(layout, entry)};
    struct gatherer g = {.arena = a,
                         .layout = layout,
                         .module = &m,
                         .includes_needs = needs_are_many(a, layout, entry)};
    if (layout->stack)
        m.stack = str_fmt(a, STACK_PACKAGE "/%s", layout->stack->owner.name);
    describe(a, &m, layout_usage(layout, entry));
    EACH (target, entry->targets)
        if (cpu_find(*target))
            PUSH(a, m.targets, *target);
    gather(&g, entry, false);
    add_changes(a, &m, g.effects.changes);
    m.notices = g.effects.notices;
    strs_extend(a, &m.help, m.notices);
    return m;
}
