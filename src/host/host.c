#include "host/host.h"

#include "graph/identity.h"
#include "graph/match.h"
#include "graph/target.h"
#include "graph/toolchain.h"
#include "host/compilers.h"
#include "host/detect.h"
#include "host/platform.h"
#include "util/fs.h"
#include "util/tree.h"

#include <stdlib.h>

void host_open(struct arena *a, struct repos *repos, const struct config *config, struct host *out)
{
    *out = (struct host){.arena = a,
                         .repos = repos,
                         .config = config,
                         .os = platform_os(a),
                         .arch = target_host_arch(),
                         .path = path_dirs(a),
                         .memo = memo_open(a, repos->cache_dir)};
}

void host_close(struct host *host)
{
    memo_save(&host->memo);
}

static found_copies detected(struct host *host, const struct recipe *recipe)
{
    enum truth own = config_package(host->config, recipe->name)->detect;
    enum truth setting = own ? own : config_package(host->config, CONFIG_ALL)->detect;
    if (!recipe->detect.given || setting == TRUTH_OFF)
        return (found_copies){0};
    return detect_all(&host->memo, recipe, host->path, NULL);
}

static struct choice stated_choice(struct arena *a, const struct variant *variant,
                                   const struct variant_def *def, const struct term *stated)
{
    struct choice choice = {variant->name, def->kind, {0}};
    bool given = false;
    EACH (s, stated->settings) {
        if (!str_eq(s->key, variant->name))
            continue;
        given = true;
        if (def->kind != VARIANT_SET)
            choice.values.n = 0;
        if (def->kind == VARIANT_BOOL)
            PUSH(a, choice.values, s->truth == TRUTH_ON ? "true" : "false");
        else if (def->kind == VARIANT_SINGLE || !str_eq(s->text, "none"))
            strs_extend(a, &choice.values, s->values);
    }
    if (!given || (def->kind != VARIANT_SET && !choice.values.n))
        strs_extend(a, &choice.values, def->defaults);
    strs_sort(choice.values);
    return choice;
}

/* It has the variants that are stated, and the recipe's defaults for the others. */
static struct node *external_node(struct host *host, const struct recipe *recipe,
                                  const struct found *found)
{
    struct arena *a = host->arena;
    struct node *node = NEW(a, struct node);
    *node = (struct node){
        .name = recipe->name,
        .version = found->version,
        .target = host->arch,
        .os = host->os,
        .host = facts_known(a, host_facts(host)),
        .external = found->prefix,
        .env = found->env,
        .install = {.state = NODE_EXTERNAL, .prefix = found->prefix, .program = found->program},
        .today = {.recipe = recipe, .env = found->env}};
    /* One variant's existence may hang on another that comes later in the file. */
    for (size_t before = SIZE_MAX; before != node->variants.n;) {
        before = node->variants.n;
        EACH (variant, recipe->variants) {
            const struct variant_def *def = node_variant_def(node, variant);
            if (!def && term_setting(&found->variants, variant->name))
                def = &variant->defs.at[variant->defs.n - 1];
            if (def && !choice_find(node->variants, variant->name))
                PUSH(a, node->variants, stated_choice(a, variant, def, &found->variants));
        }
    }
    choices_sort(node->variants);
    node->provides = node_provisions(a, node, recipe);
    node->hash = identity_hash(a, node);
    return node;
}

static bool declared(struct host *host, const struct recipe *recipe,
                     const struct external *external, struct found *out, struct diag *d)
{
    if (!recipe_check_settings(recipe, &external->term, d)) {
        d->loc = external->loc;
        return false;
    }
    struct version version = external->term.versions.at[0].low;
    const char *prefix = detect_prefix(host->arena, recipe, external->prefix, version.text);
    *out = detect_at(&host->memo, recipe, prefix, external->term.versions, external->env);
    out->prefix = prefix;
    out->version = version;
    out->variants = external->term;
    return true;
}

/* What the copy says of itself if that fits, else the newest release that does. */
static bool choose_version(struct host *host, const struct recipe *recipe, const struct term *term,
                           struct found *found, struct diag *d)
{
    for (size_t i = recipe->releases.n; !found->version.text && i-- > 0;)
        if (versions_contain(term->versions, recipe->releases.at[i].version) &&
            !recipe->releases.at[i].branch)
            found->version = recipe->releases.at[i].version;
    if (!found->version.text && term->versions.n && *term->versions.at[0].low.text)
        found->version = version_make(host->arena, term->versions.at[0].low.text);
    return found->version.text ||
           diag_input(d, "give the copy's version, as in `%s@1.0`", recipe->name);
}

static void assume_dependencies(struct arena *a, struct node *copy)
{
    const char *prefix = copy->install.prefix;
    EACH (dep, copy->today.recipe->depends) {
        const char *name = dependency_term(dep)->name;
        if (!(dep->types & DEP_RUNTIME) || node_edge(copy, name) || !node_holds(copy, dep->when))
            continue;
        struct node beside = {.name = name,
                              .version = version_make(a, "0"),
                              .target = copy->target,
                              .os = copy->os,
                              .external = prefix,
                              .install = {.state = NODE_EXTERNAL, .prefix = prefix},
                              .today.is_placed = true};
        PUSH(a, copy->deps, {node_copy(a, &beside), dep->types, {0}});
    }
}

/* A variant that is on only by default, and that the recipe rules out beside the others. */
static const struct setting *default_ruled_out(const struct node *copy, const struct term *stated)
{
    EACH (rule, copy->today.recipe->conflicts) {
        const struct term *term = rule->specs.at->terms.at;
        if (!term->caret && term->settings.n == 1 && term->settings.at->truth == TRUTH_ON &&
            !term_setting(stated, term->settings.at->key) && node_holds(copy, rule->when) &&
            node_holds_spec(copy, rule->specs.at))
            return term->settings.at;
    }
    return NULL;
}

bool host_foreign_copy(struct host *host, const struct term *term, const char *prefix,
                       const struct node **out, struct diag *d)
{
    const struct recipe *recipe;
    nodes compilers;
    if (!fs_is_dir(prefix))
        return diag_input(d, "%s is not a folder", prefix);
    if (!repos_need(host->repos, term->name, &recipe, d) ||
        !recipe_check_settings(recipe, term, d) || !host_compilers(host, &compilers, d))
        return false;
    struct found said = detect_at(&host->memo, recipe, prefix, term->versions, (env_changes){0});
    struct found found = {.prefix = prefix, .version = said.version, .variants = *term};
    if (!choose_version(host, recipe, term, &found, d))
        return false;
    struct node *copy = external_node(host, recipe, &found);
    for (const struct setting *on; (on = default_ruled_out(copy, &found.variants));) {
        PUSH(host->arena, found.variants.settings, {.key = on->key, .truth = TRUTH_OFF});
        copy = external_node(host, recipe, &found);
    }
    copy->install.state = NODE_INSTALLED;
    for (size_t i = compilers.n; i-- > 0;)
        if (toolchain_matches((struct toolchain){compilers.at[i], NULL}, term))
            copy->toolchain.compiler = compilers.at[i];
    assume_dependencies(host->arena, copy);
    *out = copy;
    return toolchain_matches(copy->toolchain, term) ||
           diag_input(d, "this host has no compiler that fits `%s`", term_text(host->arena, term));
}

bool host_can_build(const struct host *host, const struct recipe *recipe)
{
    return recipe && recipe->releases.n &&
           config_buildable(host->config, recipe)->buildable != TRUTH_OFF;
}

bool host_externals(struct host *host, const struct recipe *recipe, nodes *out, struct diag *d)
{
    struct arena *a = host->arena;
    nodes *list = map_get(&host->externals, recipe->name);
    bool is_hidden = host->is_bare && host_can_build(host, recipe);
    if (list || is_hidden) {
        *out = is_hidden ? (nodes){0} : *list;
        return true;
    }
    list = NEW(a, nodes);
    strs prefixes = {0};
    EACH (external, config_package(host->config, recipe->name)->externals) {
        struct found found;
        if (!declared(host, recipe, external, &found, d))
            return false;
        struct node *node = external_node(host, recipe, &found);
        node->today.declared_at = external->loc;
        PUSH(a, *list, node);
        PUSH(a, prefixes, found.prefix);
    }
    found_copies all = detected(host, recipe);
    EACH (found, all)
        if (!strs_has(prefixes, found->prefix))
            PUSH(a, *list, external_node(host, recipe, found));
    map_put(a, &host->externals, recipe->name, list);
    *out = *list;
    return true;
}

bool host_externals_named(struct host *host, const char *name, nodes *out, struct diag *d)
{
    const struct recipe *recipe = repos_find_or_null(host->repos, name);
    struct recipe *empty = NEW(host->arena, struct recipe);
    empty->name = name;
    return host_externals(host, recipe ? recipe : empty, out, d);
}

static void add_compiler(struct host *host, const struct recipe *recipe, const struct found *found,
                         struct loc declared_at)
{
    struct node compiler = {
        .name = recipe->name,
        .version = found->version,
        .env = found->env,
        .install = {.state = NODE_EXTERNAL, .prefix = found->prefix},
        .today = {.recipe = recipe, .env = found->env, .declared_at = declared_at}};
    const char **programs = compiler.install.programs;
    for (unsigned i = 0; i < LANG_COUNT; i++)
        programs[i] =
            detect_language(&host->memo, &recipe->detect, found, i, &host->compiler_notes);
    /* The hash knows a compiler by name and version alone, so the first of each stands.
     * It may be a folder of wrappers that lacks a language. */
    EACH (each, host->compilers) {
        if (!compiler_same(*each, &compiler))
            continue;
        struct node *known = node_copy(host->arena, *each);
        for (size_t i = 0; i < LANG_COUNT && !found->passes_on; i++)
            known->install.programs[i] = str_or(known->install.programs[i], programs[i]);
        *each = known;
        return;
    }
    PUSH(host->arena, host->compilers, node_copy(host->arena, &compiler));
}

static bool add_compilers(struct host *host, const struct recipe *recipe, struct diag *d)
{
    EACH (external, config_package(host->config, recipe->name)->externals) {
        struct found found;
        if (!declared(host, recipe, external, &found, d))
            return false;
        add_compiler(host, recipe, &found, external->loc);
    }
    found_copies all = detected(host, recipe);
    EACH (found, all)
        add_compiler(host, recipe, found, NO_LOC);
    return true;
}

/* The repositories in force, and then the built-in one. */
static const struct repo *repo_at(const struct host *host, size_t i)
{
    const struct repos *repos = host->repos;
    if (i < repos->list.n)
        return &repos->list.at[i];
    return i == repos->list.n && repos->builtin.dir ? &repos->builtin : NULL;
}

strs host_compiler_names(const struct host *host)
{
    strs names = {0};
    const struct repo *repo;
    for (size_t i = 0; (repo = repo_at(host, i)); i++)
        EACH (name, repo->compilers)
            strs_add_once(host->arena, &names, *name);
    return names;
}

static bool find_compiler_recipe(struct host *host, const char *name, const struct recipe **out,
                                 struct diag *d)
{
    const struct repo *repo;
    *out = NULL;
    for (size_t i = 0; !*out && (repo = repo_at(host, i)); i++)
        if (strs_has(repo->compilers, name) && !repos_find_in(host->repos, repo, name, out, d))
            return false;
    /* A site may extend a compiler's recipe without listing it in a repo.yaml of its own. */
    const struct recipe *first = *out ? repos_find_or_null(host->repos, name) : NULL;
    if (first && strs_has(first->dirs, (*out)->dir))
        *out = first;
    return true;
}

const struct recipe *host_compiler_recipe(struct host *host, const char *name)
{
    const struct recipe *recipe;
    struct diag ignored = {.arena = host->arena};
    return find_compiler_recipe(host, name, &recipe, &ignored) ? recipe : NULL;
}

const struct recipe *host_program_recipe(struct host *host, const char *program)
{
    const struct repo *repo = &host->repos->builtin;
    struct diag ignored = {.arena = host->arena};
    strs names = repo->dir ? repo_names(host->arena, repo) : (strs){0};
    EACH (name, names) {
        const struct recipe *recipe;
        if (repos_find_in(host->repos, repo, *name, &recipe, &ignored) && recipe &&
            strs_has(recipe->detect.programs, program))
            return recipe;
    }
    return NULL;
}

bool host_compilers(struct host *host, nodes *out, struct diag *d)
{
    strs names = host->compilers_known ? (strs){0} : host_compiler_names(host);
    EACH (name, names) {
        const struct recipe *recipe;
        if (!find_compiler_recipe(host, *name, &recipe, d) ||
            (recipe && !add_compilers(host, recipe, d)))
            return false;
    }
    host->compilers_known = true;
    *out = host->compilers;
    return true;
}

env_changes host_compiler_env(struct host *host, const struct node *compiler)
{
    nodes list = {0};
    host_compilers(host, &list, &(struct diag){.arena = host->arena});
    EACH (each, list)
        if (compiler_same(*each, compiler) &&
            str_eq((*each)->install.programs[LANG_C], compiler->install.programs[LANG_C]))
            return (*each)->today.env;
    return (env_changes){0};
}

const char *host_native_target(struct host *host)
{
    nodes list = {0};
    host_compilers(host, &list, &(struct diag){.arena = host->arena});
    EACH (compiler, list) {
        const char *name = host_compiler_native(host, *compiler);
        if (name)
            return name;
    }
    return NULL;
}

bool host_runs_target(struct host *host, const char *target)
{
    if (str_eq(target, host->arch))
        return true;
    if (target_family(target))
        return str_eq(target_family(target), host->arch) &&
               target_level(target) <= platform_cpu_level();
    const char *native = host_native_target(host);
    return native && target_same(native, target);
}

/* What the rule sees, or NULL. */
static const char *observe(struct host *host, const struct host_rule *rule)
{
    struct arena *a = host->arena;
    if (rule->kind == HOST_RULE_ENV) {
        const char *value = getenv(rule->words.at[0]);
        return value && *value ? value : NULL;
    }
    if (rule->kind == HOST_RULE_FILE) {
        strs files = tree_glob(a, "/", rule->words.at[0]);
        return files.n ? files.at[0] : NULL;
    }
    strs argv = {0};
    strs_extend(a, &argv, rule->words);
    argv.at[0] = path_search(a, host->path, argv.at[0]);
    if (!argv.at[0] || rule->kind == HOST_RULE_PROGRAM)
        return argv.at[0];
    return memo_ask(&host->memo, (struct question){argv, rule->match, .context = fs_host_name()})
        .found;
}

static void set_fact(struct host *host, const char *name, const char *value)
{
    if (!choice_find(host->facts, name))
        PUSH(host->arena, host->facts, {name, VARIANT_SINGLE, STRS(host->arena, value)});
}

static void gather_facts(struct host *host, const struct repo *repo)
{
    EACH (fact, repo->host_facts) {
        EACH (rule, fact->rules) {
            const char *seen = choice_find(host->facts, fact->name) ? NULL : observe(host, rule);
            if (seen)
                set_fact(host, fact->name, str_or(rule->value, seen));
        }
        set_fact(host, fact->name, "none");
    }
}

choices host_facts(struct host *host)
{
    if (host->facts.n)
        return host->facts;
    for (size_t i = host->config->host.n; i-- > 0;)
        set_fact(host, host->config->host.at[i].name, host->config->host.at[i].value);
    EACH (repo, host->repos->list)
        gather_facts(host, repo);
    gather_facts(host, &host->repos->builtin);
    choices_sort(host->facts);
    return host->facts;
}
