/* Looks for requests near a failed one, and offers those that a second solve confirms. */
#include "resolver/solver.h"

enum { MOST_FIXES = 2, MOST_TRIALS = 4 };
/* For a failed solve and its trials together. It is under a second's work. */
enum { PATIENCE = 2000000 };

/* The request with one of its wishes turned round, or dropped. Empty if that cannot be done. */
static struct spec request_without(struct solver *s, const struct wish *wish, bool turn_round)
{
    const struct setting *setting = wish->part.settings.n ? wish->part.settings.at : NULL;
    VEC(const struct wish *) kept = {0};
    struct wish turned = *wish;
    if (turn_round && (!setting || setting->text))
        return (struct spec){0};
    if (turn_round) {
        turned.part.settings.at = NEW(s->arena, struct setting);
        *turned.part.settings.at = *setting;
        turned.part.settings.at->truth = setting->truth == TRUTH_ON ? TRUTH_OFF : TRUTH_ON;
    }
    EACH (each, s->wishes) {
        if (each == wish && turn_round)
            PUSH(s->arena, kept, &turned);
        else if (each != wish && !(term_is_bare(&wish->part) && each->term == wish->term))
            PUSH(s->arena, kept, each);
    }
    struct spec spec = spec_of_wishes(s, kept.at, kept.n);
    return spec.terms.n && !spec.terms.at[0].caret ? spec : (struct spec){0};
}

static bool resolves(struct solver *s, const struct spec *request, struct solver *trial)
{
    size_t *spent = &s->logic.sat.work;
    if (!request->terms.n || *spent >= PATIENCE)
        return false;
    struct diag *ignored = NEW(s->arena, struct diag);
    ignored->arena = s->arena;
    *trial = (struct solver){.arena = s->arena,
                             .results = s->results,
                             .problem = s->problem,
                             .diag = ignored,
                             .aparts = s->aparts,
                             .patience = PATIENCE - *spent};
    enum verdict verdict = solve(trial, request);
    *spent += trial->logic.sat.work;
    return verdict == SOLVED;
}

static const char *try_without(struct solver *s, const struct wish *wish, bool turn_round)
{
    struct spec request = request_without(s, wish, turn_round);
    struct solver trial;
    if (!resolves(s, &request, &trial))
        return NULL;
    const struct pkg *p = pkg_get(&trial, wish->pkg->name);
    if (wish->part.versions.n && !p->virtual) {
        const struct candidate *copy = chosen_candidate(&trial, p);
        struct version found =
            copy ? copy->node->version : chosen_pick(&trial, p)->release->version;
        PUSH(s->arena, request.terms.at[wish->term].versions, {found, found, false});
    }
    return spec_text(s->arena, &request);
}

/* A sticky variant waits for the user to set it. Its last value serves as an example. */
static const char *try_setting(struct solver *s, const struct pkg *p, const struct slot *slot)
{
    const struct variant_def *def = &slot->variant->defs.at[slot->variant->defs.n - 1];
    struct choice other = {slot->name, def->kind,
                           STRS(s->arena, strs_has(def->defaults, "true") ? "false" : "true")};
    struct spec request = {0};
    struct solver trial;
    if (def->kind != VARIANT_BOOL && !def->values.n)
        return NULL;
    if (def->kind != VARIANT_BOOL)
        other.values.at[0] = def->values.at[def->values.n - 1];
    struct term *term = NULL;
    PUSH_ALL(s->arena, request.terms, s->request.terms);
    PUSH(s->arena, request.terms, {.name = p->name, .caret = true});
    for (term = request.terms.at; !str_eq(term->name, p->name);)
        term++;
    request.terms.n -= term != &request.terms.at[request.terms.n - 1];
    term->settings.cap = term->settings.n; /* so that the request's own list is copied */
    PUSH(s->arena, term->settings, choice_setting(s->arena, &other));
    return resolves(s, &request, &trial) ? spec_text(s->arena, &request) : NULL;
}

void offer_fixes(struct solver *s, struct core core)
{
    strs fixes = {0};
    size_t trials = 0;
    /* The later a word stands in a request, the less it is what the user came for. */
    for (size_t i = core.tags.n; i-- > 0 && trials < MOST_TRIALS && fixes.n < MOST_FIXES;) {
        const struct origin *o = &s->origins.at[core.tags.at[i]];
        if (o->kind != ORIGIN_REQUEST && o->kind != ORIGIN_STICKY)
            continue;
        const char *fix = o->kind == ORIGIN_STICKY ? try_setting(s, o->pkg, o->what)
                                                   : try_without(s, o->what, true);
        if (!fix && o->kind == ORIGIN_REQUEST)
            fix = try_without(s, o->what, false);
        if (fix)
            strs_add_once(s->arena, &fixes, str_fmt(s->arena, "`%s`", fix));
        trials++;
    }
    if (fixes.n)
        diag_hint(s->diag, "%s %s", strs_join(s->arena, fixes, " and "),
                  fixes.n > 1 ? "both resolve" : "resolves");
}
