/* A recipe as written: conditions are not yet resolved and `${...}` is not yet substituted.
 * docs/reference/recipes.md describes each key. */
#ifndef HPCPKG_RECIPE_RECIPE_H
#define HPCPKG_RECIPE_RECIPE_H

#include "recipe/detect.h"
#include "recipe/systems.h"

#define RECIPE_FILE "recipe.yaml"
/* The file beside a recipe that says what other package managers call the package and its variants.
 */
#define SPELLINGS_FILE "spellings.yaml"
/* The folder of a repository that holds the parts which recipes share. */
#define INCLUDE_DIR "_include"
/* In a copy of a recipe, the repository that holds the recipe which it extends. */
#define BASE_DIR "_base"
/* In a spec, what comes before the name of a host fact. */
#define HOST_KEY "host."

/* One way for a condition to hold: all of `all`, and none of `none`. */
struct way {
    struct spec all;
    VEC(struct spec) none;
};

/* Holds if any way does. A condition with no ways always holds. */
typedef VEC(struct way) cond;

struct language_need {
    enum language language;
    cond when;
    struct loc loc;
};

struct dependency {
    struct spec spec; /* of one term */
    unsigned types;
    cond when;
    struct loc loc;
    /* The build system brings it, and no line says so. It counts only if the tool has a recipe. */
    bool implied;
};
typedef VEC(struct dependency) dependencies;

static inline const struct term *dependency_term(const struct dependency *dep)
{
    return dep->spec.terms.at;
}

/* An item of `provides`, `conflicts` or `requires`. */
struct rule {
    VEC(struct spec) specs; /* one, except in `requires` */
    bool one_of;
    const char *message;
    cond when;
    struct loc loc;
};
typedef VEC(struct rule) rules;

/* The virtual, with its versions, that an item of `provides` names. */
static inline const struct term *provided_term(const struct rule *rule)
{
    return rule->specs.at[0].terms.at;
}

enum variant_kind { VARIANT_BOOL, VARIANT_SINGLE, VARIANT_SET };

struct variant_def {
    enum variant_kind kind;
    bool free_text, sticky;
    strs values;   /* empty for booleans and free text */
    strs defaults; /* "true" or "false" for a boolean */
    const char *description;
    cond when;
    struct loc loc;
};

struct variant {
    const char *name;
    VEC(struct variant_def) defs; /* the last whose condition holds counts */
};

/* Another spelling of a setting, which a request may use. */
struct alias {
    struct setting setting; /* with one value, where `*` stands for any */
    bool has_equal;
    bool is_exported;    /* Spack is told it of each install of which `means` is true */
    struct spec means;   /* empty if there is nothing to set */
    strs replaces;       /* on/off variants that are then off, unless the spec sets them */
    const char *message; /* what comes nearest, if it has no equal */
    struct loc loc;
};

enum step_kind { STEP_RUN, STEP_SCRIPT, STEP_EDIT, STEP_REMOVE, STEP_COPY, STEP_MOVE, STEP_MKDIR };
#define STEP_NAMES "run script edit remove copy move mkdir"

struct step {
    enum step_kind kind;
    const char *text; /* shell text, a file beside the recipe, or a path or glob */
    strs argv;        /* for `run` given as a list */
    const char *to, *match, *replace;
    bool optional;
    cond when;
    struct loc loc;
};
typedef VEC(struct step) steps;

struct patch {
    const char *file;
    const char *strip;
    strs fixes; /* the ids of advisories */
    cond when;
    struct loc loc;
};
typedef VEC(struct patch) patches;

/* Versions as NVD gives them. An end with no text is open. */
struct affected_range {
    struct version low, high;
    bool excludes_low, excludes_high;
    bool with_updates; /* an end of 2.0 that is included stands for 2.0rc1 and 2.0p1 too */
};

/* A known fault: of security, or a wrong result, corruption or hang. */
struct advisory {
    const char *id, *summary, *url;
    cond when;
    struct loc loc;
    const char *severity;              /* one of SEVERITIES, or NULL */
    VEC(struct affected_range) ranges; /* of one that was imported; one of them has to hold too */
};
#define SEVERITIES "critical high medium low none"

typedef VEC(struct resource) resource_list;

/* One form in which a release's source can be had. */
struct archive {
    const char *sha256;
    strs urls;
    const char *git, *commit, *tag, *branch;
    const char *file;            /* the name that it keeps, if it is not to be unpacked */
    const char *file_as_written; /* the key `file`, which may hold `${version}` */
    bool submodules, bootstrap;
    resource_list resources; /* what it lacks, and the other archives have */
    patches patches;
    steps prepare;
    dependencies depends;
    struct loc loc;
};

/* One more source. Its texts may still hold `${version}`. */
struct resource {
    struct archive archive;
    const char *into; /* under the top of the source */
    cond when;
    struct loc loc;
};

struct release {
    struct version version;
    bool preferred, deprecated, branch;
    bool needs_no_source; /* it builds in an empty folder */
    VEC(struct archive) archives;
    struct loc loc;
};

enum arg_kind { ARG_PLAIN, ARG_WITH, ARG_ENABLE, ARG_DEFINE };

struct arg {
    enum arg_kind kind;
    const char *text; /* the argument, or the name of the flag */
    const char *value, *join;
    cond on; /* from `if`; without it, the variant called `text` decides */
    cond when;
    struct loc loc;
};
typedef VEC(struct arg) args;

enum env_action { ENV_SET, ENV_PREPEND, ENV_APPEND, ENV_UNSET };
#define ENV_ACTION_NAMES "set prepend append unset"

struct env_change {
    enum env_action action;
    const char *name, *value, *separator;
    cond when;
    struct loc loc;
    bool is_private; /* its value is the site's or the user's; see graph/private.h */
};
typedef VEC(struct env_change) env_changes;

/* A list of names by which a user chooses what the package communicates over. */
struct fabric_setting {
    const char *variable;
    const char *key; /* in `files`, of which the first that has it counts */
    strs files;
    strs ways; /* onto the fabric, each as the names that stand for it */
    cond when;
    struct loc loc;
};

/* What `doctor PROGRAM` has to know of a package that drives the fabric. */
struct fabric_use {
    cond needs;
    VEC(struct fabric_setting) settings;
    struct loc loc;
};

/* Ways to build faster that leave the install as it is, and so are not hashed. */
enum shortcut {
    SHORTCUT_POSIX_SHELL = 1 << 0,
    SHORTCUT_FAST_LIBTOOL = 1 << 1,
    SHORTCUT_NO_TRACKING = 1 << 2,
    SHORTCUT_COMPILE_CACHE = 1 << 3,
    USUAL_SHORTCUTS = SHORTCUT_NO_TRACKING | SHORTCUT_COMPILE_CACHE
};
#define SHORTCUT_NAMES "posix_shell fast_libtool no_tracking compile_cache"

struct build {
    unsigned system; /* in BUILD_SYSTEMS; 0 if it cannot be built */
    const char *dir;
    struct loc dir_loc;
    bool bootstrap, serial, out_of_tree;
    bool unbound;       /* its files stay as they were linked; see audit/lookups.c */
    unsigned shortcuts; /* a bit for each that it takes */
    unsigned minutes;   /* about how long it takes; 0 if the recipe does not say */
    bool network;       /* where `network_when` holds; see node_wants_network */
    cond network_when;
    struct loc network_loc;
    args args, make_args;
    env_changes env;
    steps before[PHASE_COUNT], instead[PHASE_COUNT], after[PHASE_COUNT];
};

enum check_kind { CHECK_FILE, CHECK_NO_FILE, CHECK_RUN };

/* A number that a test reports. */
struct measure {
    const char *name, *pattern;
};

struct check {
    enum check_kind kind;
    const char *text; /* a glob, or shell text */
    strs argv;
    const char *expect, *reject;
    unsigned timeout;         /* seconds */
    const char *name;         /* of a test */
    VEC(struct spec) helpers; /* other installs that a test needs */
    const char *skip;         /* output that says why it cannot run here */
    strs inherit;             /* globs of the user's variables that it gets */
    VEC(struct measure) measures;
    bool two_nodes;
    unsigned packets; /* the fewest that each node's RDMA adapters must send */
    cond when;
    struct loc loc;
};
typedef VEC(struct check) checks;

/* What `export --spack` has to know beside the aliases. */
struct spack_spelling {
    const char *name; /* NULL if it is ours */
    strs lacks;       /* our variants that Spack's package does not have, or spells otherwise */
    strs provides;    /* virtuals that only Spack has, through which it depends on the package */
    bool is_unknown;  /* Spack has no such package */
};

struct recipe {
    const char *name, *path, *dir;
    strs dirs; /* `dir`, and then the folder of each recipe that it extends in turn */
    const char *summary, *description, *homepage, *category;
    const char *cpe, *purl; /* what scanners know it by, without a version */
    strs other_names;       /* what another package manager calls it */
    strs found_as;          /* the names by which other packages' builds look for it */
    struct spack_spelling spack;
    const char *easybuild_name; /* NULL if it is ours */
    strs licenses;
    strs urls;            /* before substitution */
    const char *url_name; /* the `${name}` in them: that of the recipe which wrote them */
    strs includes;        /* the paths of its shared parts, `test_files` among them */
    strs test_files;
    bool languages_given;

    VEC(struct language_need) languages;
    VEC(struct release) releases; /* oldest first */
    resource_list resources;
    VEC(struct variant) variants;
    VEC(struct alias) aliases;
    dependencies depends;
    rules provides, conflicts, requirements;
    patches patches;
    VEC(struct advisory) advisories;
    struct build build;
    checks checks, tests;
    strs loaded_at_run_time;
    bool opens_by_path; /* it gives dlopen no bare name of a library in the store */
    strs dispatch;   /* globs of files or sources that have code for other CPUs than the target */
    strs unrecorded; /* likewise, of those that the record's compiler and flags do not speak for */
    strs plugins;    /* globs of files that take symbols from the program that loads them */
    strs mentions;   /* globs of files that name the stage or a build tool, and never use it */
    strs wrappers;   /* globs of the programs that link users' programs, such as mpicc */
    const char *wrapper_call; /* shell text that makes one of them hand out lasting paths */
    env_changes run_env, dependent_env;
    bool no_openhpc_variables;
    struct detect detect;
    VEC(struct hardware) hardware;
    struct fabric_use fabric;
    const char *debian_packages, *rhel_packages;
    struct loc loc;
};

/* Where the repository in the folder `repo` has, or would have, the recipe for `name`. */
const char *recipe_path(struct arena *a, const char *repo, const char *name);

/* Where `extends` looks for a recipe. */
struct recipe_search {
    strs later;     /* the repositories after the recipe's own */
    strs consulted; /* result: the other files on which it depends, whether or not they exist */
};

/* Reads a recipe, those that it extends and the shared parts that they include. No code runs. */
bool recipe_load_over(struct arena *a, const char *path, struct recipe_search *search,
                      const struct recipe **out, struct diag *d);
/* Likewise with no other repository, as for an install's copy. */
bool recipe_load(struct arena *a, const char *path, const struct recipe **out, struct diag *d);

const struct variant *recipe_variant(const struct recipe *recipe, const char *name);
strs recipe_variant_names(struct arena *a, const struct recipe *recipe);
const struct release *recipe_release(const struct recipe *recipe, const char *version);
/* The versions, newest first. */
strs recipe_versions(struct arena *a, const struct recipe *recipe);
/* The paths of the recipe's files, and of the patches and scripts that a build of `archive` may
 * use. */
strs recipe_files(struct arena *a, const struct recipe *recipe, const struct archive *archive);
/* With `${version}` and `${name}` replaced. */
struct resource resource_at_version(struct arena *a, const struct resource *resource,
                                    const char *version);
/* The path of a patch or script that the item at `loc` names: it is beside that file. */
const char *recipe_file_path(struct arena *a, const struct recipe *recipe, const char *name,
                             struct loc loc);
/* Whether a term in this recipe speaks of the package itself, and not of a dependency. */
bool recipe_is_subject(const struct recipe *recipe, const struct term *term);
/* Whether the condition can hold at a version, judged by its version ranges alone. */
bool recipe_cond_allows(const struct recipe *recipe, cond when, struct version version);
/* "apt-get install X (Debian) or dnf install Y (RHEL)", or NULL if the recipe names none. */
const char *recipe_system_advice(struct arena *a, const struct recipe *recipe);

/* Calls `visit` for each term of each spec and condition in the recipe. */
typedef void term_visitor(void *context, const struct term *term, struct loc loc);
void recipe_each_term(const struct recipe *recipe, term_visitor *visit, void *context);
/* Likewise for each way in which each condition can hold. */
typedef void way_visitor(void *context, const struct way *way, struct loc loc);
void recipe_each_way(const struct recipe *recipe, way_visitor *visit, void *context);

/* Checks what `term` says against the variants and values that the recipe declares. */
bool recipe_check_settings(const struct recipe *recipe, const struct term *term, struct diag *d);
/* Whether the package itself has this setting, with no alias. */
bool recipe_takes_setting(struct arena *a, const struct recipe *recipe,
                          const struct setting *setting);
/* Keys such as `target` and `cflags`, which every package has unless a variant takes the name. */
bool recipe_is_builtin_key(const char *key);

/* "@2: +cuda or @3:", with `subject` put before each way that speaks of the package itself. */
const char *cond_text(struct arena *a, cond when, const char *subject);

#endif
