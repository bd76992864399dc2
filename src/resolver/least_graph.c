/* When the walk has ended: the solution must be the least acyclic graph grown from the roots.
 * Stating that up front would take every recipe, so each rule is added once it is broken. */
#include "resolver/solver.h"

/* Lists the packages with an arc back to one that is still on the path, whose mark is `open`. */
static void find_back_arcs(struct solver *s, struct pkg *p, size_t open, pkgs *found)
{
    if (p->visit >= open)
        return;
    p->visit = open;
    bool closes = false;
    EACH (arc, p->arcs)
        if (is_true(s, (*arc)->on)) {
            closes |= (*arc)->to->visit == open;
            find_back_arcs(s, (*arc)->to, open, found);
        }
    if (closes)
        PUSH(s->arena, *found, p);
    p->visit = open + 1;
}

static void forbid(struct solver *s, struct pkg *start, struct pkg *last)
{
    lits offs = {0};
    const char *text = start->name;
    for (struct pkg *from = last, *to = start; from; to = from, from = from->trail) {
        PUSH(s->arena, offs, NOT(arc_find(from, to)->on));
        text = str_fmt(s->arena, "%s -> %s", from->name, text);
    }
    sat_add(&s->logic.sat, origin_add(s, (struct origin){ORIGIN_CYCLE, start, NULL, text}), offs.at,
            offs.n);
}

/* Short cycles make strong clauses, so this searches breadth first. */
static void forbid_shortest(struct solver *s, struct pkg *start)
{
    pkgs queue = {0};
    start->visit = ++s->visits;
    start->trail = NULL;
    PUSH(s->arena, queue, start);
    for (size_t i = 0; i < queue.n; i++)
        EACH (each, queue.at[i]->arcs) {
            struct pkg *to = (*each)->to;
            if (!is_true(s, (*each)->on))
                continue;
            if (to == start) {
                forbid(s, start, queue.at[i]);
                return;
            }
            if (to->visit != s->visits) {
                to->visit = s->visits;
                to->trail = queue.at[i];
                PUSH(s->arena, queue, to);
            }
        }
}

/* Returns whether the current assignment had any. */
static bool forbid_cycles(struct solver *s)
{
    pkgs suspects = {0};
    size_t open = s->visits + 1;
    s->visits += 2;
    EACH (p, s->pkgs)
        if (is_true(s, (*p)->present))
            find_back_arcs(s, *p, open, &suspects);
    EACH (p, suspects)
        forbid_shortest(s, *p);
    return suspects.n;
}

/* An orphan is present, but the walk did not reach it. */
static bool is_orphan(const struct solver *s, const struct pkg *p)
{
    return is_true(s, p->present) && !is_reached(s, p);
}

static bool want_absent(struct solver *s, const struct pkg *p)
{
    return want(s, NOT(p->present), (struct decision){.pkg = p, .topic = "absent"});
}

/* Turns down the ways in one at a time. Followed back, the last ones left end in a cycle. */
static bool starve(struct solver *s, const struct pkg *orphan)
{
    EACH (arc, orphan->support)
        if (is_true(s, (*arc)->on))
            return false;
    EACH (each, orphan->support) {
        const struct arc *arc = *each;
        if (is_unset(s, arc->on))
            return want_absent(s, arc->from) ||
                   want(s, NOT(arc->on),
                        (struct decision){arc->from, "arc", NULL, orphan->name, true});
    }
    return false;
}

static bool mend_orphans(struct solver *s)
{
    for (size_t i = 0; i < s->pkgs.n; i++) {
        struct pkg *p = s->pkgs.at[i];
        if (is_orphan(s, p) && !p->supported) {
            encode_support(s, p);
            pkg_load(s, p);
            return true;
        }
    }
    if (forbid_cycles(s))
        return true;
    EACH (p, s->pkgs)
        if (is_orphan(s, *p) && starve(s, *p))
            return true;
    return false;
}

/* Marks `to`, and through a virtual its provider, as a dependency that has a real cause. */
static void found(struct solver *s, struct pkg *to)
{
    to->visit = s->visits;
    if (to->virtual && provider_of(s, to))
        provider_of(s, to)->visit = s->visits;
}

static bool is_founded(struct solver *s, const struct pkg *p, const struct way *way)
{
    EACH (term, way->all.terms) {
        if (recipe_is_subject(p->recipe, term) || !term->name)
            continue;
        const struct pkg *x = pkg_for(s, p, term->name);
        x = x->virtual ? provider_of(s, x) : x;
        if (x != p && (!x || x->visit != s->visits))
            return false;
    }
    return true;
}

/* The arc stays unfounded until another need applies, or a virtual changes hands. */
static void forbid_loop(struct solver *s, struct pkg *p, const struct arc *arc)
{
    lits escapes = {0};
    EACH (need, p->needs)
        if (!is_true(s, need->active) && need->arc->to->visit != s->visits)
            PUSH(s->arena, escapes, need->active);
    EACH (v, s->pkgs) {
        const struct pkg *provider = (*v)->virtual ? provider_of(s, *v) : NULL;
        if (provider)
            PUSH(s->arena, escapes, NOT(arc_find(*v, provider)->on));
    }
    logic_at_least_one(&s->logic, logic_both(&s->logic, p->built, arc->on), escapes,
                       origin_add(s, (struct origin){ORIGIN_LOOP, p, arc->to, NULL}));
}

/* Dependencies such as `a when ^b` and `b when ^a` cannot be what brings each other in. */
static bool mend_loops(struct solver *s, struct pkg *p)
{
    s->visits++;
    for (bool grew = true; grew;) {
        grew = false;
        EACH (need, p->needs)
            if (is_true(s, need->active) && need->arc->to->visit != s->visits &&
                (!need->way || is_founded(s, p, need->way))) {
                found(s, need->arc->to);
                grew = true;
            }
    }
    EACH (arc, p->arcs)
        if (is_true(s, (*arc)->on) && (*arc)->to->visit != s->visits) {
            forbid_loop(s, p, *arc);
            return true;
        }
    return false;
}

static bool mend_sticky(struct solver *s, struct pkg *p)
{
    EACH (slot, p->slots) {
        const struct variant_def *def = slot_def(s, slot);
        EACH (option, slot->options)
            if (def && def->sticky && is_false(s, default_lit(def, option)) &&
                encode_sticky(s, p, slot))
                return true;
    }
    return false;
}

/* An external that the host no longer shows may serve only the installs linked with it. */
static bool mend_recorded(struct solver *s, struct pkg *p, const struct candidate *recorded)
{
    lits users = {0};
    EACH (other, s->pkgs)
        EACH (candidate, (*other)->candidates) {
            const struct edge *edge = node_edge(candidate->node, p->name);
            if (!edge || !(edge->types & DEP_RUNTIME) ||
                !str_eq(edge->node->hash, recorded->node->hash))
                continue;
            if (is_true(s, candidate->chosen))
                return false;
            PUSH(s->arena, users, candidate->chosen);
        }
    logic_at_least_one(&s->logic, recorded->chosen, users,
                       origin_add(s, (struct origin){ORIGIN_RECORDED, p, NULL, recorded->node}));
    return true;
}

static bool mend_package(struct solver *s, struct pkg *p)
{
    const struct candidate *copy = chosen_candidate(s, p);
    if (copy)
        return copy->kind == CANDIDATE_RECORDED && mend_recorded(s, p, copy);
    return !p->virtual && (mend_loops(s, p) || mend_sticky(s, p) || mend_target(s, p));
}

bool keep_graph_least(struct solver *s)
{
    if (s->at.absent == 0 && mend_orphans(s))
        return true;
    for (; s->at.absent < s->pkgs.n; s->at.absent++) {
        const struct pkg *p = s->pkgs.at[s->at.absent];
        if (want_absent(s, p))
            return true;
    }
    if (mend_orphans(s))
        return true;
    for (size_t i = 0; i < s->at.queued; i++)
        if (mend_package(s, s->queue.at[i]))
            return true;
    return false;
}
