/* Whether an advisory would affect a build. A version is chosen before its variants are, so this
 * goes by what they are likely to be. It adds no clause: to avoid an advisory, a package takes
 * another version, but nothing loses a feature and nothing above it goes back a version. */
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
        if (!settled && is_unset(s, option->on) && strs_has(def->defaults, option->value))
            PUSH(s->arena, choice.values, option->value);
    return choice;
}

static struct node likely_node(struct solver *s, const struct pkg *p, const struct pick *pick)
{
    const struct problem *problem = s->problem;
    struct node node = {.name = p->name,
                        .version = pick->release->version,
                        .target = problem->arch,
                        .os = problem->os,
                        .host = problem->facts};
    for (size_t i = problem->toolchains.n; i-- > 0;)
        if (!is_false(s, p->compilers[i]))
            node.toolchain = problem->toolchains.at[i];
    for (size_t i = s->targets.n; i-- > 0;)
        if (!is_false(s, p->targets[i]))
            node.target = s->targets.at[i];
    EACH (slot, p->slots) {
        const struct variant_def *def = node_variant_def(&node, slot->variant);
        if (def)
            PUSH(s->arena, node.variants, likely_choice(s, slot, def));
    }
    return node;
}

static bool fixes(patches list, const struct node *node, const char *id)
{
    EACH (patch, list)
        if (strs_has(patch->fixes, id) && node_holds(node, patch->when))
            return true;
    return false;
}

const struct advisory *pick_advisory(struct solver *s, const struct pkg *p, const struct pick *pick)
{
    if (!p->recipe->advisories.n)
        return NULL;
    struct node node = likely_node(s, p, pick);
    EACH (advisory, p->recipe->advisories)
        if (node_holds(&node, advisory->when) && !fixes(p->recipe->patches, &node, advisory->id) &&
            !(pick->archive && fixes(pick->archive->patches, &node, advisory->id)))
            return advisory;
    return NULL;
}
