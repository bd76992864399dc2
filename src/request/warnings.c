#include "request/warnings.h"

#include "audit/host_libraries.h"
#include "host/advisories.h"
#include "host/changes.h"
#include "store/lifecycle.h"

#include <ctype.h>

void warn_of_stale_reuse(struct store *store, const struct graph *graph, struct diag *d)
{
    EACH (each, graph->all) {
        const struct node *node = *each;
        const struct today *today = &node->today;
        if (node->install.state != NODE_INSTALLED && node->install.state != NODE_CACHED)
            continue;
        const struct release *release = today->recipe_is_gone || !today->recipe
                                            ? NULL
                                            : recipe_release(today->recipe, node->version.text);
        if (today->recipe_is_gone)
            diag_warn(d, "%s is reused, but has no recipe any more, and so cannot be built again",
                      node_id(d->arena, node));
        else if (today->recipe_changed)
            diag_warn(
                d,
                "%s is reused, but its recipe has changed since it was built; --fresh builds it anew",
                node_id(d->arena, node));
        strs missing = node->install.state == NODE_INSTALLED
                           ? host_libraries_missing(d->arena, node)
                           : (strs){0};
        EACH (name, missing)
            diag_warn(d,
                      "%s is reused, but cannot start without the host's %s; " HOST_LIBRARY_REMEDY,
                      node_id(d->arena, node), *name);
        if (release && release->deprecated)
            diag_warn(d, "%s is reused, but its version is deprecated; --fresh chooses anew",
                      node_id(d->arena, node));
        if (lifecycle_of(store, node) == LIFECYCLE_REPLACED && lifecycle_successor(store, node))
            diag_warn(d, "%s is reused, but an upgrade has replaced it", node_id(d->arena, node));
    }
}

enum { MOST_SPELLED_OUT = 8 };

static const char *subject_text(struct arena *a, const struct node *node)
{
    return node->external
               ? str_fmt(a, "unless its vendor has mended it, the host's %s", node_label(a, node))
               : node_id(a, node);
}

static void warn_of_finding(const struct node *node, const struct finding *found, struct diag *d)
{
    struct arena *a = d->arena;
    const struct advisory *advisory = found->advisory;
    const char *what = str_fmt(a, "%s%s%s", advisory->id, advisory->summary ? ": " : "",
                               str_or(advisory->summary, ""));
    if (found->patch)
        diag_warn(
            d,
            "%s was built without %s, which `hpcpkg upgrade %s@%s` applies, and is affected by %s",
            node_id(a, node), found->patch, node->name, node->version.text, what);
    else
        diag_warn(d, "%s is affected by %s", subject_text(a, node), what);
}

static void warn_of_findings(const struct config *config, const struct node *node, struct map *told,
                             struct diag *d)
{
    findings all =
        map_add(d->arena, told, node->hash) ? advisories_affecting(d->arena, node) : (findings){0};
    findings open = {0};
    strs ids = {0};
    EACH (found, all)
        if (!acceptance_holds(acceptances_find(config->accept, found->advisory->id)))
            PUSH(d->arena, open, *found);
    EACH (found, open) {
        if (open.n <= MOST_SPELLED_OUT)
            warn_of_finding(node, found, d);
        else
            PUSH(d->arena, ids, found->advisory->id);
    }
    if (ids.n)
        diag_warn(d, "%s is affected by %zu advisories, which `hpcpkg info %s` describes: %s",
                  subject_text(d->arena, node), ids.n, node->name, strs_join(d->arena, ids, ", "));
}

/* An external counts only if it is there at run time. */
void warn_of_advisories(struct host *host, const struct graph *graph, struct diag *d)
{
    struct map told = {0};
    for (size_t i = graph->all.n; i-- > 0;) {
        const struct node *node = graph->all.at[i];
        if (!node->external || graph_has_root(graph, node))
            warn_of_findings(host->config, node, &told, d);
        EACH (edge, node->deps)
            if (edge->node->external && (edge->types & DEP_RUNTIME))
                warn_of_findings(host->config, host_edge_today(host, edge), &told, d);
    }
}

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
                  str_fmt(e->diag->arena, "%s: %s; %s", loc_text(e->diag->arena, e->loc),
                          why->message, why->hints.n ? why->hints.at[0] : "so this does nothing"));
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
    module_rule_list all = module_settings_rules(e.diag->arena, m);
    EACH (rule, all) {
        e.loc = (*rule)->loc;
        EACH (term, (*rule)->spec.terms)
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
