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

/* A build, or a copy of the host's. */
struct subject {
    const struct node *node;
    VEC(struct verdict) verdicts;
    nodes users; /* the installs that are it or need it */
    strs needed_by, wanted_by;
    const struct judge *last_judge;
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
    if (subject->last_judge == judge)
        return;
    subject->last_judge = judge;
    if (recipe && map_add(a, &r->by_name, node->name))
        PUSH(a, r->out->recipes, recipe);
    if (recipe && recipe->advisories.n)
        map_add(a, &r->with_data, node->name);
    findings found = judge_findings(a, judge, node);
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

static void note_owner(struct reporter *r, const struct judge *judge, const struct profile *profile)
{
    struct arena *a = r->arena;
    strs roots = roots_all(a, profile->roots);
    EACH (hash, roots) {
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

static const char *fix_text(struct arena *a, const struct verdict *v)
{
    const struct node *node = v->node;
    const struct advisory *advisory = v->finding.advisory;
    if (v->finding.patch)
        return str_fmt(a, v->finding.fixed ? "built with %s" : "the patch %s", v->finding.patch);
    const struct release *release = outdated_release_without(a, node, advisory->id);
    const struct affected_range *range = NULL;
    EACH (each, node->today.recipe->advisories)
        if (!range && str_eq(each->id, advisory->id))
            range = advisory_range(a, each, node->version);
    const char *upstream = range && range->excludes_high ? range->high.text : NULL,
               *version = release ? release->version.text : upstream;
    if (node->external)
        return str_fmt(a, "the host's package manager%s%s", upstream ? ": version " : "",
                       str_or(upstream, ""));
    return version ? str_fmt(a, "version %s%s", version, release ? "" : ", which the recipe lacks")
                   : "none known";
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
        const char *key = str_fmt(a, "%s %s %d %d", advisory->id, node_label(a, v->node), state,
                                  !v->node->external);
        struct advisory_row *row = map_get(rows, key);
        if (!row) {
            map_put(a, rows, key, row = NEW(a, struct advisory_row));
            PUSH(a, r->rows, row);
            *row = (struct advisory_row){.advisory = advisory,
                                         .node = v->node,
                                         .state = state,
                                         .acceptance = acceptance,
                                         .fix = fix_text(a, v)};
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
    EACH (profile, owners)
        if (only ? (*profile)->id == only->id : !owner_has_lapsed(a, &(*profile)->owner))
            note_owner(&r, all.at, *profile);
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
