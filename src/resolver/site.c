/* What the configuration says under `packages`. */
#include "graph/match.h"
#include "recipe/aliases.h"
#include "resolver/solver.h"

/* The term may speak of `p`, of one of its dependencies, or of a provider if `p` is a virtual. */
static lit site_term_lit(struct solver *s, struct pkg *p, const struct term *term, bool for_all)
{
    if (recipe_is_subject(p->recipe, term))
        return for_all ? fits_or_exempt_lit(s, p, term) : match_lit(s, p, term);
    if (!term->name)
        return LIT_FALSE;
    struct pkg *x = pkg_for(s, p, term->name);
    const struct arc *provision = p->virtual ? arc_find(p, x) : NULL;
    lit related = provision ? provision->on : p->virtual ? LIT_FALSE : direct_lit(s, p, x);
    lit fits = match_lit(s, x, term);
    return for_all ? logic_either(&s->logic, NOT(related), fits)
                   : logic_both(&s->logic, related, fits);
}

/* What builds a compiler cannot be built with it. */
static bool awaits_this_build(const struct solver *s, const struct term *part)
{
    EACH (toolchain, s->problem->toolchains)
        if (toolchain_matches(*toolchain, part))
            return false;
    return s->problem->bootstraps && term_names_compiler(part);
}

/* One term for each thing that the spec says. */
static struct spec site_parts(struct solver *s, struct pkg *p, const struct config_spec *entry,
                              bool for_all)
{
    struct spec all = {0};
    struct spec spec =
        for_all && p->recipe->aliases.n
            ? aliases_apply_for_all(s->arena, s->problem->repos, &entry->spec, p->name)
            : entry->spec;
    EACH (term, spec.terms) {
        bool own = recipe_is_subject(p->recipe, term);
        if (own && !for_all && !p->virtual && !p->missing && !s->failed &&
            !recipe_check_settings(p->recipe, term, s->diag)) {
            s->diag->loc = entry->loc;
            s->failed = true;
        }
        struct spec parts = term_split(s->arena, term);
        EACH (part, parts.terms)
            if ((!own || !term_is_bare(part)) && !awaits_this_build(s, part))
                PUSH(s->arena, all.terms, *part);
    }
    return all;
}

static void encode_entry(struct solver *s, struct pkg *p, const char *name)
{
    const struct package_config *config = config_package(s->problem->config, name);
    bool for_all = str_eq(name, CONFIG_ALL);
    EACH (entry, config->require) {
        uint32_t tag = origin_add(s, (struct origin){ORIGIN_CONFIG, p, NULL, entry});
        struct spec parts = site_parts(s, p, entry, for_all);
        EACH (part, parts.terms)
            CLAUSE(s, tag, NOT(p->present), site_term_lit(s, p, part, for_all));
    }
    EACH (entry, config->prefer) {
        struct spec parts = site_parts(s, p, entry, for_all);
        EACH (part, parts.terms) {
            const struct setting *target = term_setting(part, "target");
            lit met = site_term_lit(s, p, part, for_all);
            if (target && !p->virtual && recipe_is_subject(p->recipe, part))
                PUSH(s->arena, p->preferred_targets, {target, met});
            else
                PUSH(s->arena, p->preferred, met);
        }
    }
}

static void encode_buildable(struct solver *s, struct pkg *p)
{
    const struct package_config *config = config_buildable(s->problem->config, p->recipe);
    if (config->buildable == TRUTH_OFF)
        CLAUSE(s, origin_add(s, (struct origin){ORIGIN_NOT_BUILDABLE, p, NULL, config}),
               NOT(p->built));
}

void encode_site(struct solver *s, struct pkg *p)
{
    encode_kept(s, p);
    encode_entry(s, p, p->name);
    if (p->virtual)
        return;
    encode_entry(s, p, CONFIG_ALL);
    encode_buildable(s, p);
}
