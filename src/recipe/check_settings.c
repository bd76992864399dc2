/* Checking a spec's variants and values against a recipe, and guessing what a slip meant. */
#include "recipe/aliases.h"
#include "util/diag.h"

/* Where `text` runs on into one of the recipe's variants after one of `signs`, or NULL. */
static const char *run_on(struct arena *a, const struct recipe *recipe, const char *text,
                          const char *signs)
{
    for (const char *sign = text; *sign && (sign = strpbrk(sign + 1, signs));)
        if (recipe_variant(recipe, sign + 1) ||
            recipe_variant(recipe, str_ndup(a, sign + 1, strcspn(sign + 1, signs))))
            return sign;
    return NULL;
}

static bool unknown_variant(const struct recipe *recipe, const struct setting *s, struct diag *d)
{
    struct arena *a = d->arena;
    const char *dash = run_on(a, recipe, s->key, "-");
    diag_input(d, "%s has no variant `%s`", recipe->name, s->key);
    if (dash && !s->text)
        return diag_hint(d, "did you mean `%c%.*s%s`? A `-` turns a variant off only after a space",
                         s->truth == TRUTH_ON ? '+' : '~', (int)(dash - s->key), s->key,
                         str_replace_chars(a, dash, "-", "~"));
    EACH (variant, recipe->variants)
        EACH (def, variant->defs)
            if (s->truth == TRUTH_ON && strs_has(def->values, s->key))
                return diag_hint(d, "did you mean `%s=%s`?", variant->name, s->key);
    if (str_eq(s->key, "version") && s->text)
        return diag_hint(d, "did you mean `%s@%s`?", recipe->name, s->text);
    if (str_eq(s->key, "arch") && s->text)
        return diag_hint(d, "did you mean `target=%s`?", s->text);
    if ((str_eq(s->key, "patches") || str_eq(s->key, "build_system")) && s->text)
        return diag_hint(d, "the recipe decides that, so leave it out");
    strs names = recipe_variant_names(a, recipe), all = {0};
    strs_extend(a, &all, names);
    EACH (alias, recipe->aliases)
        if (alias->has_equal)
            strs_add_once(a, &all, alias->setting.key);
    return diag_suggest(d, s->key, suggest_nearest(a, s->key, all).n ? all : names, "its variants");
}

static bool check_value(const struct recipe *recipe, const struct variant *variant,
                        const struct setting *s, const char *value, struct diag *d)
{
    strs known = {0};
    bool free_text = false;
    EACH (def, variant->defs) {
        if (strs_has(def->values, value) || strs_has(def->defaults, value) ||
            (def->kind == VARIANT_SET && str_eq(s->text, "none")))
            return true;
        free_text |= def->free_text;
        EACH (each, def->values)
            strs_add_once(d->arena, &known, *each);
    }
    const char *sign = run_on(d->arena, recipe, value, "+~");
    if (free_text && !sign)
        return true;
    diag_input(d, "`%s` is not a value of %s's variant `%s`", value, recipe->name, variant->name);
    if (sign)
        return diag_hint(d, "did you mean `%s%s %s=%.*s`? A value runs on to the next space",
                         recipe->name, sign, s->key, (int)(sign - value), value);
    return diag_suggest(d, value, known, "its values");
}

static bool check_setting(const struct recipe *recipe, const struct setting *s, struct diag *d)
{
    const struct variant *variant = recipe_variant(recipe, s->key);
    if (!variant)
        return (s->text && recipe_is_builtin_key(s->key)) || unknown_variant(recipe, s, d);
    unsigned kinds = 0;
    EACH (def, variant->defs)
        kinds |= 1U << def->kind;
    if (kinds & (1U << VARIANT_BOOL)) {
        if (s->truth)
            return true;
        diag_input(d, "%s's variant `%s` is on or off, not `%s`", recipe->name, s->key, s->text);
        return diag_hint(d, "write +%s or ~%s", s->key, s->key);
    }
    if (!s->text) {
        strs values = variant->defs.at[0].values;
        diag_input(d, "%s's variant `%s` takes a value", recipe->name, s->key);
        return diag_hint(d, "write %s=%s", s->key,
                         values.n ? strs_phrase(d->arena, values, "or", 12) : "VALUE");
    }
    if (s->values.n > 1 && !(kinds & (1U << VARIANT_SET)))
        return diag_input(d, "%s's variant `%s` takes one value, not `%s`", recipe->name, s->key,
                          s->text);
    EACH (value, s->values)
        if (!check_value(recipe, variant, s, *value, d))
            return false;
    return true;
}

bool recipe_takes_setting(struct arena *a, const struct recipe *recipe,
                          const struct setting *setting)
{
    return check_setting(recipe, setting, &(struct diag){.arena = a});
}

static bool is_refused(struct arena *a, const struct recipe *recipe, const struct setting *setting)
{
    /* A propagated variant may be meant for dependencies alone. */
    return !(setting->propagate && !recipe_variant(recipe, setting->key)) &&
           !recipe_takes_setting(a, recipe, setting);
}

static bool explain(const struct recipe *recipe, const struct term *term,
                    const struct setting *setting, struct diag *d)
{
    if (aliases_explain(recipe, term, setting, d))
        return false;
    return check_setting(recipe, setting, d);
}

static const char *with_hint(const struct diag *d)
{
    return d->hints.n ? str_fmt(d->arena, "%s: %s", d->message, d->hints.at[0]) : d->message;
}

/* A spec pasted from elsewhere may need several changes, and then each gets a line. */
bool recipe_check_settings(const struct recipe *recipe, const struct term *term, struct diag *d)
{
    struct term refused = {0};
    EACH (setting, term->settings)
        if (is_refused(d->arena, recipe, setting))
            PUSH(d->arena, refused.settings, *setting);
    if (refused.settings.n < 2)
        return !refused.settings.n || explain(recipe, term, refused.settings.at, d);
    diag_input(d, "%s does not take `%s`", recipe->name, term_text(d->arena, &refused));
    EACH (setting, refused.settings) {
        struct diag one = {.arena = d->arena};
        explain(recipe, term, setting, &one);
        diag_note(d, "%s", with_hint(&one));
    }
    return false;
}
