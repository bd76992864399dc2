#include "cli/how_to_use.h"
#include "cli/lookup.h"
#include "cli/output.h"
#include "cli/session.h"
#include "graph/match.h"
#include "manage/outdated.h"
#include "manage/scope.h"
#include "profile/setup.h"
#include "store/tenure.h"
#include "store/wanted.h"

static json_t *concern_to_json(const struct concern *concern)
{
    const struct advisory *advisory = concern->finding.advisory;
    json_t *object = json_object();
    json_put(object, "kind", concern_kind_name(concern->kind));
    if (advisory) {
        json_put(object, "id", advisory->id);
        json_put(object, "summary", advisory->summary);
        json_put(object, "url", advisory->url);
        json_put(object, "patch", concern->finding.patch);
    }
    if (concern->about) {
        json_put(object, "name", concern->about->name);
        json_put(object, "hash", concern->about->hash);
    }
    json_put(object, "version", concern->about ? concern->about->version.text : concern->version);
    if (concern->broken)
        json_object_set_new(object, "broken", json_true());
    json_put(object, "text", concern->text);
    return object;
}

static json_t *entry_to_json(const struct outdated *entry)
{
    json_t *object = json_object(), *list = json_array();
    EACH (concern, entry->concerns)
        json_array_append_new(list, concern_to_json(concern));
    json_put(object, "name", entry->install->name);
    json_put(object, "version", entry->install->version.text);
    json_put(object, "hash", entry->install->hash);
    json_put(object, "replaced_by", entry->successor ? entry->successor->hash : NULL);
    json_object_set_new(object, "reasons", list);
    return object;
}

static void print_entry(struct arena *a, const struct outdated *entry)
{
    printf("%s%s\n", styled(a, stdout, STYLE_BOLD, node_id(a, entry->install)),
           entry->successor ? str_fmt(a, ", replaced by %s", node_id(a, entry->successor)) : "");
    EACH (concern, entry->concerns) {
        bool urgent = outdated_is_urgent(entry) && (concern->broken || concern->finding.advisory);
        printf("  %s %s%s\n",
               styled(a, stdout, urgent ? STYLE_RED : STYLE_DIM,
                      str_fmt(a, "%-11s", concern_kind_name(concern->kind))),
               concern->text,
               concern->broken && concern->kind == CONCERN_HOST ? ", so it no longer works" : "");
    }
}

static bool survey_scope(struct session *s, const struct scope *scope, nodes installs,
                         outdated_list *out)
{
    struct session *own = s;
    struct world world;
    nodes its = {0};
    outdated_list list = {0};
    bool is_open = !scope->stack;
    EACH (node, installs) {
        if (!scope_has(scope, (*node)->hash))
            continue;
        if (!is_open && !session_for_stack(s, scope->stack, &own))
            return diag_note(s->diag, "so its advisories are unknown");
        is_open = true;
        PUSH(s->arena, its, *node);
    }
    if (!is_open)
        return true;
    bool whole =
        session_open_recipes(own, &world) && outdated_among(s->arena, &world, its, &list, s->diag);
    outdated_merge(s->arena, out, list);
    return whole;
}

/* An advisory is true of a package, whichever stack's recipes tell of it. A stack whose recipes
 * cannot be had has been complained of already, if any of these installs is its own. */
static void add_known_elsewhere(struct session *s, const struct profiles *p, nodes installs,
                                outdated_list *out)
{
    struct diag *d = s->diag, before = *d;
    bool any_apart = false;
    EACH (each, p->all) {
        struct profile *stack = NEW(s->arena, struct profile);
        struct session *own;
        *stack = **each;
        if (!profile_is_live(stack) || !(setup_put_back_dropped(s->arena, &stack->owner) ||
                                         setup_alters_builds(&stack->owner)))
            continue;
        any_apart = true;
        if (!session_for_stack(s, stack, &own))
            continue;
        struct world world = session_world(own);
        outdated_merge(s->arena, out, outdated_by_advisory(s->arena, &world, installs));
    }
    struct world world = session_world(s);
    if (any_apart)
        outdated_merge(s->arena, out, outdated_by_advisory(s->arena, &world, installs));
    *d = before;
}

/* What `modules.defaults` pins is what users load, whatever has replaced it. */
static void count_pinned(struct session *s, outdated_list list)
{
    struct layout layout = written_layout(s);
    EACH (entry, list)
        entry->is_pinned =
            entry->successor && layout_pins_old(&layout, entry->install, entry->successor);
}

static nodes installs_of_stack(struct session *s, const struct spec *query)
{
    nodes all = tenure_reach(&s->store, roots_all(s->arena, s->named->roots), true).installs,
          fitting = {0};
    EACH (node, all)
        if (!query->terms.n || node_satisfies(s->arena, *node, query))
            PUSH(s->arena, fitting, *node);
    return fitting;
}

static bool run(struct session *s)
{
    struct arena *a = s->arena;
    const struct profiles *p;
    struct spec query;
    nodes installs = {0};
    outdated_list list = {0};
    size_t urgent = 0;
    bool whole = true;
    if (!session_spec(s, &query) || !wanted_need_profiles(&s->store, &p, s->diag) ||
        (!s->named && !lookup_to_examine(s, &query, &installs)))
        return false;
    if (s->named)
        installs = installs_of_stack(s, &query);
    scopes all = scopes_of(&s->store, p, s->named);
    struct diag first = {0};
    EACH (scope, all)
        if (!survey_scope(s, scope, installs, &list) && whole) {
            first = *s->diag;
            whole = false;
        }
    if (!whole) {
        first.warnings = s->diag->warnings;
        *s->diag = first;
    }
    add_known_elsewhere(s, p, installs, &list);
    count_pinned(s, list);
    json_t *entries = json_array();
    EACH (entry, list) {
        urgent += outdated_is_urgent(entry);
        if (given(s, OPT_JSON))
            json_array_append_new(entries, entry_to_json(entry));
        else
            print_entry(a, entry);
    }
    if (given(s, OPT_JSON))
        print_json(a, json_pack("{s:O}", "installs", entries));
    else if (whole && !list.n)
        print_status(a, "Checked", "%zu install%s, and none is outdated", installs.n,
                     plural(installs.n));
    json_decref(entries);
    if (!whole)
        return false;
    return !given(s, OPT_CHECK) || !urgent ||
           diag_fail(s->diag, "%zu install%s in force %s", urgent, plural(urgent),
                     urgent > 1 ? "have an advisory or no longer work"
                                : "has an advisory or no longer works");
}

const struct command CMD_OUTDATED = {
    .name = "outdated",
    .arguments = "[SPEC...]",
    .summary = "List the installs that want attention",
    .details =
        "An install is listed for an advisory, a newer release, a deprecated version, a changed recipe or a changed host, and if it needs "
        "one that has an advisory or no longer works. A stack's installs are judged by that stack's recipes and settings, and by any advisory that the root's other recipes have. What has been replaced for every owner does not count for --check.",
    .examples = "outdated\noutdated --check --json openmpi",
    .options = OPT(JSON) | OPT(CHECK) | OPT(STACK),
    .of_installs = true,
    .needs = NEEDS_TO_READ_STORE,
    .run = run,
};
