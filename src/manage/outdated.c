#include "manage/outdated.h"

#include "audit/audit.h"
#include "audit/host_libraries.h"
#include "graph/advisories.h"
#include "graph/drift.h"
#include "graph/toolchain.h"
#include "host/changes.h"
#include "host/place.h"
#include "store/lifecycle.h"

struct inspection {
    struct arena *arena;
    const struct world *world;
    const struct judge *judge;
    struct map faults; /* by hash: the concerns that also count for what needs a node */
};

const char *concern_kind_name(enum concern_kind kind)
{
    static const char *const names[] = {"advisory", "newer", "deprecated",
                                        "recipe",   "host",  "dependency"};
    return names[kind];
}

static void add_advisories(const struct inspection *s, const struct node *node, concerns *out)
{
    struct arena *a = s->arena;
    findings all = judge_findings(a, s->judge, node);
    EACH (found, all) {
        struct buf text = {.arena = a};
        if (found->fixed)
            continue;
        buf_add(&text, found->advisory->id);
        if (found->advisory->summary)
            buf_fmt(&text, ": %s", found->advisory->summary);
        if (found->patch)
            buf_fmt(&text, " (%s fixes it)", found->patch);
        PUSH(a, *out, {CONCERN_ADVISORY, buf_text(&text), .finding = *found});
    }
}

/* The link audit's first complaint, or NULL. */
static const char *audit_fault(const struct inspection *s, const struct node *install)
{
    struct diag d = {.arena = s->arena};
    if (!install->today.recipe || audit_install(install, s->world->store->root, &d))
        return NULL;
    return d.notes.n ? d.notes.at[0] : d.message;
}

/* A host part that has only changed may well still serve, and the link audit tells. */
static void add_host_changes(struct inspection *s, const struct node *install, concerns *out)
{
    struct arena *a = s->arena;
    nodes parts = toolchain_members(a, install->toolchain);
    EACH (edge, install->deps)
        if (!host_update_suits(s->world->host, install, edge))
            PUSH(a, parts, edge->node);
    EACH (part, parts) {
        bool of_host = (*part)->external || !(*part)->hash;
        struct host_change change =
            of_host ? host_change_of(s->world->host, *part) : (struct host_change){0};
        if (!change.was)
            continue;
        bool lost = change.gone && (*part)->external;
        const char *text = host_change_text(a, &change),
                   *fault = lost ? NULL : audit_fault(s, install);
        PUSH(a, *out,
             {CONCERN_HOST, fault ? str_fmt(a, "%s; %s", text, fault) : text, .about = *part,
              .broken = lost || fault});
    }
}

static void add_host_libraries(struct arena *a, const struct node *install, concerns *out)
{
    strs missing = host_libraries_missing(a, install);
    EACH (name, install->install.host_libraries.names) {
        bool is_gone = strs_has(missing, *name);
        PUSH(a, *out,
             {CONCERN_HOST,
              str_fmt(a, "it takes %s from the host, %s", *name,
                      is_gone ? "which lacks it now (" HOST_LIBRARY_REMEDY ")"
                              : "and nothing declares that"),
              .broken = is_gone});
    }
}

static bool any_is_broken(concerns list)
{
    EACH (concern, list)
        if (concern->broken)
            return true;
    return false;
}

static concerns faults_of(struct inspection *s, const struct node *node)
{
    concerns *list = map_get(&s->faults, node->hash);
    if (list)
        return *list;
    map_put(s->arena, &s->faults, node->hash, list = NEW(s->arena, concerns));
    add_advisories(s, node, list);
    if (s->judge->scope && !node->external)
        add_host_changes(s, node, list);
    add_host_libraries(s->arena, node, list);
    return *list;
}

static void add_dependencies(struct inspection *s, const struct node *install, concerns *out)
{
    struct arena *a = s->arena;
    nodes needs = judge_needs(a, s->judge, install);
    EACH (need, needs) {
        concerns faults = faults_of(s, *need);
        EACH (fault, faults) {
            const struct advisory *advisory = fault->finding.advisory;
            const char *text = NULL;
            if (advisory && (*need)->external)
                text =
                    str_fmt(a, "the host's %s is affected by %s, unless its vendor has mended it",
                            node_label(a, *need), advisory->id);
            else if (advisory)
                text = str_fmt(a, "%s is affected by %s", node_id(a, *need), advisory->id);
            else if (fault->broken)
                text = str_fmt(a, "%s no longer works: %s", node_id(a, *need), fault->text);
            if (text)
                PUSH(a, *out,
                     {CONCERN_DEPENDENCY, text, fault->finding, *need, .broken = fault->broken});
        }
    }
    if (!s->judge->scope)
        return;
    strs lost = install->install.is_broken ? store_lost(s->world->store, install) : (strs){0};
    if (install->install.is_broken && !lost.n && !any_is_broken(*out))
        PUSH(a, lost, "something that it needs is gone");
    EACH (line, lost)
        PUSH(a, *out, {CONCERN_DEPENDENCY, *line, .broken = true});
}

/* The node at another version, where a variant that is new has its default. */
static struct node *at_release(struct arena *a, const struct recipe *recipe,
                               const struct node *node, const struct release *release)
{
    struct node *other = node_copy(a, node);
    other->version = release->version;
    other->variants = (choices){0};
    EACH (variant, recipe->variants) {
        const struct variant_def *def = node_variant_def(other, variant);
        const struct choice *had = choice_find(node->variants, variant->name);
        if (def)
            PUSH(a, other->variants, {variant->name, def->kind, had ? had->values : def->defaults});
    }
    return other;
}

static size_t count_advisories(struct arena *a, const struct recipe *recipe,
                               const struct node *node, const struct release *release)
{
    if (!recipe->advisories.n)
        return 0;
    const struct archive *archive = version_compare(release->version, node->version)
                                        ? release->archives.at
                                        : drift_find_archive(node, recipe);
    return advisories_unfixed(a, at_release(a, recipe, node, release), recipe, archive).n;
}

static bool loses_a_choice(struct arena *a, const struct recipe *recipe, const struct node *node,
                           const struct release *release)
{
    const struct node *other = at_release(a, recipe, node, release);
    EACH (choice, node->variants)
        if (!choice_find(other->variants, choice->name) && !choice_is_default(recipe, node, choice))
            return true;
    return false;
}

static bool is_allowed(const struct config *config, const struct recipe *recipe,
                       const struct release *release)
{
    EACH (entry, config_package(config, recipe->name)->require)
        EACH (term, entry->spec.terms)
            if (recipe_is_subject(recipe, term) && term->versions.n &&
                !versions_contain(term->versions, release->version))
                return false;
    return true;
}

struct better_releases outdated_better_releases(struct arena *a, const struct config *config,
                                                const struct recipe *recipe,
                                                const struct node *node)
{
    const struct release *best = NULL, *earlier = NULL;
    size_t fewest = 0;
    EACH (release, recipe->releases) {
        int order = version_compare(release->version, node->version);
        if (release->deprecated || release->branch || !is_allowed(config, recipe, release) ||
            (order && version_is_prerelease(release->version)))
            continue;
        if (order < 0) {
            earlier = release->preferred ? release : earlier;
            continue;
        }
        size_t count = count_advisories(a, recipe, node, release);
        if (!best || count < fewest || (count == fewest && release->preferred >= best->preferred)) {
            best = release;
            fewest = count;
        }
    }
    if (earlier && (count_advisories(a, recipe, node, earlier) >= fewest ||
                    loses_a_choice(a, recipe, node, earlier)))
        earlier = NULL;
    return (struct better_releases){
        best && version_compare(best->version, node->version) ? best : NULL, earlier};
}

static bool is_free_of(struct arena *a, const struct recipe *recipe, const struct node *node,
                       const struct release *release, const char *id)
{
    advisory_list left =
        advisories_unfixed(a, at_release(a, recipe, node, release), recipe, release->archives.at);
    EACH (advisory, left)
        if (str_eq((*advisory)->id, id))
            return false;
    return true;
}

const struct release *outdated_release_without(struct arena *a, const struct node *node,
                                               const char *id)
{
    const struct recipe *recipe = node->today.recipe;
    const struct release *found = NULL;
    EACH (release, recipe->releases)
        if (!release->deprecated && !release->branch && !version_is_prerelease(release->version) &&
            !(found && version_compare(found->version, node->version) > 0) &&
            is_free_of(a, recipe, node, release, id))
            found = release;
    return found;
}

static void point_to(struct arena *a, const struct recipe *recipe, const struct node *install,
                     const struct release *release, concerns list)
{
    EACH (concern, list) {
        if (concern->kind == CONCERN_ADVISORY && !concern->finding.patch &&
            is_free_of(a, recipe, install, release, concern->finding.advisory->id)) {
            concern->version = release->version.text;
            concern->text = str_fmt(a, "%s (the preferred version, %s, is not affected)",
                                    concern->text, concern->version);
        }
    }
}

static void add_recipe_changes(struct arena *a, const struct config *config,
                               const struct node *install, concerns *out)
{
    const struct today *today = &install->today;
    const struct recipe *recipe = today->recipe_is_gone ? NULL : today->recipe;
    const struct release *own = recipe ? recipe_release(recipe, install->version.text) : NULL;
    struct better_releases better =
        recipe ? outdated_better_releases(a, config, recipe, install) : (struct better_releases){0};
    if (better.earlier)
        point_to(a, recipe, install, better.earlier, *out);
    else if (better.later)
        PUSH(a, *out,
             {CONCERN_NEWER, str_fmt(a, "there is version %s", better.later->version.text),
              .version = better.later->version.text});
    if (own && own->deprecated)
        PUSH(a, *out, {.kind = CONCERN_DEPRECATED, .text = "its version is deprecated"});
    enum drift drift =
        install->working_tree ? DRIFT_NONE : drift_of(install, recipe, today->site_args);
    if (drift)
        PUSH(a, *out, {.kind = CONCERN_RECIPE, .text = drift_text(a, install, drift)});
}

static bool inspect_all(struct arena *a, const struct judge *judge, outdated_list *out,
                        struct diag *d)
{
    const struct world *world = &judge->world;
    struct inspection s = {.arena = a, .world = world, .judge = judge};
    struct map seen = {0};
    struct remake placing = place_all(a, world->host, d);
    *out = (outdated_list){0};
    EACH (each, judge->installs) {
        if (!map_add(a, &seen, (*each)->hash) || !store_present(world->store, (*each)->hash))
            continue;
        const struct node *install = remake_node(&placing, *each);
        struct outdated entry = {.install = install,
                                 .successor = lifecycle_successor(world->store, install)};
        concerns faults = faults_of(&s, install);
        PUSH_ALL(a, entry.concerns, faults);
        if (s.judge->scope &&
            (!install->today.recipe_is_gone || !repos_holder(world->repos, install->name)))
            add_recipe_changes(a, world->config, install, &entry.concerns);
        add_dependencies(&s, install, &entry.concerns);
        if (entry.concerns.n)
            PUSH(a, *out, entry);
    }
    return !placing.failed || diag_note(d, "so its advisories are unknown");
}

/* Two recipes may put one advisory in other words. */
static const char *concern_key(struct arena *a, const struct concern *concern)
{
    const struct advisory *advisory = concern->finding.advisory;
    return advisory ? str_fmt(a, "%s %s", advisory->id, concern->about ? concern->about->hash : "")
                    : concern->text;
}

static void add_concerns(struct arena *a, struct outdated *entry, concerns more)
{
    strs keys = {0};
    EACH (concern, entry->concerns)
        PUSH(a, keys, concern_key(a, concern));
    EACH (concern, more)
        if (!strs_has(keys, concern_key(a, concern)))
            PUSH(a, entry->concerns, *concern);
}

static int compare_entries(const void *x, const void *y)
{
    return store_compare(((const struct outdated *)x)->install,
                         ((const struct outdated *)y)->install);
}

static void merge(struct arena *a, outdated_list *list, outdated_list more)
{
    struct map by_hash = {0};
    outdated_list fresh = {0};
    EACH (entry, *list)
        map_put(a, &by_hash, entry->install->hash, entry);
    EACH (entry, more)
        if (map_get(&by_hash, entry->install->hash))
            add_concerns(a, map_get(&by_hash, entry->install->hash), entry->concerns);
        else
            PUSH(a, fresh, *entry);
    PUSH_ALL(a, *list, fresh);
    SORT(*list, compare_entries);
}

bool outdated_among(struct arena *a, judges all, outdated_list *out, struct diag *d)
{
    bool whole = true;
    *out = (outdated_list){0};
    EACH (judge, all) {
        outdated_list its;
        bool counts = whole && judge->scope;
        whole &= inspect_all(a, judge, &its, counts ? d : &(struct diag){.arena = a}) || !counts;
        merge(a, out, its);
    }
    EACH (entry, *out)
        EACH (concern, entry->concerns)
            if (concern->finding.advisory)
                concern->acceptance = judges_acceptance(all, (nodes){.at = &entry->install, .n = 1},
                                                        concern->finding.advisory->id);
    return whole;
}

bool concern_is_urgent(const struct concern *concern)
{
    return concern->broken || (concern->finding.advisory && !acceptance_holds(concern->acceptance));
}

bool outdated_is_urgent(const struct outdated *entry)
{
    EACH (concern, entry->concerns)
        if (concern_is_urgent(concern))
            return !entry->successor || entry->is_pinned;
    return false;
}
