/* Finds dependency cycles in the current assignment, and forbids them. */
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

bool forbid_cycles(struct solver *s)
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
