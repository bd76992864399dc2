#include "request/settings.h"

#include <ctype.h>

/* One spec of the configuration. */
struct entry {
    struct host *host;
    const char *subject; /* the package or virtual of its terms with no name; NULL for any */
    struct loc loc;
    struct diag *diag;
};

static void warn(const struct entry *e, const struct diag *why)
{
    strs_add_once(e->diag->arena, &e->diag->warnings,
                  str_fmt(e->diag->arena, "%s:%u: %s; %s", e->loc.file, e->loc.line, why->message,
                          why->hints.n ? why->hints.at[0] : "so this does nothing"));
}

static bool check_name(const struct entry *e, const char *name)
{
    struct host *host = e->host;
    const struct recipe *recipe;
    struct diag why = {.arena = e->diag->arena};
    if (repos_holder(host->repos, name) || repos_providers(why.arena, host->repos, name).n ||
        host_compiler_recipe(host, name) || config_package(host->config, name)->externals.n)
        return true;
    repos_need(host->repos, name, &recipe, &why);
    if (isdigit((unsigned char)*name) && version_is_valid(name))
        why.hints = STRS(why.arena, str_fmt(why.arena, "a version is written \"@%s\"", name));
    warn(e, &why);
    return false;
}

static bool any_recipe_takes(struct repos *repos, const struct setting *setting, struct diag *why)
{
    struct term term = {0};
    facts owners = repos_facts(why->arena, repos, FACT_VARIANT, setting->key);
    PUSH(why->arena, term.settings, *setting);
    diag_input(why, "no recipe has a variant `%s`", setting->key);
    EACH (owner, owners) {
        const struct recipe *recipe = repos_find_or_null(repos, owner->owner);
        diag_clear(why);
        /* An alias is no variant of the recipe's. */
        if (!recipe || !recipe_variant(recipe, setting->key) ||
            recipe_check_settings(recipe, &term, why))
            return true;
    }
    return false;
}

static void check_for_any(const struct entry *e, const struct term *term)
{
    struct repos *repos = e->host->repos;
    EACH (setting, term->settings) {
        struct diag why = {.arena = e->diag->arena};
        bool changed = false;
        if (recipe_is_builtin_key(setting->key) || any_recipe_takes(repos, setting, &why))
            continue;
        repos_refresh(repos, &changed, &(struct diag){.arena = why.arena});
        if (!changed || !any_recipe_takes(repos, setting, &why))
            warn(e, &why);
    }
}

/* A copy of the host's may have any version, and an install one that has left the recipe. */
static void check_versions(const struct entry *e, const struct recipe *recipe, version_set versions)
{
    struct diag why = {.arena = e->diag->arena};
    if (recipe->detect.given || config_package(e->host->config, recipe->name)->externals.n)
        return;
    EACH (release, recipe->releases)
        if (versions_contain(versions, release->version))
            return;
    diag_input(&why, "the recipe of %s has no version %s", recipe->name,
               versions_text(why.arena, versions));
    warn(e, &why);
}

static void check_term(const struct entry *e, const struct term *term, bool of_builds)
{
    struct diag why = {.arena = e->diag->arena};
    const char *name = str_or(term->name, e->subject);
    if (term->compiler)
        check_name(e, term->compiler);
    if (term->fortran)
        check_name(e, term->fortran);
    /* The parser takes `1.18` for the package 18 of the repository 1. */
    bool is_dotted = term->repo && isdigit((unsigned char)*term->repo);
    if (term->name && !check_name(e, is_dotted ? str_fmt(why.arena, "%s.%s", term->repo, term->name)
                                               : term->name))
        return;
    if (of_builds && term->name && !term->caret && !str_eq(term->name, e->subject) &&
        strs_has(host_compiler_names(e->host), term->name)) {
        diag_input(&why, "`%s` names a package here", term->name);
        diag_hint(&why, "a compiler is written \"%%%s\"", term->name);
        warn(e, &why);
    }
    const struct recipe *recipe = name && (term->settings.n || term->versions.n)
                                      ? repos_find_or_null(e->host->repos, name)
                                      : NULL;
    if (!recipe)
        check_for_any(e, term);
    else if (!recipe_check_settings(recipe, term, &why))
        warn(e, &why);
    else if (of_builds && term->versions.n)
        check_versions(e, recipe, term->versions);
}

static void check_specs(struct entry e, config_specs specs)
{
    EACH (each, specs) {
        e.loc = each->loc;
        EACH (term, each->spec.terms)
            check_term(&e, term, true);
    }
}

static void check_module_rules(struct entry e, const struct module_settings *m)
{
    const module_rules lists[] = {m->defaults, m->exclude, m->core,
                                  m->suffixes, m->env,     m->notices};
    for (size_t i = 0; i < COUNT(lists); i++)
        EACH (rule, lists[i]) {
            e.loc = rule->loc;
            EACH (term, rule->spec.terms)
                check_term(&e, term, false);
        }
}

void warn_of_idle_settings(struct host *host, struct diag *d)
{
    const struct config *config = host->config;
    EACH (package, config->packages) {
        struct entry e = {host, str_eq(package->name, CONFIG_ALL) ? NULL : package->name,
                          package->loc, d};
        if (e.subject && !check_name(&e, e.subject))
            continue;
        check_specs(e, package->require);
        check_specs(e, package->prefer);
    }
    EACH (fact, config->host)
        repos_check_host_fact(host->repos, fact->name, fact->value, d);
    EACH (order, config->providers) {
        struct entry e = {host, NULL, order->loc, d};
        check_name(&e, order->virtual);
        EACH (name, order->names)
            check_name(&e, *name);
    }
    check_module_rules((struct entry){.host = host, .diag = d}, &config->modules);
}
