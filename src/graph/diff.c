#include "graph/diff.h"
#include "graph/toolchain.h"

static void compare(struct arena *a, strs *changes, const char *what, const char *x, const char *y)
{
    if (!str_eq(x, y))
        PUSH(a, *changes,
             str_fmt(a, "%s%s%s -> %s", what, *what ? " " : "", str_or(x, "none"),
                     str_or(y, "none")));
}

static const char *choice_word(struct arena *a, choices list, const char *name)
{
    const struct choice *choice = choice_find(list, name);
    struct setting setting = choice ? choice_setting(a, choice) : (struct setting){0};
    return choice ? setting_text(a, &setting) : NULL;
}

static void compare_choices(struct arena *a, strs *changes, choices x, choices y)
{
    strs names = {0};
    EACH (choice, x)
        PUSH(a, names, choice->name);
    EACH (choice, y)
        strs_add_once(a, &names, choice->name);
    strs_sort(names);
    EACH (name, names)
        compare(a, changes, "", choice_word(a, x, *name), choice_word(a, y, *name));
}

static const char *source_text(struct arena *a, const struct node *node)
{
    const char *digest = str_or(node_source(node)->commit, node_source(node)->sha256);
    return digest ? str_fmt(a, "%.12s", digest) : NULL;
}

static const char *origin_text(const struct node *node)
{
    return node->here->state == NODE_EXTERNAL ? node->here->prefix : "a build";
}

static strs own_changes(struct arena *a, const struct node *x, const struct node *y)
{
    strs changes = {0};
    bool built = x->here->state != NODE_EXTERNAL && y->here->state != NODE_EXTERNAL;
    compare(a, &changes, "version", x->version.text, y->version.text);
    if (!changes.n && built)
        compare(a, &changes, "source", source_text(a, x), source_text(a, y));
    compare_choices(a, &changes, x->variants, y->variants);
    /* The digest follows the version and the variants too. */
    if (!changes.n && built && !str_eq(x->recipe_digest, y->recipe_digest))
        PUSH(a, changes, "recipe");
    compare_choices(a, &changes, x->flags, y->flags);
    compare(a, &changes, "from", origin_text(x), origin_text(y));
    if (built)
        compare(a, &changes, "compiler", toolchain_label(a, x->toolchain),
                toolchain_label(a, y->toolchain));
    compare(a, &changes, "target", x->target, y->target);
    compare(a, &changes, "OS", x->os, y->os);
    return changes;
}

static struct difference compare_nodes(struct arena *a, const struct node *x, const struct node *y)
{
    struct difference d = {.before = x, .after = y, .changes = own_changes(a, x, y)};
    EACH (edge, y->deps) {
        const struct edge *old = node_edge(x, edge->node->name);
        if (!old || !str_eq(old->node->hash, edge->node->hash))
            PUSH(a, d.causes, edge->node->name);
    }
    EACH (edge, x->deps)
        if (!node_edge(y, edge->node->name))
            PUSH(a, d.causes, edge->node->name);
    if (!d.changes.n && !d.causes.n)
        PUSH(a, d.changes, "what its dependencies or its compiler export");
    d.kind = d.changes.n ? DIFFERENCE_CHANGED : DIFFERENCE_REBUILT;
    return d;
}

static nodes only_in(struct arena *a, const struct graph *graph, const struct graph *other)
{
    struct map theirs = {0};
    nodes list = {0};
    EACH (node, other->all)
        map_add(a, &theirs, (*node)->hash);
    EACH (node, graph->all)
        if (!map_get(&theirs, (*node)->hash))
            PUSH(a, list, *node);
    return list;
}

/* A stack may hold a package several times, and then the two that are most alike are a pair. */
static bool pair_closest(struct arena *a, nodes gone, differences list)
{
    struct difference best = {0}, *slot = NULL;
    const struct node **taken = NULL;
    EACH (each, list)
        EACH (old, gone) {
            if (each->before || !*old || !str_eq((*old)->name, each->after->name))
                continue;
            struct difference d = compare_nodes(a, *old, each->after);
            if (!slot || d.changes.n < best.changes.n ||
                (d.changes.n == best.changes.n && d.causes.n < best.causes.n)) {
                best = d;
                slot = each;
                taken = old;
            }
        }
    if (slot) {
        *slot = best;
        *taken = NULL;
    }
    return slot;
}

differences graph_diff(struct arena *a, const struct graph *before, const struct graph *after)
{
    nodes gone = only_in(a, before, after), fresh = only_in(a, after, before);
    differences list = {0};
    EACH (node, fresh)
        PUSH(a, list, {.kind = DIFFERENCE_ADDED, .after = *node});
    while (pair_closest(a, gone, list))
        continue;
    EACH (node, gone)
        if (*node)
            PUSH(a, list, {.kind = DIFFERENCE_REMOVED, .before = *node});
    EACH (d, list) {
        const struct node *node = d->after ? d->after : d->before;
        EACH (other, (d->after ? after : before)->all)
            d->one_of_several |= *other != node && str_eq((*other)->name, node->name);
    }
    return list;
}

const char *difference_text(struct arena *a, const struct difference *d)
{
    const struct node *node = d->after ? d->after : d->before;
    const char *label = str_fmt(a, "%s%s", node->here->state == NODE_EXTERNAL ? "the host's " : "",
                                d->one_of_several ? node_id(a, node) : node_label(a, node));
    if (d->kind == DIFFERENCE_CHANGED)
        return str_fmt(a, "change   %s: %s", label, strs_join(a, d->changes, ", "));
    if (d->kind == DIFFERENCE_REBUILT)
        return str_fmt(a, "rebuild  %s, because of %s", label, strs_phrase(a, d->causes, "and", 4));
    return str_fmt(a, "%-9s%s", d->after ? "add" : "remove",
                   node->here->state == NODE_EXTERNAL ? label : node_text(a, node));
}
