#include "cli/output.h"
#include "cli/session.h"
#include "util/fs.h"
#include "util/url.h"

struct page {
    struct arena *arena;
    const struct repos *repos;
    const struct recipe *recipe;
};

/* Only a recipe that extends another has lines from more than one. */
static bool shows_origins(const struct page *p)
{
    return p->recipe && p->recipe->dirs.n > 1;
}

static void add_item(const struct page *p, json_t *list, json_t *item, cond when, struct loc loc)
{
    json_put(item, "when", when.n ? cond_text(p->arena, when, NULL) : NULL);
    if (shows_origins(p)) {
        json_put(item, "file", loc.file);
        json_object_set_new(item, "line", json_integer(loc.line));
    }
    json_array_append_new(list, item);
}

static json_t *versions_json(const struct page *p)
{
    json_t *list = json_array();
    for (size_t i = p->recipe->releases.n; i-- > 0;) {
        const struct release *r = &p->recipe->releases.at[i];
        add_item(p, list,
                 json_pack("{s:s, s:b, s:b, s:b}", "version", r->version.text, "preferred",
                           r->preferred, "deprecated", r->deprecated, "branch", r->branch),
                 (cond){0}, r->loc);
    }
    return list;
}

static json_t *variants_json(const struct page *p)
{
    json_t *list = json_array();
    EACH (variant, p->recipe->variants)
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
            add_item(p, list, item, def->when, def->loc);
        }
    return list;
}

static json_t *depends_json(const struct page *p)
{
    struct arena *a = p->arena;
    json_t *list = json_array();
    EACH (dep, p->recipe->depends) {
        json_t *item = json_object();
        json_put(item, "spec", spec_text(a, &dep->spec));
        json_object_set_new(item, "type", json_texts(dep_type_names(a, dep->types)));
        add_item(p, list, item, dep->when, dep->loc);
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

static json_t *rules_json(const struct page *p, rules all)
{
    json_t *list = json_array();
    EACH (rule, all) {
        json_t *item = json_object();
        json_put(item, "spec", rule_text(p->arena, rule));
        json_put(item, "message", rule->message);
        add_item(p, list, item, rule->when, rule->loc);
    }
    return list;
}

/* Those of single archives, and then the recipe's own. `versions` gets each one's, or NULL. */
static patches all_patches(const struct page *p, strs *versions)
{
    patches all = {0};
    EACH (release, p->recipe->releases)
        EACH (archive, release->archives)
            EACH (patch, archive->patches) {
                bool again = false;
                for (size_t i = 0; i < all.n; i++)
                    again |= versions->at[i] == release->version.text &&
                             str_eq(all.at[i].file, patch->file);
                if (again)
                    continue;
                PUSH(p->arena, all, *patch);
                PUSH(p->arena, *versions, release->version.text);
            }
    EACH (patch, p->recipe->patches) {
        PUSH(p->arena, all, *patch);
        PUSH(p->arena, *versions, NULL);
    }
    return all;
}

static json_t *patches_json(const struct page *p)
{
    json_t *list = json_array();
    strs versions = {0};
    patches all = all_patches(p, &versions);
    for (size_t i = 0; i < all.n; i++) {
        json_t *item = json_pack("{s:o, s:o}", "patch", json_text(all.at[i].file), "fixes",
                                 json_texts(all.at[i].fixes));
        json_put(item, "version", versions.at[i]);
        add_item(p, list, item, all.at[i].when, all.at[i].loc);
    }
    return list;
}

static const char *resource_text(struct arena *a, const struct resource *resource)
{
    const struct archive *archive = &resource->archive;
    return url_for_display(a, archive->urls.n ? archive->urls.at[0]
                                              : str_or(archive->git, archive->sha256));
}

/* Of one that was imported; else NULL. */
static const char *ranges_text(struct arena *a, const struct advisory *advisory)
{
    strs texts = {0};
    EACH (each, advisory->ranges) {
        strs ends = {0};
        if (each->low.text)
            PUSH(a, ends,
                 str_fmt(a, "%s %s", each->excludes_low ? "after" : "from", each->low.text));
        if (each->high.text)
            PUSH(a, ends,
                 str_fmt(a, "%s %s", each->excludes_high ? "before" : "up to", each->high.text));
        PUSH(a, texts,
             !ends.n                                   ? "any version"
             : str_eq(each->low.text, each->high.text) ? each->low.text
                                                       : strs_join(a, ends, " "));
    }
    return texts.n ? strs_join(a, texts, ", ") : NULL;
}

static const char *advisory_text(struct arena *a, const struct advisory *advisory)
{
    const char *ranges = ranges_text(a, advisory);
    return ranges ? str_fmt(a, "(%s) %s", ranges, str_or(advisory->summary, ""))
                  : advisory->summary;
}

static json_t *advisory_json(struct arena *a, const struct advisory *advisory)
{
    json_t *object = json_pack("{s:o, s:o, s:o}", "id", json_text(advisory->id), "summary",
                               json_text(advisory->summary), "url", json_text(advisory->url));
    json_put(object, "severity", advisory->severity);
    json_put(object, "versions", ranges_text(a, advisory));
    return object;
}

static void put_more_lists(const struct page *p, json_t *object)
{
    struct arena *a = p->arena;
    json_t *resources = json_array(), *advisories = json_array(), *aliases = json_array();
    EACH (each, p->recipe->resources)
        add_item(p, resources,
                 json_pack("{s:o, s:o}", "source", json_text(resource_text(a, each)), "into",
                           json_text(each->into)),
                 each->when, each->loc);
    EACH (each, p->recipe->advisories)
        add_item(p, advisories, advisory_json(a, each), each->when, each->loc);
    EACH (each, p->recipe->aliases)
        add_item(p, aliases,
                 json_pack("{s:o, s:o}", "spec", json_text(setting_text(a, &each->setting)),
                           "means", json_text(each->has_equal ? spec_text(a, &each->means) : NULL)),
                 (cond){0}, each->loc);
    json_object_set_new(object, "patches", patches_json(p));
    json_object_set_new(object, "resources", resources);
    json_object_set_new(object, "advisories", advisories);
    json_object_set_new(object, "aliases", aliases);
}

static strs extended_files(const struct page *p)
{
    strs paths = {0};
    for (size_t i = 1; i < p->recipe->dirs.n; i++)
        PUSH(p->arena, paths, path_join(p->arena, p->recipe->dirs.at[i], RECIPE_FILE));
    return paths;
}

static json_t *recipe_json(const struct page *p)
{
    const struct recipe *recipe = p->recipe;
    json_t *object = json_object();
    json_put(object, "name", recipe->name);
    json_put(object, "summary", recipe->summary);
    json_put(object, "description", recipe->description);
    json_put(object, "homepage", recipe->homepage);
    json_object_set_new(object, "license", json_texts(recipe->licenses));
    json_put(object, "recipe", recipe->path);
    json_object_set_new(object, "extends", json_texts(extended_files(p)));
    json_put(object, "build_system",
             recipe->build.system ? BUILD_SYSTEMS[recipe->build.system].name : NULL);
    json_object_set_new(object, "detected_on_host", json_boolean(recipe->detect.given));
    json_object_set_new(object, "versions", versions_json(p));
    json_object_set_new(object, "variants", variants_json(p));
    json_object_set_new(object, "depends", depends_json(p));
    json_object_set_new(object, "provides", rules_json(p, recipe->provides));
    json_object_set_new(object, "conflicts", rules_json(p, recipe->conflicts));
    json_object_set_new(object, "requires", rules_json(p, recipe->requirements));
    put_more_lists(p, object);
    return object;
}

/* Those of one of the recipe's files. */
static void print_versions(const struct page *p, const char *path)
{
    enum { WIDTH = 78 };
    struct arena *a = p->arena;
    size_t column = 0;
    for (size_t i = p->recipe->releases.n; i-- > 0;) {
        const struct release *r = &p->recipe->releases.at[i];
        if (shows_origins(p) && !str_eq(r->loc.file, path))
            continue;
        if (!column) {
            printf("\n%s",
                   styled(a, stdout, STYLE_BOLD,
                          shows_origins(p) ? str_fmt(a, "Versions from %s:", path) : "Versions:"));
            column = WIDTH;
        }
        const char *text = str_fmt(a, "%s%s%s", r->version.text, r->preferred ? " (preferred)" : "",
                                   r->deprecated ? " (deprecated)" : "");
        column += 2 + strlen(text);
        printf("%s  %s", column > WIDTH ? "\n" : "", text);
        column = column > WIDTH ? 2 + strlen(text) : column;
    }
    fputs(column ? "\n" : "", stdout);
}

static void print_row(const struct page *p, const char *first, strs rest, cond when, struct loc loc)
{
    enum { MARGIN = 27 };
    struct arena *a = p->arena;
    size_t width = terminal_width(stdout);
    if (when.n)
        PUSH(a, rest, str_fmt(a, "when %s", cond_text(a, when, NULL)));
    if (shows_origins(p))
        PUSH(a, rest, repos_place(a, p->repos, loc));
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

static void print_variant(const struct page *p, const char *name, const struct variant_def *def)
{
    struct arena *a = p->arena;
    struct setting usual = choice_setting(a, &(struct choice){name, def->kind, def->defaults});
    strs rest = STRS(a, def->description);
    if (def->kind != VARIANT_BOOL)
        PUSH(a, rest,
             def->free_text ? "any text"
                            : str_fmt(a, "%s of %s", def->kind == VARIANT_SET ? "any" : "one",
                                      strs_join(a, def->values, ", ")));
    if (def->sticky)
        PUSH(a, rest, "sticky");
    print_row(p, setting_text(a, &usual), rest, def->when, def->loc);
}

static void print_rules(const struct page *p, const char *heading, rules all)
{
    struct arena *a = p->arena;
    print_heading(a, all.n, heading);
    EACH (rule, all)
        print_row(p, rule_text(a, rule), STRS(a, rule->message), rule->when, rule->loc);
}

static void print_patches(const struct page *p)
{
    struct arena *a = p->arena;
    strs versions = {0};
    patches all = all_patches(p, &versions);
    print_heading(a, all.n, "Patches:");
    for (size_t i = 0; i < all.n; i++) {
        strs rest =
            STRS(a, versions.at[i] ? str_fmt(a, "for an archive of %s", versions.at[i]) : NULL);
        EACH (id, all.at[i].fixes)
            PUSH(a, rest, str_fmt(a, "fixes %s", *id));
        print_row(p, all.at[i].file, rest, all.at[i].when, all.at[i].loc);
    }
}

/* Those that change nothing, or have no equal, are left to the JSON. */
static void print_aliases(const struct page *p)
{
    struct arena *a = p->arena;
    bool first = true;
    EACH (alias, p->recipe->aliases) {
        if (!alias->means.terms.n)
            continue;
        print_heading(a, first, "Other spellings:");
        print_row(p, setting_text(a, &alias->setting), STRS(a, spec_text(a, &alias->means)),
                  (cond){0}, alias->loc);
        first = false;
    }
}

static void print_more_lists(const struct page *p)
{
    struct arena *a = p->arena;
    print_patches(p);
    print_heading(a, p->recipe->resources.n, "Resources:");
    EACH (each, p->recipe->resources)
        print_row(p, each->into, STRS(a, resource_text(a, each)), each->when, each->loc);
    print_heading(a, p->recipe->advisories.n, "Advisories:");
    EACH (each, p->recipe->advisories)
        print_row(p, each->id, STRS(a, advisory_text(a, each)), each->when, each->loc);
    print_aliases(p);
}

static void print_recipe(const struct page *p)
{
    struct arena *a = p->arena;
    const struct recipe *recipe = p->recipe;
    strs bases = extended_files(p);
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
    EACH (path, bases)
        printf("  Extends:  %s\n", *path);
    if (recipe->detect.given)
        printf("  The host's copy is used if there is one%s%s.\n", advice ? ":\n  " : "",
               wrapped(a, str_or(advice, ""), 2, 2, width));
    print_versions(p, recipe->path);
    EACH (path, bases)
        print_versions(p, *path);
    print_heading(a, recipe->variants.n, "Variants, with their defaults:");
    EACH (variant, recipe->variants)
        EACH (def, variant->defs)
            print_variant(p, variant->name, def);
    print_heading(a, recipe->depends.n, "Dependencies:");
    EACH (dep, recipe->depends)
        print_row(p, spec_text(a, &dep->spec),
                  STRS(a, strs_join(a, dep_type_names(a, dep->types), ", ")), dep->when, dep->loc);
    print_rules(p, "Provides:", recipe->provides);
    print_rules(p, "Conflicts:", recipe->conflicts);
    print_rules(p, "Requires:", recipe->requirements);
    print_more_lists(p);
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
            print_row(&(struct page){.arena = a}, spec, STRS(a, external->prefix), (cond){0},
                      NO_LOC);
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
        if (package->externals.n)
            return print_declared(s, package);
    }
    if (!repos_need(&s->repos, name, &recipe, s->diag))
        return false;
    const struct page page = {a, &s->repos, recipe};
    if (given(s, OPT_JSON))
        return print_json(a, recipe_json(&page));
    print_recipe(&page);
    return true;
}

const struct command CMD_INFO = {
    .name = "info",
    .arguments = "NAME",
    .summary = "Show a package's versions, variants and dependencies",
    .details =
        "For a virtual, it shows the providers. For a recipe that extends another, each line names its file.",
    .examples = "info ucx",
    .options = OPT(JSON),
    .least = 1,
    .most = 1,
    .needs = NEEDS_RECIPES,
    .run = run,
};
