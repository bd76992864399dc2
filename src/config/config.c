#include "config/config.h"

#include "recipe/load.h"
#include "util/fs.h"

struct merger {
    struct reader reader;
    struct config *config;
    const char *dir; /* where relative paths start */
};

void config_init(struct arena *a, struct config *config)
{
    *config = (struct config){.repos = STRS(a, "builtin")};
}

const struct package_config *config_package(const struct config *config, const char *name)
{
    static const struct package_config nothing;
    EACH (package, config->packages)
        if (str_eq(package->name, name))
            return package;
    return &nothing;
}

const struct package_config *config_buildable(const struct config *config,
                                              const struct recipe *recipe)
{
    const struct package_config *entry = config_package(config, recipe->name);
    EACH (rule, recipe->provides)
        if (!entry->buildable)
            entry = config_package(config, rule->specs.at[0].terms.at[0].name);
    return entry->buildable ? entry : config_package(config, CONFIG_ALL);
}

static const char *read_path(struct merger *m, const struct yaml *node)
{
    return path_absolute(m->reader.arena, m->dir, str_or(read_text(&m->reader, node), ""));
}

static strs read_repos(struct merger *m, const struct yaml *list)
{
    strs dirs = {0};
    yaml_nodes nodes = read_list(&m->reader, list);
    EACH (node, nodes) {
        bool builtin = str_eq((*node)->text, "builtin");
        const char *dir = builtin ? "builtin" : read_path(m, *node);
        if (!builtin && !fs_is_dir(dir))
            read_fail(&m->reader, *node, "the recipe repository %s is not a folder", dir);
        PUSH(m->reader.arena, dirs, dir);
    }
    return dirs;
}

static const char *read_place(struct merger *m, const struct yaml *node, const char *noun)
{
    const char *text = str_or(read_text(&m->reader, node), "");
    bool url =
        str_starts(text, "http://") || str_starts(text, "https://") || str_starts(text, "file:/");
    if (!url && strstr(text, "://"))
        read_fail(&m->reader, node, "a %s is a folder, or an http, https or file URL", noun);
    return url ? text : read_path(m, node);
}

static strs read_mirrors(struct merger *m, const struct yaml *list)
{
    strs mirrors = {0};
    yaml_nodes nodes = read_list(&m->reader, list);
    EACH (node, nodes)
        PUSH(m->reader.arena, mirrors, read_place(m, *node, "mirror"));
    return mirrors;
}

static void merge_caches(struct merger *m, const struct yaml *list)
{
    struct reader *r = &m->reader;
    yaml_nodes nodes = read_list(r, list);
    if (list)
        m->config->caches.n = 0;
    EACH (node, nodes) {
        read_keys(r, *node, "url key");
        struct cache_setting cache = {
            read_place(m, read_needed(r, *node, "url"), "cache"), {0}, (*node)->loc};
        yaml_nodes keys = read_list(r, read_needed(r, *node, "key"));
        EACH (key, keys)
            PUSH(r->arena, cache.keys, read_path(m, *key));
        PUSH(r->arena, m->config->caches, cache);
    }
}

static void merge_slurm(struct reader *r, struct slurm_settings *slurm, const struct yaml *map)
{
    read_keys(r, map, "account partition time cores args");
    slurm->account = str_or(read_text(r, read_key(map, "account")), slurm->account);
    slurm->partition = str_or(read_text(r, read_key(map, "partition")), slurm->partition);
    slurm->time = str_or(read_text(r, read_key(map, "time")), slurm->time);
    slurm->cores = config_number(r, read_key(map, "cores"), 1, CONFIG_MOST_JOBS, slurm->cores);
    if (read_key(map, "args"))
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

static struct external read_external(struct merger *m, const char *name, const struct yaml *map)
{
    struct reader *r = &m->reader;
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
    external.prefix = read_path(m, read_needed(r, map, "prefix"));
    external.env = load_env(r, &(struct recipe){.name = name}, read_key(map, "env"));
    return external;
}

static void merge_truth(struct reader *r, const struct yaml *node, enum truth *truth)
{
    if (node)
        *truth = read_bool(r, node, true) ? TRUTH_ON : TRUTH_OFF;
}

static void merge_package(struct merger *m, const struct yaml *map)
{
    struct reader *r = &m->reader;
    const char *name = map->key->text;
    const struct yaml *node;
    if (!config_package(m->config, name)->name)
        PUSH(r->arena, m->config->packages, {.name = name, .loc = map->key->loc});
    struct package_config *package = (struct package_config *)config_package(m->config, name);
    read_keys(r, map,
              str_eq(name, CONFIG_ALL) ? "require prefer buildable detect"
                                       : "require prefer args externals buildable detect");
    if ((node = read_key(map, "require")))
        package->require = read_specs(r, node);
    if ((node = read_key(map, "prefer")))
        package->prefer = read_specs(r, node);
    if ((node = read_key(map, "args")))
        package->args = read_texts(r, node);
    if ((node = read_key(map, "buildable")))
        package->buildable_loc = node->loc;
    merge_truth(r, node, &package->buildable);
    merge_truth(r, read_key(map, "detect"), &package->detect);
    if ((node = read_key(map, "externals")))
        package->externals.n = 0;
    yaml_nodes externals = read_list(r, node);
    EACH (external, externals)
        PUSH(r->arena, package->externals, read_external(m, name, *external));
}

static void merge_providers(struct merger *m, const struct yaml *map)
{
    provider_orders orders = repos_read_providers(&m->reader, map);
    EACH (order, orders) {
        struct provider_order *known = NULL;
        EACH (each, m->config->providers)
            if (str_eq(each->virtual, order->virtual))
                known = each;
        if (known)
            *known = *order;
        else
            PUSH(m->reader.arena, m->config->providers, *order);
    }
}

#define KEYS                                                                                       \
    "format repos mirrors caches providers packages modules host ca_file permissions locks "       \
    "sandbox padding slurm"

static bool merge(struct arena *a, struct config *config, const char *path,
                  const struct yaml *document, const char *keys, struct diag *d)
{
    const struct yaml *node;
    struct merger m = {{.arena = a, .diag = d}, config, path_dir(a, path)};
    struct reader *r = &m.reader;
    if (document->kind != YAML_MAP)
        read_fail(r, document, "a configuration file is a map of `key: value` pairs");
    PUSH(a, config->files, path);
    read_format(r, document, 1);
    read_keys(r, document, keys);
    yaml_nodes host = read_map(r, read_key(document, "host"));
    EACH (value, host)
        PUSH(a, config->host,
             {(*value)->key->text,
              str_or(read_text(r, read_key(read_key(document, "host"), (*value)->key->text)),
                     "none")});
    if ((node = read_key(document, "repos")))
        config->repos = read_repos(&m, node);
    if ((node = read_key(document, "mirrors")))
        config->mirrors = read_mirrors(&m, node);
    if ((node = read_key(document, "ca_file")))
        config->ca_file = read_path(&m, node);
    merge_caches(&m, read_key(document, "caches"));
    merge_slurm(r, &config->slurm, read_key(document, "slurm"));
    merge_providers(&m, read_key(document, "providers"));
    store_settings_merge(r, &config->store, document, m.dir);
    module_settings_merge(r, &config->modules, read_key(document, "modules"));
    yaml_nodes packages = read_map(r, read_key(document, "packages"));
    EACH (package, packages)
        merge_package(&m, *package);
    return !r->failed;
}

bool config_merge_file(struct arena *a, struct config *config, const char *path, struct diag *d)
{
    const struct yaml *document;
    return yaml_load(a, path, &document, d) && merge(a, config, path, document, KEYS, d);
}

bool config_merge_stack(struct arena *a, struct config *config, const char *path,
                        const struct yaml *document, struct diag *d)
{
    return merge(a, config, path, document, "specs " KEYS, d);
}

struct loc config_preference(const struct config *config, const char *name)
{
    config_specs own = config_package(config, name)->prefer;
    config_specs specs = own.n ? own : config_package(config, CONFIG_ALL)->prefer;
    return specs.n ? specs.at[0].loc : (struct loc){"configuration", 0, 0};
}
