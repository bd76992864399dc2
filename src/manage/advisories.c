#include "manage/advisories.h"

#include "graph/advisories.h"
#include "host/place.h"
#include "manage/outdated.h"
#include "store/profiles.h"

/* One advisory of one build. */
struct verdict {
    struct finding finding;
    const struct node *node; /* as the judge who found it placed it */
};

/* A build as one judge sees it. */
struct hearing {
    const struct judge *judge;
    const struct node *node;
    findings found;
};

/* A build, or a copy of the host's. */
struct subject {
    const struct node *node;
    VEC(struct verdict) verdicts;
    nodes users; /* the installs that are it or need it */
    strs needed_by, wanted_by;
    VEC(struct hearing) hearings;
};

struct reporter {
    struct arena *arena;
    judges judges;
    VEC(struct subject *) subjects;
    VEC(struct advisory_row *) rows;
    struct map by_hash, by_name, with_data;
    struct advisory_report *out;
};

const char *advisory_state_name(enum advisory_state state)
{
    static const char *const names[] = {"open", "accepted", "fixed"};
    return names[state];
}

static void add_finding(struct arena *a, struct subject *subject, const struct node *node,
                        struct finding finding)
{
    EACH (known, subject->verdicts)
        if (str_eq(known->finding.advisory->id, finding.advisory->id)) {
            if (known->finding.fixed && !finding.fixed)
                *known = (struct verdict){.finding = finding, .node = node};
            return;
        }
    PUSH(a, subject->verdicts, {.finding = finding, .node = node});
}

static void judge_node(struct reporter *r, const struct judge *judge, const struct node *node,
                       const struct node *user)
{
    struct arena *a = r->arena;
    const struct recipe *recipe = node->today.recipe;
    struct subject *subject = map_get(&r->by_hash, node->hash);
    if (!subject) {
        map_put(a, &r->by_hash, node->hash, subject = NEW(a, struct subject));
        PUSH(a, r->subjects, subject);
        subject->node = node;
    }
    if (judge->scope)
        PUSH(a, subject->users, user);
    if (subject->hearings.n && subject->hearings.at[subject->hearings.n - 1].judge == judge)
        return;
    if (recipe && map_add(a, &r->by_name, node->name))
        PUSH(a, r->out->recipes, recipe);
    if (recipe && recipe->advisories.n)
        map_add(a, &r->with_data, node->name);
    findings found = judge_findings(a, judge, node);
    PUSH(a, subject->hearings, {judge, node, found});
    EACH (finding, found)
        add_finding(a, subject, node, *finding);
}

static bool hear(struct reporter *r, const struct judge *judge, struct diag *d)
{
    struct remake placing = place_all(r->arena, judge->world.host, d);
    nodes installs = remake_nodes(&placing, judge->installs);
    EACH (install, installs) {
        nodes needs = judge_needs(r->arena, judge, *install);
        judge_node(r, judge, *install, *install);
        EACH (need, needs)
            judge_node(r, judge, *need, *install);
    }
    return !placing.failed || diag_note(d, "so its advisories are unknown");
}

/* The hashes of all that may need a subject with a verdict; NULL if that may be anything. An
 * install knows a copy of the host's by the hash that it had before an update. */
static const struct map *affected_users(struct reporter *r, struct store *store)
{
    nodes affected = {0};
    EACH (subject, r->subjects)
        if ((*subject)->verdicts.n) {
            if ((*subject)->node->external)
                return NULL;
            PUSH(r->arena, affected, (*subject)->node);
        }
    return store_at_or_above(store, affected);
}

static void note_owner(struct reporter *r, const struct judge *judge, const struct profile *profile,
                       const struct map *among)
{
    struct arena *a = r->arena;
    strs roots = hashes_with(a, roots_all(a, profile->roots), profile->pending);
    EACH (hash, roots) {
        if (among && !map_get(among, *hash))
            continue;
        const struct node *root = store_present(judge->world.store, *hash);
        nodes needs = root ? judge_needs(a, judge, root) : (nodes){0};
        for (size_t i = 0; root && i <= needs.n; i++) {
            struct subject *subject = map_get(&r->by_hash, (i ? needs.at[i - 1] : root)->hash);
            if (!subject || !subject->verdicts.n)
                continue;
            strs_add_once(a, &subject->needed_by, root->name);
            strs_add_once(a, &subject->wanted_by, owner_text(a, &profile->owner));
        }
    }
}

/* What one set of recipes offers against an advisory: at most one of these. */
struct remedy {
    const char *patch;
    const struct release *release;
};

/* A working tree is built as it is, so its remedy is that of a build from the recipe's source. */
static struct remedy remedy_in(struct arena *a, const struct hearing *h, const char *id)
{
    findings found = h->found;
    if (h->node->working_tree && h->node->today.recipe) {
        struct node *released = node_copy(a, h->node);
        const struct release *own = recipe_release(released->today.recipe, released->version.text);
        released->working_tree = NULL;
        released->today.archive = own ? own->archives.at : NULL;
        found = advisories_of(a, released);
    }
    EACH (each, found)
        if (str_eq(each->advisory->id, id))
            return (struct remedy){each->patch,
                                   each->patch ? NULL : outdated_release_without(a, h->node, id)};
    return (struct remedy){0};
}

/* Those by whose recipes the build would be upgraded, and that have neither it nor another. */
static strs those_lacking(struct arena *a, const struct subject *subject, struct remedy remedy,
                          const char *id)
{
    strs owners = {0};
    EACH (h, subject->hearings) {
        const struct scope *scope = h->judge->scope;
        const struct recipe *recipe = h->node->today.recipe;
        struct remedy own = remedy_in(a, h, id);
        if (scope && !own.patch && !own.release &&
            !(remedy.release && recipe && recipe_release(recipe, remedy.release->version.text)))
            strs_add_once(a, &owners,
                          scope->stack ? owner_text(a, &scope->stack->owner) : "the root");
    }
    return owners;
}

/* The first version that the advisory itself says is free of it, or NULL. */
static const char *upstream_fix(struct arena *a, const struct subject *subject, const char *id)
{
    EACH (h, subject->hearings)
        for (size_t i = 0; h->node->today.recipe && i < h->node->today.recipe->advisories.n; i++) {
            const struct advisory *each = &h->node->today.recipe->advisories.at[i];
            const struct affected_range *range =
                str_eq(each->id, id) ? advisory_range(a, each, h->node->version) : NULL;
            if (range)
                return range->excludes_high ? range->high.text : NULL;
        }
    return NULL;
}

static const char *fix_text(struct arena *a, const struct subject *subject, const struct verdict *v)
{
    const char *id = v->finding.advisory->id, *upstream = upstream_fix(a, subject, id);
    struct remedy remedy = {0};
    if (v->finding.fixed)
        return str_fmt(a, "built with %s", v->finding.patch);
    if (v->node->external)
        return str_fmt(a, "the host's package manager%s%s", upstream ? ": version " : "",
                       str_or(upstream, ""));
    EACH (h, subject->hearings)
        remedy = remedy.patch || remedy.release ? remedy : remedy_in(a, h, id);
    if (!remedy.patch && !remedy.release)
        return upstream ? str_fmt(a, "version %s, which the recipe lacks", upstream) : "none known";
    const char *text = remedy.patch ? str_fmt(a, "the patch %s", remedy.patch)
                                    : str_fmt(a, "version %s", remedy.release->version.text);
    strs lacking = those_lacking(a, subject, remedy, id);
    if (lacking.n)
        return str_fmt(a, "%s, which the recipes of %s lack", text,
                       strs_phrase(a, lacking, "and", 4));
    return v->node->working_tree ? str_fmt(a, "%s, in a build without --source", text) : text;
}

static void add_all_once(struct arena *a, strs *list, strs more)
{
    EACH (each, more)
        strs_add_once(a, list, *each);
    strs_sort(*list);
}

static void add_rows(struct reporter *r, const struct subject *subject, struct map *rows)
{
    struct arena *a = r->arena;
    EACH (v, subject->verdicts) {
        const struct advisory *advisory = v->finding.advisory;
        const struct acceptance *acceptance =
            v->finding.fixed ? NULL : judges_acceptance(r->judges, subject->users, advisory->id);
        enum advisory_state state = v->finding.fixed               ? ADVISORY_FIXED
                                    : acceptance_holds(acceptance) ? ADVISORY_ACCEPTED
                                                                   : ADVISORY_OPEN;
        const char *fix = fix_text(a, subject, v),
                   *key =
                       str_fmt(a, "%s %s %d %s", advisory->id, node_label(a, v->node), state, fix);
        struct advisory_row *row = map_get(rows, key);
        if (!row) {
            map_put(a, rows, key, row = NEW(a, struct advisory_row));
            PUSH(a, r->rows, row);
            *row = (struct advisory_row){.advisory = advisory,
                                         .node = v->node,
                                         .state = state,
                                         .acceptance = acceptance,
                                         .fix = fix};
        }
        PUSH(a, row->hashes, v->node->hash);
        add_all_once(a, &row->needed_by, subject->needed_by);
        add_all_once(a, &row->wanted_by, subject->wanted_by);
    }
}

/* An unknown severity comes first, since it may be any. */
static long rank_of(const struct advisory *advisory)
{
    static const char all[] = SEVERITIES;
    const char *place = advisory->severity ? strstr(all, advisory->severity) : NULL;
    return place ? place - all : -1;
}

static int compare_rows(const void *x, const void *y)
{
    const struct advisory_row *p = x, *q = y;
    long order = (long)p->state - (long)q->state;
    order = order ? order : rank_of(p->advisory) - rank_of(q->advisory);
    order = order ? order : strcmp(p->advisory->id, q->advisory->id);
    return order ? (int)order : store_compare(p->node, q->node);
}

bool advisories_report(struct arena *a, judges all, const struct profile *only,
                       struct advisory_report *out, struct diag *d)
{
    struct reporter r = {.arena = a, .judges = all, .out = out};
    struct map rows = {0};
    bool whole = true;
    *out = (struct advisory_report){0};
    EACH (judge, all) {
        bool counts = whole && judge->scope;
        whole &= hear(&r, judge, counts ? d : &(struct diag){.arena = a}) || !counts;
    }
    profile_list owners = all.at ? store_profiles(all.at->world.store)->all : (profile_list){0};
    const struct map *among = all.at ? affected_users(&r, all.at->world.store) : NULL;
    EACH (profile, owners)
        if (only ? (*profile)->id == only->id : !owner_has_lapsed(a, &(*profile)->owner))
            note_owner(&r, all.at, *profile, among);
    EACH (subject, r.subjects) {
        add_rows(&r, *subject, &rows);
        if (map_add(a, &r.with_data, (*subject)->node->name))
            PUSH(a, out->no_data, (*subject)->node->name);
    }
    EACH (row, r.rows)
        PUSH(a, out->rows, **row);
    SORT(out->rows, compare_rows);
    strs_sort(out->no_data);
    return whole;
}
