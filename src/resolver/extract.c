/* Reads the graph off a solution, and gives each node its source, hash and prefix. */
#include "graph/drift.h"
#include "graph/identity.h"
#include "graph/match.h"
#include "host/facts.h"
#include "host/place.h"
#include "resolver/solver.h"
#include "store/record.h"

static struct choice variant_choice(struct solver *s, const struct slot *slot)
{
    struct choice choice = {slot->name, slot_def(s, slot)->kind, {0}};
    EACH (option, slot->options)
        if (is_true(s, option->on))
            PUSH(s->arena, choice.values, option->value);
    if (choice.kind == VARIANT_BOOL && !choice.values.n)
        PUSH(s->arena, choice.values, "false");
    strs_sort(choice.values);
    return choice;
}

/* The request's are first among the options, and go last, where a compiler lets them win. */
static struct choice flag_choice(struct solver *s, const struct slot *slot)
{
    struct choice choice = {slot->name, VARIANT_SET, {0}};
    for (size_t i = slot->options.n; i-- > 0;)
        if (is_true(s, slot->options.at[i].on))
            strs_extend(s->arena, &choice.values, slot->options.at[i].words);
    return choice;
}

static void read_attributes(struct solver *s, const struct pkg *p, struct node *node)
{
    const struct pick *pick = chosen_pick(s, p);
    choices all = host_facts(s->world->host);
    *node = *node_new(s->arena,
                      (struct node){.name = p->name,
                                    .version = pick->release->version,
                                    .os = s->world->host->os,
                                    .host = facts_known(s->arena, all)},
                      (struct placement){.archive = pick->archive,
                                         .facts = all,
                                         .second_choice = pick != p->ranked.at[0]});
    if (pick->archive)
        PUSH(s->arena, node->sources, source_from_archive(s->arena, pick->archive));
    EACH (slot, p->slots)
        if (is_true(s, slot->exists))
            PUSH(s->arena, node->variants, variant_choice(s, slot));
    EACH (slot, p->flags) {
        struct choice flag = flag_choice(s, slot);
        if (flag.values.n)
            PUSH(s->arena, node->flags, flag);
    }
    choices_sort(node->variants);
    choices_sort(node->flags);
    for (size_t i = 0; i < s->toolchains.n; i++)
        if (is_true(s, p->compilers[i]))
            node->toolchain = s->toolchains.at[i];
    for (size_t i = 0; i < s->targets.n; i++)
        if (is_true(s, p->targets[i]))
            node->target = s->targets.at[i];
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
        PUSH(s->arena, node->deps, {.node = dep});
        edge = &node->deps.at[node->deps.n - 1];
    }
    edge->types |= need->dep->types;
    if (to->virtual)
        strs_add_once(s->arena, &edge->virtuals, to->name);
    strs_sort(edge->virtuals);
}

static void fill_node(struct solver *s, const struct pkg *p)
{
    struct node *node = p->node;
    const struct candidate *copy = chosen_candidate(s, p);
    if (copy) {
        *node = *node_copy(s->arena, copy->node);
        node->deps = (edges){0};
        EACH (edge, copy->node->deps)
            PUSH(s->arena, node->deps,
                 {pkg_get(s, edge->node->name)->node, edge->types, edge->virtuals});
    } else {
        read_attributes(s, p, node);
        EACH (need, p->needs)
            if (is_true(s, need->active))
                add_edge(s, node, need);
    }
    node->here->recipe = p->missing ? NULL : p->recipe;
    node->here->site_args = config_package(s->world->config, p->name)->args;
}

static void review_install(struct solver *s, const struct node *node)
{
    node->here->recipe_changed = recipe_has_drifted(s->arena, node);
    if (!node->here->recipe) /* its dependents still need what it exports */
        node->here->recipe = place_kept_recipe(s->arena, node);
}

static bool identify(struct solver *s, struct node *node)
{
    const struct world *world = s->world;
    if (node->toolchain.compiler &&
        !host_compiler_knows(world->host, node->toolchain.compiler, node->target))
        return diag_input(s->diag, "%s@%s does not know the target `%s`",
                          node->toolchain.compiler->name, node->toolchain.compiler->version.text,
                          node->target);
    EACH (rule, node->here->recipe->provides)
        if (node_holds(node, rule->when))
            PUSH(s->arena, node->provides.terms, rule->specs.at[0].terms.at[0]);
    const struct node *old = map_get(&world->kept.versions, node->name);
    struct source *source = node->sources.at;
    if (old && source && !source->commit && str_eq(node_source(old)->git, source->git) &&
        str_eq(node_source(old)->ref, source->ref))
        source->commit = node_source(old)->commit;
    if ((source && !sources_pin(world->sources, source, s->diag)) ||
        !identity_assign(s->arena, node, s->diag))
        return diag_note(s->diag, "while resolving %s", node_label(s->arena, node));
    node->here->prefix = store_prefix_for(world->store, node);
    caches_spare_build(world->caches, world->store, node);
    return true;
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
static void warn_of_slips(struct solver *s, const struct pkg *p)
{
    bool departs = p->node->here->second_choice;
    EACH (choice, p->node->variants)
        departs = departs || !choice_is_default(p->node->here->recipe, p->node, choice);
    EACH (need, p->needs) {
        const struct pkg *to = need->arc->to;
        const struct recipe *recipe = to->recipe;
        struct diag d = {.arena = s->arena};
        if (!departs || to->virtual || !to->loaded || is_true(s, need->active) ||
            (to->missing ? to->candidates.n || repos_need(s->world->repos, to->name, &recipe, &d)
                         : recipe_check_settings(recipe, need->dep->spec.terms.at, &d)))
            continue;
        diag_warn(s->diag, "%s: %s, so %s cannot be built%s%s",
                  repos_place(s->arena, s->world->repos, need->dep->loc), d.message,
                  cond_text(s->arena, need->dep->when, p->name), d.hints.n ? "; " : "",
                  d.hints.n ? d.hints.at[0] : "");
        return;
    }
}

bool extract_graph(struct solver *s, struct graph *out)
{
    s->queue.n = s->at.queued;
    EACH (p, s->queue)
        (*p)->node = NEW(s->arena, struct node);
    EACH (p, s->queue)
        if (!(*p)->virtual)
            fill_node(s, *p);
    EACH (p, s->queue)
        edges_sort((*p)->node->deps);
    nodes roots = {0};
    struct map seen = {0};
    EACH (root, s->roots) {
        const struct node *node = ((*root)->virtual ? provider_of(s, *root) : *root)->node;
        if (map_add(s->arena, &seen, node->name))
            PUSH(s->arena, roots, node);
    }
    *out = graph_from_roots(s->arena, roots);
    EACH (each, out->all) {
        struct node *node = pkg_get(s, (*each)->name)->node;
        if (node->here->state == NODE_INSTALLED || node->here->state == NODE_CACHED)
            review_install(s, node);
        else if (node->here->state == NODE_TO_BUILD && !identify(s, node))
            return false;
    }
    EACH (p, s->queue)
        if (!(*p)->virtual && is_true(s, (*p)->built))
            warn_of_slips(s, *p);
    EACH (wish, s->propagated)
        warn_if_unused(s, out, (*wish)->part.settings.at);
    EACH (term, s->request.terms)
        if (term->dep_types && !check_edge_types(s, out, term))
            return false;
    return true;
}
