#include "recipe/aliases.h"

static struct setting with_values(struct arena *a, struct setting setting, strs values)
{
    setting.values = values;
    setting.text = strs_join(a, values, spec_is_flag_key(setting.key) ? " " : ",");
    return setting;
}

/* `key=a,b` as `key=a` and `key=b`. */
static struct term one_value_each(struct arena *a, const struct setting *setting)
{
    struct term parts = {0};
    if (setting->values.n < 2 || spec_is_flag_key(setting->key))
        PUSH(a, parts.settings, *setting);
    else
        EACH (value, setting->values)
            PUSH(a, parts.settings, with_values(a, *setting, STRS(a, *value)));
    return parts;
}

static bool same_setting(const struct setting *x, const struct setting *y)
{
    return str_eq(x->key, y->key) && (x->truth ? x->truth == y->truth : str_eq(x->text, y->text));
}

/* The last that fits counts, so that a recipe that extends another can overrule it. */
static const struct alias *find_alias(const struct recipe *recipe, const struct setting *setting)
{
    const struct alias *exact = NULL, *any = NULL;
    EACH (alias, recipe->aliases) {
        if (same_setting(&alias->setting, setting))
            exact = alias;
        if (str_eq(alias->setting.key, setting->key) && str_eq(alias->setting.text, "*"))
            any = alias;
    }
    return exact ? exact : any;
}

/* Whether any of these versions may have the variant. */
static bool may_have(const struct recipe *recipe, version_set versions, const char *name)
{
    const struct variant *variant = recipe_variant(recipe, name);
    if (!variant)
        return true;
    EACH (def, variant->defs) {
        if (!def->when.n)
            return true;
        EACH (way, def->when) {
            bool fits = true;
            EACH (term, way->all.terms)
                if (!term->caret && recipe_is_subject(recipe, term))
                    fits = fits && versions_overlap(term->versions, versions);
            if (fits)
                return true;
        }
    }
    return false;
}

static bool takes_several(const struct recipe *recipe, const char *key)
{
    const struct variant *variant = recipe_variant(recipe, key);
    return variant ? variant->defs.at[0].kind == VARIANT_SET : spec_is_flag_key(key);
}

/* Adds a setting to the term. False if the term says otherwise already. */
static bool add_setting(struct arena *a, const struct recipe *recipe, struct term *term,
                        struct setting setting)
{
    struct setting *first = (struct setting *)term_setting(term, setting.key);
    if (!first)
        PUSH(a, term->settings, setting);
    if (!first || same_setting(first, &setting))
        return true;
    if (!takes_several(recipe, setting.key) || !first->text || !setting.text ||
        str_eq(first->text, "none") || str_eq(setting.text, "none"))
        return false;
    strs values = {0};
    strs_extend(a, &values, first->values);
    EACH (value, setting.values)
        strs_add_once(a, &values, *value);
    if (!spec_is_flag_key(setting.key))
        strs_sort(values);
    *first = with_values(a, *first, values);
    return true;
}

/* Adds all that `means` says to a spec that starts with the recipe's term, or else none of it. */
static bool add_meaning(struct arena *a, const struct recipe *recipe, struct spec *spec,
                        const struct spec *means, bool propagate)
{
    struct term own = spec->terms.at[0];
    memset(&own.settings, 0, sizeof own.settings);
    PUSH_ALL(a, own.settings, spec->terms.at[0].settings);
    EACH (term, means->terms) {
        if (term->caret)
            continue;
        if (!versions_intersect(a, own.versions, term->versions, &own.versions))
            return false;
        EACH (each, term->settings) {
            struct setting setting = *each;
            setting.propagate = propagate;
            if (setting.truth == TRUTH_OFF && !may_have(recipe, own.versions, setting.key))
                continue;
            if (!add_setting(a, recipe, &own, setting))
                return false;
        }
    }
    spec->terms.at[0] = own;
    EACH (term, means->terms)
        if (term->caret)
            PUSH(a, spec->terms, *term);
    return true;
}

/* What the alias replaces is off, unless the term speaks of it. */
static void turn_off_replaced(struct arena *a, const struct recipe *recipe, struct term *term,
                              const struct alias *alias)
{
    EACH (name, alias->replaces)
        if (!term_setting(term, *name) && may_have(recipe, term->versions, *name))
            PUSH(a, term->settings, {.key = *name, .truth = TRUTH_OFF, .implied = true});
}

/* Puts one value back, beside the others that its key had. */
static void put_back(struct arena *a, struct term *term, const struct setting *part)
{
    struct setting *first = (struct setting *)term_setting(term, part->key);
    if (!first || !first->text || !part->text) {
        PUSH(a, term->settings, *part);
        return;
    }
    strs values = {0};
    strs_extend(a, &values, first->values);
    strs_extend(a, &values, part->values);
    strs_sort(values);
    *first = with_values(a, *first, values);
}

static bool has_alias_key(const struct recipe *recipe, const char *key)
{
    EACH (alias, recipe->aliases)
        if (str_eq(alias->setting.key, key))
            return true;
    return false;
}

/* Whether an alias applies only where a spec names this package. A setting for every package, as
 * `cuda_arch==80` is, has to reach the others as it stands, and an alias for any value does not
 * give this package the variant. */
static bool is_only_for_named(const struct alias *alias)
{
    return str_eq(alias->setting.text, "*") || (!alias->means.terms.n && !alias->replaces.n);
}

/* Gives the term in the recipe's spelling, followed by any `^` that an alias adds. */
static struct spec apply_to_term(struct arena *a, const struct recipe *recipe,
                                 const struct term *term, bool for_all)
{
    struct term own = *term, foreign = {0};
    struct spec spec = {0};
    VEC(const struct alias *) used = {0};
    memset(&own.settings, 0, sizeof own.settings);
    EACH (setting, term->settings) {
        if (!has_alias_key(recipe, setting->key) || recipe_takes_setting(a, recipe, setting)) {
            PUSH(a, own.settings, *setting);
            continue;
        }
        struct term parts = one_value_each(a, setting);
        EACH (part, parts.settings) {
            if (recipe_takes_setting(a, recipe, part))
                put_back(a, &own, part);
            else
                PUSH(a, foreign.settings, *part);
        }
    }
    PUSH(a, spec.terms, own);
    EACH (part, foreign.settings) {
        const struct alias *alias = find_alias(recipe, part);
        if (alias && alias->has_equal &&
            !((for_all || part->propagate) && is_only_for_named(alias)) &&
            add_meaning(a, recipe, &spec, &alias->means, part->propagate))
            PUSH(a, used, alias);
        else
            put_back(a, spec.terms.at, part);
    }
    EACH (alias, used)
        turn_off_replaced(a, recipe, spec.terms.at, *alias);
    return spec;
}

static bool takes_all(struct arena *a, const struct recipe *recipe, const struct term *term)
{
    return recipe_check_settings(recipe, term, &(struct diag){.arena = a});
}

/* The provider whose aliases apply to a virtual's term: the first that makes sense of all its
 * settings. The term's versions are the virtual's, so an alias that narrows them is of no use. */
static const struct recipe *provider_for(struct arena *a, struct repos *repos, const char *virtual,
                                         const struct term *term)
{
    const struct recipe *found = NULL;
    if (!repos_open_index(repos, &(struct diag){.arena = a}))
        return NULL;
    strs providers = repos_providers(a, repos, virtual);
    EACH (name, providers) {
        const struct recipe *recipe = repos_find_or_null(repos, *name);
        if (recipe && takes_all(a, recipe, term))
            return NULL;
        /* A vendor's copy is as it is, so its aliases accept what they cannot bring about. */
        if (!recipe || found || !recipe->releases.n)
            continue;
        const struct term *own = apply_to_term(a, recipe, term, false).terms.at;
        if (takes_all(a, recipe, own) &&
            str_eq(versions_text(a, own->versions), versions_text(a, term->versions)))
            found = recipe;
    }
    return found;
}

static struct spec apply(struct arena *a, struct repos *repos, const struct spec *spec,
                         const char *subject, bool for_all)
{
    struct spec result = {0};
    EACH (term, spec->terms) {
        const char *name = term->name || term->caret ? term->name : subject;
        const struct recipe *recipe = NULL;
        if (name && term->settings.n && !(recipe = repos_find_or_null(repos, name)))
            recipe = provider_for(a, repos, name, term);
        if (!recipe) {
            PUSH(a, result.terms, *term);
            continue;
        }
        struct spec own = apply_to_term(a, recipe, term, for_all);
        PUSH_ALL(a, result.terms, own.terms);
    }
    return result;
}

struct spec aliases_apply(struct arena *a, struct repos *repos, const struct spec *spec,
                          const char *subject)
{
    return apply(a, repos, spec, subject, false);
}

struct spec aliases_apply_for_all(struct arena *a, struct repos *repos, const struct spec *spec,
                                  const char *subject)
{
    return apply(a, repos, spec, subject, true);
}

spec_list aliases_apply_to_each(struct arena *a, struct repos *repos, spec_list specs)
{
    spec_list result = {0};
    struct map seen = {0};
    EACH (spec, specs) {
        struct spec own = aliases_apply(a, repos, spec, NULL);
        if (map_add(a, &seen, spec_text(a, &own)))
            PUSH(a, result, own);
    }
    return result;
}

static const char *alias_text(struct arena *a, const struct alias *alias)
{
    const char *text = setting_text(a, &alias->setting);
    return alias->means.terms.n ? str_fmt(a, "%s (%s)", text, spec_text(a, &alias->means)) : text;
}

static void hint_nearest(const struct recipe *recipe, const struct setting *part, struct diag *d)
{
    struct arena *a = d->arena;
    strs shown = {0};
    EACH (alias, recipe->aliases)
        if (alias->has_equal && str_eq(alias->setting.key, part->key)) {
            PUSH(a, shown, alias_text(a, alias));
        }
    if (shown.n)
        diag_hint(d, "the nearest %s %s", shown.n > 1 ? "are" : "is",
                  strs_phrase(a, shown, "and", 12));
    else
        diag_suggest(d, part->key, recipe_variant_names(a, recipe), "its variants");
}

static void explain_part(const struct recipe *recipe, const struct term *term,
                         const struct setting *part, struct diag *d)
{
    struct arena *a = d->arena;
    const char *text = setting_text(a, part);
    const struct alias *alias = find_alias(recipe, part);
    struct spec means = alias ? alias->means : (struct spec){0}, whole = {0};
    PUSH(a, whole.terms, *term);
    if (!alias || !alias->has_equal) {
        diag_input(d, "%s has no equal of `%s`", recipe->name, text);
        if (alias && alias->message)
            diag_hint(d, "%s", alias->message);
        else
            hint_nearest(recipe, part, d);
    } else if (!add_meaning(a, recipe, &whole, &means, false)) {
        diag_input(d, "%s's `%s` means `%s`, which the rest of `%s` contradicts", recipe->name,
                   text, spec_text(a, &means), term_text(a, term));
    } else {
        diag_input(d, "%s's `%s` is an alias, and only a request may use one", recipe->name, text);
        if (means.terms.n)
            diag_hint(d, "write `%s`", spec_text(a, &means));
        else
            diag_hint(d, "leave it out");
    }
}

bool aliases_explain(const struct recipe *recipe, const struct term *term,
                     const struct setting *setting, struct diag *d)
{
    struct term parts = one_value_each(d->arena, setting);
    EACH (part, parts.settings) {
        bool known = recipe_variant(recipe, part->key) ? find_alias(recipe, part) != NULL
                                                       : has_alias_key(recipe, part->key);
        if (known && !recipe_takes_setting(d->arena, recipe, part)) {
            explain_part(recipe, term, part, d);
            return true;
        }
    }
    return false;
}
