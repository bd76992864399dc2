#include "graph/diff.h"
#include "graph/toolchain.h"

static void compare(struct arena *a, changes *list, struct change change)
{
    if (!str_eq(change.before, change.after))
        PUSH(a, *list, change);
}

static const char *choice_word(struct arena *a, choices list, const char *name)
{
    const struct choice *choice = choice_find(list, name);
    struct setting setting = choice ? choice_setting(a, choice) : (struct setting){0};
    return choice ? setting_text(a, &setting) : NULL;
}

static void compare_choices(struct arena *a, changes *list, enum aspect aspect, choices x,
                            choices y)
{
    strs names = {0};
    EACH (choice, x)
        PUSH(a, names, choice->name);
    EACH (choice, y)
        strs_add_once(a, &names, choice->name);
    strs_sort(names);
    EACH (name, names)
        compare(a, list,
                (struct change){aspect, *name, choice_word(a, x, *name), choice_word(a, y, *name)});
}

static const char *sources_text(struct arena *a, const struct node *node)
{
    strs digests = STRS(a, node->working_tree);
    EACH (source, node->sources)
        PUSH(a, digests, str_or(source->commit, str_or(source->sha256, "")));
    return digests.n ? strs_join(a, digests, " ") : NULL;
}

static const char *hash_behind(const struct edge *edge)
{
    return edge ? edge->node->hash : NULL;
}

/* A compiler in the store is compared as the compiler. */
static void compare_edges(struct arena *a, changes *list, const struct node *x,
                          const struct node *y)
{
    EACH (edge, y->deps)
        if (edge->types != DEP_COMPILER)
            compare(a, list,
                    (struct change){ASPECT_DEPENDENCY, edge->node->name,
                                    hash_behind(node_edge(x, edge->node->name)), edge->node->hash});
    EACH (edge, x->deps)
        if (edge->types != DEP_COMPILER && !node_edge(y, edge->node->name))
            PUSH(a, *list, {ASPECT_DEPENDENCY, edge->node->name, edge->node->hash, NULL});
}

changes node_changes(struct arena *a, const struct node *x, const struct node *y)
{
    changes list = {0};
    bool built = !x->external && !y->external;
    compare(a, &list, (struct change){ASPECT_VERSION, NULL, x->version.text, y->version.text});
    if (!list.n && built)
        compare(a, &list,
                (struct change){ASPECT_SOURCE, NULL, sources_text(a, x), sources_text(a, y)});
    compare_choices(a, &list, ASPECT_VARIANT, x->variants, y->variants);
    if (!list.n && built)
        compare(a, &list, (struct change){ASPECT_RECIPE, NULL, x->recipe_digest, y->recipe_digest});
    compare_choices(a, &list, ASPECT_FLAG, x->flags, y->flags);
    compare(a, &list,
            (struct change){ASPECT_ORIGIN, NULL, str_or(x->external, "a build"),
                            str_or(y->external, "a build")});
    if (built)
        compare(a, &list,
                (struct change){ASPECT_COMPILER, NULL, toolchain_label(a, x->toolchain),
                                toolchain_label(a, y->toolchain)});
    compare(a, &list, (struct change){ASPECT_TARGET, NULL, x->target, y->target});
    compare(a, &list, (struct change){ASPECT_OS, NULL, x->os, y->os});
    compare_edges(a, &list, x, y);
    return list;
}

static const char *const ASPECT_WORDS[] = {
    [ASPECT_VERSION] = "version", [ASPECT_SOURCE] = "source",     [ASPECT_RECIPE] = "recipe",
    [ASPECT_ORIGIN] = "from",     [ASPECT_COMPILER] = "compiler", [ASPECT_TARGET] = "target",
    [ASPECT_OS] = "OS",           [ASPECT_DEPENDENCY] = NULL};

const char *change_text(struct arena *a, const struct change *c)
{
    enum { DIGEST_SHOWN = 12 };
    const char *word = c->aspect == ASPECT_DEPENDENCY ? c->name : ASPECT_WORDS[c->aspect];
    int most = c->aspect == ASPECT_SOURCE || c->aspect == ASPECT_DEPENDENCY ? DIGEST_SHOWN : -1;
    if (c->aspect == ASPECT_RECIPE)
        return word;
    return str_fmt(a, "%s%s%.*s -> %.*s", str_or(word, ""), word ? " " : "", most,
                   str_or(c->before, "none"), most, str_or(c->after, "none"));
}

strs nodes_differ_in(struct arena *a, nodes list)
{
    strs found = {0};
    for (size_t i = 1; i < list.n; i++) {
        changes all = node_changes(a, list.at[0], list.at[i]);
        EACH (c, all)
            if (c->aspect != ASPECT_RECIPE)
                strs_add_once(a, &found,
                              c->aspect == ASPECT_DEPENDENCY ? str_fmt(a, "^%s", c->name)
                              : c->name                      ? c->name
                                        : str_fmt(a, "the %s", ASPECT_WORDS[c->aspect]));
    }
    return found;
}

static struct difference compare_nodes(struct arena *a, const struct node *x, const struct node *y)
{
    struct difference d = {.before = x, .after = y};
    changes all = node_changes(a, x, y);
    EACH (change, all) {
        if (change->aspect == ASPECT_DEPENDENCY)
            PUSH(a, d.causes, change->name);
        else
            PUSH(a, d.changes, change_text(a, change));
    }
    if (!all.n)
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

/* The nodes of one name that are only in the old graph, and those that are only in the new. */
struct namesakes {
    nodes gone; /* NULL once it is paired */
    VEC(struct difference *) fresh;
    size_t count[2]; /* in each whole graph */
};

static struct namesakes *namesakes_of(struct arena *a, struct map *by_name, const struct node *node)
{
    if (!map_get(by_name, node->name))
        map_put(a, by_name, node->name, NEW(a, struct namesakes));
    return map_get(by_name, node->name);
}

/* A stack may hold a package several times, and then the two that are most alike are a pair. */
static bool pair_closest(struct arena *a, const struct namesakes *group)
{
    struct difference best = {0}, *slot = NULL;
    const struct node **taken = NULL;
    EACH (each, group->fresh)
        EACH (old, group->gone) {
            if ((*each)->before || !*old)
                continue;
            struct difference d = compare_nodes(a, *old, (*each)->after);
            if (!slot || d.changes.n < best.changes.n ||
                (d.changes.n == best.changes.n && d.causes.n < best.causes.n)) {
                best = d;
                slot = *each;
                taken = old;
            }
        }
    if (slot) {
        *slot = best;
        *taken = NULL;
    }
    return slot;
}

static const char *settings_text(struct arena *a, const struct node *node)
{
    struct term term = node_term(a, node);
    return term_text(a, &(struct term){.settings = term.settings, .compiler = term.compiler});
}

/* Among very many, only those that were asked for in the same way are a pair. */
static void pair_alike(struct arena *a, const struct namesakes *group)
{
    struct map by_settings = {0};
    EACH (old, group->gone)
        map_put(a, &by_settings, settings_text(a, *old), old);
    EACH (each, group->fresh) {
        const struct node **old = map_get(&by_settings, settings_text(a, (*each)->after));
        if (old && *old) {
            **each = compare_nodes(a, *old, (*each)->after);
            *old = NULL;
        }
    }
}

differences graph_diff(struct arena *a, const struct graph *before, const struct graph *after)
{
    enum { MOST_COMPARED = 400 };
    nodes gone = only_in(a, before, after), fresh = only_in(a, after, before);
    differences list = {0}, removed = {0};
    struct map by_name = {0}, done = {0};
    for (size_t side = 0; side < 2; side++)
        EACH (node, (side ? after : before)->all)
            namesakes_of(a, &by_name, *node)->count[side]++;
    EACH (node, fresh)
        PUSH(a, list, {.kind = DIFFERENCE_ADDED, .after = *node});
    EACH (d, list)
        PUSH(a, namesakes_of(a, &by_name, d->after)->fresh, d);
    EACH (node, gone)
        PUSH(a, namesakes_of(a, &by_name, *node)->gone, *node);
    EACH (node, gone) {
        const struct namesakes *group = namesakes_of(a, &by_name, *node);
        bool many = group->gone.n * group->fresh.n > MOST_COMPARED;
        if (!map_add(a, &done, (*node)->name))
            continue;
        if (many)
            pair_alike(a, group);
        while (!many && pair_closest(a, group))
            continue;
        EACH (old, group->gone)
            if (*old)
                PUSH(a, removed, {.kind = DIFFERENCE_REMOVED, .before = *old});
    }
    PUSH_ALL(a, list, removed);
    EACH (d, list)
        d->one_of_several =
            namesakes_of(a, &by_name, d->after ? d->after : d->before)->count[d->after != NULL] > 1;
    return list;
}

const char *difference_text(struct arena *a, const struct difference *d)
{
    const struct node *node = d->after ? d->after : d->before;
    const char *label =
        str_fmt(a, "%s%s", node->install.state == NODE_EXTERNAL ? "the host's " : "",
                d->one_of_several ? node_id(a, node) : node_label(a, node));
    if (d->kind == DIFFERENCE_CHANGED)
        return str_fmt(a, "change   %s: %s", label, strs_join(a, d->changes, ", "));
    if (d->kind == DIFFERENCE_REBUILT)
        return str_fmt(a, "rebuild  %s, because of %s", label, strs_phrase(a, d->causes, "and", 4));
    return str_fmt(a, "%-9s%s", d->after ? "add" : "remove",
                   node->install.state == NODE_EXTERNAL ? label : node_text(a, node));
}
