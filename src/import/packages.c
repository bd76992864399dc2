/* What `packages` requires and prefers. */
#include "import/importer.h"

#define EXTERNAL_KEYS "externals paths modules"

/* In Spack 1.x a language is a virtual, whose provider is the compiler. */
static bool is_language(struct importer *im, const char *name)
{
    return strs_has(str_split(im->arena, LANGUAGE_NAMES, " "), name);
}

/* `lead` makes a spec of the text, as `@` does of a version. NULL if nothing is left. */
static const char *translate(struct importer *im, const struct yaml *node, const char *name,
                             const char *lead)
{
    struct arena *a = im->arena;
    const char *text = text_of(im, node);
    struct spec spec;
    if (!text)
        return NULL;
    if (is_language(im, name)) {
        lead = *text == '%' ? "" : str_fmt(a, "%%%s=", name);
        name = CONFIG_ALL;
    }
    if (!read_spack_spec(im, node, str_fmt(a, "%s%s", str_starts(text, lead) ? "" : lead, text),
                         &spec))
        return NULL;
    spec = fit_spec(im, node, &spec, name);
    return spec.terms.n ? spec_text(a, &spec) : NULL;
}

static void add(struct importer *im, const char *name, bool required, const char *spec)
{
    struct arena *a = im->arena;
    if (!spec)
        return;
    struct imported_package *package =
        package_called(im, is_language(im, name) ? CONFIG_ALL : name);
    strs *list = required ? &package->require : &package->prefer;
    const char *fortran = str_after(spec, "%fortran=");
    if (!fortran || !strs_has(*list, str_fmt(a, "%%%s", fortran)))
        strs_add_once(a, list, spec);
}

static void add_preferences(struct importer *im, const char *name, const struct yaml *list,
                            const char *lead)
{
    yaml_nodes items = items_of(im, list);
    EACH (item, items)
        add(im, name, false, translate(im, *item, name, lead));
}

/* A rule with one spec, or with a choice of them. */
static void add_rule(struct importer *im, const char *name, bool required, const struct yaml *map)
{
    const struct yaml *one_of = read_key(map, "one_of"), *any_of = read_key(map, "any_of");
    const struct yaml *list = one_of ? one_of : any_of ? any_of : read_key(map, "spec");
    if (read_key(map, "when") || !list) {
        leave_value(im, map, list ? "a requirement has no conditions here" : "it has no spec");
        return;
    }
    yaml_nodes alternatives = items_of(im, list);
    leave_other_keys(im, map, list->key->text);
    if (required && alternatives.n > 1)
        leave_value(im, list, "a requirement has no choices here; they are preferences, in order");
    EACH (each, alternatives)
        add(im, name, required && alternatives.n == 1, translate(im, *each, name, ""));
}

static void add_rules(struct importer *im, const char *name, bool required, const struct yaml *list)
{
    yaml_nodes items = items_of(im, list);
    EACH (item, items) {
        if ((*item)->kind == YAML_MAP)
            add_rule(im, name, required, *item);
        else
            add(im, name, required, translate(im, *item, name, ""));
    }
}

/* What is said of a provider beside its name becomes a preference of that package. */
static void add_providers(struct importer *im, const struct yaml *list)
{
    struct arena *a = im->arena;
    struct provider_order order = {.virtual = list->key->text};
    yaml_nodes items = items_of(im, list);
    if (!spec_is_name(order.virtual) || !repos_providers(a, im->host->repos, order.virtual).n) {
        leave_value(im, list, "no recipe provides it");
        return;
    }
    EACH (item, items) {
        struct spec spec;
        if (!text_of(im, *item) || !read_spack_spec(im, *item, (*item)->text, &spec))
            continue;
        const char *name = spec.terms.n ? spec.terms.at->name : NULL;
        if (!name || !is_provider(im, name, order.virtual)) {
            leave_out(im, *item, (*item)->text, "no recipe of that name provides %s",
                      order.virtual);
            continue;
        }
        strs_add_once(a, &order.names, name);
        spec.terms.at->name = NULL;
        spec = fit_spec(im, *item, &spec, name);
        add(im, name, false, spec.terms.n ? spec_text(a, &spec) : NULL);
    }
    if (order.names.n)
        PUSH(a, im->providers, order);
}

static void import_providers(struct importer *im, const struct yaml *map)
{
    strs languages = str_split(im->arena, LANGUAGE_NAMES, " ");
    yaml_nodes lists = values_of(im, map);
    EACH (language, languages)
        add_preferences(im, *language, read_key(map, *language), "");
    EACH (list, lists)
        if (!is_language(im, (*list)->key->text) && !says_nothing(*list))
            add_providers(im, *list);
}

/* Of a package that has no recipe, only the externals are of any use. */
static void leave_unknown(struct importer *im, const struct yaml *map)
{
    strs keys = {0}, external_keys = str_split(im->arena, EXTERNAL_KEYS, " ");
    yaml_nodes values = values_of(im, map);
    EACH (value, values)
        if (!says_nothing(*value) && !strs_has(external_keys, (*value)->key->text))
            PUSH(im->arena, keys, (*value)->key->text);
    if (keys.n)
        leave_out(im, map,
                  str_fmt(im->arena, "%s: %s", map->key->text, strs_join(im->arena, keys, ", ")),
                  "there is no recipe for %s", map->key->text);
}

static void import_package(struct importer *im, const struct yaml *map)
{
    const char *name = our_name(im, map->key->text);
    bool is_all = str_eq(name, CONFIG_ALL), language = is_language(im, name);
    if (!is_all && !language && !is_known(im, name)) {
        leave_unknown(im, map);
        return;
    }
    enum truth buildable = language ? TRUTH_NONE : truth_of(im, read_key(map, "buildable"));
    if (buildable)
        package_called(im, name)->buildable = buildable;
    add_rules(im, name, true, read_key(map, "require"));
    add_rules(im, name, false, read_key(map, "prefer"));
    if (language) {
        leave_other_keys(im, map, "require prefer " EXTERNAL_KEYS);
        return;
    }
    add_preferences(im, name, read_key(map, "version"), "@");
    add_preferences(im, name, read_key(map, "variants"), "");
    add_preferences(im, name, read_key(map, "compiler"), "%");
    add_preferences(im, name, read_key(map, "target"), "target=");

    if (is_all && read_key(map, "permissions"))
        leave_value(im, read_key(map, "permissions"),
                    "our `permissions` is a setting of the whole root");
    if (is_all)
        import_providers(im, read_key(map, "providers"));
    leave_other_keys(im, map,
                     str_fmt(im->arena,
                             "require prefer version variants compiler target buildable %s%s",
                             EXTERNAL_KEYS, is_all ? " providers permissions" : ""));
}

void import_packages(struct importer *im)
{
    yaml_nodes packages = values_of(im, read_key(im->sections, "packages"));
    EACH (package, packages)
        import_package(im, *package);
}
