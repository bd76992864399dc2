#include "build/environment.h"

#include "build/flags.h"
#include "build/python.h"
#include "build/sandbox.h"
#include "build/tools.h"
#include "graph/env.h"
#include "graph/prefix.h"
#include "graph/private.h"
#include "graph/toolchain.h"
#include "host/advisories.h"
#include "host/compilers.h"
#include "util/fs.h"
#include "util/proc.h"
#include "util/tree.h"

#include <stdlib.h>

/* The first day of 1980, which is the earliest that a zip archive can hold. */
#define BUILD_DATE "315532800"
#define BUILD_USER "hpcpkg"

/* What we built comes before any external, and the system's own folders are never named: either
 * could hold an older copy of something that we built. */
static nodes in_search_order(struct arena *a, nodes list)
{
    nodes ordered = {0};
    for (int external = 0; external < 2; external++)
        EACH (node, list)
            if (((*node)->install.state == NODE_EXTERNAL) == external &&
                !prefix_is_system((*node)->install.prefix))
                PUSH(a, ordered, *node);
    return ordered;
}

static nodes linked(struct arena *a, const struct node *node)
{
    return in_search_order(a, node_closure(a, node, DEP_LINK, DEP_LINK));
}

/* Those that are linked, and the build dependencies that we built, which may be all headers. */
static nodes searched(struct arena *a, const struct node *node)
{
    nodes list = node_closure(a, node, DEP_LINK, DEP_LINK);
    EACH (edge, node->deps)
        if (!(edge->types & DEP_LINK) && (edge->types & DEP_BUILD) &&
            edge->node->install.state != NODE_EXTERNAL)
            PUSH(a, list, edge->node);
    return in_search_order(a, list);
}

static void add_all_once(struct arena *a, strs *list, strs more)
{
    EACH (item, more)
        strs_add_once(a, list, *item);
}

static strs dirs_of(struct arena *a, nodes list, const char *names)
{
    strs dirs = {0};
    EACH (node, list)
        add_all_once(a, &dirs, prefix_dirs(a, (*node)->install.prefix, names));
    return dirs;
}

/* CMake looks for a program in these and in their `bin` before it looks on PATH. */
strs environment_prefixes(struct arena *a, const struct plan *plan)
{
    strs prefixes = STRS(a, tools_hidden_interpreter(a, plan->node) ? tools_dir(a, plan) : NULL);
    nodes list = searched(a, plan->node);
    EACH (dep, list)
        strs_add_once(a, &prefixes, (*dep)->install.prefix);
    return prefixes;
}

strs environment_include_dirs(struct arena *a, const struct node *node)
{
    return dirs_of(a, searched(a, node), "include");
}

strs environment_library_dirs(struct arena *a, const struct node *node)
{
    return dirs_of(a, linked(a, node), "lib");
}

static bool may_compile_fortran(struct arena *a, const struct node *node)
{
    bool is_listed = !node->today.recipe->languages_given;
    EACH (need, node->today.recipe->languages)
        is_listed |= need->language == LANG_FORTRAN;
    return is_listed && toolchain_program(a, node->toolchain, LANG_FORTRAN);
}

/* Projects agree on no one place. A vendor's prefix is left out, as it has a folder for each
 * compiler. */
strs environment_module_dirs(struct arena *a, const struct node *node)
{
    nodes list = may_compile_fortran(a, node) ? searched(a, node) : (nodes){0};
    strs dirs = {0}, tops = STRS(a, "*include*", "lib*", "mod*");
    EACH (dep, list)
        for (size_t i = 0; !(*dep)->external && i < tops.n; i++) {
            strs files = tree_glob(a, (*dep)->install.prefix, path_join(a, tops.at[i], "**/*.mod"));
            EACH (file, files)
                strs_add_once(a, &dirs, path_dir(a, *file));
        }
    return dirs;
}

static strs rpaths_with(struct arena *a, const struct plan *plan, strs library_dirs)
{
    const struct node *node = plan->node;
    strs dirs = STRS(a, path_join(a, node->install.prefix, "lib"),
                     path_join(a, node->install.prefix, "lib64"));
    add_all_once(a, &dirs, library_dirs);
    nodes compilers = toolchain_members(a, node->toolchain);
    EACH (compiler, compilers)
        add_all_once(a, &dirs, host_runtime_dirs(plan->host, *compiler));
    return dirs;
}

strs environment_rpaths(struct arena *a, const struct plan *plan)
{
    return rpaths_with(a, plan, environment_library_dirs(a, plan->node));
}

static strs prefixed(struct arena *a, const char *flag, strs dirs)
{
    strs words = {0};
    EACH (dir, dirs)
        PUSH(a, words, str_fmt(a, "%s%s", flag, *dir));
    return words;
}

static void set_list(struct arena *a, strs *env, const char *name, strs words,
                     const char *separator)
{
    if (words.n)
        env_set(a, env, name, strs_join(a, words, separator));
}

/* An unset CFLAGS lets configure choose -O2, so a set one has to bring its own. */
static void set_compile_flags(struct arena *a, struct plan *plan, const char *name,
                              enum language language, strs cppflags)
{
    const struct build_system *system = plan_system(plan);
    strs target = flags_of_target(plan, language);
    strs own = flags_of_language(a, plan->node, language), words = {0};
    if (!flags_optimise(a, plan->node, language) &&
        (system->optimiser == OPTIMISES_NEVER ||
         (system->optimiser == OPTIMISES_WITHOUT_FLAGS && (own.n || target.n))))
        PUSH(a, words, "-O2");
    strs_extend(a, &words, target);
    if (system->ignores_cppflags)
        strs_extend(a, &words, cppflags);
    strs_extend(a, &words, own);
    set_list(a, &plan->env, name, words, " ");
}

static void set_flags(struct arena *a, struct plan *plan)
{
    const struct node *node = plan->node;
    /* Packages copy this into what they install. A build tool's headers come by the shims. */
    strs cppflags = prefixed(a, "-I", dirs_of(a, linked(a, node), "include"));
    strs_extend(a, &cppflags, flags_of_kind(a, node, "cppflags"));
    env_set(a, &plan->env, "CPPFLAGS", strs_join(a, cppflags, " "));
    set_compile_flags(a, plan, "CFLAGS", LANG_C, cppflags);
    set_compile_flags(a, plan, "CXXFLAGS", LANG_CXX, cppflags);
    set_compile_flags(a, plan, "FFLAGS", LANG_FORTRAN, cppflags);
    set_compile_flags(a, plan, "FCFLAGS", LANG_FORTRAN, cppflags);

    /* RPATH rather than RUNPATH: plugins inherit it, and LD_LIBRARY_PATH cannot override it. */
    strs library_dirs = environment_library_dirs(a, node),
         ldflags = prefixed(a, "-L", library_dirs);
    PUSH(a, ldflags, "-Wl,--disable-new-dtags");
    strs_extend(a, &ldflags, prefixed(a, "-Wl,-rpath,", rpaths_with(a, plan, library_dirs)));
    strs_extend(a, &ldflags, flags_of_kind(a, node, "ldflags"));
    set_list(a, &plan->env, "LDFLAGS", ldflags, " ");
    set_list(a, &plan->env, "LIBS", flags_of_kind(a, node, "ldlibs"), " ");
    set_list(a, &plan->env, "LDLIBS", flags_of_kind(a, node, "ldlibs"), " ");
}

static void set_compilers(struct arena *a, strs *env, struct toolchain toolchain)
{
    static const struct {
        const char *name;
        enum language language;
    } variables[] = {{"CC", LANG_C},        {"CXX", LANG_CXX},        {"FC", LANG_FORTRAN},
                     {"F77", LANG_FORTRAN}, {"CC_FOR_BUILD", LANG_C}, {"CXX_FOR_BUILD", LANG_CXX}};
    for (size_t i = 0; i < COUNT(variables); i++) {
        const char *program = toolchain_program(a, toolchain, variables[i].language);
        if (program)
            env_set(a, env, variables[i].name, program);
    }
}

static void set_named(struct arena *a, strs *env, const char *kind, const char *name,
                      const char *value)
{
    const char *suffix = str_env_name(a, str_fmt(a, "%s_%s", kind, name));
    env_set(a, env, str_fmt(a, "HPCPKG_%s", suffix), value);
}

static void set_facts(struct arena *a, struct plan *plan)
{
    const struct node *node = plan->node;
    nodes deps = node_tools(a, node);
    env_set(a, &plan->env, "PREFIX", node->install.prefix);
    env_set(a, &plan->env, "HPCPKG_VERSION", node->version.text);
    env_set(a, &plan->env, "HPCPKG_SOURCE", plan->source_dir);
    for (size_t i = deps.n; i-- > 0;) /* of two versions of a tool, the nearer counts */
        set_named(a, &plan->env, "dep", deps.at[i]->name, deps.at[i]->install.prefix);
    EACH (edge, node->deps)
        EACH (virtual, edge->virtuals)
            set_named(a, &plan->env, "dep", *virtual, edge->node->install.prefix);
    EACH (choice, node->variants)
        set_named(a, &plan->env, "variant", choice->name, choice_text(a, choice, ","));
}

/* The host's copies may have no other way to find their own libraries. */
static void keep_hosts_library_path(struct applier *ap, struct plan *plan)
{
    nodes deps = node_tools(ap->arena, plan->node);
    for (size_t i = deps.n; i-- > 0;) {
        struct applier own = applier_for(ap->arena, deps.at[i], ap->diag);
        env_changes all = apply_env(&own, deps.at[i]->today.env), kept = {0};
        EACH (change, all)
            if (deps.at[i]->external && str_eq(change->name, "LD_LIBRARY_PATH"))
                PUSH(ap->arena, kept, *change);
        env_apply(ap->arena, &plan->check_env, kept);
    }
}

/* As a user would run the package, except that no LD_LIBRARY_PATH may help what was built here. */
static void make_check_env(struct applier *ap, struct plan *plan)
{
    struct arena *a = ap->arena;
    const char *prefix = plan->node->install.prefix;
    plan->check_env = tools_compiler_env(a, plan);
    env_set(a, &plan->check_env, "PATH",
            str_fmt(a, "%s/bin:%s/sbin:%s", prefix, prefix,
                    str_or(env_get(plan->check_env, "PATH"), "/bin")));
    env_apply(a, &plan->check_env, apply_env(ap, plan->node->today.recipe->run_env));
    env_unset(&plan->check_env, "LD_LIBRARY_PATH");
    keep_hosts_library_path(ap, plan);
}

/* A check may then excuse a fault of which the user has been told. */
static void name_advisories(struct arena *a, const struct node *node, strs *env)
{
    findings open = advisories_affecting(a, node);
    strs ids = {0};
    EACH (each, open)
        PUSH(a, ids, each->advisory->id);
    set_list(a, env, "HPCPKG_ADVISORIES", ids, " ");
}

static void make_env(struct applier *ap, struct plan *plan)
{
    struct arena *a = ap->arena;
    const struct node *node = plan->node;
    strs *env = &plan->env;
    env_set(a, env, "SOURCE_DATE_EPOCH", str_or(getenv("SOURCE_DATE_EPOCH"), BUILD_DATE));
    env_set(a, env, "TZ", "UTC");
    env_set(a, env, "USER", BUILD_USER);
    env_set(a, env, "LOGNAME", BUILD_USER);
    env_set(a, env, "HOSTNAME", BUILD_HOST);
    set_list(a, env, "PATH", tools_plan(a, plan, in_search_order(a, node_tools(a, node))), ":");
    env_set(a, env, "HOME", path_join(a, plan->stage, "home"));
    env_set(a, env, "TMPDIR", path_join(a, plan->stage, "tmp"));
    env_set(a, env, "LC_ALL", "C");
    env_set(a, env, "HPCPKG_EXACT_PATHS", "1"); /* see scripts/lasting_wrappers.sh */
    /* Builds ask git for their revision, and must not find a repository around the root. */
    env_set(a, env, "GIT_CEILING_DIRECTORIES", plan->stage);
    set_compilers(a, env, node->toolchain);
    set_flags(a, plan);
    set_list(a, env, "PKG_CONFIG_PATH",
             dirs_of(a, searched(a, node), "lib/pkgconfig share/pkgconfig"), ":");
    set_list(a, env, "CMAKE_PREFIX_PATH", environment_prefixes(a, plan), ":");
    set_list(a, env, "ACLOCAL_PATH",
             dirs_of(a, in_search_order(a, node_tools(a, node)), "share/aclocal"), ":");
    set_facts(a, plan);
    nodes compilers = toolchain_members(a, node->toolchain);
    EACH (compiler, compilers)
        env_apply(a, env, apply_env(ap, (*compiler)->today.env));
    env_apply(a, env, apply_exports(ap));
    env_apply(a, env, apply_env(ap, node->today.recipe->build.env));
    strs_sort(*env);
}

/* The build has been configured without the test dependencies, so the compiler and the loader are
 * told of them directly. */
static void make_test_env(struct applier *ap, struct plan *plan)
{
    static const char *const paths[][2] = {{"CPATH", "include"},
                                           {"LIBRARY_PATH", "lib"},
                                           {"LD_LIBRARY_PATH", "lib"},
                                           {"PKG_CONFIG_PATH", "lib/pkgconfig share/pkgconfig"},
                                           {"CMAKE_PREFIX_PATH", ""}};
    struct arena *a = ap->arena;
    nodes deps = in_search_order(a, node_closure(a, plan->node, DEP_TEST, DEP_LINK));
    make_env(ap, plan);
    for (size_t i = 0; i < COUNT(paths); i++) {
        strs dirs = str_split(a, str_or(env_get(plan->env, paths[i][0]), ""), ":");
        EACH (dep, deps)
            add_all_once(a, &dirs,
                         *paths[i][1] ? prefix_dirs(a, (*dep)->install.prefix, paths[i][1])
                                      : STRS(a, (*dep)->install.prefix));
        set_list(a, &plan->env, paths[i][0], dirs, ":");
    }
    plan->test_env = plan->env;
    plan->env = (strs){0};
}

/* Test dependencies are not in the hash, so nothing that makes the install may learn of them. */
void environment_make(struct applier *ap, struct plan *plan)
{
    struct arena *a = ap->arena;
    const struct node *node = plan->node;
    struct node *plain = node_copy(a, node);
    bool has_tests = false;
    plain->deps = (edges){0};
    EACH (edge, node->deps) {
        has_tests = has_tests || (edge->types & DEP_TEST);
        if (edge->types != DEP_TEST)
            PUSH(a, plain->deps, *edge);
    }
    plan->private_values = private_values(a, node);
    if (has_tests)
        make_test_env(ap, plan);
    ap->node = plan->node = plain;
    make_env(ap, plan);
    make_check_env(ap, plan);
    name_advisories(a, node, &plan->check_env);
    ap->node = plan->node = node;
    if (!has_tests)
        plan->test_env = plan->env;
}

bool environment_for_use(struct arena *a, nodes installs, struct plan *plan, struct diag *d)
{
    static const struct recipe bare;
    struct node *user = node_copy(a, installs.at[0]);
    user->today.recipe = &bare;
    user->flags = (choices){0};
    user->deps = (edges){0};
    EACH (install, installs)
        PUSH(a, user->deps, {*install, DEP_BUILD | DEP_RUNTIME, {0}});
    EACH (edge, installs.at[0]->deps)
        PUSH(a, user->deps, *edge);
    struct applier ap = applier_for(a, user, d);
    plan->node = user;
    plan->programs = STRS(a, "make", "cmake");
    environment_make(&ap, plan);
    name_advisories(a, installs.at[0], &plan->check_env);
    /* A test talks to other nodes and to Slurm, as who and where it really is. */
    strs names = STRS(a, "USER", "LOGNAME", "HOSTNAME", "TZ");
    EACH (name, names) {
        env_unset(&plan->check_env, *name);
        env_inherit(a, &plan->check_env, *name);
    }
    return !ap.failed;
}

bool environment_prepare(struct arena *a, const struct plan *plan, struct diag *d)
{
    return tools_write(a, plan, d) &&
           python_write_script(a, plan->node->today.recipe, plan->stage, d) &&
           fs_make_dirs(path_join(a, plan->stage, "home"), d) &&
           fs_make_dirs(path_join(a, plan->stage, "tmp"), d);
}
