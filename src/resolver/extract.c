/* Reads descriptions off a solution. They outlast the solver, so they share no memory with it. */
#include "graph/match.h"
#include "graph/resources.h"
#include "graph/target.h"
#include "graph/toolchain.h"
#include "resolver/solver.h"

static struct choice variant_choice(struct solver *s, const struct slot *slot)
{
    struct choice choice = {str_dup(s->results, slot->name), slot_def(s, slot)->kind, {0}};
    EACH (option, slot->options)
        if (is_true(s, option->on))
            PUSH(s->results, choice.values, str_dup(s->results, option->value));
    if (choice.kind == VARIANT_BOOL && !choice.values.n)
        PUSH(s->results, choice.values, "false");
    strs_sort(choice.values);
    return choice;
}

/* The request's flags are first among the options, and go last, where a compiler lets them win. */
static struct choice flag_choice(struct solver *s, const struct slot *slot)
{
    struct choice choice = {str_dup(s->results, slot->name), VARIANT_SET, {0}};
    for (size_t i = slot->options.n; i-- > 0;)
        if (is_true(s, slot->options.at[i].on))
            EACH (word, slot->options.at[i].words)
                PUSH(s->results, choice.values, str_dup(s->results, *word));
    return choice;
}

static void read_attributes(struct solver *s, const struct pkg *p, struct node *node)
{
    const struct pick *pick = chosen_pick(s, p);
    choices all = s->problem->facts;
    *node = (struct node){.name = p->recipe->name,
                          .version = pick->release->version,
                          .os = s->problem->os,
                          .host = facts_known(s->results, all),
                          .today = {.recipe = p->recipe,
                                    .archive = pick->archive,
                                    .facts = all,
                                    .second_choice = pick != p->ranked.at[0]}};
    if (pick->archive)
        PUSH(s->results, node->sources, source_of_archive(s->results, pick->archive));
    EACH (slot, p->slots)
        if (is_true(s, slot->exists))
            PUSH(s->results, node->variants, variant_choice(s, slot));
    EACH (slot, p->flags) {
        struct choice flag = flag_choice(s, slot);
        if (flag.values.n)
            PUSH(s->results, node->flags, flag);
    }
    choices_sort(node->variants);
    choices_sort(node->flags);
    for (size_t i = 0; i < s->problem->toolchains.n; i++)
        if (is_true(s, p->compilers[i]))
            node->toolchain = s->problem->toolchains.at[i];
    for (size_t i = 0; i < s->targets.n; i++)
        if (is_true(s, p->targets[i]))
            node->target = str_dup(s->results, s->targets.at[i]);
    /* The solver knows only the targets of the request and the configuration, and a recipe may give
     * a dependency flags too. */
    EACH (flag, node->flags) {
        const char *word, *target = target_of_flags(s, flag->values, &word);
        if (target && !target_same(target, node->target))
            node->target = str_dup(s->results, target);
    }
}

static void add_edge(struct solver *s, struct node *node, const struct need *need)
{
    const struct pkg *to = need->arc->to;
    const struct node *dep = (to->virtual ? provider_of(s, to) : to)->node;
    struct edge *edge = NULL;
    EACH (each, node->deps)
        if (each->node == dep)
            edge = each;
    if (!edge) {
        PUSH(s->results, node->deps, {.node = dep});
        edge = &node->deps.at[node->deps.n - 1];
    }
    edge->types |= need->dep->types;
    if (to->virtual)
        strs_add_once(s->results, &edge->virtuals, str_dup(s->results, to->name));
    strs_sort(edge->virtuals);
}

static void fill_node(struct solver *s, const struct pkg *p)
{
    struct node *node = p->node;
    const struct candidate *copy = chosen_candidate(s, p);
    if (copy) {
        *node = *copy->node;
        node->deps = (edges){0};
        EACH (edge, copy->node->deps)
            PUSH(s->results, node->deps,
                 {edge_is_solved(edge) ? pkg_for(s, p, edge->node->name)->node : edge->node,
                  edge->types, edge->virtuals});
        return;
    }
    read_attributes(s, p, node);
    EACH (need, p->needs)
        if (is_true(s, need->active))
            add_edge(s, node, need);
    nodes compilers = toolchain_members(s->arena, node->toolchain);
    EACH (compiler, compilers)
        if ((*compiler)->hash)
            PUSH(s->results, node->deps, {*compiler, DEP_COMPILER, {0}});
}

static bool check_edge_types(struct solver *s, const struct graph *graph, const struct term *term)
{
    EACH (node, graph->all) {
        const struct edge *edge = node_edge(*node, term->name);
        if (edge && (edge->types & term->dep_types) == term->dep_types)
            return true;
    }
    return diag_unsolvable(
        s->diag, "nothing in the graph needs %s as a %s dependency", term->name,
        strs_phrase(s->arena, dep_type_names(s->arena, term->dep_types), "and", 4));
}

static void warn_if_unused(struct solver *s, const struct graph *graph,
                           const struct setting *setting)
{
    EACH (node, graph->all)
        if (node_matches_setting(*node, setting))
            return;
    if (!recipe_is_builtin_key(setting->key))
        diag_warn(s->diag, "`%s` does nothing: no package in the graph can have it",
                  setting_text(s->arena, setting));
}

/* A misspelt dependency makes the solver give up whatever needs it, without a word. */
static void warn_of_misspelt_needs(struct solver *s, const struct pkg *p)
{
    bool departs = p->node->today.second_choice;
    EACH (choice, p->node->variants)
        departs = departs || !choice_is_default(p->recipe, p->node, choice);
    EACH (need, p->needs) {
        const struct pkg *to = need->arc->to;
        const struct recipe *recipe = to->recipe;
        struct diag d = {.arena = s->arena};
        if (!departs || to->virtual || !to->loaded || is_true(s, need->active) ||
            (to->missing ? to->candidates.n || repos_need(s->problem->repos, to->name, &recipe, &d)
                         : recipe_check_settings(recipe, dependency_term(need->dep), &d)))
            continue;
        diag_warn(s->diag, "%s: %s, so %s cannot be built%s%s",
                  repos_place(s->arena, s->problem->repos, need->dep->loc), d.message,
                  cond_text(s->arena, need->dep->when, p->name), d.hints.n ? "; " : "",
                  d.hints.n ? d.hints.at[0] : "");
        return;
    }
}

bool extract_solution(struct solver *s, struct solution *out)
{
    struct map seen = {0};
    *out = (struct solution){0};
    s->queue.n = s->at.queued;
    EACH (p, s->queue)
        (*p)->node = NEW(s->results, struct node);
    EACH (p, s->queue)
        if (!(*p)->virtual)
            fill_node(s, *p);
    EACH (p, s->queue)
        edges_sort((*p)->node->deps);
    EACH (root, s->roots) {
        const struct node *node = ((*root)->virtual ? provider_of(s, *root) : *root)->node;
        if (map_add(s->arena, &seen, node->name))
            PUSH(s->results, out->roots, node);
    }
    struct graph graph = graph_from_roots(s->arena, out->roots);
    EACH (node, graph.all)
        for (size_t i = 0; !(*node)->hash && i < s->queue.n; i++) {
            const struct pkg *p = s->queue.at[i];
            if (p->node == *node) {
                p->node->provides = node_provisions(s->results, p->node, p->recipe);
                node_add_resources(s->results, p->node);
            }
        }
    EACH (p, s->queue)
        if (!(*p)->virtual && is_true(s, (*p)->built))
            warn_of_misspelt_needs(s, *p);
    EACH (wish, s->propagated)
        warn_if_unused(s, &graph, (*wish)->part.settings.at);
    EACH (term, s->request.terms)
        if (term->dep_types && !check_edge_types(s, &graph, term))
            return false;
    return true;
}
