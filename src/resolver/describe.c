/* Puts the origin of a clause into words, in spec syntax. */
#include "graph/toolchain.h"
#include "resolver/solver.h"

enum { FEW = 4, SEVERAL = 8 };

static struct reason at(struct solver *s, struct loc loc, const char *text)
{
    return (struct reason){text,
                           loc.file ? repos_place(s->arena, s->problem->repos, loc) : "recipes"};
}

const char *describe_copy(struct solver *s, const struct node *node)
{
    if (node->install.state != NODE_EXTERNAL)
        return str_fmt(s->arena, "the %s %s", node_state_name(node->install.state),
                       node_id(s->arena, node));
    return str_fmt(s->arena, "the external %s in %s", node_text(s->arena, node),
                   node->install.prefix);
}

static const char *copies_text(struct solver *s, const struct pkg *p, const char *if_none)
{
    strs copies = {0};
    EACH (candidate, p->candidates)
        if (candidate->kind != CANDIDATE_RECORDED)
            PUSH(s->arena, copies, describe_copy(s, candidate->node));
    if (!copies.n)
        return if_none;
    return str_fmt(s->arena, "there is only %s", strs_phrase(s->arena, copies, "and", 2));
}

/* The package under a condition: "ucx@1.9:+verbs", or "ucx when A or B". */
static const char *subject(struct solver *s, const struct pkg *p, cond when)
{
    if (when.n > 1)
        return str_fmt(s->arena, "%s, when %s,", p->name, cond_text(s->arena, when, NULL));
    return cond_text(s->arena, when, p->name);
}

static const char *with_message(struct solver *s, const char *text, const struct rule *rule)
{
    if (!rule->message)
        return text;
    strs words = str_split(s->arena, rule->message, " \t\r\n");
    return str_fmt(s->arena, "%s: %s", text, strs_join(s->arena, words, " "));
}

static struct reason describe_only_when(struct solver *s, const struct origin *o)
{
    strs ways = {0};
    struct loc loc = o->pkg->recipe->loc;
    EACH (need, o->pkg->needs) {
        if (need->arc->to != o->other)
            continue;
        if (!need->way) /* "only when it is there" goes without saying */
            return (struct reason){0};
        loc = ways.n ? loc : need->dep->loc;
        strs_add_once(s->arena, &ways, cond_text(s->arena, need->dep->when, NULL));
    }
    if (!ways.n)
        return at(s, loc, str_fmt(s->arena, "%s does not need %s", o->pkg->name, o->other->name));
    return at(s, loc,
              str_fmt(s->arena, "%s needs %s only when %s", o->pkg->name, o->other->name,
                      strs_phrase(s->arena, ways, "or", FEW)));
}

static struct reason describe_rule(struct solver *s, const struct origin *o)
{
    struct arena *a = s->arena;
    const struct rule *rule = o->what;
    strs specs = {0};
    EACH (spec, rule->specs)
        PUSH(a, specs, spec_text(a, spec));
    const char *verb = o->kind == ORIGIN_CONFLICT    ? "conflicts with"
                       : rule->one_of && specs.n > 1 ? "needs exactly one of"
                                                     : "needs";
    const char *text = str_fmt(a, "%s %s %s", subject(s, o->pkg, rule->when), verb,
                               strs_phrase(a, specs, "or", SEVERAL));
    if (o->kind == ORIGIN_CONFLICT && strs_has(specs, ""))
        text = str_fmt(a, "%s cannot be built", subject(s, o->pkg, rule->when));
    return at(s, rule->loc, with_message(s, text, rule));
}

static struct reason describe_provides(struct solver *s, const struct origin *o)
{
    struct arena *a = s->arena;
    strs offers = {0};
    struct loc loc = o->pkg->recipe->loc;
    EACH (rule, o->pkg->recipe->provides) {
        if (!str_eq(provided_term(rule)->name, o->what))
            continue;
        loc = offers.n ? loc : rule->loc;
        PUSH(a, offers,
             str_fmt(a, "%s%s%s", spec_text(a, rule->specs.at), rule->when.n ? " when " : "",
                     cond_text(a, rule->when, NULL)));
    }
    if (!offers.n)
        return at(s, loc,
                  str_fmt(a, "%s does not provide %s", o->pkg->name, (const char *)o->what));
    return at(s, loc,
              str_fmt(a, "%s provides only %s", o->pkg->name, strs_phrase(a, offers, "and", FEW)));
}

/* The listed versions at which a variant can exist, as "1.2 to 4.1.6"; NULL if that is all. */
static const char *versions_with(struct solver *s, const struct pkg *p,
                                 const struct variant *variant)
{
    strs runs = {0};
    const char *first = NULL, *last = NULL;
    for (size_t i = 0; i <= p->picks.n; i++) {
        const struct version *version = i < p->picks.n ? &p->picks.at[i].release->version : NULL;
        bool can = false;
        EACH (def, variant->defs)
            can |= version && recipe_cond_allows(p->recipe, def->when, *version);
        if (can && version) {
            last = version->text;
            first = str_or(first, last);
        } else if (first) {
            if (!version && first == p->picks.at[0].release->version.text)
                return NULL;
            PUSH(s->arena, runs,
                 first == last ? first : str_fmt(s->arena, "%s to %s", first, last));
            first = NULL;
        }
    }
    return runs.n ? strs_phrase(s->arena, runs, "and", FEW) : "no listed version";
}

static struct reason describe_variant(struct solver *s, const struct origin *o)
{
    struct arena *a = s->arena;
    const struct variant *variant = ((const struct slot *)o->what)->variant;
    const struct variant_def *def = &variant->defs.at[variant->defs.n - 1];
    const char *name = o->pkg->name;
    strs parts = {0};
    if (o->kind == ORIGIN_STICKY)
        return at(s, def->loc,
                  str_fmt(a, "%s keeps %s=%s unless you or a dependency set it", name,
                          variant->name,
                          def->defaults.n ? strs_join(a, def->defaults, ",") : "none"));
    if (o->kind == ORIGIN_VARIANT_WHEN) {
        const char *versions = versions_with(s, o->pkg, variant);
        EACH (each, variant->defs)
            PUSH(a, parts, cond_text(a, each->when, NULL));
        return at(s, def->loc,
                  str_fmt(a, "%s has the variant %s only when %s%s", name, variant->name,
                          strs_phrase(a, parts, "or", FEW),
                          versions ? str_fmt(a, " (%s)", versions) : ""));
    }
    EACH (each, variant->defs)
        PUSH(a, parts,
             str_fmt(a, "%s %s%s%s", each->kind == VARIANT_SET ? "any of" : "just one of",
                     each->free_text ? "the values that specs name"
                                     : strs_phrase(a, each->values, "and", SEVERAL),
                     variant->defs.n > 1 && each->when.n ? " when " : "",
                     variant->defs.n > 1 ? cond_text(a, each->when, NULL) : ""));
    return at(s, def->loc,
              str_fmt(a, "%s's %s takes %s", name, variant->name, strs_join(a, parts, "; ")));
}

static struct reason describe_language(struct solver *s, const struct origin *o)
{
    static const char *const names[] = {"C", "C++", "Fortran"};
    const struct language_need *need = o->what;
    strs able = {0};
    EACH (c, s->problem->toolchains)
        if (toolchain_program(s->arena, *c, need->language))
            PUSH(s->arena, able, str_fmt(s->arena, "%%%s", toolchain_label(s->arena, *c)));
    const char *which = able.n ? str_fmt(s->arena, ": %s", strs_phrase(s->arena, able, "or", FEW))
                               : ", and this host has none";
    return at(s, need->loc,
              str_fmt(s->arena, "%s needs a %s compiler%s", subject(s, o->pkg, need->when),
                      names[need->language], which));
}

static struct reason describe_target(struct solver *s, const struct unknown_target *unknown)
{
    const char *label = toolchain_label(s->arena, s->problem->toolchains.at[unknown->toolchain]);
    return (struct reason){str_fmt(s->arena, "%s does not know the target `%s`", label,
                                   s->targets.at[unknown->target]),
                           "host"};
}

static struct reason describe_offline(struct solver *s, const struct pkg *p)
{
    strs versions = {0};
    EACH (pick, p->ranked)
        if ((*pick)->is_local)
            PUSH(s->arena, versions, (*pick)->release->version.text);
    const char *others = copies_text(s, p, NULL);
    const char *text = versions.n ? str_fmt(s->arena, "the only source of %s at hand is %s",
                                            p->name, strs_phrase(s->arena, versions, "and", FEW))
                                  : str_fmt(s->arena, "no source of %s is at hand", p->name);
    return (struct reason){others ? str_fmt(s->arena, "%s, and %s", text, others) : text,
                           "--offline"};
}

static strs arc_names(struct solver *s, arcs list, bool sources)
{
    strs names = {0};
    EACH (arc, list)
        PUSH(s->arena, names, (sources ? (*arc)->from : (*arc)->to)->name);
    return names;
}

static struct reason describe_support(struct solver *s, const struct pkg *p)
{
    struct arena *a = s->arena;
    strs parents = arc_names(s, p->support, true), roots = {0};
    EACH (root, s->roots)
        PUSH(a, roots, (*root)->name);
    if (!parents.n)
        return at(s, NO_LOC,
                  str_fmt(a, "nothing can bring in %s: nothing below %s depends on it", p->name,
                          strs_phrase(a, roots, "or", FEW)));
    return at(
        s, NO_LOC,
        str_fmt(a, "%s can come in only through %s", p->name, strs_phrase(a, parents, "or", FEW)));
}

static struct reason describe_availability(struct solver *s, const struct origin *o)
{
    struct arena *a = s->arena;
    const struct pkg *p = o->pkg;
    if (o->kind == ORIGIN_MISSING)
        return at(s, NO_LOC, str_fmt(a, "no recipe is called %s, and none provides it", p->name));
    if (o->kind == ORIGIN_NOT_BUILDABLE)
        return at(s, ((const struct package_config *)o->what)->buildable_loc,
                  str_fmt(a, "%s is not buildable, and %s", p->name,
                          copies_text(s, p, "it has no external")));
    if (!p->recipe->detect.given && !p->candidates.n)
        return at(s, p->recipe->loc, str_fmt(a, "%s has no versions to build", p->name));
    return at(s, p->recipe->loc,
              str_fmt(a, "%s has to come from the host, where %s", p->name,
                      copies_text(s, p, "it was not found")));
}

struct reason describe_origin(struct solver *s, const struct origin *o)
{
    struct arena *a = s->arena;
    const char *name = o->pkg->name;
    const struct dependency *dep = o->what;
    const struct config_spec *entry = o->what;
    switch (o->kind) {
    case ORIGIN_NONE:
    case ORIGIN_REQUEST:
        break;
    case ORIGIN_CONFIG:
        return at(
            s, entry->loc,
            str_fmt(a, "the configuration requires %s for %s", spec_text(a, &entry->spec), name));
    case ORIGIN_DEPENDS:
        return at(
            s, dep->loc,
            str_fmt(a, "%s needs %s", subject(s, o->pkg, dep->when), spec_text(a, &dep->spec)));
    case ORIGIN_ONLY_WHEN:
        return describe_only_when(s, o);
    case ORIGIN_CONFLICT:
    case ORIGIN_REQUIRES:
        return describe_rule(s, o);
    case ORIGIN_PROVIDES:
        return describe_provides(s, o);
    case ORIGIN_PROVIDERS:
        return at(s, NO_LOC,
                  str_fmt(a, "%s is provided only by %s", name,
                          strs_phrase(a, arc_names(s, o->pkg->arcs, false), "and", FEW)));
    case ORIGIN_ONE_PROVIDER:
        return at(s, NO_LOC, str_fmt(a, "a graph has only one provider of %s", name));
    case ORIGIN_VARIANT_WHEN:
    case ORIGIN_VARIANT_VALUES:
    case ORIGIN_STICKY:
        return describe_variant(s, o);
    case ORIGIN_LANGUAGE:
        return describe_language(s, o);
    case ORIGIN_TARGET:
        return describe_target(s, o->what);
    case ORIGIN_FLAG_TARGET:
        return at(s, NO_LOC,
                  str_fmt(a, "the flag %s sets the target of %s", (const char *)o->what, name));
    case ORIGIN_NEWER_CPU:
        return (struct reason){str_fmt(a, "%s is to run on any CPU, and %s needs target=%s", name,
                                       node_id(a, o->what), ((const struct node *)o->what)->target),
                               "store"};
    case ORIGIN_NOT_BUILDABLE:
    case ORIGIN_NO_VERSIONS:
    case ORIGIN_MISSING:
        return describe_availability(s, o);
    case ORIGIN_OFFLINE:
        return describe_offline(s, o->pkg);
    case ORIGIN_BAN:
        return at(s, o->pkg->recipe->loc,
                  str_fmt(a, "versions of %s that %s are avoided", name, (const char *)o->what));
    case ORIGIN_LINKED:
        return (struct reason){
            str_fmt(a, "the installed %s comes with %s", name, node_id(a, o->what)), "store"};
    case ORIGIN_RECORDED:
        return (struct reason){str_fmt(a, "%s is no longer found", describe_copy(s, o->what)),
                               "host"};
    case ORIGIN_SUCCESSOR:
        return (struct reason){str_fmt(a, "%s is to be %s", name, node_id(a, o->what)), "upgrade"};
    case ORIGIN_SUPPORT:
        return describe_support(s, o->pkg);
    case ORIGIN_INTO_ROOT:
        return at(
            s, NO_LOC,
            str_fmt(a, "%s cannot depend on %s: that would be a cycle", name, o->other->name));
    case ORIGIN_CYCLE:
        return at(s, NO_LOC, str_fmt(a, "%s would be a cycle", (const char *)o->what));
    case ORIGIN_LOOP:
        return at(s, o->pkg->recipe->loc,
                  str_fmt(a, "%s needs %s only if something else has brought it in", name,
                          o->other->name));
    }
    return (struct reason){
        str_fmt(a, "you asked for %s", term_text(a, &((const struct wish *)o->what)->part)),
        "request"};
}
