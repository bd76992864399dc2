/* A locked node that has to be built anew changes as little as it can. */
#include "resolver/solver.h"

static void keep_provider(struct solver *s, struct pkg *v, const struct node *provider)
{
    const struct arc *arc = provider ? arc_find(v, pkg_get(s, provider->name)) : NULL;
    if (arc)
        PUSH(s->arena, v->kept, arc->on);
}

static void keep_settings(struct solver *s, struct pkg *p, const struct node *old)
{
    struct term whole = node_term(s->arena, old);
    struct spec parts = term_split(s->arena, &whole);
    EACH (part, parts.terms) {
        struct diag ignored = {.arena = s->arena};
        bool variant = part->settings.n && choice_find(old->variants, part->settings.at->key);
        if (term_names_compiler(part) ||
            (variant && recipe_check_settings(p->recipe, part, &ignored)))
            PUSH(s->arena, p->kept, match_lit(s, p, part));
    }
}

void encode_kept(struct solver *s, struct pkg *p)
{
    const struct node *like = map_get(&s->problem->keep.models, p->name),
                      *old = map_get(&s->problem->keep.versions, p->name);
    if (p->virtual)
        keep_provider(s, p, like);
    if (p->virtual || !old)
        return;
    EACH (candidate, p->candidates)
        if (like && str_eq(candidate->node->hash, like->hash))
            PUSH(s->arena, p->kept, candidate->chosen);
    if (old->here->state == NODE_EXTERNAL)
        return;
    struct term *version = NEW(s->arena, struct term);
    PUSH(s->arena, version->versions, {old->version, old->version, true});
    PUSH(s->arena, p->kept, match_lit(s, p, version));
    if (like)
        keep_settings(s, p, like);
}
