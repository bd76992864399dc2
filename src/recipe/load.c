/* Reads a recipe's top level, and the sections that the resolver uses. */
#include "recipe/load.h"

#include "util/fs.h"

#include <strings.h>

enum { MOST_NAMES = 1000 };

bool load_check_count(struct reader *r, const struct yaml *node, size_t count, const char *what)
{
    if (count > MOST_NAMES)
        read_fail(r, node, "more than the limit of %d %s", MOST_NAMES, what);
    return !r->failed;
}

struct spec load_named_spec(struct reader *r, const struct yaml *node)
{
    struct spec spec = load_spec(r, node);
    if (!spec.terms.n || !spec.terms.at[0].name || spec.terms.at[0].caret)
        read_fail(r, node, "this spec must start with a package's name");
    if (spec.terms.n > 1 && spec.terms.at[1].caret)
        read_fail(r, node,
                  "a recipe speaks only of its direct dependencies; give `^` its own item");
    if (spec.terms.n > 1)
        read_fail(r, node, "this spec names two packages; give each its own item");
    if (!r->failed && spec.terms.n && spec.terms.at[0].repo)
        read_fail(r, node, "a package's name has no dots; a version goes after `@`");
    return spec;
}

dependencies load_depends(struct reader *r, const struct yaml *list)
{
    dependencies depends = {0};
    items found = load_items(r, list, "spec type");
    EACH (item, found) {
        unsigned types = 0;
        yaml_nodes names = read_list(r, read_key(item->node, "type"));
        EACH (name, names)
            types |= 1U << read_choice(r, *name, DEP_TYPE_NAMES);
        yaml_nodes specs = read_list(r, load_shorthand(r, item, "spec"));
        EACH (node, specs)
            if (load_spend_cond(r, *node, item->when))
                PUSH(r->arena, depends,
                     {load_named_spec(r, *node), types ? types : DEP_BUILD | DEP_LINK, item->when,
                      specs.n > 1 ? (*node)->loc : item->node->loc, false});
    }
    return depends;
}

static struct rule start_rule(struct reader *r, const struct item *item)
{
    return (struct rule){.message = read_prose(r, read_key(item->node, "message")),
                         .when = item->when,
                         .loc = item->node->loc};
}

static rules load_rules(struct reader *r, const struct yaml *list, const char *keys, bool named)
{
    rules result = {0};
    items found = load_items(r, list, keys);
    EACH (item, found) {
        struct rule rule = start_rule(r, item);
        const struct yaml *node = load_shorthand(r, item, "spec");
        PUSH(r->arena, rule.specs, named ? load_named_spec(r, node) : load_spec(r, node));
        PUSH(r->arena, result, rule);
    }
    return result;
}

static rules load_requirements(struct reader *r, const struct yaml *list)
{
    rules result = {0};
    items found = load_items(r, list, "any_of one_of spec message");
    EACH (item, found) {
        struct rule rule = start_rule(r, item);
        const struct yaml *value = item->node;
        if (value->kind == YAML_MAP)
            rule.one_of = read_one_of(r, item->node, "any_of one_of spec", &value) == 1;
        yaml_nodes options = read_list(r, value);
        EACH (option, options)
            PUSH(r->arena, rule.specs, load_spec(r, *option));
        if (!options.n)
            read_fail(r, item->node, "this requirement lists no spec");
        PUSH(r->arena, result, rule);
    }
    return result;
}

static void load_defaults(struct reader *r, const struct yaml *map, struct variant_def *def)
{
    const struct yaml *node = read_key(map, "default");
    if (def->kind == VARIANT_BOOL) {
        PUSH(r->arena, def->defaults, read_bool(r, node, false) ? "true" : "false");
        return;
    }
    if (def->kind == VARIANT_SINGLE) {
        PUSH(r->arena, def->defaults, str_or(read_text(r, read_needed(r, map, "default")), ""));
    } else if (node && node->kind == YAML_TEXT) {
        if (!str_eq(node->text, "none"))
            def->defaults = str_split(r->arena, node->text, ", ");
    } else {
        def->defaults = read_texts(r, node);
    }
    if (!load_check_count(r, node, def->defaults.n, "values of a variant"))
        return;
    EACH (value, def->defaults)
        if (!def->free_text && !strs_has(def->values, *value) &&
            read_fail(r, node, "the default `%s` is not among the values", *value))
            diag_suggest(r->diag, *value, def->values, "values");
}

static struct variant_def load_variant_def(struct reader *r, const struct item *item)
{
    const struct yaml *map = item->node, *values = read_key(map, "values");
    struct variant_def def = {.when = item->when, .loc = map->loc};
    if (map->kind != YAML_MAP)
        read_fail(r, map, "a variant is a map, such as {default: true}");
    def.description = read_prose(r, read_key(map, "description"));
    def.sticky = read_bool(r, read_key(map, "sticky"), false);
    bool multi = read_bool(r, read_key(map, "multi"), false);
    def.kind = multi ? VARIANT_SET : values ? VARIANT_SINGLE : VARIANT_BOOL;
    def.free_text = values && str_eq(values->text, "any");
    if (multi && !values)
        read_fail(r, map, "a variant with `multi` needs `values`");
    strs listed = def.free_text ? (strs){0} : read_texts(r, values);
    if (!load_check_count(r, values, listed.n, "values of a variant"))
        return def;
    EACH (value, listed) {
        if (strchr(*value, ','))
            read_fail(r, values, "`%s` holds a comma; write the values as a list: [a, b]", *value);
        strs_add_once(r->arena, &def.values, *value);
    }
    load_defaults(r, map, &def);
    return def;
}

static void load_variants(struct reader *r, struct recipe *recipe, const struct yaml *map)
{
    yaml_nodes nodes = read_map(r, map);
    EACH (node, nodes) {
        struct variant variant = {.name = (*node)->key->text};
        if (!load_check_count(r, (*node)->key, recipe->variants.n + 1, "variants"))
            return;
        if (recipe_variant(recipe, variant.name))
            continue; /* the recipe's own stands over a shared one */
        if (!spec_is_name(variant.name))
            read_fail(r, (*node)->key, "a variant's name is made of letters, digits, `_` and `-`");
        items defs = load_items(r, *node, "default values multi sticky description");
        EACH (def, defs) {
            PUSH(r->arena, variant.defs, load_variant_def(r, def));
            if ((variant.defs.at[0].kind == VARIANT_BOOL) !=
                (variant.defs.at[variant.defs.n - 1].kind == VARIANT_BOOL))
                read_fail(r, def->node, "either every definition has `values`, or none has");
        }
        if (!defs.n)
            read_fail(r, *node, "a variant is a map, such as {default: true}");
        PUSH(r->arena, recipe->variants, variant);
    }
}

static void load_languages(struct reader *r, struct recipe *recipe, const struct yaml *list)
{
    items found = load_items(r, list, "language");
    recipe->languages_given = list;
    EACH (item, found) {
        const struct yaml *node = load_shorthand(r, item, "language");
        if (node && node->text && strcasecmp(node->text, "c++") == 0)
            read_fail(r, node, "C++ is written `cxx`");
        PUSH(r->arena, recipe->languages,
             {read_choice(r, node, LANGUAGE_NAMES), item->when, item->node->loc});
    }
}

static void load_advisories(struct reader *r, struct recipe *recipe, const struct yaml *list)
{
    items found = load_items(r, list, "id summary url severity");
    EACH (item, found) {
        const struct yaml *severity = read_key(item->node, "severity");
        read_choice(r, severity, SEVERITIES);
        PUSH(r->arena, recipe->advisories,
             {.id = str_or(read_text(r, load_shorthand(r, item, "id")), ""),
              .summary = read_prose(r, read_key(item->node, "summary")),
              .url = read_text(r, read_key(item->node, "url")),
              .when = item->when,
              .loc = item->node->loc,
              .severity = read_text(r, severity)});
    }
}

static void load_identity(struct reader *r, struct recipe *recipe, const struct yaml *document)
{
    recipe->name = str_or(read_text(r, read_key(document, "name")), "");
    recipe->summary = read_prose(r, read_key(document, "summary"));
    recipe->description = read_prose(r, read_key(document, "description"));
    recipe->homepage = read_text(r, read_key(document, "homepage"));
    recipe->category = read_prose(r, read_key(document, "category"));
    recipe->cpe = read_text(r, read_key(document, "cpe"));
    recipe->purl = read_text(r, read_key(document, "purl"));
    recipe->found_as = read_texts(r, read_key(document, "found_as"));
    recipe->licenses = read_texts(r, read_key(document, "license"));
}

static const char *load_package_names(struct reader *r, const struct yaml *node)
{
    return node ? strs_join(r->arena, read_texts(r, node), " ") : NULL;
}

static void load_small_maps(struct reader *r, struct recipe *recipe, const struct yaml *document)
{
    const struct yaml *env = read_key(document, "env"), *module = read_key(document, "module");
    const struct yaml *audit = read_key(document, "audit"),
                      *wrappers = read_key(document, "wrappers");
    const struct yaml *packages = read_key(document, "system_packages");
    read_keys(r, env, "run dependents");
    recipe->run_env = load_env(r, recipe, read_key(env, "run"));
    recipe->dependent_env = load_env(r, recipe, read_key(env, "dependents"));
    read_keys(r, module, "openhpc_variables");
    recipe->no_openhpc_variables = !read_bool(r, read_key(module, "openhpc_variables"), true);
    read_keys(r, audit, "loaded_at_run_time plugins dispatch unrecorded mentions opens_by_path");
    recipe->opens_by_path = read_bool(r, read_key(audit, "opens_by_path"), false);
    recipe->mentions = read_texts(r, read_key(audit, "mentions"));
    recipe->dispatch = read_texts(r, read_key(audit, "dispatch"));
    recipe->unrecorded = read_texts(r, read_key(audit, "unrecorded"));
    recipe->plugins = read_texts(r, read_key(audit, "plugins"));
    recipe->loaded_at_run_time = read_texts(r, read_key(audit, "loaded_at_run_time"));
    read_keys(r, wrappers, "programs run");
    if (wrappers) {
        recipe->wrappers = read_texts(r, read_needed(r, wrappers, "programs"));
        recipe->wrapper_call = read_text(r, read_needed(r, wrappers, "run"));
    }
    read_keys(r, packages, "debian rhel");
    recipe->debian_packages = load_package_names(r, read_key(packages, "debian"));
    recipe->rhel_packages = load_package_names(r, read_key(packages, "rhel"));
}

/* The sections that a shared part may have too. */
static void load_constraints(struct reader *r, struct recipe *recipe, const struct yaml *map)
{
    load_variants(r, recipe, read_key(map, "variants"));
    dependencies depends = load_depends(r, read_key(map, "depends"));
    if (!recipe->depends.n)
        recipe->depends = depends;
    else
        PUSH_ALL(r->arena, recipe->depends, depends);
    PUSH_ALL(r->arena, recipe->conflicts,
             load_rules(r, read_key(map, "conflicts"), "spec message", false));
    PUSH_ALL(r->arena, recipe->requirements, load_requirements(r, read_key(map, "requires")));
}

static bool always_depends_on(const struct recipe *recipe, const struct system_tool *tool)
{
    EACH (dep, recipe->depends)
        if (str_eq(dependency_term(dep)->name, tool->name) && !dep->when.n &&
            (dep->types & tool->types) == tool->types)
            return true;
    return false;
}

static void add_system_tools(struct reader *r, struct recipe *recipe, const struct yaml *system)
{
    const struct system_tool *tools = BUILD_SYSTEMS[recipe->build.system].tools;
    for (size_t i = 0; system && !r->failed && i < MOST_SYSTEM_TOOLS && tools[i].name; i++) {
        struct dependency dep = {.types = tools[i].types, .loc = system->loc};
        dep.implied = !(dep.types & DEP_RUN); /* an interpreter has to be in the record */
        PUSH(r->arena, dep.spec.terms, {.name = tools[i].name});
        if (!str_eq(tools[i].name, recipe->name) && !always_depends_on(recipe, &tools[i]))
            PUSH(r->arena, recipe->depends, dep);
    }
}

const char *load_shared_path(struct arena *a, strs dirs, const struct yaml *name,
                             const char *suffix)
{
    const char *own = path_dir(a, name->loc.file), *first = NULL;
    if (str_eq(path_base(own), INCLUDE_DIR)) /* one shared file names another */
        return str_fmt(a, "%s/%s%s", own, name->text, suffix);
    EACH (dir, dirs) {
        if (!first && !str_eq(*dir, own))
            continue;
        const char *path =
            str_fmt(a, "%s/" INCLUDE_DIR "/%s%s", path_dir(a, *dir), name->text, suffix);
        if (fs_exists(path))
            return path;
        first = str_or(first, path);
    }
    return str_or(first, "");
}

/* The path of a file that recipes share, or NULL if the recipe has named it already. */
static const char *load_shared(struct reader *r, struct recipe *recipe, const struct yaml *node,
                               const char *suffix)
{
    const char *name = str_or(read_text(r, node), "");
    const char *path = r->failed ? NULL : load_shared_path(r->arena, recipe->dirs, node, suffix);
    if (!path || strs_has(recipe->includes, path))
        return NULL;
    if (strchr(name, '/') || *name == '.' || !*name || !fs_exists(path))
        read_fail(r, node, "there is no file `%s%s` in %s/" INCLUDE_DIR, name, suffix,
                  path_dir(r->arena, path_dir(r->arena, node->loc.file)));
    PUSH(r->arena, recipe->includes, path);
    return r->failed ? NULL : path;
}

static void load_test_files(struct reader *r, struct recipe *recipe, const struct yaml *list)
{
    yaml_nodes nodes = read_list(r, list);
    EACH (node, nodes) {
        const char *path = load_shared(r, recipe, *node, "");
        if (path)
            PUSH(r->arena, recipe->test_files, path);
    }
}

/* A shared part may have these sections too. */
static void load_checks_and_tests(struct reader *r, struct recipe *recipe, const struct yaml *map)
{
    PUSH_ALL(r->arena, recipe->checks, load_checks(r, recipe, read_key(map, "checks"), false));
    PUSH_ALL(r->arena, recipe->tests, load_checks(r, recipe, read_key(map, "tests"), true));
    load_test_files(r, recipe, read_key(map, "test_files"));
}

static yaml_nodes load_includes(struct reader *r, struct recipe *recipe, const struct yaml *list)
{
    yaml_nodes nodes = read_list(r, list), parts = {0};
    EACH (node, nodes) {
        const char *path = load_shared(r, recipe, *node, ".yaml");
        const struct yaml *part = NULL;
        if (path && !yaml_load(r->arena, path, &part, r->diag))
            r->failed = true;
        read_keys(r, part, "variants depends conflicts requires checks tests test_files");
        load_constraints(r, recipe, part);
        PUSH(r->arena, parts, part);
    }
    return parts;
}

void load_heading(struct reader *r, const struct yaml *doc)
{
    if (doc->kind != YAML_MAP)
        read_fail(r, doc, "a recipe is a map, with at least `name` and `versions`");
    if (!doc->items.n)
        read_fail(r, doc, "this file is empty; a recipe has at least `name` and `versions`");
    read_format(r, doc, 1);
    read_keys(
        r, doc,
        "name versions variants depends provides conflicts requires format summary "
        "description homepage license category languages url git patches build checks audit "
        "tests test_files include env module detect hardware system_packages advisories cpe purl "
        "fabric extends wrappers resources found_as " SPELLING_KEYS);
    const struct yaml *node = read_needed(r, doc, "name");
    const char *name = str_or(read_text(r, node), ""),
               *folder = path_base(path_dir(r->arena, doc->loc.file));
    if (!spec_is_name(name))
        read_fail(r, node, "a package's name is made of letters, digits, `_` and `-`");
    if (!str_eq(name, folder))
        read_fail(r, node, "the name `%s` differs from the folder's, `%s`", name, folder);
}

void load_recipe(struct reader *r, struct recipe *recipe, const struct yaml *doc)
{
    recipe->path = doc->loc.file;
    recipe->dir = recipe->dirs.at[0];
    recipe->loc = doc->loc;
    load_identity(r, recipe, doc);
    load_constraints(r, recipe, doc);
    yaml_nodes parts = load_includes(r, recipe, read_key(doc, "include"));
    load_spellings(r, recipe, doc);
    load_languages(r, recipe, read_key(doc, "languages"));
    load_releases(r, recipe, doc);
    recipe->resources = load_resources(r, recipe, read_key(doc, "resources"));
    recipe->provides = load_rules(r, read_key(doc, "provides"), "spec", true);
    recipe->patches = load_patches(r, read_key(doc, "patches"));
    load_advisories(r, recipe, read_key(doc, "advisories"));
    load_small_maps(r, recipe, doc);
    load_build(r, recipe, read_key(doc, "build"));
    add_system_tools(r, recipe, read_key(read_key(doc, "build"), "system"));
    load_checks_and_tests(r, recipe, doc);
    EACH (part, parts)
        load_checks_and_tests(r, recipe, *part);
    load_detect(r, recipe, read_key(doc, "detect"));
    load_hardware(r, recipe, read_key(doc, "hardware"));
    load_fabric(r, recipe, read_key(doc, "fabric"));
}
