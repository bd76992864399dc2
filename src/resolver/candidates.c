/* Copies of a package that need no build: locked, installed and cached ones, and externals. */
#include "graph/drift.h"
#include "graph/match.h"
#include "graph/target.h"
#include "resolver/solver.h"

static bool is_covered(const char *target, strs by)
{
    EACH (each, by)
        if (target_same(target, *each) ||
            (target_level(target) && target_level(target) <= target_level(*each)))
            return true;
    return false;
}

/* A user who names a target is building for other machines, and this CPU is then beside the point.
 */
static bool can_use(struct solver *s, const struct node *node)
{
    if (!str_eq(node->os, s->problem->os))
        return false;
    const struct node *model = map_get(&s->problem->keep.models, node->name);
    if (s->problem->keep.anew.n && model && str_eq(model->hash, node->hash))
        return true; /* a successor goes with what the install that it replaces did */
    if (node->install.state == NODE_LOCKED && is_covered(node->target, s->forgone))
        return true; /* it was locked on a machine that could meet the preference */
    return s->names_target ? is_covered(node->target, s->targets)
                           : LOOK_UP(s, runs_target, node->target);
}

nodes copies_matching(struct solver *s, const char *name, const char *hash_start, bool stored)
{
    nodes sources[] = {s->problem->keep.pool, s->pinned, {0}}, found = {0};
    struct map seen = {0};
    if (stored)
        sources[2] = LOOK_UP(s, stored, name, hash_start);
    for (size_t i = 0; i < COUNT(sources); i++)
        EACH (node, sources[i])
            if ((!name || str_eq((*node)->name, name)) && str_starts((*node)->hash, hash_start) &&
                map_add(s->arena, &seen, (*node)->hash))
                PUSH(s->arena, found, *node);
    return found;
}

nodes installs_of(struct solver *s, const char *name)
{
    nodes all = copies_matching(s, name, "", !s->problem->fresh), found = {0};
    EACH (node, all)
        if (can_use(s, *node))
            PUSH(s->arena, found, *node);
    return found;
}

struct ranked_install {
    const struct node *node;
    int reuse_rank, advisories;
    bool drifted;
    int flaws[3]; /* how its version, its variants and its toolchain fall short of the defaults */
};

static struct ranked_install rank_install(struct solver *s, const struct pkg *p,
                                          const struct node *node)
{
    struct ranked_install r = {.node = node};
    const struct release *release = recipe_release(p->recipe, node->version.text);
    if (node->install.state != NODE_LOCKED) {
        r.reuse_rank = LOOK_UP(s, reuse_rank, node);
        r.advisories = LOOK_UP(s, advisories, node, p->recipe);
    }
    if (release)
        r.flaws[0] = 8 * release->deprecated - 4 * release->preferred + 2 * release->branch;
    r.flaws[0] += version_is_prerelease(node->version);
    EACH (choice, node->variants)
        r.flaws[1] += !choice_is_default(p->recipe, node, choice);
    r.flaws[2] = (int)node->flags.n + !str_eq(node->target, s->targets.at[0]);
    if (node->toolchain.compiler && s->problem->toolchains.n)
        r.flaws[2] +=
            !str_eq(node->toolchain.compiler->name, s->problem->toolchains.at[0].compiler->name);
    return r;
}

static int compare_merit(const struct ranked_install *p, const struct ranked_install *q)
{
    static const int ranks[NODE_STATE_COUNT] = {[NODE_INSTALLED] = 1, [NODE_CACHED] = 2};
    int order = p->reuse_rank - q->reuse_rank;
    order = order ? order : ranks[p->node->install.state] - ranks[q->node->install.state];
    order = order ? order : p->advisories - q->advisories;
    order = order ? order : p->flaws[0] - q->flaws[0];
    order = order ? order : version_compare(q->node->version, p->node->version);
    order = order ? order : p->flaws[1] - q->flaws[1];
    return order ? order : p->flaws[2] - q->flaws[2];
}

/* Among equals the latest, since it was built for a reason: a new commit, or a mended recipe. */
static int compare_installs(const void *x, const void *y)
{
    const struct ranked_install *p = x, *q = y;
    int order = compare_merit(p, q);
    order = order ? order : p->drifted - q->drifted;
    if (!order && p->node->install.installed_at != q->node->install.installed_at)
        return p->node->install.installed_at > q->node->install.installed_at ? -1 : 1;
    return order ? order : strcmp(p->node->hash, q->node->hash);
}

/* Comparing an install with its recipe takes time, so only the front-runners are. */
static void sort_installs(struct solver *s, const struct pkg *p, struct ranked_install *installs,
                          size_t n)
{
    enum { FRONT = 8 };
    size_t front = n < FRONT ? n : FRONT;
    sort_items(installs, n, sizeof *installs, compare_installs);
    strs site_args = config_package(s->problem->config, p->name)->args;
    for (size_t i = 0; front > 1 && i < front; i++)
        installs[i].drifted = drift_of(installs[i].node, p->recipe, site_args);
    sort_items(installs, front, sizeof *installs, compare_installs);
}

static void add_candidate(struct solver *s, struct pkg *p, enum candidate_kind kind,
                          const struct node *node)
{
    EACH (known, p->candidates)
        if (kind != CANDIDATE_INSTALLED && str_eq(known->node->hash, node->hash))
            return;
    PUSH(s->arena, p->candidates, {kind, node, new_var(s)});
}

static bool is_pinned(const struct solver *s, const struct node *node)
{
    EACH (pinned, s->pinned)
        if (str_eq((*pinned)->hash, node->hash))
            return true;
    return false;
}

/* Earlier releases recorded the baseline whatever the flags said. */
static bool has_false_target(struct solver *s, const struct node *node)
{
    const char *word;
    EACH (flag, node->flags)
        if (target_is_baseline(node->target) && target_of_flags(s, flag->values, &word))
            return true;
    return false;
}

/* An install is passed over if its target is false, or if it now needs at run time what it does not
 * keep from `gc`. */
static void list_candidates(struct solver *s, struct pkg *p)
{
    if (strs_has(s->problem->keep.anew, p->name))
        return;
    nodes stored = installs_of(s, p->name), externals = {0};
    VEC(struct ranked_install) installs = {0};
    EACH (node, stored)
        if (!(*node)->external && (is_pinned(s, *node) || !(drift_lacks_needs(*node, p->recipe) ||
                                                            has_false_target(s, *node))))
            PUSH(s->arena, installs, rank_install(s, p, *node));
    sort_installs(s, p, installs.at, installs.n);
    EACH (install, installs)
        add_candidate(s, p, CANDIDATE_INSTALLED, install->node);
    if (!s->failed && !LOOK_UP(s, externals, p->recipe, &externals, s->diag))
        s->failed = true;
    EACH (node, externals)
        add_candidate(
            s, p, (*node)->today.declared_at.file ? CANDIDATE_DECLARED : CANDIDATE_DETECTED, *node);
    EACH (node, stored)
        if ((*node)->install.state == NODE_EXTERNAL)
            add_candidate(s, p, CANDIDATE_RECORDED, *node);
}

static lit any_of_kind(struct solver *s, const struct pkg *p, enum candidate_kind kind)
{
    lits chosen = {0};
    EACH (candidate, p->candidates)
        if (candidate->kind == kind)
            PUSH(s->arena, chosen, candidate->chosen);
    return logic_or(&s->logic, chosen);
}

void encode_candidates(struct solver *s, struct pkg *p)
{
    list_candidates(s, p);
    p->reused = any_of_kind(s, p, CANDIDATE_INSTALLED);
    p->declared = any_of_kind(s, p, CANDIDATE_DECLARED);
    p->built = p->present;
    if (!p->candidates.n)
        return;
    lits ways = {0};
    EACH (candidate, p->candidates)
        PUSH(s->arena, ways, candidate->chosen);
    p->built = new_var(s);
    PUSH(s->arena, ways, p->built);
    logic_define_or(&s->logic, p->present, ways, 0);
    logic_at_most_one(&s->logic, LIT_TRUE, ways, 0);
}

static void link_edge(struct solver *s, struct pkg *p, const struct candidate *candidate,
                      const struct edge *edge)
{
    struct pkg *dep = pkg_for(s, p, edge->node->name);
    struct term *same = NEW(s->arena, struct term);
    same->hash = edge->node->hash;
    uint32_t tag = origin_add(s, (struct origin){ORIGIN_LINKED, p, dep, edge->node});
    CLAUSE(s, tag, NOT(candidate->chosen), match_lit(s, dep, same));
    PUSH(s->arena, arc_find(p, dep)->causes, candidate->chosen);
    EACH (name, edge->virtuals) {
        struct pkg *virtual = pkg_get(s, *name);
        const struct arc *provision = virtual->virtual ? arc_find(virtual, dep) : NULL;
        if (!provision) /* its recipe no longer says so, and the plain edge will do */
            continue;
        CLAUSE(s, tag, NOT(candidate->chosen), provision->on);
        PUSH(s->arena, arc_find(p, virtual)->causes, candidate->chosen);
    }
}

/* An install comes with the very dependencies that it was linked with. */
void encode_candidate_edges(struct solver *s, struct pkg *p)
{
    EACH (candidate, p->candidates)
        EACH (edge, candidate->node->deps)
            if (edge_is_solved(edge))
                link_edge(s, p, candidate, edge);
}
