/* A package's compiler and CPU target. */
#include "graph/toolchain.h"
#include "graph/match.h"
#include "resolver/solver.h"

static lit *one_of(struct solver *s, const struct pkg *p, size_t n)
{
    lits all = {.at = NEW_N(s->arena, lit, n), .n = n};
    if (n == 1)
        return all.at;
    EACH (l, all)
        *l = new_var(s);
    logic_at_most_one(&s->logic, LIT_TRUE, all, 0);
    logic_at_least_one(&s->logic, p->built, all, 0);
    return all.at;
}

void declare_toolchain(struct solver *s, struct pkg *p)
{
    p->compilers = one_of(s, p, s->problem->toolchains.n + 1);
    p->targets = one_of(s, p, s->targets.n);
}

void encode_languages(struct solver *s, struct pkg *p)
{
    EACH (need, p->recipe->languages) {
        lits able = {0};
        for (size_t i = 0; i < s->problem->toolchains.n; i++)
            if (toolchain_program(s->arena, s->problem->toolchains.at[i], need->language))
                PUSH(s->arena, able, p->compilers[i]);
        logic_at_least_one(&s->logic, logic_both(&s->logic, p->built, cond_lit(s, p, need->when)),
                           able, origin_add(s, (struct origin){ORIGIN_LANGUAGE, p, NULL, need}));
    }
}

/* One that is insisted on is left open, so that the error can name the compiler that lacks it. */
void encode_targets(struct solver *s, struct pkg *p)
{
    struct spec stated = s->unknown_targets.n ? terms_about(s, p, false) : (struct spec){0};
    EACH (unknown, s->unknown_targets) {
        bool insisted = false;
        EACH (term, stated.terms) {
            const struct setting *setting = term_setting(term, "target");
            insisted |= setting && str_eq(setting->values.n == 1 ? setting->values.at[0] : NULL,
                                          s->targets.at[unknown->target]);
        }
        if (!insisted)
            CLAUSE(s, origin_add(s, (struct origin){ORIGIN_TARGET, p, NULL, unknown}),
                   NOT(p->built), NOT(p->compilers[unknown->toolchain]),
                   NOT(p->targets[unknown->target]));
    }
}

bool toolchain_can_target(struct solver *s, size_t toolchain, const struct setting *setting)
{
    for (size_t i = 0; i < s->targets.n; i++) {
        bool can = platform_matches(&(struct node){.target = s->targets.at[i]}, setting);
        EACH (unknown, s->unknown_targets)
            can &= unknown->target != i || unknown->toolchain != toolchain;
        if (can)
            return true;
    }
    return false;
}

lit compiler_lit(struct solver *s, const struct pkg *p, const struct term *term)
{
    lits fitting = {0};
    for (size_t i = 0; i < s->problem->toolchains.n; i++)
        if (toolchain_matches(s->problem->toolchains.at[i], term))
            PUSH(s->arena, fitting, p->compilers[i]);
    if (!fitting.n)
        LOOK_UP(s, lacks_compiler, term);
    return logic_or(&s->logic, fitting);
}

lit platform_lit(struct solver *s, const struct pkg *p, const struct setting *setting)
{
    lits fitting = {0};
    struct node sample = {.os = s->problem->os, .host = s->problem->facts};
    for (size_t i = 0; i < s->targets.n; i++) {
        sample.target = s->targets.at[i];
        if (platform_matches(&sample, setting))
            PUSH(s->arena, fitting, p->targets[i]);
    }
    return fitting.n == s->targets.n ? LIT_TRUE : logic_or(&s->logic, fitting);
}
