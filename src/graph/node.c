#include "graph/node.h"

#include "graph/match.h"
#include "graph/target.h"
#include "graph/toolchain.h"

struct node *node_copy(struct arena *a, const struct node *node)
{
    struct node *copy = NEW(a, struct node);
    *copy = *node;
    return copy;
}

const char *node_key(struct arena *a, const struct node *node)
{
    return node->hash ? node->hash : str_fmt(a, "%p", (const void *)node);
}

enum node_origin node_origin(const struct node *node)
{
    return node->external        ? FROM_HOST
           : node->relinked_from ? FROM_RELINKING
           : node->working_tree  ? FROM_WORKING_TREE
                                 : FROM_SOURCE;
}

struct source source_of_archive(struct arena *a, const struct archive *archive)
{
    struct source source = {.sha256 = archive->sha256,
                            .urls = archive->urls,
                            .git = archive->git,
                            .commit = archive->commit,
                            .file = archive->file,
                            .submodules = archive->submodules};
    if (archive->tag)
        source.ref = str_fmt(a, "refs/tags/%s", archive->tag);
    else if (archive->branch)
        source.ref = str_fmt(a, "refs/heads/%s", archive->branch);
    return source;
}

const struct source *node_source(const struct node *node)
{
    static const struct source none;
    return node->sources.n && !node->sources.at->into ? node->sources.at : &none;
}

/* True the first time it is called for a node. */
static bool first_visit(struct arena *a, struct map *seen, const struct node *node)
{
    return map_add(a, seen, node_key(a, node));
}

static void add_in_order(struct arena *a, const struct node *node, struct map *seen, nodes *out)
{
    if (!first_visit(a, seen, node))
        return;
    EACH (edge, node->deps)
        add_in_order(a, edge->node, seen, out);
    PUSH(a, *out, node);
}

struct graph graph_from_roots(struct arena *a, nodes roots)
{
    struct graph graph = {.roots = roots};
    struct arena scratch = {0};
    struct map seen = {0};
    nodes all = {0};
    EACH (root, roots)
        add_in_order(&scratch, *root, &seen, &all);
    if (all.n) {
        graph.all = (nodes){NEW_N(a, const struct node *, all.n), all.n, all.n};
        memcpy((void *)graph.all.at, (const void *)all.at, all.n * sizeof(const struct node *));
    }
    arena_free(&scratch);
    return graph;
}

struct graph graph_from_root(struct arena *a, const struct node *root)
{
    nodes roots = {0};
    PUSH(a, roots, root);
    return graph_from_roots(a, roots);
}

bool graph_has_root(const struct graph *graph, const struct node *node)
{
    EACH (root, graph->roots)
        if (str_eq((*root)->hash, node->hash))
            return true;
    return false;
}

const struct node *node_as_built(struct arena *a, const struct node *node, enum node_state state,
                                 struct map *copies)
{
    struct node *copy = map_get(copies, node->hash);
    if (copy)
        return copy;
    copy = node_copy(a, node);
    copy->install.state = node->external ? NODE_EXTERNAL : state;
    copy->deps = (edges){0};
    copy->today.recipe_changed = false;
    copy->install.installed_at = 0;
    EACH (edge, node->deps) {
        if (edge->types & DEP_RUNTIME)
            PUSH(a, copy->deps,
                 {node_as_built(a, edge->node, state, copies), edge->types & ~(unsigned)DEP_TEST,
                  edge->virtuals});
        else if (edge->types != DEP_TEST)
            PUSH(a, copy->built_with, *edge);
    }
    copy->toolchain = toolchain_among(copy->toolchain, copy->deps);
    map_put(a, copies, node->hash, copy);
    return copy;
}

struct map nodes_by_hash(struct arena *a, nodes list)
{
    struct map map = {0};
    EACH (node, list)
        if ((*node)->hash) /* a copy that hpcpkg did not build has none */
            map_put(a, &map, (*node)->hash, *node);
    return map;
}

nodes node_closure(struct arena *a, const struct node *node, unsigned first, unsigned then)
{
    nodes found = {0};
    struct map seen = {0};
    for (size_t next = 0; node; node = next < found.n ? found.at[next++] : NULL)
        EACH (edge, node->deps)
            if ((edge->types & (next ? then : first)) && first_visit(a, &seen, edge->node))
                PUSH(a, found, edge->node);
    return found;
}

nodes node_and_closure(struct arena *a, const struct node *node, unsigned types)
{
    nodes all = {0};
    PUSH(a, all, node);
    PUSH_ALL(a, all, node_closure(a, node, types, types));
    return all;
}

bool edge_answers_to(const struct edge *edge, const char *name)
{
    return edge->types != DEP_COMPILER &&
           (str_eq(edge->node->name, name) || strs_has(edge->virtuals, name));
}

static const struct edge *find_edge(edges list, const char *name)
{
    EACH (edge, list)
        if (edge_answers_to(edge, name))
            return edge;
    return NULL;
}

const struct edge *node_edge(const struct node *node, const char *name)
{
    const struct edge *edge = find_edge(node->deps, name);
    return edge ? edge : find_edge(node->built_with, name);
}

bool edge_only_runs(const struct edge *edge)
{
    return (edge->types & ~(unsigned)DEP_TEST) == DEP_RUN;
}

const struct choice *choice_find(choices list, const char *name)
{
    EACH (choice, list)
        if (str_eq(choice->name, name))
            return choice;
    return NULL;
}

choices facts_known(struct arena *a, choices all)
{
    choices known = {0};
    EACH (fact, all)
        if (!strs_has(fact->values, "none"))
            PUSH(a, known, *fact);
    return known;
}

static int compare_choices(const void *x, const void *y)
{
    return strcmp(((const struct choice *)x)->name, ((const struct choice *)y)->name);
}

void choices_sort(choices list)
{
    SORT(list, compare_choices);
}

static int compare_edges(const void *x, const void *y)
{
    const struct edge *p = x, *q = y;
    int order = strcmp(p->node->name, q->node->name);
    order = order ? order : (int)p->types - (int)q->types;
    return order ? order : strcmp(str_or(p->node->hash, ""), str_or(q->node->hash, ""));
}

void edges_sort(edges list)
{
    SORT(list, compare_edges);
}

strs edge_type_names(struct arena *a, const struct edge *edge)
{
    return edge->types == DEP_COMPILER ? STRS(a, "compiler") : dep_type_names(a, edge->types);
}

const struct variant_def *node_variant_def(const struct node *node, const struct variant *variant)
{
    for (size_t i = variant->defs.n; i-- > 0;)
        if (node_holds(node, variant->defs.at[i].when))
            return &variant->defs.at[i];
    return NULL;
}

bool choice_is_default(const struct recipe *recipe, const struct node *node,
                       const struct choice *choice)
{
    const struct variant *variant = recipe ? recipe_variant(recipe, choice->name) : NULL;
    const struct variant_def *def = variant ? node_variant_def(node, variant) : NULL;
    if (!def)
        return false;
    EACH (value, def->defaults)
        if (!strs_has(choice->values, *value))
            return false;
    EACH (value, choice->values)
        if (!strs_has(def->defaults, *value))
            return false;
    return true;
}

const char *choice_text(struct arena *a, const struct choice *choice, const char *separator)
{
    return strs_join(a, choice->values, separator);
}

struct setting choice_setting(struct arena *a, const struct choice *choice)
{
    struct setting setting = {.key = choice->name, .values = choice->values};
    if (choice->kind == VARIANT_BOOL)
        setting.truth = strs_has(choice->values, "true") ? TRUTH_ON : TRUTH_OFF;
    else
        setting.text = choice->values.n ? choice_text(a, choice, ",") : "none";
    return setting;
}

const char *node_state_name(enum node_state state)
{
    static const char *const names[] = {"to-build", "installed", "external", "cached", "locked"};
    return names[state];
}

const char *node_label(struct arena *a, const struct node *node)
{
    return str_fmt(a, "%s@%s", node->name, node->version.text);
}

const char *node_id(struct arena *a, const struct node *node)
{
    return str_fmt(a, "%s@%s/%.*s", node->name, node->version.text, SHORT_HASH, node->hash);
}

static version_set just(struct arena *a, struct version version)
{
    version_set set = {0};
    PUSH(a, set, {version, version, false});
    return set;
}

struct term node_term(struct arena *a, const struct node *node)
{
    struct term term = {.name = node->name, .versions = just(a, node->version)};
    EACH (choice, node->variants)
        PUSH(a, term.settings, choice_setting(a, choice));
    EACH (flag, node->flags)
        PUSH(a, term.settings,
             {.key = flag->name, .text = choice_text(a, flag, " "), .values = flag->values});
    if (!target_is_baseline(node->target))
        PUSH(a, term.settings,
             {.key = "target", .text = node->target, .values = STRS(a, node->target)});
    if (node->toolchain.compiler) {
        term.compiler = node->toolchain.compiler->name;
        term.compiler_versions = just(a, node->toolchain.compiler->version);
    }
    if (node->toolchain.fortran) {
        term.fortran = node->toolchain.fortran->name;
        term.fortran_versions = just(a, node->toolchain.fortran->version);
    }
    return term;
}

const char *node_text(struct arena *a, const struct node *node)
{
    struct term term = node_term(a, node);
    return term_text(a, &term);
}

const struct node *node_tree_build(struct arena *a, const struct node *node, struct map *known)
{
    const char *key = node_key(a, node);
    const struct node **answer = map_get(known, key);
    if (answer)
        return *answer;
    map_put(a, known, key, answer = NEW(a, const struct node *));
    *answer = node->working_tree ? node : NULL;
    EACH (edge, node->deps)
        if (!*answer && edge->types != DEP_TEST)
            *answer = node_tree_build(a, edge->node, known);
    EACH (edge, node->built_with)
        if (!*answer && edge->node->working_tree)
            *answer = edge->node;
    return *answer;
}

const char *node_working_tree(struct arena *a, const struct node *node)
{
    const struct node *build = node_tree_build(a, node, &(struct map){0});
    return build ? build->working_tree : NULL;
}
