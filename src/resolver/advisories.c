/* Which advisories each version would have. A version is chosen before its variants and its
 * dependencies are, so this is first a guess. If the solution proves that wrong, the search starts
 * again with what it has learnt, once for each package. No clause is added: to avoid an advisory,
 * a package takes another version, but nothing loses a feature and nothing above it goes back. */
#include "graph/match.h"
#include "resolver/solver.h"

static struct choice likely_choice(struct solver *s, const struct slot *slot,
                                   const struct variant_def *def)
{
    struct choice choice = {slot->name, def->kind, {0}};
    EACH (option, slot->options)
        if (is_true(s, option->on))
            PUSH(s->arena, choice.values, option->value);
    bool settled = choice.values.n && (def->kind != VARIANT_SET || slot->stated);
    EACH (option, slot->options)
        if (!settled && (is_unset(s, option->on) || is_false(s, slot->exists)) &&
            strs_has(def->defaults, option->value))
            PUSH(s->arena, choice.values, option->value);
    if (def->kind == VARIANT_BOOL && !choice.values.n)
        PUSH(s->arena, choice.values, "false");
    return choice;
}

static struct node *likely_node(struct solver *s, const struct pkg *p, const struct pick *pick,
                                edges deps)
{
    const struct problem *problem = s->problem;
    struct node *node = NEW(s->arena, struct node);
    *node = (struct node){.name = p->name,
                          .version = pick->release->version,
                          .target = problem->arch,
                          .os = problem->os,
                          .host = problem->facts,
                          .deps = deps};
    for (size_t i = problem->toolchains.n; i-- > 0;)
        if (!is_false(s, p->compilers[i]))
            node->toolchain = problem->toolchains.at[i];
    for (size_t i = s->targets.n; i-- > 0;)
        if (!is_false(s, p->targets[i]))
            node->target = s->targets.at[i];
    EACH (slot, p->slots) {
        const struct variant_def *def = node_variant_def(node, slot->variant);
        if (def)
            PUSH(s->arena, node->variants, likely_choice(s, slot, def));
    }
    node->provides = node_provisions(s->arena, node, p->recipe);
    return node;
}

/* The direct dependencies whose version is known by now. */
static edges known_dependencies(struct solver *s, const struct pkg *p)
{
    edges known = {0};
    EACH (arc, p->arcs) {
        const struct pkg *to = (*arc)->to, *dep = to->virtual ? provider_of(s, to) : to;
        if (!dep || !is_true(s, (*arc)->on))
            continue;
        const struct candidate *copy = chosen_candidate(s, dep);
        const struct pick *pick = is_true(s, dep->built) ? chosen_pick(s, dep) : NULL;
        if (copy || pick)
            PUSH(s->arena, known,
                 {copy ? copy->node : likely_node(s, dep, pick, (edges){0}), DEP_LINK,
                  to->virtual ? STRS(s->arena, to->name) : (strs){0}});
    }
    return known;
}

/* Returns whether some version has more or fewer than was thought. */
static bool judge_picks(struct solver *s, struct pkg *p)
{
    edges deps = known_dependencies(s, p);
    bool differs = false;
    EACH (pick, p->picks) {
        advisory_list open =
            advisories_unfixed(s->arena, likely_node(s, p, pick, deps), p->recipe, pick->archive);
        differs |= open.n != pick->advisories.n;
        pick->advisories = open;
    }
    return differs;
}

void guess_advisories(struct solver *s, struct pkg *p)
{
    if (p->foresight != FORESIGHT_NONE || !p->recipe->advisories.n)
        return;
    judge_picks(s, p);
    p->foresight = FORESIGHT_GUESSED;
}

bool mend_advisories(struct solver *s)
{
    bool misled = false;
    for (size_t i = 0; i < s->at.queued; i++) {
        struct pkg *p = s->queue.at[i];
        if (p->foresight == FORESIGHT_GUESSED && is_true(s, p->built) && judge_picks(s, p)) {
            p->foresight = FORESIGHT_LEARNT;
            misled = true;
        }
    }
    if (misled)
        sat_backtrack(&s->logic.sat, 0);
    return misled;
}
