/* The preferences. The search walks outward from the roots and decides each open question as the
 * user would want it. A decision is undone only once it is refuted, so the first solution is the
 * best in that order. Functions here return true when they have changed something. */
#include "resolver/solver.h"

bool want(struct solver *s, lit l, struct decision about)
{
    if (!is_unset(s, l))
        return false;
    PUSH(s->arena, s->levels, {s->at, about});
    sat_decide(&s->logic.sat, l);
    return true;
}

/* Every real choice is refuted, and only one that the index has not heard of would do. */
static bool rule_out(struct solver *s, lit unheard_of)
{
    CLAUSE(s, 0, NOT(unheard_of));
    s->rests_on_index = true;
    return true;
}

/* Among the compilers that are still open, a dependency takes that of what needs it. */
static size_t usual_compiler(const struct solver *s, const struct pkg *p)
{
    size_t none = s->problem->toolchains.n, first = 0;
    if (p->recipe->languages_given && !p->recipe->languages.n && !is_false(s, p->compilers[none]))
        return none;
    for (const struct pkg *above = p->parent; above; above = above->parent)
        for (size_t i = 0; !above->virtual && is_true(s, above->built) && i < none; i++)
            if (is_true(s, above->compilers[i]) && !is_false(s, p->compilers[i]))
                return i;
    while (first < none && is_false(s, p->compilers[first]))
        first++;
    return first;
}

/* A preferred target is no reason for another compiler. */
static bool want_preferred(struct solver *s, const struct pkg *p)
{
    struct decision about = {.pkg = p, .topic = "prefer"};
    EACH (l, p->preferred)
        if (want(s, *l, about))
            return true;
    EACH (target, p->preferred_targets)
        if (is_unset(s, target->met) &&
            (is_false(s, p->built) ||
             toolchain_can_target(s, usual_compiler(s, p), target->setting)))
            return want(s, target->met, about);
    return false;
}

static bool want_kept(struct solver *s, const struct pkg *p)
{
    EACH (l, p->kept)
        if (want(s, *l, (struct decision){.pkg = p, .topic = "copy"}))
            return true;
    return false;
}

static bool choose_provider(struct solver *s, const struct pkg *v)
{
    if (want_kept(s, v) || want_preferred(s, v))
        return true;
    for (size_t i = 0; i < v->arcs.n; i++) {
        const struct arc *arc = v->arcs.at[i];
        if (is_false(s, arc->on))
            continue;
        s->rests_on_index |= i >= v->listed;
        return want(s, arc->on, (struct decision){v, "provider", NULL, arc->to->name, false});
    }
    return rule_out(s, v->newcomer);
}

static void enqueue(struct solver *s, struct pkg *p, struct pkg *parent)
{
    if (is_reached(s, p))
        return;
    s->queue.n = p->place = s->at.queued++;
    p->parent = parent;
    PUSH(s->arena, s->queue, p);
}

static bool reach(struct solver *s, struct pkg *p, struct pkg *parent)
{
    if (is_reached(s, p))
        return false;
    if (p->virtual && choose_provider(s, p))
        return true;
    enqueue(s, p, parent);
    if (p->virtual)
        enqueue(s, provider_of(s, p), p);
    return false;
}

static bool want_candidates(struct solver *s, const struct pkg *p, bool recorded)
{
    EACH (c, p->candidates)
        if ((c->kind == CANDIDATE_RECORDED) == recorded &&
            want(s, c->chosen, (struct decision){p, "copy", NULL, c->node->hash, false}))
            return true;
    return false;
}

static bool choose_copy(struct solver *s, const struct pkg *p)
{
    struct decision any = {.pkg = p, .topic = "copy"};
    return want_kept(s, p) || want(s, p->reused, any) || want(s, p->declared, any) ||
           want_preferred(s, p) || want_candidates(s, p, false) ||
           want(s, p->built, (struct decision){.pkg = p, .topic = "build"}) ||
           want_candidates(s, p, true);
}

static bool choose_compiler(struct solver *s, const struct pkg *p)
{
    size_t i = usual_compiler(s, p);
    const char *name =
        i < s->problem->toolchains.n ? s->problem->toolchains.at[i].compiler->name : "none";
    return want(s, p->compilers[i], (struct decision){p, "compiler", NULL, name, false});
}

static bool want_target(struct solver *s, const struct pkg *p, size_t i)
{
    return want(s, p->targets[i],
                (struct decision){p, "variant", "target", s->targets.at[i], false});
}

/* A dependency is built for the target of what needs it. */
static bool choose_target(struct solver *s, const struct pkg *p)
{
    for (const struct pkg *above = p->parent; above; above = above->parent)
        for (size_t i = 0; !above->virtual && is_true(s, above->built) && i < s->targets.n; i++)
            if (is_true(s, above->targets[i]) && want_target(s, p, i))
                return true;
    for (size_t i = 0; i < s->targets.n; i++)
        if (want_target(s, p, i))
            return true;
    return false;
}

static bool want_option(struct solver *s, const struct pkg *p, const struct slot *slot,
                        const struct option *option, bool on)
{
    return want(s, on ? option->on : NOT(option->on),
                (struct decision){p, "variant", slot->name, option->value, !on});
}

/* The longest are turned down first, so that a flag is never met by a list that holds more. */
static bool choose_flags(struct solver *s, const struct pkg *p)
{
    EACH (slot, p->flags) {
        const struct option *longest = NULL;
        EACH (option, slot->options)
            if (is_unset(s, option->on) && (!longest || option->words.n >= longest->words.n))
                longest = option;
        if (longest)
            return want_option(s, p, slot, longest, false);
    }
    return false;
}

static bool has_member(const struct solver *s, const struct slot *slot)
{
    EACH (option, slot->options)
        if (is_true(s, option->on))
            return true;
    return false;
}

static bool choose_variant(struct solver *s, struct pkg *p, struct slot *slot)
{
    const struct variant_def *def = slot_def(s, slot);
    if (!def)
        return false;
    bool departs = false;
    /* Otherwise there would be no way to ask for a set without one of its defaults. */
    bool replaced = def->kind == VARIANT_SET && slot->stated && has_member(s, slot);
    EACH (option, slot->options) {
        bool wanted = !replaced && strs_has(def->defaults, option->value);
        if (wanted && want_option(s, p, slot, option, true))
            return true;
        departs |= wanted ? is_false(s, option->on) : is_true(s, option->on);
    }
    if (departs && def->sticky && encode_sticky(s, p, slot))
        return true;
    bool needs_one = def->kind == VARIANT_SINGLE && !has_member(s, slot);
    s->rests_on_index |= needs_one && def->free_text;
    /* A set that cannot stay as it is gains its earliest members, as the later are turned down. */
    for (size_t i = 0; i < slot->options.n; i++)
        if (want_option(s, p, slot, &slot->options.at[needs_one ? i : slot->options.n - 1 - i],
                        needs_one))
            return true;
    return needs_one && is_true(s, slot->unnamed) && rule_out(s, slot->unnamed);
}

static bool is_undetermined(const struct solver *s, const struct slot *slot)
{
    for (size_t i = 0; i < slot->variant->defs.n; i++)
        if (is_unset(s, slot->def_counts[i]))
            return true;
    return false;
}

static bool is_root(const struct pkg *p)
{
    return p->root || (p->parent && p->parent->virtual && p->parent->root);
}

/* Switches that are off by default wait longest: they bring in nothing that could want them on. */
static bool visit_variant(struct solver *s, struct pkg *p, struct slot *slot)
{
    bool contested = slot->contested && !is_root(p);
    if (!contested && !is_undetermined(s, slot))
        return choose_variant(s, p, slot);
    const struct variant_def *def = slot_def(s, slot);
    size_t tier = contested && def && def->kind == VARIANT_BOOL && strs_has(def->defaults, "false");
    s->late[tier].n = s->at.late[tier]++;
    PUSH(s->arena, s->late[tier], {p, slot});
    return false;
}

static bool visit_arc(struct solver *s, struct arc *arc)
{
    if (is_unset(s, arc->on)) {
        s->pending.n = s->at.pending++;
        PUSH(s->arena, s->pending, arc);
    }
    return is_true(s, arc->on) && reach(s, arc->to, arc->from);
}

static bool is_on_host(const struct pkg *p)
{
    EACH (candidate, p->candidates)
        if (candidate->kind == CANDIDATE_DECLARED || candidate->kind == CANDIDATE_DETECTED)
            return true;
    return false;
}

/* The switch that the setting turns on, if it is on by default and can be decided now. */
static struct slot *open_switch(const struct solver *s, const struct pkg *p,
                                const struct setting *setting)
{
    struct slot *slot = setting->truth == TRUTH_ON ? slot_find(p, setting->key) : NULL;
    if (!slot || !slot->variant || (slot->contested && !is_root(p)) || is_undetermined(s, slot))
        return NULL;
    const struct variant_def *def = slot_def(s, slot);
    return def && strs_has(def->defaults, "true") && is_unset(s, slot->options.at[0].on) ? slot
                                                                                         : NULL;
}

/* Decides the default variants that bring in one of the host's copies, such as its GPU toolkit. */
static bool choose_host_features(struct solver *s, struct pkg *p)
{
    EACH (need, p->needs) {
        const struct term *own = need->way ? need->way->all.terms.at : NULL;
        if (!own || !recipe_is_subject(p->recipe, own) || is_false(s, need->active))
            continue;
        EACH (setting, own->settings) {
            struct slot *slot = open_switch(s, p, setting);
            if (slot && !need->arc->to->loaded) {
                pkg_load(s, need->arc->to);
                return true;
            }
            if (slot && is_on_host(need->arc->to) && choose_variant(s, p, slot))
                return true;
        }
    }
    return false;
}

/* The best version need not be the newest. It then gives way to a later one, sooner than cost the
 * package its compiler or a feature of the host's. */
static bool choose_version(struct solver *s, struct pkg *p)
{
    guess_advisories(s, p);
    const struct pick *pick = best_pick(s, p);
    if (!pick || !is_unset(s, pick->is))
        return false;
    const char *version = pick->release->version.text;
    lit onward = onward_lit(s, p, pick);
    if (onward != pick->is &&
        (want(s, onward, (struct decision){p, "onward", NULL, version, false}) ||
         choose_compiler(s, p) || choose_host_features(s, p)))
        return true;
    return want(s, pick->is, (struct decision){p, "version", NULL, version, false});
}

/* The steps of a visit: what it is, its variants (conditional ones in a second pass), its arcs. */
static bool visit_step(struct solver *s, struct pkg *p, size_t step)
{
    bool built = is_true(s, p->built);
    if (step == 0)
        return choose_copy(s, p) || (built && (choose_version(s, p) || choose_compiler(s, p) ||
                                               choose_target(s, p) || choose_flags(s, p)));
    if (--step >= 2 * p->slots.n)
        return visit_arc(s, p->arcs.at[step - 2 * p->slots.n]);
    bool second_pass = step >= p->slots.n;
    struct slot *slot = &p->slots.at[second_pass ? step - p->slots.n : step];
    return built && (slot->exists != LIT_TRUE) == second_pass && visit_variant(s, p, slot);
}

static bool visit_queue(struct solver *s)
{
    for (; s->at.visited < s->at.queued; s->at.visited++, s->at.step = 0) {
        struct pkg *p = s->queue.at[s->at.visited];
        if (p->virtual)
            continue;
        if (!p->loaded) {
            pkg_load(s, p);
            return true;
        }
        for (; s->at.step < 1 + 2 * p->slots.n + p->arcs.n; s->at.step++)
            if (visit_step(s, p, s->at.step))
                return true;
    }
    return false;
}

/* Arcs that were open when their package was visited, and have come on since. */
static bool follow_pending(struct solver *s)
{
    size_t before = s->at.queued;
    for (size_t i = 0; i < s->at.pending; i++) {
        const struct arc *arc = s->pending.at[i];
        if (is_true(s, arc->on) && reach(s, arc->to, arc->from))
            return true;
    }
    return s->at.queued != before;
}

static bool choose_late(struct solver *s)
{
    for (size_t tier = 0; tier < LATE_TIERS; tier++)
        for (size_t *done = &s->at.late_done[tier]; *done < s->at.late[tier]; ++*done)
            if (choose_variant(s, s->late[tier].at[*done].pkg, s->late[tier].at[*done].slot))
                return true;
    return false;
}

/* What is still open now depends only on itself, and the least graph leaves it out. */
static bool close_loose_ends(struct solver *s)
{
    for (size_t i = 0; i < s->at.pending; i++) {
        const struct arc *arc = s->pending.at[i];
        if (want(s, NOT(arc->on), (struct decision){arc->from, "arc", NULL, arc->to->name, true}))
            return true;
    }
    for (size_t tier = 0; tier < LATE_TIERS; tier++)
        for (size_t i = 0; i < s->at.late[tier]; i++) {
            const struct deferred *late = &s->late[tier].at[i];
            if (want(s, NOT(late->slot->exists), (struct decision){.pkg = late->pkg}))
                return true;
        }
    return false;
}

static bool advance(struct solver *s)
{
    if (s->at.visited == 0) {
        for (unsigned ban = 0; ban < BAN_COUNT; ban++) {
            if (is_false(s, s->bans[ban])) {
                relax_ban(s, ban);
                return true;
            }
            if (want(s, s->bans[ban], (struct decision){0}))
                return true;
        }
        EACH (root, s->roots)
            if (reach(s, *root, NULL))
                return true;
    }
    return visit_queue(s) || follow_pending(s) || choose_late(s) || close_loose_ends(s) ||
           keep_graph_least(s) || mend_advisories(s);
}

enum verdict search(struct solver *s)
{
    struct sat *sat = &s->logic.sat;
    do {
        if (s->failed || (s->patience && sat->work > s->patience))
            return GAVE_UP;
        if (!sat_propagate(sat)) {
            s->refutation = s->patience ? s->refutation : sat_explain_refutation(sat);
            return UNSOLVABLE;
        }
        if (sat_level(sat) < s->levels.n) {
            s->levels.n = sat_level(sat);
            s->at = s->levels.at[s->levels.n].position;
        }
    } while (advance(s));
    return SOLVED;
}
