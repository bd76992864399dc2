#include "cli/print_graph.h"

#include "cli/output.h"
#include "util/map.h"

static const struct {
    const char *word;
    enum style style;
} STATES[] = {[NODE_TO_BUILD] = {"build", STYLE_YELLOW},
              [NODE_INSTALLED] = {"installed", STYLE_GREEN},
              [NODE_CACHED] = {"cached", STYLE_GREEN},
              [NODE_EXTERNAL] = {"external", STYLE_CYAN}};

struct drawing {
    struct arena *arena;
    struct map homes; /* from a hash to the node under which that one is drawn in full */
    bool every_edge;
};

/* The choices that the package would not have made on its own. */
static strs departures(struct arena *a, const struct node *node)
{
    strs list = {0};
    struct term term = node_term(a, node);
    if (node->today.second_choice)
        PUSH(a, list, str_fmt(a, "@%s", node->version.text));
    EACH (setting, term.settings) {
        const struct choice *choice = choice_find(node->variants, setting->key);
        if (node->today.recipe && (!choice || !choice_is_default(node->today.recipe, node, choice)))
            PUSH(a, list, setting_text(a, setting));
    }
    return list;
}

static void print_in_full(struct arena *a, const struct node *node, const char *branch)
{
    strs unusual = departures(a, node);
    const char *spec = node_text(a, node);
    printf("%s %s  %s%s%s",
           styled(a, stdout, STATES[node->install.state].style,
                  str_fmt(a, "%-9s", STATES[node->install.state].word)),
           styled(a, stdout, STYLE_DIM, str_fmt(a, "%.*s", SHORT_HASH, node->hash)), branch,
           styled(a, stdout, STYLE_BOLD, node->name), spec + strlen(node->name));
    if (node->install.state == NODE_EXTERNAL)
        printf("  (%s)", str_or(node->install.program, node->install.prefix));
    if (node->relinked_from)
        printf("  (relinked from /%.*s)", SHORT_HASH, node->relinked_from);
    if (node->working_tree)
        printf("  (from the working tree %s)", node->working_tree);
    if (unusual.n)
        printf("  %s", styled(a, stdout, STYLE_YELLOW,
                              str_fmt(a, "[not default: %s]", strs_join(a, unusual, " "))));
    putchar('\n');
}

static const char *edge_text(struct arena *a, const struct edge *edge)
{
    const char *types = strs_join(a, edge_type_names(a, edge), ",");
    return edge->virtuals.n ? str_fmt(a, "%s; as %s", types, strs_join(a, edge->virtuals, ","))
                            : types;
}

static void draw_below(const struct drawing *d, const struct node *node, const char *indent)
{
    struct arena *a = d->arena;
    edges shown = {0};
    EACH (edge, node->deps)
        if (d->every_edge || map_get(&d->homes, edge->node->hash) == node)
            PUSH(a, shown, *edge);
    EACH (edge, shown) {
        bool last = edge == &shown.at[shown.n - 1],
             home = map_get(&d->homes, edge->node->hash) == node;
        const char *branch = str_fmt(a, "%s%s", indent, last ? "`- " : "|- ");
        if (d->every_edge)
            printf("%s%s %s%s\n", branch, node_label(a, edge->node),
                   styled(a, stdout, STYLE_DIM, str_fmt(a, "[%s]", edge_text(a, edge))),
                   !home && edge->node->deps.n ? " ..." : "");
        else
            print_in_full(a, edge->node, branch);
        if (home)
            draw_below(d, edge->node, str_fmt(a, "%s%s", indent, last ? "   " : "|  "));
    }
}

static void draw(struct arena *a, const struct graph *graph, bool every_edge)
{
    struct drawing d = {.arena = a, .every_edge = every_edge};
    nodes queue = {0};
    EACH (root, graph->roots) {
        map_put(a, &d.homes, (*root)->hash, graph);
        PUSH(a, queue, *root);
    }
    for (size_t i = 0; i < queue.n; i++)
        EACH (edge, queue.at[i]->deps)
            if (!map_get(&d.homes, edge->node->hash)) {
                map_put(a, &d.homes, edge->node->hash, queue.at[i]);
                PUSH(a, queue, edge->node);
            }
    EACH (root, graph->roots) {
        if (every_edge)
            puts(node_label(a, *root));
        else
            print_in_full(a, *root, "");
        draw_below(&d, *root, "");
    }
}

void print_spec_tree(struct arena *a, const struct graph *graph)
{
    draw(a, graph, false);
}

void print_edge_tree(struct arena *a, const struct graph *graph)
{
    draw(a, graph, true);
}

/* A stack may hold a package several times, and then its name alone will not do. */
static const char *dot_name(struct arena *a, const struct graph *graph, const struct node *node)
{
    EACH (other, graph->all)
        if (str_eq((*other)->name, node->name) && !str_eq((*other)->hash, node->hash))
            return node_id(a, node);
    return node->name;
}

/* Names and versions hold no character that DOT would read. */
void print_dot(struct arena *a, const struct graph *graph)
{
    puts("digraph hpcpkg {\n  node [shape=box];");
    for (size_t i = graph->all.n; i-- > 0;) {
        const struct node *node = graph->all.at[i];
        const char *name = dot_name(a, graph, node);
        printf("  \"%s\" [label=\"%s\\n%s\"];\n", name, node_label(a, node),
               STATES[node->install.state].word);
        EACH (edge, node->deps)
            printf("  \"%s\" -> \"%s\" [label=\"%s\"%s];\n", name, dot_name(a, graph, edge->node),
                   edge_text(a, edge), edge->types & DEP_RUNTIME ? "" : ", style=dashed");
    }
    puts("}");
}
