/* Arranges a core as a short proof: what the recipes say, and last what the user asked for. */
#include "graph/match.h"
#include "graph/toolchain.h"
#include "resolver/solver.h"

/* With the headline, a blank line and two hints, a failure takes 15 lines at most. */
enum { MOST_REASONS = 11, FEW = 8, WIDEST_COLUMN = 72 };

strs reasons_lines(struct arena *a, reasons list)
{
    size_t width = 0;
    EACH (reason, list)
        if (strlen(reason->text) > width && strlen(reason->text) <= WIDEST_COLUMN)
            width = strlen(reason->text);
    strs lines = {0};
    EACH (reason, list)
        PUSH(a, lines,
             reason->place ? str_fmt(a, "%-*s  (%s)", (int)width, reason->text, reason->place)
                           : reason->text);
    return lines;
}

static void add_once(struct solver *s, reasons *list, struct reason reason)
{
    EACH (known, *list)
        if (str_eq(known->text, reason.text))
            return;
    PUSH(s->arena, *list, reason);
}

static void note_versions(struct solver *s, const struct pkg *p, version_set wanted, reasons *out)
{
    struct arena *a = s->arena;
    strs known = recipe_versions(a, p->recipe);
    EACH (pick, p->picks)
        if (versions_contain(wanted, pick->release->version))
            return;
    EACH (candidate, p->candidates) {
        if (versions_contain(wanted, candidate->node->version))
            return;
        strs_add_once(a, &known, candidate->node->version.text);
    }
    const char *text = versions_text(a, wanted), *dash = strrchr(text, '-');
    const char *advice = str_fmt(a, "it has %s", strs_phrase(a, known, "and", FEW));
    if (dash && recipe_variant(p->recipe, dash + 1))
        advice = str_fmt(a, "did you mean @%.*s~%s?", (int)(dash - text), text, dash + 1);
    if (known.n)
        add_once(s, out,
                 (struct reason){str_fmt(a, "%s has no version @%s; %s", p->name, text, advice),
                                 repos_place(a, s->problem->repos, p->recipe->loc)});
}

static void note_compiler(struct solver *s, const struct term *term, reasons *out)
{
    strs known = {0};
    EACH (c, s->problem->toolchains) {
        if (toolchain_matches(*c, term))
            return;
        PUSH(s->arena, known, str_fmt(s->arena, "%%%s", toolchain_label(s->arena, *c)));
    }
    add_once(s, out,
             (struct reason){known.n ? str_fmt(s->arena, "this host has only %s",
                                               strs_phrase(s->arena, known, "and", FEW))
                                     : "this host has no compiler",
                             "host"});
}

static void note_platform(struct solver *s, const struct setting *setting, reasons *out)
{
    const struct choice *fact =
        choice_find(s->problem->facts, str_or(str_after(setting->key, HOST_KEY), ""));
    const char *text =
        fact ? str_fmt(s->arena, "this host has %s=%s", setting->key, fact->values.at[0])
             : str_fmt(s->arena, "this host is linux-%s-%s", s->problem->os, s->problem->arch);
    add_once(s, out, (struct reason){text, "host"});
}

/* A term that nothing can fit is a constant in the clauses, and so has no origin of its own. */
static void note_impossible(struct solver *s, struct pkg *p, const struct term *term, reasons *out)
{
    struct arena *a = s->arena;
    struct diag d = {.arena = a};
    if (term_names_compiler(term))
        note_compiler(s, term, out);
    if (p->virtual || !p->loaded || p->missing)
        return;
    if (term->versions.n)
        note_versions(s, p, term->versions, out);
    if (!recipe_check_settings(p->recipe, term, &d))
        add_once(
            s, out,
            (struct reason){d.hints.n ? str_fmt(a, "%s; %s", d.message, d.hints.at[0]) : d.message,
                            repos_place(a, s->problem->repos, p->recipe->loc)});
    if (term->hash && match_lit(s, p, &(struct term){.hash = term->hash}) == LIT_FALSE)
        add_once(s, out,
                 (struct reason){
                     str_fmt(a, "no usable install of %s has the hash /%s", p->name, term->hash),
                     "store"});
    EACH (setting, term->settings)
        if (!slot_find(p, setting->key) && recipe_is_builtin_key(setting->key) &&
            setting_lit(s, p, setting) == LIT_FALSE)
            note_platform(s, setting, out);
}

static void note_origin(struct solver *s, const struct origin *o, reasons *out)
{
    if (o->kind == ORIGIN_REQUEST)
        note_impossible(s, o->pkg, &((const struct wish *)o->what)->part, out);
    if (o->kind == ORIGIN_DEPENDS)
        note_impossible(s, o->other, ((const struct dependency *)o->what)->spec.terms.at, out);
    if (o->kind == ORIGIN_CONFIG)
        EACH (term, ((const struct config_spec *)o->what)->spec.terms)
            if (recipe_is_subject(o->pkg->recipe, term))
                note_impossible(s, o->pkg, term, out);
}

static void merge_part(struct arena *a, struct term *term, const struct term *part)
{
    if (part->versions.n)
        term->versions = part->versions;
    PUSH_ALL(a, term->settings, part->settings);
    if (term_names_compiler(part))
        term_take_compilers(term, part);
    term->hash = str_or(term->hash, part->hash);
    term->virtuals = part->virtuals.n ? part->virtuals : term->virtuals;
}

struct spec spec_of_wishes(struct solver *s, const struct wish *const *wishes, size_t n)
{
    struct spec spec = {0};
    for (size_t i = 0; i < n; i++) {
        const struct wish *wish = wishes[i];
        if (!i || wishes[i - 1]->term != wish->term)
            PUSH(s->arena, spec.terms, {.name = wish->part.name, .caret = wish->part.caret});
        merge_part(s->arena, &spec.terms.at[spec.terms.n - 1], &wish->part);
    }
    return spec;
}

static struct reason describe_decision(struct solver *s, const struct decision *d)
{
    struct arena *a = s->arena;
    const char *name = d->pkg->name, *text;
    const struct slot *slot = d->key ? slot_find(d->pkg, d->key) : NULL;
    const struct candidate *copy = chosen_candidate(s, d->pkg);
    if (str_eq(d->topic, "prefer"))
        return (struct reason){
            str_fmt(a, "the configuration prefers otherwise for %s", name),
            repos_place(a, s->problem->repos, config_preference(s->problem->config, name))};
    if (str_eq(d->topic, "version"))
        text = str_fmt(a, "%s@%s", name, d->value);
    else if (str_eq(d->topic, "onward"))
        text = str_fmt(a, "%s@%s or later", name, d->value);
    else if (slot && slot->variant && slot->variant->defs.at[0].kind == VARIANT_BOOL)
        text = str_fmt(a, "%s%c%s", name, d->negated ? '~' : '+', d->key);
    else if (d->key)
        text = str_fmt(a, "%s %s%s=%s", name, d->negated ? "without " : "", d->key, d->value);
    else if (str_eq(d->topic, "compiler"))
        text = str_fmt(a, "%s %%%s", name, d->value);
    else if (str_eq(d->topic, "provider"))
        text = str_fmt(a, "%s as the provider of %s", d->value, name);
    else if (copy)
        text = describe_copy(s, copy->node);
    else
        text = str_fmt(a, str_eq(d->topic, "build") ? "building %s" : "leaving out %s",
                       str_or(d->value, name));
    return (struct reason){str_fmt(a, "%s was chosen first", text), "preference"};
}

/* Leaves out facts that say the same as an earlier one about the same two packages. */
static reasons describe_facts(struct solver *s, struct core core, size_t most)
{
    reasons list = {0};
    for (size_t i = 0; i < core.tags.n; i++) {
        const struct origin *o = &s->origins.at[core.tags.at[i]];
        size_t alike = 0;
        bool repeats = false;
        for (size_t j = 0; j < core.tags.n && core.tags.n > most; j++) {
            const struct origin *other = &s->origins.at[core.tags.at[j]];
            if (j != i && other->kind == o->kind && other->pkg == o->pkg &&
                other->other == o->other) {
                repeats |= j < i;
                alike++;
            }
        }
        if (o->kind == ORIGIN_REQUEST || repeats)
            continue;
        struct reason reason = describe_origin(s, o);
        if (!reason.text)
            continue;
        if (alike)
            reason.text = str_fmt(s->arena, "%s (and %zu like it)", reason.text, alike);
        add_once(s, &list, reason);
    }
    return list;
}

reasons describe_core(struct solver *s, struct core core, size_t most)
{
    struct arena *a = s->arena;
    reasons list = describe_facts(s, core, most), last = {0};
    VEC(const struct wish *) wishes = {0};
    EACH (tag, core.tags) {
        struct origin o = s->origins.at[*tag];
        if (last.n < most / 3)
            note_origin(s, &o, &last);
        if (o.kind == ORIGIN_REQUEST)
            PUSH(a, wishes, o.what);
    }
    EACH (decision, core.decisions) {
        size_t level = sat_decision_level(&s->logic.sat, *decision);
        if (s->levels.at[level - 1].decision.topic)
            add_once(s, &list, describe_decision(s, &s->levels.at[level - 1].decision));
    }
    struct spec asked = spec_of_wishes(s, wishes.at, wishes.n);
    if (asked.terms.n)
        PUSH(a, last, {str_fmt(a, "you asked for %s", spec_text(a, &asked)), "request"});
    if (list.n + last.n > most) {
        size_t kept = most - last.n - 1, omitted = list.n - kept;
        list.n = kept;
        PUSH(a, list, {str_fmt(a, "and %zu more facts rule out the other ways", omitted), NULL});
    }
    PUSH_ALL(a, list, last);
    return list;
}

/* A proof that no route reaches `^x` runs to hundreds of facts. Its two ends are what helps. */
static bool summarise_unreachable(struct solver *s, struct core core, reasons *out)
{
    struct core ends = {0};
    const struct pkg *orphan = NULL;
    EACH (tag, core.tags) {
        const struct origin *o = &s->origins.at[*tag];
        bool requested = false;
        EACH (wish, s->wishes)
            requested |= wish->pkg == o->pkg;
        if (o->kind == ORIGIN_SUPPORT && requested)
            orphan = o->pkg;
        if (requested && (o->kind == ORIGIN_SUPPORT || o->kind == ORIGIN_REQUEST ||
                          (o->kind == ORIGIN_ONLY_WHEN && o->pkg->root)))
            PUSH(s->arena, ends.tags, *tag);
    }
    if (!orphan || core.tags.n <= MOST_REASONS)
        return false;
    PUSH(s->arena, *out,
         {str_fmt(
              s->arena,
              "nothing can bring in %s: every route to it is switched off, in conflict or a cycle",
              orphan->name),
          NULL});
    reasons rest = describe_core(s, ends, MOST_REASONS / 2 + 1);
    PUSH_ALL(s->arena, *out, rest);
    return true;
}

static void advise_install(struct solver *s, const struct recipe *recipe)
{
    const char *advice = recipe ? recipe_system_advice(s->arena, recipe) : NULL;
    if (recipe && recipe->detect.given)
        diag_hint(s->diag,
                  "%s %s under packages: {%s: {externals: [{spec: %s@VERSION, prefix: DIR}]}}",
                  advice ? str_fmt(s->arena, "get %s with %s, or declare", recipe->name, advice)
                         : "declare",
                  advice ? "it" : recipe->name, recipe->name, recipe->name);
}

static void advise(struct solver *s, const struct origin *o)
{
    strs compilers_known = s->problem->compiler_names;
    const struct recipe *recipe = o->pkg->recipe;
    struct diag unknown = {.arena = s->arena};
    if (o->kind == ORIGIN_NO_VERSIONS || (o->kind == ORIGIN_OFFLINE && recipe->detect.given)) {
        advise_install(s, recipe);
    } else if (o->kind == ORIGIN_OFFLINE) {
        diag_hint(s->diag, "fill a mirror with `hpcpkg mirror create` or `hpcpkg mirror add`, and "
                           "list it under `mirrors`");
    } else if (o->kind == ORIGIN_LANGUAGE && compilers_known.n) {
        advise_install(s, LOOK_UP(s, compiler_recipe, compilers_known.at[0]));
    } else if (o->kind == ORIGIN_MISSING) {
        repos_need(s->problem->repos, o->pkg->name, &recipe, &unknown);
        s->diag->kind = DIAG_INPUT;
        strs_extend(s->arena, &s->diag->hints, unknown.hints);
    }
}

struct core explain_failure(struct solver *s)
{
    struct core core = core_minimise(s, s->refutation, LIT_TRUE);
    reasons proof = {0};
    bool summarised = summarise_unreachable(s, core, &proof);
    if (!summarised)
        proof = describe_core(s, core, MOST_REASONS);
    diag_unsolvable(s->diag, "no way to build `%s`", spec_text(s->arena, &s->request));
    s->diag->notes = reasons_lines(s->arena, proof);
    EACH (tag, core.tags)
        if (!summarised && !s->diag->hints.n)
            advise(s, &s->origins.at[*tag]);
    return core;
}
