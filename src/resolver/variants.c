/* A package's variants and compiler flags. An option means "this value, if the variant exists". */
#include "graph/match.h"
#include "resolver/solver.h"
#include "shim/line.h"

static bool is_bool(const struct slot *slot)
{
    return slot->variant && slot->variant->defs.at[0].kind == VARIANT_BOOL;
}

struct slot *slot_find(const struct pkg *p, const char *name)
{
    EACH (slot, p->slots)
        if (str_eq(slot->name, name))
            return slot;
    EACH (slot, p->flags)
        if (str_eq(slot->name, name))
            return slot;
    return NULL;
}

static struct option *option_find(const struct slot *slot, const char *value)
{
    EACH (option, slot->options)
        if (str_eq(option->value, value))
            return option;
    return NULL;
}

static void add_options(struct solver *s, struct slot *slot, strs values)
{
    EACH (value, values)
        if (!option_find(slot, *value))
            PUSH(s->arena, slot->options, {.value = *value, .on = new_var(s)});
}

static bool has_free_text(const struct slot *slot)
{
    EACH (def, slot->variant->defs)
        if (def->free_text)
            return true;
    return false;
}

static void name_value(struct solver *s, struct pkg *p, const struct setting *setting)
{
    struct slot *slot = slot_find(p, setting->key);
    if (!setting->text)
        return;
    if (!slot && spec_is_flag_key(setting->key)) {
        PUSH(s->arena, p->flags, {.name = setting->key, .exists = LIT_TRUE});
        slot = &p->flags.at[p->flags.n - 1];
    }
    if (slot && !slot->variant) {
        add_options(s, slot, STRS(s->arena, setting->text));
        option_find(slot, setting->text)->words = setting->values;
    } else if (slot && has_free_text(slot) &&
               !(slot->variant->defs.at[0].kind == VARIANT_SET && str_eq(setting->text, "none"))) {
        add_options(s, slot, setting->values);
    }
}

struct own_terms {
    struct solver *solver;
    struct pkg *pkg;
};

static void name_own_values(void *context, const struct term *term, struct loc loc)
{
    const struct own_terms *own = context;
    (void)loc;
    EACH (setting, term->settings)
        if (recipe_is_subject(own->pkg->recipe, term) && !spec_is_flag_key(setting->key))
            name_value(own->solver, own->pkg, setting);
}

static void name_indexed_values(struct solver *s, struct pkg *p, const char *subject, bool any_free)
{
    struct arena *a = s->arena;
    facts named = repos_facts(a, s->problem->repos, FACT_NAMES, subject);
    EACH (fact, named) {
        const struct slot *slot = any_free ? slot_find(p, fact->key) : NULL;
        struct spec spec;
        struct diag ignored = {.arena = a};
        if ((spec_is_flag_key(fact->key) || (slot && slot->variant && has_free_text(slot))) &&
            spec_parse(a, str_fmt(a, "%s=%s", fact->key, spec_quote(a, fact->value)), &spec,
                       &ignored))
            name_value(s, p, spec.terms.at[0].settings.at);
    }
}

/* Free text and flags take only the values that some constraint names. */
static void name_values(struct solver *s, struct pkg *p)
{
    bool any_free = false;
    EACH (slot, p->slots)
        any_free |= has_free_text(slot);
    struct spec terms = terms_about(s, p, true);
    EACH (term, terms.terms)
        EACH (setting, term->settings) {
            name_value(s, p, setting);
            struct slot *slot = slot_find(p, setting->key);
            if (slot && (!setting->propagate || str_eq(term->name, p->name)))
                slot->stated = true;
        }
    if (any_free)
        recipe_each_term(p->recipe, name_own_values, &(struct own_terms){s, p});
    name_indexed_values(s, p, p->name, any_free);
    EACH (rule, p->recipe->provides)
        if (any_free)
            name_indexed_values(s, p, provided_term(rule)->name, any_free);
}

void declare_variants(struct solver *s, struct pkg *p)
{
    EACH (variant, p->recipe->variants) {
        struct slot slot = {.name = variant->name, .variant = variant, .unnamed = LIT_FALSE};
        bool always = false;
        EACH (def, variant->defs) {
            always |= !def->when.n;
            add_options(s, &slot,
                        def->kind == VARIANT_BOOL ? STRS(s->arena, "true")
                        : def->free_text          ? def->defaults
                                                  : def->values);
        }
        slot.exists = always ? LIT_TRUE : new_var(s);
        PUSH(s->arena, p->slots, slot);
    }
    name_values(s, p);
}

static void encode_values(struct solver *s, struct pkg *p, struct slot *slot, size_t index)
{
    const struct variant_def *def = &slot->variant->defs.at[index];
    lit counts = slot->def_counts[index];
    if (def->kind == VARIANT_BOOL || (def->kind == VARIANT_SET && slot->variant->defs.n == 1))
        return;
    uint32_t tag = origin_add(s, (struct origin){ORIGIN_VARIANT_VALUES, p, NULL, slot});
    lits legal = {0};
    EACH (option, slot->options) {
        if (def->free_text || slot->variant->defs.n == 1 || strs_has(def->values, option->value))
            PUSH(s->arena, legal, option->on);
        else
            CLAUSE(s, tag, NOT(counts), NOT(option->on));
    }
    if (def->kind == VARIANT_SET)
        return;
    if (def->free_text) {
        slot->unnamed = slot->unnamed == LIT_FALSE ? new_var(s) : slot->unnamed;
        PUSH(s->arena, legal, slot->unnamed);
    }
    logic_at_most_one(&s->logic, slot->variant->defs.n == 1 ? LIT_TRUE : counts, legal, tag);
    logic_at_least_one(&s->logic, logic_both(&s->logic, p->built, counts), legal, tag);
}

void encode_variants(struct solver *s, struct pkg *p)
{
    EACH (slot, p->slots) {
        size_t n = slot->variant->defs.n;
        lit later = LIT_FALSE;
        lits holds = {0};
        slot->def_counts = NEW_N(s->arena, lit, n);
        for (size_t i = n; i-- > 0;) {
            lit when = cond_lit(s, p, slot->variant->defs.at[i].when);
            slot->def_counts[i] = logic_both(&s->logic, when, NOT(later));
            later = i ? logic_either(&s->logic, later, when) : later;
            PUSH(s->arena, holds, when);
            encode_values(s, p, slot, i);
        }
        if (slot->exists != LIT_TRUE)
            logic_define_or(&s->logic, slot->exists, holds,
                            origin_add(s, (struct origin){ORIGIN_VARIANT_WHEN, p, NULL, slot}));
    }
}

const struct variant_def *slot_def(const struct solver *s, const struct slot *slot)
{
    for (size_t i = slot->variant->defs.n; i-- > 0;)
        if (!is_false(s, slot->def_counts[i]))
            return &slot->variant->defs.at[i];
    return NULL;
}

lit default_lit(const struct variant_def *def, const struct option *option)
{
    return strs_has(def->defaults, option->value) ? option->on : NOT(option->on);
}

static lit flag_lit(struct solver *s, const struct slot *slot, const struct setting *setting)
{
    lits fitting = {0};
    EACH (option, slot->options)
        if (words_contain(option->words, setting->values))
            PUSH(s->arena, fitting, option->on);
    return logic_or(&s->logic, fitting);
}

static bool may_be_set(const struct slot *slot)
{
    EACH (def, slot->variant->defs)
        if (def->kind == VARIANT_SET)
            return true;
    return false;
}

lit setting_lit(struct solver *s, const struct pkg *p, const struct setting *setting)
{
    const struct slot *slot = slot_find(p, setting->key);
    if (!slot)
        return spec_is_flag_key(setting->key) ? LIT_FALSE : platform_lit(s, p, setting);
    if (is_bool(slot)) {
        lit on = slot->options.at[0].on;
        return setting->truth
                   ? logic_both(&s->logic, slot->exists, setting->truth == TRUTH_ON ? on : NOT(on))
                   : LIT_FALSE;
    }
    if (!setting->text)
        return LIT_FALSE;
    if (!slot->variant)
        return flag_lit(s, slot, setting);
    lits all = {0};
    PUSH(s->arena, all, slot->exists);
    if (str_eq(setting->text, "none") && may_be_set(slot)) {
        EACH (option, slot->options)
            PUSH(s->arena, all, NOT(option->on));
        return logic_and(&s->logic, all);
    }
    EACH (value, setting->values) {
        const struct option *option = option_find(slot, *value);
        PUSH(s->arena, all, option ? option->on : LIT_FALSE);
    }
    return logic_and(&s->logic, all);
}
