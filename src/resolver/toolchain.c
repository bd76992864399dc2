/* A package's compiler and CPU target. */
#include "graph/toolchain.h"
#include "graph/match.h"
#include "graph/target.h"
#include "resolver/solver.h"
#include "shim/line.h"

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

/* -mcpu only tunes on x86, and what follows a `+` adds to the CPU that is named before it. */
const char *target_of_flags(struct solver *s, strs flags, const char **word)
{
    struct arena *a = s->arena;
    const char *arch = s->problem->arch, *target = NULL;
    EACH (flag, flags) {
        const char *cpu = word_names_cpu(*flag) ? strchr(*flag, '=') : NULL;
        const char *name = cpu ? target_name(a, str_ndup(a, cpu + 1, strcspn(cpu + 1, "+"))) : NULL;
        const char *own = name ? target_flag(a, name, arch) : NULL;
        if (word_names_this_cpu(*flag))
            target = LOOK_UP(s, target_name, "native");
        else if (name && (!own || !strncmp(own, *flag, (size_t)(cpu - *flag))))
            target = own ? name : NULL;
        else
            continue;
        *word = *flag;
    }
    return target;
}

static void encode_flag_targets(struct solver *s, struct pkg *p)
{
    EACH (slot, p->flags)
        EACH (option, slot->options) {
            const char *word, *target = target_of_flags(s, option->words, &word);
            for (size_t i = 0; target && i < s->targets.n; i++)
                if (str_eq(s->targets.at[i], target))
                    CLAUSE(s, origin_add(s, (struct origin){ORIGIN_FLAG_TARGET, p, NULL, word}),
                           NOT(p->built), NOT(option->on), p->targets[i]);
        }
}

static bool is_asked_for(struct solver *s, const struct node *copy)
{
    const struct keep *keep = &s->problem->keep;
    const struct node *kept[] = {map_get(&keep->models, copy->name),
                                 map_get(&keep->successors, copy->name)};
    const struct pkg *p = pkg_get(s, copy->name);
    struct spec terms = p->loaded ? terms_about(s, p, true) : (struct spec){0};
    for (size_t i = 0; i < COUNT(kept); i++)
        if (kept[i] && str_eq(kept[i]->hash, copy->hash))
            return true;
    EACH (pinned, s->pinned)
        if (str_eq((*pinned)->hash, copy->hash))
            return true;
    EACH (term, terms.terms)
        EACH (setting, term->settings) {
            const char *word;
            if (str_eq(setting->key, "target") || target_of_flags(s, setting->values, &word))
                return true;
        }
    return false;
}

/* The copy, or something that it needs, if that is for a newer CPU and nobody has asked for one. */
static const struct node *needs_newer_cpu(struct solver *s, const struct node *copy)
{
    nodes all = node_closure(s->arena, copy, DEP_LINK | DEP_RUN, DEP_LINK | DEP_RUN);
    PUSH(s->arena, all, copy);
    EACH (node, all)
        if (!target_is_baseline((*node)->target) && !is_asked_for(s, *node) &&
            !is_asked_for(s, copy))
            return *node;
    return NULL;
}

bool mend_target(struct solver *s, struct pkg *p)
{
    EACH (need, p->needs) {
        if (!is_true(s, p->targets[0]) || !is_true(s, need->active) ||
            !(need->dep->types & DEP_RUNTIME))
            continue;
        struct pkg *to = need->arc->to, *dep = to->virtual ? provider_of(s, to) : to;
        const struct candidate *copy = chosen_candidate(s, dep);
        const struct node *newer = copy ? needs_newer_cpu(s, copy->node) : NULL;
        if (!newer)
            continue;
        CLAUSE(s, origin_add(s, (struct origin){ORIGIN_NEWER_CPU, p, dep, newer}),
               NOT(p->targets[0]), NOT(need->active),
               to->virtual ? NOT(arc_find(to, dep)->on) : LIT_FALSE, NOT(copy->chosen));
        return true;
    }
    return false;
}

/* A target that is insisted on is left open, so that the error can name the compiler that lacks it.
 */
void encode_targets(struct solver *s, struct pkg *p)
{
    struct spec stated = s->unknown_targets.n ? terms_about(s, p, false) : (struct spec){0};
    encode_flag_targets(s, p);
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
