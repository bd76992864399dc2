#include "config/config.h"

#include "config/merge.h"
#include "recipe/aliases.h"
#include "recipe/load.h"
#include "util/fs.h"
#include "util/url.h"

#define KEYS                                                                                       \
    "format repos mirrors caches providers packages modules host ca_file permissions locks "       \
    "sandbox padding slurm stage compile_cache shortcuts upstreams accept public_env"
#define STACK_KEYS "name specs " KEYS

void config_init(struct arena *a, struct config *config)
{
    *config = (struct config){.repos = STRS(a, "builtin")};
}

const struct package_config *config_package(const struct config *config, const char *name)
{
    static const struct package_config nothing;
    const struct package_config *package = name ? map_get(&config->packages_by_name, name) : NULL;
    return package ? package : &nothing;
}

const struct external *config_external(const struct config *config, const char *name,
                                       struct version version, const char *path)
{
    EACH (external, config_package(config, name)->externals)
        if (path && versions_contain(external->term.versions, version) &&
            path_within(path, external->prefix))
            return external;
    return NULL;
}

const struct package_config *config_buildable(const struct config *config,
                                              const struct recipe *recipe)
{
    const struct package_config *entry = config_package(config, recipe->name);
    EACH (rule, recipe->provides)
        if (!entry->buildable)
            entry = config_package(config, provided_term(rule)->name);
    return entry->buildable ? entry : config_package(config, CONFIG_ALL);
}

void config_list_declared_providers(struct arena *a, struct repos *repos, struct config *config)
{
    EACH (package, config->packages) {
        const struct recipe *recipe =
            package->externals.n ? repos_find_or_null(repos, package->name) : NULL;
        if (recipe && !recipe->releases.n)
            EACH (rule, recipe->provides)
                PUSH(a, config->providers,
                     {.virtual = provided_term(rule)->name,
                      .names = STRS(a, package->name),
                      .loc = package->loc});
    }
}

static strs read_repos(struct reader *r, const struct yaml *list)
{
    strs dirs = {0};
    yaml_nodes nodes = read_list(r, list);
    EACH (node, nodes) {
        bool builtin = str_eq((*node)->text, "builtin");
        const char *dir = builtin ? "builtin" : str_or(read_absolute_path(r, *node), "");
        if (!builtin && !fs_is_dir(dir))
            read_fail(r, *node, "the recipe repository %s is not a folder", dir);
        PUSH(r->arena, dirs, dir);
    }
    return dirs;
}

bool config_is_url(const char *text)
{
    return str_starts(text, "http://") || str_starts(text, "https://") ||
           str_starts(text, "file:/");
}

static const char *read_folder_or_url(struct reader *r, const struct yaml *node, const char *noun)
{
    const char *text = str_or(read_text(r, node), "");
    bool is_cache = str_eq(noun, "cache"),
         url = config_is_url(text) ||
               (is_cache && (str_starts(text, "oci://") || str_starts(text, "s3://")));
    if (!url && strstr(text, "://"))
        read_fail(r, node, "a %s is a folder, or an http, https%s or file URL", noun,
                  is_cache ? ", oci, s3" : "");
    return url ? text : read_absolute_path(r, node);
}

static struct cache_setting read_cache(struct reader *r, const struct yaml *map)
{
    read_keys(r, map, "url key");
    const char *url = read_folder_or_url(r, read_needed(r, map, "url"), "cache");
    return (struct cache_setting){
        .url = url, .keys = read_absolute_paths(r, read_needed(r, map, "key")), .loc = map->loc};
}

static void read_slurm(struct reader *r, const struct yaml *map, struct slurm_settings *slurm)
{
    read_keys(r, map, "account partition time cores args");
    slurm->account = read_text(r, read_key(map, "account"));
    slurm->partition = read_text(r, read_key(map, "partition"));
    slurm->time = read_text(r, read_key(map, "time"));
    slurm->cores = read_number(r, read_key(map, "cores"), 1, CONFIG_MOST_JOBS);
    slurm->args = read_texts(r, read_key(map, "args"));
}

static config_specs read_specs(struct reader *r, const struct yaml *list)
{
    config_specs specs = {0};
    yaml_nodes nodes = read_list(r, list);
    EACH (node, nodes)
        PUSH(r->arena, specs, {load_spec(r, *node), (*node)->loc});
    return specs;
}

static struct external read_external(struct reader *r, const char *name, const struct yaml *map)
{
    struct external external = {.loc = map->loc};
    read_keys(r, map, "spec prefix env");
    const struct yaml *node = read_needed(r, map, "spec");
    struct spec spec = load_spec(r, node);
    if (spec.terms.n)
        external.term = spec.terms.at[0];
    external.term.name = str_or(external.term.name, name);
    version_set versions = external.term.versions;
    if (spec.terms.n != 1 || !str_eq(external.term.name, name) || versions.n != 1 ||
        !str_eq(versions.at[0].low.text, versions.at[0].high.text))
        read_fail(r, node,
                  "an external's spec is its name, one version and any variants, as in "
                  "`%s@1.2`",
                  name);
    external.prefix = read_absolute_path(r, read_needed(r, map, "prefix"));
    external.env = load_env(r, &(struct recipe){.name = name}, read_key(map, "env"));
    EACH (change, external.env)
        change->is_private = true;
    return external;
}

static enum truth read_truth(struct reader *r, const struct yaml *node)
{
    return !node ? TRUTH_NONE : read_bool(r, node, true) ? TRUTH_ON : TRUTH_OFF;
}

static struct package_config read_package(struct reader *r, const struct yaml *map)
{
    struct package_config package = {.name = map->key->text, .loc = map->key->loc};
    const struct yaml *buildable = read_key(map, "buildable");
    read_keys(r, map,
              str_eq(package.name, CONFIG_ALL) ? "require prefer buildable detect"
                                               : "require prefer args externals buildable detect");
    package.require = read_specs(r, read_key(map, "require"));
    package.prefer = read_specs(r, read_key(map, "prefer"));
    package.args = read_texts(r, read_key(map, "args"));
    package.buildable = read_truth(r, buildable);
    package.buildable_loc = buildable ? buildable->loc : NO_LOC;
    package.detect = read_truth(r, read_key(map, "detect"));
    yaml_nodes externals = read_list(r, read_key(map, "externals"));
    EACH (external, externals)
        PUSH(r->arena, package.externals, read_external(r, package.name, *external));
    return package;
}

static void find_rival_registries(struct arena *a, struct config *config)
{
    strs servers = {0};
    EACH (cache, config->caches)
        if (cache->url && str_starts(cache->url, "oci://"))
            strs_add_once(a, &servers, url_split(a, cache->url).server);
    EACH (cache, config->caches)
        cache->has_rival = servers.n > 1;
}

static struct config read_config(struct reader *r, const struct yaml *tree, const char *keys)
{
    struct arena *a = r->arena;
    struct config config;
    config_init(a, &config);
    config.tree = tree;
    if (tree->kind != YAML_MAP)
        read_fail(r, tree, "a configuration file is a map of `key: value` pairs");
    read_format(r, tree, 1);
    read_keys(r, tree, keys);
    yaml_nodes host = read_map(r, read_key(tree, "host"));
    EACH (fact, host)
        PUSH(a, config.host, {(*fact)->key->text, read_text(r, *fact)});
    if (read_key(tree, "repos"))
        config.repos = read_repos(r, read_key(tree, "repos"));
    yaml_nodes mirrors = read_list(r, read_key(tree, "mirrors"));
    EACH (mirror, mirrors)
        PUSH(a, config.mirrors, read_folder_or_url(r, *mirror, "mirror"));
    config.ca_file = read_absolute_path(r, read_key(tree, "ca_file"));
    config.public_env = read_texts(r, read_key(tree, "public_env"));
    yaml_nodes caches = read_list(r, read_key(tree, "caches"));
    EACH (cache, caches)
        PUSH(a, config.caches, read_cache(r, *cache));
    find_rival_registries(a, &config);
    read_slurm(r, read_key(tree, "slurm"), &config.slurm);
    config.providers = repos_read_providers(r, read_key(tree, "providers"));
    config.accept = acceptances_read(r, read_key(tree, "accept"));
    config.store = store_settings_read(r, tree);
    config.modules = module_settings_read(r, read_key(tree, "modules"));
    yaml_nodes packages = read_map(r, read_key(tree, "packages"));
    EACH (package, packages)
        PUSH(a, config.packages, read_package(r, *package));
    EACH (package, config.packages)
        map_put(a, &config.packages_by_name, package->name, package);
    return config;
}

static bool merge(struct arena *a, struct config *config, const char *path,
                  const struct yaml *document, const char *keys, struct diag *d)
{
    struct reader alone = {.arena = a, .diag = d}, merged = alone;
    struct config before = *config;
    read_config(&alone, document, keys); /* for its errors, which merging could hide */
    if (alone.failed)
        return false;
    *config = read_config(&merged, merge_trees(a, config->tree, document), KEYS);
    config->below = before.below;
    config->stack = before.stack;
    strs_extend(a, &config->files, before.files);
    PUSH(a, config->files, path);
    return !merged.failed;
}

bool config_merge_file(struct arena *a, struct config *config, const char *path, struct diag *d)
{
    const struct yaml *document;
    bool ok = yaml_load(a, path, &document, d) && merge(a, config, path, document, KEYS, d);
    config->below = config->tree;
    return ok;
}

bool config_merge_stack(struct arena *a, struct config *config, struct stack_layer stack,
                        struct diag *d)
{
    config->stack = stack;
    return merge(a, config, stack.path, stack.document, STACK_KEYS, d);
}

const struct yaml *config_expand_stack(struct arena *a, const struct yaml *document)
{
    expansions paths = {0};
    struct reader r = {.arena = a, .diag = &(struct diag){.arena = a}, .expanded = &paths};
    read_config(&r, document, STACK_KEYS);
    return read_with_expansions(a, document, paths);
}

bool config_merge_last(struct arena *a, struct config *config, const char *path, struct diag *d)
{
    const struct yaml *document;
    if (!yaml_load(a, path, &document, d) || !merge(a, config, path, document, KEYS, d))
        return false;
    config->above = document;
    return true;
}

static bool read_over(struct arena *a, const struct config *config, const struct yaml *tree,
                      struct config *out, struct diag *d)
{
    static const struct yaml nothing = {.kind = YAML_MAP};
    struct reader r = {.arena = a, .diag = d};
    struct config read =
        read_config(&r, merge_trees(a, tree, config->above ? config->above : &nothing), KEYS);
    read.below = config->below;
    read.above = config->above;
    read.files = config->files;
    *out = read;
    return !r.failed;
}

bool config_with_stack(struct arena *a, const struct config *config, struct stack_layer stack,
                       struct config *out, struct diag *d)
{
    bool ok = read_over(a, config, merge_trees(a, config->below, stack.document), out, d);
    out->stack = stack;
    return ok;
}

bool config_with_modules(struct arena *a, const struct config *config, yaml_nodes sections,
                         struct config *out, struct diag *d)
{
    const struct yaml *tree = config->below;
    EACH (section, sections) {
        struct yaml *document = NEW(a, struct yaml);
        document->kind = YAML_MAP;
        PUSH(a, document->items, *section);
        tree = merge_trees(a, tree, document);
    }
    return read_over(a, config, tree, out, d);
}

bool config_in_force(struct arena *a, const struct config *config, const char *part,
                     const struct yaml **out, struct diag *d)
{
    struct config usual;
    config_init(a, &usual);
    const char *defaults =
        json_compact(a, json_pack("{s:o, s:o}", "repos", json_texts(usual.repos), "modules",
                                  module_settings_to_json(a, &usual.modules)));
    if (!yaml_parse(a, NULL, defaults, strlen(defaults), out, d))
        return false;
    if (config->tree)
        *out = merge_trees(a, *out, config->tree);
    return !part || merge_select(a, *out, part, out, d);
}

struct loc config_preference(const struct config *config, const char *name)
{
    config_specs own = config_package(config, name)->prefer;
    config_specs specs = own.n ? own : config_package(config, CONFIG_ALL)->prefer;
    return specs.n ? specs.at[0].loc : (struct loc){"configuration", 0, 0};
}

static void apply_to_specs(struct arena *a, struct repos *repos, config_specs specs,
                           const char *subject)
{
    EACH (entry, specs)
        entry->spec = aliases_apply(a, repos, &entry->spec, subject);
}

void config_apply_aliases(struct arena *a, struct repos *repos, struct config *config)
{
    EACH (package, config->packages) {
        const char *subject = str_eq(package->name, CONFIG_ALL) ? NULL : package->name;
        apply_to_specs(a, repos, package->require, subject);
        apply_to_specs(a, repos, package->prefer, subject);
        EACH (external, package->externals) {
            struct spec spec = {.terms = {&external->term, 1, 1}};
            external->term = aliases_apply(a, repos, &spec, subject).terms.at[0];
        }
    }
    module_rule_list all = module_settings_rules(a, &config->modules);
    EACH (rule, all)
        (*rule)->spec = aliases_apply(a, repos, &(*rule)->spec, NULL);
}
