#include "cli/output.h"
#include "cli/session.h"

static void put_when(struct arena *a, json_t *object, cond when)
{
    json_put(object, "when", when.n ? cond_text(a, when, NULL) : NULL);
}

static json_t *versions_json(const struct recipe *recipe)
{
    json_t *list = json_array();
    for (size_t i = recipe->releases.n; i-- > 0;) {
        const struct release *r = &recipe->releases.at[i];
        json_array_append_new(list, json_pack("{s:s, s:b, s:b, s:b}", "version", r->version.text,
                                              "preferred", r->preferred, "deprecated",
                                              r->deprecated, "branch", r->branch));
    }
    return list;
}

static json_t *variants_json(struct arena *a, const struct recipe *recipe)
{
    json_t *list = json_array();
    EACH (variant, recipe->variants)
        EACH (def, variant->defs) {
            json_t *item = json_pack("{s:s}", "name", variant->name);
            json_object_set_new(item, "default",
                                def->kind == VARIANT_BOOL
                                    ? json_boolean(strs_has(def->defaults, "true"))
                                : def->kind == VARIANT_SET ? json_texts(def->defaults)
                                                           : json_text(def->defaults.at[0]));
            if (def->kind != VARIANT_BOOL)
                json_object_set_new(item, "values",
                                    def->free_text ? json_text("any") : json_texts(def->values));
            json_object_set_new(item, "multi", json_boolean(def->kind == VARIANT_SET));
            json_object_set_new(item, "sticky", json_boolean(def->sticky));
            json_put(item, "description", def->description);
            put_when(a, item, def->when);
            json_array_append_new(list, item);
        }
    return list;
}

static json_t *depends_json(struct arena *a, const struct recipe *recipe)
{
    json_t *list = json_array();
    EACH (dep, recipe->depends) {
        json_t *item = json_object();
        json_put(item, "spec", spec_text(a, &dep->spec));
        json_object_set_new(item, "type", json_texts(dep_type_names(a, dep->types)));
        put_when(a, item, dep->when);
        json_array_append_new(list, item);
    }
    return list;
}

static const char *rule_text(struct arena *a, const struct rule *rule)
{
    strs specs = {0};
    EACH (spec, rule->specs)
        PUSH(a, specs, spec_text(a, spec));
    return strs_join(a, specs, rule->one_of ? " or else " : " or ");
}

static json_t *rules_json(struct arena *a, rules all)
{
    json_t *list = json_array();
    EACH (rule, all) {
        json_t *item = json_object();
        json_put(item, "spec", rule_text(a, rule));
        json_put(item, "message", rule->message);
        put_when(a, item, rule->when);
        json_array_append_new(list, item);
    }
    return list;
}

static json_t *recipe_json(struct arena *a, const struct recipe *recipe)
{
    json_t *object = json_object();
    json_put(object, "name", recipe->name);
    json_put(object, "summary", recipe->summary);
    json_put(object, "description", recipe->description);
    json_put(object, "homepage", recipe->homepage);
    json_object_set_new(object, "license", json_texts(recipe->licenses));
    json_put(object, "recipe", recipe->path);
    json_put(object, "build_system",
             recipe->build.system ? BUILD_SYSTEMS[recipe->build.system].name : NULL);
    json_object_set_new(object, "detected_on_host", json_boolean(recipe->detect.given));
    json_object_set_new(object, "versions", versions_json(recipe));
    json_object_set_new(object, "variants", variants_json(a, recipe));
    json_object_set_new(object, "depends", depends_json(a, recipe));
    json_object_set_new(object, "provides", rules_json(a, recipe->provides));
    json_object_set_new(object, "conflicts", rules_json(a, recipe->conflicts));
    json_object_set_new(object, "requires", rules_json(a, recipe->requirements));
    return object;
}

static void print_versions(struct arena *a, const struct recipe *recipe)
{
    enum { WIDTH = 78 };
    size_t column = WIDTH;
    if (recipe->releases.n)
        printf("\n%s", styled(a, stdout, STYLE_BOLD, "Versions:"));
    for (size_t i = recipe->releases.n; i-- > 0;) {
        const struct release *r = &recipe->releases.at[i];
        const char *text = str_fmt(a, "%s%s%s", r->version.text, r->preferred ? " (preferred)" : "",
                                   r->deprecated ? " (deprecated)" : "");
        column += 2 + strlen(text);
        printf("%s  %s", column > WIDTH ? "\n" : "", text);
        column = column > WIDTH ? 2 + strlen(text) : column;
    }
    fputs(recipe->releases.n ? "\n" : "", stdout);
}

static void print_row(struct arena *a, const char *first, strs rest, cond when)
{
    enum { MARGIN = 27 };
    size_t width = terminal_width(stdout);
    if (when.n)
        PUSH(a, rest, str_fmt(a, "when %s", cond_text(a, when, NULL)));
    const char *text = wrapped(a, strs_join(a, rest, "; "), MARGIN, MARGIN, width);
    if (!rest.n)
        printf("  %s\n", first);
    else if (strlen(first) > MARGIN - 3)
        printf("  %s\n%*s%s\n", first, MARGIN, "", text);
    else
        printf("  %-*s %s\n", MARGIN - 3, first, text);
}

static void print_heading(struct arena *a, size_t rows, const char *text)
{
    if (rows)
        printf("\n%s\n", styled(a, stdout, STYLE_BOLD, text));
}

static void print_variant(struct arena *a, const char *name, const struct variant_def *def)
{
    struct setting usual = choice_setting(a, &(struct choice){name, def->kind, def->defaults});
    strs rest = STRS(a, def->description);
    if (def->kind != VARIANT_BOOL)
        PUSH(a, rest,
             def->free_text ? "any text"
                            : str_fmt(a, "%s of %s", def->kind == VARIANT_SET ? "any" : "one",
                                      strs_join(a, def->values, ", ")));
    if (def->sticky)
        PUSH(a, rest, "sticky");
    print_row(a, setting_text(a, &usual), rest, def->when);
}

static void print_rules(struct arena *a, const char *heading, rules all)
{
    print_heading(a, all.n, heading);
    EACH (rule, all)
        print_row(a, rule_text(a, rule), STRS(a, rule->message), rule->when);
}

static void print_recipe(struct arena *a, const struct recipe *recipe)
{
    size_t width = terminal_width(stdout);
    const char *advice = recipe_system_advice(a, recipe);
    printf("%s%s%s\n", styled(a, stdout, STYLE_BOLD, recipe->name), recipe->summary ? ": " : "",
           wrapped(a, str_or(recipe->summary, ""), strlen(recipe->name) + 2, 2, width));
    if (recipe->description)
        puts(wrapped(a, str_trim(a, recipe->description), 0, 0, width));
    if (recipe->homepage)
        printf("  Homepage: %s\n", recipe->homepage);
    if (recipe->licenses.n)
        printf("  License:  %s\n", strs_join(a, recipe->licenses, ", "));
    printf("  Recipe:   %s\n", recipe->path);
    if (recipe->detect.given)
        printf("  The host's copy is used if there is one%s%s.\n", advice ? ":\n  " : "",
               wrapped(a, str_or(advice, ""), 2, 2, width));
    print_versions(a, recipe);
    print_heading(a, recipe->variants.n, "Variants, with their defaults:");
    EACH (variant, recipe->variants)
        EACH (def, variant->defs)
            print_variant(a, variant->name, def);
    print_heading(a, recipe->depends.n, "Dependencies:");
    EACH (dep, recipe->depends)
        print_row(a, spec_text(a, &dep->spec),
                  STRS(a, strs_join(a, dep_type_names(a, dep->types), ", ")), dep->when);
    print_rules(a, "Provides:", recipe->provides);
    print_rules(a, "Conflicts:", recipe->conflicts);
    print_rules(a, "Requires:", recipe->requirements);
}

static bool print_declared(struct session *s, const struct package_config *package)
{
    struct arena *a = s->arena;
    json_t *list = json_array();
    if (!given(s, OPT_JSON))
        printf("%s has no recipe. The configuration declares:\n", package->name);
    EACH (external, package->externals) {
        const char *spec = term_text(a, &external->term);
        json_t *item = json_object();
        json_put(item, "spec", spec);
        json_put(item, "prefix", external->prefix);
        json_array_append_new(list, item);
        if (!given(s, OPT_JSON))
            print_row(a, spec, STRS(a, external->prefix), (cond){0});
    }
    if (given(s, OPT_JSON))
        return print_json(a, json_pack("{s:s, s:o}", "name", package->name, "externals", list));
    json_decref(list);
    return true;
}

static bool run(struct session *s)
{
    struct arena *a = s->arena;
    const struct recipe *recipe;
    struct spec spec;
    bool changed;
    if (!session_spec(s, &spec))
        return false;
    const char *name = spec.terms.n == 1 && !spec.terms.at[0].repo ? spec.terms.at[0].name : NULL;
    name = str_or(name, s->call.words.at[0]);
    if (!repos_holder(&s->repos, name)) {
        if (!repos_refresh(&s->repos, &changed, s->diag))
            return false;
        strs providers = repos_providers(a, &s->repos, name);
        if (providers.n && given(s, OPT_JSON))
            return print_json(
                a, json_pack("{s:s, s:o}", "name", name, "providers", json_texts(providers)));
        if (providers.n)
            return printf("%s is a virtual package, provided by %s\n", name,
                          strs_phrase(a, providers, "and", providers.n)) > 0;
        const struct package_config *package = config_package(&s->config, name);
        if (package && package->externals.n)
            return print_declared(s, package);
    }
    if (!repos_need(&s->repos, name, &recipe, s->diag))
        return false;
    if (given(s, OPT_JSON))
        return print_json(a, recipe_json(a, recipe));
    print_recipe(a, recipe);
    return true;
}

const struct command CMD_INFO = {
    .name = "info",
    .arguments = "NAME",
    .summary = "Show a package's versions, variants and dependencies",
    .details = "For a virtual, it shows the providers.",
    .examples = "info ucx",
    .options = OPT(JSON),
    .least = 1,
    .most = 1,
    .needs = NEEDS_RECIPES,
    .run = run,
};
