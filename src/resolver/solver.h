/* The state of one solve, shared by the files of this folder.
 *
 * A package is present or not. A present one is either `built`, and then has a version, variants,
 * a compiler and a target as variables, or is one of its `candidates`, an install or an external,
 * whose attributes are fixed. A recipe is read only when the search reaches it; until then,
 * whatever is said about the package is a `promise`, a variable that is defined on reading.
 * A virtual is a package whose arcs lead to its providers, of which exactly one is on. */
#ifndef HPCPKG_RESOLVER_SOLVER_H
#define HPCPKG_RESOLVER_SOLVER_H

#include "graph/advisories.h"
#include "resolver/logic.h"
#include "resolver/resolver.h"

/* Why a clause is there. Its tag is an index into the solver's origins; 0 is a mere definition. */
enum origin_kind {
    ORIGIN_NONE,
    ORIGIN_REQUEST,        /* what: struct wish */
    ORIGIN_CONFIG,         /* what: struct config_spec */
    ORIGIN_NOT_BUILDABLE,  /* what: struct package_config */
    ORIGIN_DEPENDS,        /* what: struct dependency; other: the dependency */
    ORIGIN_ONLY_WHEN,      /* other: the dependency */
    ORIGIN_CONFLICT,       /* what: struct rule */
    ORIGIN_REQUIRES,       /* what: struct rule */
    ORIGIN_PROVIDES,       /* what: the virtual's name */
    ORIGIN_PROVIDERS,      /* pkg: the virtual */
    ORIGIN_ONE_PROVIDER,   /* pkg: the virtual */
    ORIGIN_VARIANT_WHEN,   /* what: struct slot */
    ORIGIN_VARIANT_VALUES, /* what: struct slot */
    ORIGIN_STICKY,         /* what: struct slot */
    ORIGIN_LANGUAGE,       /* what: struct language_need */
    ORIGIN_TARGET,         /* what: struct unknown_target */
    ORIGIN_FLAG_TARGET,    /* what: the flag */
    ORIGIN_NEWER_CPU,      /* what: the node that needs one; other: the dependency */
    ORIGIN_NO_VERSIONS,
    ORIGIN_MISSING,
    ORIGIN_OFFLINE,
    ORIGIN_BAN,       /* what: the enum ban's name */
    ORIGIN_LINKED,    /* what: the dependency's node; other: the dependency */
    ORIGIN_RECORDED,  /* what: the node */
    ORIGIN_SUCCESSOR, /* what: the node */
    ORIGIN_SUPPORT,
    ORIGIN_INTO_ROOT, /* other: the root */
    ORIGIN_CYCLE,     /* what: its text */
    ORIGIN_LOOP,      /* other: the dependency */
};

struct origin {
    enum origin_kind kind;
    struct pkg *pkg, *other;
    const void *what;
};

/* One thing that the request says: a term cut down to a single constraint. */
struct wish {
    size_t term; /* its place in the request */
    struct term part;
    struct pkg *pkg;
    uint32_t tag;
};

/* Kinds of version to keep out of the whole graph if that can be done, in this order. */
enum ban { BAN_UNOBTAINABLE, BAN_DEPRECATED, BAN_BRANCH, BAN_COUNT };

enum candidate_kind {
    CANDIDATE_INSTALLED, /* or cached, or locked */
    CANDIDATE_DECLARED,
    CANDIDATE_DETECTED,
    CANDIDATE_RECORDED /* an external that is known only from an install linked with it */
};

struct candidate {
    enum candidate_kind kind;
    const struct node *node;
    lit chosen;
};

struct pick {
    const struct release *release;
    const struct archive *archive; /* NULL if it has no source */
    bool is_local, obtainable;
    lit is, at_least;
    advisory_list advisories; /* as far as the package's `foresight` goes */
};

enum foresight { FORESIGHT_NONE, FORESIGHT_GUESSED, FORESIGHT_LEARNT };

struct option {
    const char *value;
    strs words; /* for a compiler flag */
    lit on;
};
typedef VEC(struct option) options;

/* The variables of a variant, or of a compiler flag. A boolean has the one option "true". */
struct slot {
    const char *name;
    const struct variant *variant; /* NULL for a flag */
    lit exists;
    lit *def_counts; /* for each definition */
    options options;
    lit unnamed;    /* free text: a value that the index has not heard of */
    bool contested; /* a dependency sets it to something other than its default */
    bool stated;    /* the request or the configuration sets it */
    bool sticky_encoded;
};

struct arc {
    struct pkg *from, *to;
    lit on;
    lits causes;
};
typedef VEC(struct arc *) arcs;

/* One way for one of a recipe's dependencies to apply. */
struct need {
    const struct dependency *dep;
    const struct way *way; /* NULL if it always does */
    struct arc *arc;
    lit active;
};

struct promise {
    lit value;
    const struct term *term; /* that the package fits this; or else */
    struct pkg *target;      /* that it sets this package's */
    const char *key;         /* variant */
};

/* A target that a preference names, and a toolchain that cannot build for it. */
struct unknown_target {
    size_t target, toolchain;
};

struct target_preference {
    const struct setting *setting;
    lit met;
};

typedef VEC(struct pkg *) pkgs;

struct pkg {
    const char *name;
    const struct recipe *recipe; /* empty if there is none */
    bool virtual, loaded, missing, root, supported;
    bool is_apart;        /* it is one package's own copy of a build tool; see apart.c */
    unsigned exempt_from; /* a bit for each ban that does not apply to it */
    lit present, built;

    VEC(struct candidate) candidates; /* most wanted first */
    lit reused, declared;
    VEC(struct pick) picks;    /* oldest first */
    VEC(struct pick *) ranked; /* most wanted first */
    enum foresight foresight;
    VEC(struct slot) slots, flags;
    lit *compilers; /* for each of the solver's toolchains, and last for none */
    lit *targets;
    lits kept;      /* as a lock had it */
    lits preferred; /* by the configuration */
    VEC(struct target_preference) preferred_targets;
    lit *under; /* for each propagated wish: it reaches this package */

    arcs arcs;    /* in the recipe's order; for a virtual, most wanted first */
    arcs support; /* those that could bring it in, once it is `supported` */
    VEC(struct need) needs;
    VEC(struct promise) promises;
    VEC(const struct term *) set_by; /* dependencies on it that set a variant */
    struct map matches;

    size_t listed; /* a virtual's first providers, whose order someone stated */
    lit newcomer;  /* a provider that the index has not heard of */

    size_t place;       /* in the walk's queue, if it is there */
    struct pkg *parent; /* through which the walk reached it */
    size_t visit;       /* scratch, for searches of the graph */
    struct pkg *trail;
    struct node *node;
};

/* What a decision was about, in words that `why` can put together. */
struct decision {
    const struct pkg *pkg;
    const char *topic, *key, *value;
    bool negated;
};

struct deferred {
    struct pkg *pkg;
    struct slot *slot;
};

enum { LATE_TIERS = 2 };

/* How far the walk has come. It is saved with each decision and restored on a jump back. */
struct position {
    size_t queued, visited, step, pending, absent, late[LATE_TIERS], late_done[LATE_TIERS];
};

struct level {
    struct position position;
    struct decision decision;
};

/* A package that gets a copy of its own of a tool that it only builds with. */
struct apart {
    const char *user, *tool;
};
typedef VEC(struct apart) aparts;

struct solver {
    struct arena *arena;
    struct arena *results; /* which outlasts `arena` */
    const struct problem *problem;
    struct diag *diag;
    bool failed;         /* with an error in `diag`, such as a recipe that does not load */
    bool rests_on_index; /* the answer rests on the index being complete */
    size_t patience;     /* the sat.work after which to give up; 0 for no limit */

    aparts aparts;
    aparts sharers; /* those that cannot be apart, since their builds would have both copies */

    struct logic logic;
    struct sat_support refutation; /* once the verdict is UNSOLVABLE, unless it was only a trial */
    VEC(struct origin) origins;
    struct map by_name;
    pkgs pkgs, roots;
    struct pkg *sole_root;
    struct spec request;
    VEC(struct wish) wishes;
    VEC(const struct wish *) propagated;
    nodes pinned; /* installs that the request names by hash, and their dependencies */
    strs targets;
    strs forgone;      /* targets that the configuration prefers, and that this CPU lacks */
    bool names_target; /* the request or the configuration does */
    VEC(struct unknown_target) unknown_targets;
    lit bans[BAN_COUNT];

    struct map parents; /* name to strs: who may depend on it, among all that the roots may */
    size_t visits;

    struct position at;
    VEC(struct level) levels;
    pkgs queue;
    arcs pending;
    VEC(struct deferred) late[LATE_TIERS];
};

static inline bool is_true(const struct solver *s, lit l)
{
    return sat_value(&s->logic.sat, l) == SAT_TRUE;
}

static inline bool is_false(const struct solver *s, lit l)
{
    return sat_value(&s->logic.sat, l) == SAT_FALSE;
}

static inline bool is_unset(const struct solver *s, lit l)
{
    return sat_value(&s->logic.sat, l) == SAT_UNSET;
}

static inline lit new_var(struct solver *s)
{
    return sat_new_var(&s->logic.sat);
}

#define LOOK_UP(s, what, ...) (s)->problem->lookups->what((s)->problem->context, __VA_ARGS__)
#define CLAUSE(s, tag, ...) SAT_ADD(&(s)->logic.sat, (tag), __VA_ARGS__)

/* A compiler and what it needs are a graph of their own, which may have other builds of a package.
 */
static inline bool edge_is_solved(const struct edge *edge)
{
    return edge->types != DEP_COMPILER;
}

static inline bool propagates(const struct wish *wish)
{
    return wish->part.settings.n && wish->part.settings.at->propagate;
}

static inline bool is_reached(const struct solver *s, const struct pkg *p)
{
    return p->place < s->at.queued && s->queue.at[p->place] == p;
}

/* package.c: packages, virtuals and arcs */
uint32_t origin_add(struct solver *s, struct origin origin);
struct pkg *pkg_get(struct solver *s, const char *name);
/* The one that `user` means by that name. */
struct pkg *pkg_for(struct solver *s, const struct pkg *user, const char *name);
/* The copy of a tool that is apart, made if need be. */
struct pkg *pkg_apart(struct solver *s, const struct apart *apart);
void pkg_load(struct solver *s, struct pkg *p);
struct arc *arc_find(const struct pkg *from, const struct pkg *to);
/* Makes the arc, unless `from` is loaded: then it gives NULL for one that it lacks. */
struct arc *arc_get(struct solver *s, struct pkg *from, struct pkg *to);
struct pkg *provider_of(const struct solver *s, const struct pkg *virtual);
const struct candidate *chosen_candidate(const struct solver *s, const struct pkg *p);
const struct pick *chosen_pick(const struct solver *s, const struct pkg *p);
/* The request's and the configuration's terms that speak of `p`. Kept variants are preferences. */
struct spec terms_about(struct solver *s, const struct pkg *p, bool with_preferences);

/* candidates.c, versions.c, advisories.c, variants.c, toolchain.c: a package's variables */
void encode_candidates(struct solver *s, struct pkg *p);
void encode_candidate_edges(struct solver *s, struct pkg *p);
/* The stack's and the request's own, and with `stored` those of the store and the caches. */
nodes copies_matching(struct solver *s, const char *name_or_null, const char *hash_start,
                      bool stored);
nodes installs_of(struct solver *s, const char *name);
void encode_versions(struct solver *s, struct pkg *p);
/* Replaces a refuted ban by one that leaves out a package which stood in its way. */
void relax_ban(struct solver *s, enum ban ban);
/* Gives each version the advisories that it would probably have, unless that has been done. */
void guess_advisories(struct solver *s, struct pkg *p);
/* On a whole solution. If a guess was wrong, it takes back all decisions and returns true. */
bool mend_advisories(struct solver *s);
/* The most wanted version that is still open. NULL if there is none. */
const struct pick *best_pick(struct solver *s, const struct pkg *p);
/* That it has `best`, or a later version that is as sound. With none open, it is `best->is`. */
lit onward_lit(struct solver *s, const struct pkg *p, const struct pick *best);
lit versions_lit(struct solver *s, const struct pkg *p, version_set versions);
void declare_variants(struct solver *s, struct pkg *p);
void encode_variants(struct solver *s, struct pkg *p);
struct slot *slot_find(const struct pkg *p, const char *name);
lit setting_lit(struct solver *s, const struct pkg *p, const struct setting *setting);
lit default_lit(const struct variant_def *def, const struct option *option);
/* The definition that counts, or the last that still may. NULL if none can. */
const struct variant_def *slot_def(const struct solver *s, const struct slot *slot);
void declare_toolchain(struct solver *s, struct pkg *p);
void encode_languages(struct solver *s, struct pkg *p);
/* The target that a word of these compiler flags asks for, or NULL. *word is that word. */
const char *target_of_flags(struct solver *s, strs flags, const char **word);
/* On a whole solution. Forbids a dependency that would keep `p` off the CPUs that it is built for.
 */
bool mend_target(struct solver *s, struct pkg *p);
void encode_targets(struct solver *s, struct pkg *p);
/* Whether the toolchain can build for some target that fits the setting. */
bool toolchain_can_target(struct solver *s, size_t toolchain, const struct setting *setting);
lit compiler_lit(struct solver *s, const struct pkg *p, const struct term *term);
lit platform_lit(struct solver *s, const struct pkg *p, const struct setting *setting);

/* terms.c: specs as literals */
/* `p` is present and fits the term. */
lit match_lit(struct solver *s, struct pkg *p, const struct term *term);
/* `p` fits a term of one constraint, or is a package to which it has no application. */
lit fits_or_exempt_lit(struct solver *s, struct pkg *p, const struct term *part);
/* `p` has an edge to `x`, or to the provider of `x`. */
lit direct_lit(struct solver *s, struct pkg *p, struct pkg *x);
/* These speak of `p` as it would be built, and say nothing of whether it is. */
lit spec_lit(struct solver *s, struct pkg *p, const struct spec *spec);
lit way_lit(struct solver *s, struct pkg *p, const struct way *way);
lit cond_lit(struct solver *s, struct pkg *p, cond when);
lit sets_lit(struct solver *s, struct pkg *p, struct pkg *target, const char *key);
void keep_promises(struct solver *s, struct pkg *p);

/* directives.c, site.c, keep.c, wishes.c: what recipes, the configuration, a lock and the user ask
 * for */
void declare_needs(struct solver *s, struct pkg *p);
void encode_directives(struct solver *s, struct pkg *p);
void encode_site(struct solver *s, struct pkg *p);
void encode_kept(struct solver *s, struct pkg *p);
/* A term for each variant of the node that `p` should resemble, if the recipe still has it. */
struct spec kept_variants(struct solver *s, const struct pkg *p);
void encode_request(struct solver *s, const struct spec *request);
void encode_propagation(struct solver *s, struct pkg *p);

/* resolver.c, walk.c, least_graph.c, reach.c: the search */
enum verdict { SOLVED, UNSOLVABLE, GAVE_UP };
enum verdict solve(struct solver *s, const struct spec *request);
enum verdict search(struct solver *s);
/* Makes `l` true as a decision and returns true, unless it already has a value. */
bool want(struct solver *s, lit l, struct decision about);
/* These return true if they added a clause or made a decision. */
bool keep_graph_least(struct solver *s);
bool encode_sticky(struct solver *s, struct pkg *p, struct slot *slot);

void encode_support(struct solver *s, struct pkg *p);

/* apart.c: between solves */
/* A tool whose one version the proof rests on, and one of its users. Both NULL if there is none. */
struct apart find_apart(struct solver *s);
/* On a whole solution: a user whose dependencies run with another copy of its tool, if any. */
struct apart find_two_in_one_build(struct solver *s);
/* Whether the proof speaks of a tool that is apart. */
bool proof_names_apart(struct solver *s);

/* extract.c */
bool extract_solution(struct solver *s, struct solution *out);

/* core.c, describe.c, explain.c, fixes.c, why.c: reasons */
struct core {
    VEC(uint32_t) tags; /* in the order the search met them */
    lits decisions;
};
/* Cuts the support down until each origin and decision is needed to refute `assumed`. */
struct core core_minimise(struct solver *s, struct sat_support support, lit assumed);
/* At most `most` reasons for a core. */
reasons describe_core(struct solver *s, struct core core, size_t most);
/* The text is NULL for a fact that is not worth a line. */
struct reason describe_origin(struct solver *s, const struct origin *origin);
const char *describe_copy(struct solver *s, const struct node *node);
struct core explain_failure(struct solver *s);
/* A request made of some of its own wishes. */
struct spec spec_of_wishes(struct solver *s, const struct wish *const *wishes, size_t n);
void offer_fixes(struct solver *s, struct core core);
why_parts explain_choice(struct solver *s, struct pkg *p);

#endif
