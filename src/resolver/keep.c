/* A locked node or an install that has to be built anew changes as little as it can. */
#include "resolver/solver.h"

static void keep_provider(struct solver *s, struct pkg *v, const struct node *provider)
{
    const struct arc *arc = provider ? arc_find(v, pkg_get(s, provider->name)) : NULL;
    if (arc)
        PUSH(s->arena, v->kept, arc->on);
}

struct spec kept_variants(struct solver *s, const struct pkg *p)
{
    const struct node *like = map_get(&s->problem->keep.models, p->name);
    struct spec parts = {0};
    if (!like || like->install.state == NODE_EXTERNAL)
        return parts;
    EACH (choice, like->variants) {
        struct term part = {.name = p->name};
        PUSH(s->arena, part.settings, choice_setting(s->arena, choice));
        if (recipe_check_settings(p->recipe, &part, &(struct diag){.arena = s->arena}))
            PUSH(s->arena, parts.terms, part);
    }
    return parts;
}

/* A variant that a newer version lacks is no reason to stay with the old one. */
static void keep_settings(struct solver *s, struct pkg *p, const struct node *like)
{
    struct term whole = node_term(s->arena, like), *compilers = NEW(s->arena, struct term);
    struct spec variants = kept_variants(s, p);
    EACH (part, variants.terms)
        PUSH(s->arena, p->kept, fits_or_exempt_lit(s, p, part));
    term_take_compilers(compilers, &whole);
    if (term_names_compiler(compilers))
        PUSH(s->arena, p->kept, match_lit(s, p, compilers));
}

static void encode_successor(struct solver *s, struct pkg *p, const struct node *successor)
{
    struct term *same = NEW(s->arena, struct term);
    same->hash = successor->hash;
    CLAUSE(s, origin_add(s, (struct origin){ORIGIN_SUCCESSOR, p, NULL, successor}), NOT(p->present),
           match_lit(s, p, same));
}

void encode_kept(struct solver *s, struct pkg *p)
{
    const struct keep *keep = &s->problem->keep;
    const struct node *like = map_get(&keep->models, p->name),
                      *old = map_get(&keep->versions, p->name),
                      *successor = map_get(&keep->successors, p->name);
    if (p->virtual)
        keep_provider(s, p, like);
    else if (successor && !p->is_apart)
        encode_successor(s, p, successor);
    if (p->virtual || !old)
        return;
    EACH (candidate, p->candidates)
        if (like && str_eq(candidate->node->hash, like->hash))
            PUSH(s->arena, p->kept, candidate->chosen);
    if (old->install.state == NODE_EXTERNAL)
        return;
    struct term *version = NEW(s->arena, struct term);
    PUSH(s->arena, version->versions, {old->version, old->version, true});
    if (!strs_has(keep->anew, p->name))
        PUSH(s->arena, p->kept, match_lit(s, p, version));
    if (like)
        keep_settings(s, p, like);
}
