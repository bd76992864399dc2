#include "cli/differences.h"
#include "graph/toolchain.h"

static void add_choices(struct arena *a, strs *out, choices ours, choices theirs)
{
    EACH (choice, ours) {
        const struct choice *other = choice_find(theirs, choice->name);
        if (!other || !str_eq(choice_text(a, choice, " "), choice_text(a, other, " ")))
            strs_add_once(a, out, choice->name);
    }
}

static void add_differences(struct arena *a, strs *out, const struct node *x, const struct node *y)
{
    if (!str_eq(x->version.text, y->version.text))
        strs_add_once(a, out, "the version");
    else if (!str_eq(node_source(x)->sha256, node_source(y)->sha256) ||
             !str_eq(node_source(x)->commit, node_source(y)->commit))
        strs_add_once(a, out, "the source");
    add_choices(a, out, x->variants, y->variants);
    add_choices(a, out, x->flags, y->flags);
    if (!str_eq(toolchain_label(a, x->toolchain), toolchain_label(a, y->toolchain)))
        strs_add_once(a, out, "the compiler");
    if (!str_eq(x->target, y->target))
        strs_add_once(a, out, "the target");
    EACH (edge, x->deps) {
        const struct edge *other = node_edge(y, edge->node->name);
        if (!other || !str_eq(other->node->hash, edge->node->hash))
            strs_add_once(a, out, str_fmt(a, "^%s", edge->node->name));
    }
}

void note_differences(nodes matches, struct diag *d)
{
    enum { MOST = 8 };
    struct arena *a = d->arena;
    strs found = {0};
    EACH (node, matches) {
        if (!str_eq((*node)->name, matches.at[0]->name))
            return;
        add_differences(a, &found, matches.at[0], *node);
        add_differences(a, &found, *node, matches.at[0]);
    }
    diag_note(d, "they differ in %s",
              found.n ? strs_phrase(a, found, "and", MOST)
                      : "how they were built: the recipe, the site's `args` or a build tool");
}
