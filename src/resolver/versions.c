/* A package's versions, as a ladder of "at least this one", so that a range is two literals. */
#include "resolver/solver.h"

#include <stdlib.h>

static const char *const BAN_NAMES[] = {"have no source to be had", "are deprecated",
                                        "follow a branch"};

/* The archive that a lock had, else the first at hand, else the first that can be downloaded. */
static struct pick pick_archive(struct solver *s, const struct pkg *p,
                                const struct release *release)
{
    const struct node *old = map_get(&s->problem->keep.versions, p->name);
    struct pick pick = {.release = release, .archive = release->archives.at};
    bool spared = keep_spares_source(&s->problem->keep, p->name);
    pick.is_local = pick.obtainable = spared || release->needs_no_source;
    EACH (archive, release->archives)
        if (old && archive->sha256 && str_eq(archive->sha256, node_source(old)->sha256))
            return (struct pick){.release = release,
                                 .archive = archive,
                                 .is_local = spared || LOOK_UP(s, is_local, node_source(old)),
                                 .obtainable = true};
    EACH (archive, release->archives) {
        struct source source = source_of_archive(s->arena, archive);
        bool is_local = LOOK_UP(s, is_local, &source);
        if (is_local ||
            (!pick.obtainable && (archive->git || (archive->sha256 && archive->urls.n))))
            pick = (struct pick){
                .release = release, .archive = archive, .is_local = is_local, .obtainable = true};
        if (is_local)
            break;
    }
    return pick;
}

static bool is_banned(const struct pick *pick, enum ban ban)
{
    return ban == BAN_UNOBTAINABLE ? !pick->obtainable
           : ban == BAN_DEPRECATED ? pick->release->deprecated
                                   : pick->release->branch;
}

static int flaws(const struct pick *pick)
{
    const struct release *r = pick->release;
    return 16 * !pick->obtainable + 8 * r->deprecated + 4 * !r->preferred + 2 * r->branch +
           version_is_prerelease(r->version);
}

static int compare_picks(const void *x, const void *y)
{
    const struct pick *p = *(struct pick *const *)x, *q = *(struct pick *const *)y;
    return flaws(p) != flaws(q) ? flaws(p) - flaws(q) : p < q ? 1 : -1;
}

/* To avoid an advisory is no reason to take a kind of version that is otherwise avoided. */
static bool is_as_sound(const struct pick *pick, const struct pick *best)
{
    for (unsigned ban = 0; ban < BAN_COUNT; ban++)
        if (is_banned(pick, ban) && !is_banned(best, ban))
            return false;
    return version_is_prerelease(pick->release->version) <=
           version_is_prerelease(best->release->version);
}

/* The first two numbers of a version, such as 4.1 of 4.1.6. */
struct series {
    unsigned long major, minor;
};

static struct series series_of(const struct pick *pick)
{
    char *rest;
    unsigned long major = strtoul(pick->release->version.text, &rest, 10);
    return (struct series){major, *rest ? strtoul(rest + 1, NULL, 10) : 0};
}

/* Nobody records the faults of old releases, so their having none means nothing. An advisory leads
 * back to the series before at most, and never past a whole major version. */
static const struct pick *oldest_trusted(const struct pkg *p, const struct pick *usual)
{
    const struct pick *oldest = usual;
    for (int crossed = 0; oldest > p->picks.at; oldest--) {
        struct series here = series_of(oldest), before = series_of(oldest - 1);
        crossed += here.major != before.major || here.minor != before.minor;
        if (crossed > 1 || before.major + 1 < here.major)
            break;
    }
    return oldest;
}

const struct pick *best_pick(struct solver *s, const struct pkg *p)
{
    const struct pick *usual = NULL, *best = NULL, *oldest = NULL;
    EACH (each, p->ranked) {
        const struct pick *pick = *each;
        if (is_false(s, pick->is))
            continue;
        if (!usual) {
            usual = best = pick;
            oldest = oldest_trusted(p, usual);
        }
        if (pick >= oldest && is_as_sound(pick, usual) && pick->advisories.n < best->advisories.n)
            best = pick;
        if (!best->advisories.n)
            break;
    }
    return best;
}

lit onward_lit(struct solver *s, const struct pkg *p, const struct pick *best)
{
    lits sound = {0};
    size_t open = 0;
    for (const struct pick *pick = best; pick < p->picks.at + p->picks.n; pick++)
        if (is_as_sound(pick, best)) {
            PUSH(s->arena, sound, pick->is);
            open += !is_false(s, pick->is);
        }
    return open > 1 ? logic_or(&s->logic, sound) : best->is;
}

static bool is_allowed(const struct spec *terms, const struct pick *pick)
{
    EACH (term, terms->terms)
        if (!versions_contain(term->versions, pick->release->version))
            return false;
    return true;
}

/* A ban leaves out a package whose best allowed version is meant to break it. */
static void encode_ban(struct solver *s, struct pkg *p, enum ban ban)
{
    lits banned = {0};
    EACH (pick, p->picks)
        if (is_banned(pick, ban))
            PUSH(s->arena, banned, pick->is);
    if (!banned.n || (p->exempt_from & (1U << ban)))
        return;
    struct spec terms = terms_about(s, p, true);
    EACH (pick, p->ranked) {
        if (!is_allowed(&terms, *pick))
            continue;
        if (is_banned(*pick, ban) && (ban != BAN_DEPRECATED || terms.terms.n))
            return;
        break;
    }
    uint32_t tag = origin_add(s, (struct origin){ORIGIN_BAN, p, NULL, BAN_NAMES[ban]});
    EACH (is, banned)
        CLAUSE(s, tag, NOT(s->bans[ban]), NOT(p->built), NOT(*is));
}

void relax_ban(struct solver *s, enum ban ban)
{
    struct sat *sat = &s->logic.sat;
    struct core core =
        core_minimise(s, sat_explain(sat, NOT(s->bans[ban]), (lits){0}), s->bans[ban]);
    struct pkg *farthest = NULL;
    EACH (tag, core.tags)
        if (s->origins.at[*tag].kind == ORIGIN_BAN && s->origins.at[*tag].what == BAN_NAMES[ban])
            farthest = s->origins.at[*tag].pkg;
    sat_backtrack(sat, 0);
    CLAUSE(s, 0, NOT(s->bans[ban]));
    s->bans[ban] = new_var(s);
    if (!farthest) /* the request has no solution at all, which the search will now find */
        return;
    farthest->exempt_from |= 1U << ban;
    EACH (p, s->pkgs)
        encode_ban(s, *p, ban);
}

static void encode_offline(struct solver *s, struct pkg *p)
{
    uint32_t tag = origin_add(s, (struct origin){.kind = ORIGIN_OFFLINE, .pkg = p});
    bool any = false;
    EACH (pick, p->picks)
        any |= pick->is_local;
    if (!any)
        CLAUSE(s, tag, NOT(p->built));
    EACH (pick, p->picks)
        if (any && !pick->is_local)
            CLAUSE(s, tag, NOT(p->built), NOT(pick->is));
}

static lit at_least(const struct pkg *p, size_t i)
{
    return i < p->picks.n ? p->picks.at[i].at_least : LIT_FALSE;
}

void encode_versions(struct solver *s, struct pkg *p)
{
    EACH (release, p->recipe->releases) {
        struct pick pick = pick_archive(s, p, release);
        pick.at_least = p->picks.n ? new_var(s) : LIT_TRUE;
        if (p->picks.n)
            CLAUSE(s, 0, NOT(pick.at_least), at_least(p, p->picks.n - 1));
        PUSH(s->arena, p->picks, pick);
    }
    if (!p->picks.n) {
        enum origin_kind kind = p->missing ? ORIGIN_MISSING : ORIGIN_NO_VERSIONS;
        CLAUSE(s, origin_add(s, (struct origin){.kind = kind, .pkg = p}), NOT(p->built));
        return;
    }
    for (size_t i = 0; i < p->picks.n; i++) {
        p->picks.at[i].is = logic_both(&s->logic, at_least(p, i), NOT(at_least(p, i + 1)));
        PUSH(s->arena, p->ranked, &p->picks.at[i]);
    }
    SORT(p->ranked, compare_picks);
    for (unsigned ban = 0; ban < BAN_COUNT; ban++)
        encode_ban(s, p, ban);
    if (s->problem->offline)
        encode_offline(s, p);
}

/* The first version that is above `bound`, or with `inclusive` the first that is not below it. */
static size_t first_from(const struct pkg *p, struct version bound, bool inclusive)
{
    size_t low = 0, high = p->picks.n;
    while (low < high) {
        size_t middle = (low + high) / 2;
        int order = version_compare(p->picks.at[middle].release->version, bound);
        if (order < 0 || (order == 0 && !inclusive))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

lit versions_lit(struct solver *s, const struct pkg *p, version_set versions)
{
    lit any = versions.n ? LIT_FALSE : LIT_TRUE;
    EACH (range, versions) {
        lit inside = logic_both(&s->logic, at_least(p, first_from(p, range->low, true)),
                                NOT(at_least(p, first_from(p, range->high, false))));
        any = logic_either(&s->logic, any, inside);
    }
    return any;
}
