/* Two versions of a build tool in one graph. Nothing that is installed runs with such a tool, so
 * its users need not agree. The copies still share whatever they themselves depend on. One build
 * never has two, since it has one PATH for all the programs that it runs. */
#include "resolver/solver.h"

static bool only_builds_with(const struct pkg *user, const struct pkg *tool)
{
    bool needs_it = false;
    EACH (need, user->needs) {
        if (need->arc->to == tool && (need->dep->types & DEP_RUNTIME))
            return false;
        needs_it |= need->arc->to == tool;
    }
    return needs_it;
}

static bool must_share(const struct solver *s, const struct pkg *user, const struct pkg *tool)
{
    EACH (sharer, s->sharers)
        if (str_eq(sharer->user, user->name) && str_eq(sharer->tool, tool->name))
            return true;
    return false;
}

/* Whether the fact is that a package wants some particular copy of a tool that others share. */
static bool narrows_a_tool(const struct solver *s, const struct origin *o)
{
    const struct dependency *dep = o->what;
    bool narrows = o->kind == ORIGIN_LINKED ||
                   (o->kind == ORIGIN_DEPENDS && !term_is_bare(dependency_term(dep)));
    return narrows && !o->other->virtual && !o->other->is_apart &&
           only_builds_with(o->pkg, o->other) && !must_share(s, o->pkg, o->other);
}

static bool is_contested(struct solver *s, struct core core, const struct origin *narrowing)
{
    EACH (tag, core.tags) {
        const struct origin *o = &s->origins.at[*tag];
        if (o->kind == ORIGIN_REQUEST || o->kind == ORIGIN_SUCCESSOR
                ? o->pkg == narrowing->other
                : o->other == narrowing->other && o->pkg != narrowing->pkg)
            return true;
    }
    return false;
}

/* The request speaks of the shared copy, so that is left to a user that would take it. */
static bool suits_the_request(const struct solver *s, const struct origin *o)
{
    const struct dependency *dep = o->what;
    EACH (wish, s->wishes)
        if (o->kind == ORIGIN_DEPENDS && wish->pkg == o->other && wish->part.versions.n &&
            versions_overlap(wish->part.versions, dependency_term(dep)->versions))
            return true;
    return false;
}

struct apart find_apart(struct solver *s)
{
    struct sat_support support = s->refutation;
    const struct origin *found = NULL;
    bool is_likely = false;
    EACH (clause, support.clauses)
        is_likely |= narrows_a_tool(s, &s->origins.at[(*clause)->tag]);
    struct core core = is_likely ? core_minimise(s, support, LIT_TRUE) : (struct core){0};
    EACH (tag, core.tags) {
        const struct origin *o = &s->origins.at[*tag];
        if (narrows_a_tool(s, o) && is_contested(s, core, o) && !(found && suits_the_request(s, o)))
            found = o;
    }
    return found ? (struct apart){found->pkg->name, found->other->name} : (struct apart){0};
}

/* The solution's dependencies of `p` that have one of the types. */
static pkgs solved_deps(struct solver *s, const struct pkg *p, unsigned types)
{
    const struct candidate *copy = chosen_candidate(s, p);
    edges fixed = copy ? copy->node->deps : (edges){0};
    pkgs deps = {0};
    EACH (edge, fixed)
        if (edge_is_solved(edge) && (edge->types & types))
            PUSH(s->arena, deps, pkg_for(s, p, edge->node->name));
    EACH (need, p->needs) {
        struct pkg *to = need->arc->to;
        if (is_true(s, need->active) && (need->dep->types & types))
            PUSH(s->arena, deps, to->virtual ? provider_of(s, to) : to);
    }
    return deps;
}

static size_t copies_reached(struct solver *s, const struct pkg *p, unsigned types,
                             const char *name)
{
    pkgs deps = solved_deps(s, p, types);
    size_t count = 0;
    EACH (dep, deps)
        if ((*dep)->visit != s->visits) {
            (*dep)->visit = s->visits;
            count += str_eq((*dep)->name, name) + copies_reached(s, *dep, DEP_LINK | DEP_RUN, name);
        }
    return count;
}

struct apart find_two_in_one_build(struct solver *s)
{
    EACH (apart, s->aparts)
        EACH (p, s->pkgs) {
            s->visits++;
            if (str_eq((*p)->name, apart->user) && is_reached(s, *p) &&
                copies_reached(s, *p, DEP_ANY, apart->tool) > 1)
                return *apart;
        }
    return (struct apart){0};
}

bool proof_names_apart(struct solver *s)
{
    struct core core = core_minimise(s, s->refutation, LIT_TRUE);
    EACH (tag, core.tags)
        EACH (apart, s->aparts)
            if (s->origins.at[*tag].pkg && str_eq(s->origins.at[*tag].pkg->name, apart->tool))
                return true;
    return false;
}
