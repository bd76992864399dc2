#include "build/wrappers.h"

#include "build/environment.h"
#include "build/flags.h"
#include "build/tools.h"
#include "graph/prefix.h"
#include "graph/target.h"
#include "graph/toolchain.h"
#include "util/embedded.h"
#include "util/fs.h"
#include "util/pattern.h"
#include "util/proc.h"

#include <unistd.h>

/* The first of each language is also looked for after a triplet, as in x86_64-linux-gnu-gcc. */
static const char *const USUAL_NAMES[LANG_COUNT] = {
    "gcc cc clang icx icc nvc", "g++ c++ clang++ icpx icpc nvc++",
    "gfortran f77 f90 f95 flang flang-new ifx ifort nvfortran"};
static const char TRIPLETS[] = "linux-gnu pc-linux-gnu unknown-linux-gnu redhat-linux suse-linux";
static const char LINKERS[] = "ld ld.bfd ld.gold ld.lld ld.mold";
#define CLANG_LOG "clang"

EMBEDDED(shim_bin);
EMBEDDED(mark_h);

struct maker {
    struct arena *arena;
    const struct plan *plan;
    const struct node *node;
    struct wrappers *w;
    strs *orders;
    strs path; /* as a compiler has it */
};

/* The flags that a build could undo are said once more at the end. */
static strs last_words(struct arena *a, strs words)
{
    strs last = {0}, joined = flags_joined(a, words);
    for (size_t i = 0; i < joined.n; i++)
        if (str_starts(joined.at[i], "-X") || str_eq(joined.at[i], "-mllvm"))
            i++;
        else if (flag_subject(a, joined.at[i]))
            PUSH(a, last, joined.at[i]);
    return last;
}

static void order_flags(struct maker *m)
{
    struct arena *a = m->arena;
    for (unsigned language = 0; language < LANG_COUNT; language++) {
        m->orders[ORDER_COMPILER + language] =
            STRS(a, toolchain_program(a, m->node->toolchain, language));
        m->orders[ORDER_TARGET_FLAGS + language] = flags_of_target(m->plan, language);
        m->orders[ORDER_FLAGS + language] = flags_of_language(a, m->node, language);
        m->orders[ORDER_LAST_FLAGS + language] =
            last_words(a, flags_recorded(a, m->plan, language));
    }
    m->orders[ORDER_CPPFLAGS] = flags_of_kind(a, m->node, "cppflags");
    m->orders[ORDER_LDFLAGS] = flags_of_kind(a, m->node, "ldflags");
    m->orders[ORDER_LDLIBS] = flags_of_kind(a, m->node, "ldlibs");
    m->orders[ORDER_COMPILER_DIR] = STRS(a, m->plan->compiler_dir);
    if (m->plan->compile_cache)
        m->orders[ORDER_COMPILE_CACHE] = STRS(a, COMPILE_CACHE_PROGRAM);
}

/* A build may come by either path. */
static void order_folder(struct maker *m, enum order order, const char *dir)
{
    strs_add_once(m->arena, &m->orders[order], path_absolute(m->arena, NULL, dir));
    strs_add_once(m->arena, &m->orders[order], path_real_or_same(m->arena, dir));
}

static void order_libraries(struct maker *m, const char *prefix)
{
    struct arena *a = m->arena;
    strs files = prefix_glob(a, prefix, "lib/lib*");
    order_folder(m, ORDER_LINKED_PREFIXES, prefix);
    EACH (file, files)
        if (library_stem(a, *file))
            strs_add_once(a, &m->orders[ORDER_LIBRARIES], library_stem(a, *file));
}

static void order_dependencies(struct maker *m)
{
    struct arena *a = m->arena;
    nodes all = node_closure(a, m->node, DEP_ANY & ~DEP_COMPILER, DEP_LINK | DEP_RUN),
          linked = node_closure(a, m->node, DEP_LINK, DEP_LINK);
    order_folder(m, ORDER_STAGE, m->plan->stage);
    order_folder(m, ORDER_OWN_DIRS, m->plan->stage);
    order_folder(m, ORDER_OWN_DIRS, m->node->install.prefix);
    EACH (dep, all)
        if (!(*dep)->external)
            order_folder(m, ORDER_BUILT_PREFIXES, (*dep)->install.prefix);
    EACH (dep, linked)
        if (!(*dep)->external)
            order_libraries(m, (*dep)->install.prefix);
    m->orders[ORDER_INCLUDE_DIRS] = environment_include_dirs(a, m->node);
    m->orders[ORDER_MODULE_DIRS] = environment_module_dirs(a, m->node);
    m->orders[ORDER_LIBRARY_DIRS] = environment_library_dirs(a, m->node);
    m->orders[ORDER_RPATHS] = environment_rpaths(a, m->plan);
    /* Only the spec or the recipe can have put that there. */
    bool asks_for_runpath =
        strstr(str_or(env_get(m->plan->env, "LDFLAGS"), ""), "--enable-new-dtags");
    m->orders[ORDER_RPATH_KIND] =
        STRS(a, asks_for_runpath ? "--enable-new-dtags" : "--disable-new-dtags");
    if (!m->node->today.recipe->build.unbound)
        m->orders[ORDER_ROOM] = STRS(a, m->orders[ORDER_RPATHS].at[0]);
}

/* No name is added that the host lacks: configure would take it for another compiler. */
static strs names_on_path(struct maker *m, enum language language)
{
    struct arena *a = m->arena;
    strs usual = str_split(a, USUAL_NAMES[language], " "), triplets = str_split(a, TRIPLETS, " ");
    strs names = {0};
    EACH (triplet, triplets)
        PUSH(a, usual, str_fmt(a, "%s-%s-%s", target_host_arch(), *triplet, usual.at[0]));
    EACH (name, usual)
        if (path_search(a, m->path, *name))
            PUSH(a, names, *name);
    return names;
}

static bool is_taken(const struct wrappers *w, const char *path)
{
    EACH (one, w->all)
        if (str_eq(one->path, path))
            return true;
    return false;
}

static void add_wrapper(struct maker *m, enum language language, const char *name, bool named)
{
    struct arena *a = m->arena;
    struct wrapper_path one = {path_join(a, shim_order(&m->w->shim, ORDER_BIN), name),
                               shim_order(&m->w->shim, ORDER_COMPILER + language)};
    if (is_taken(m->w, one.path))
        return;
    PUSH(a, m->orders[ORDER_NAMES + language], name);
    PUSH(a, m->w->all, one);
    if (named)
        PUSH(a, m->w->named, one);
}

static void add_wrappers(struct maker *m, bool named)
{
    for (unsigned language = 0; language < LANG_COUNT; language++)
        EACH (real, m->orders[ORDER_COMPILER + language])
            add_wrapper(m, language, path_base(*real), named);
    for (unsigned language = 0; language < LANG_COUNT; language++) {
        strs names = m->orders[ORDER_NAMES + language].n ? names_on_path(m, language) : (strs){0};
        EACH (name, names)
            add_wrapper(m, language, *name, false);
    }
}

static void add_binutils(struct maker *m)
{
    struct arena *a = m->arena;
    const struct shim *shim = &m->w->shim;
    const char *as = str_or(shim_order(shim, ORDER_ASSEMBLER), "as");
    strs linkers = str_split(a, LINKERS, " ");
    PUSH(a, m->w->all, {path_join(a, shim->dir, "as"), str_or(path_search(a, m->path, as), as)});
    EACH (name, linkers) {
        const char *real = path_search(a, m->path, *name);
        if (real) {
            PUSH(a, m->w->all, {str_fmt(a, "%s/" SHIM_LINKERS "/%s", shim->dir, *name), real});
            PUSH(a, m->w->all, {path_join(a, shim_order(shim, ORDER_BIN), *name), real});
        }
    }
}

/* An earlier attempt's may still be running, so none is written in place. */
static bool write_shims(struct maker *m, struct diag *d)
{
    struct arena *a = m->arena;
    const struct shim *shim = &m->w->shim;
    struct buf orders = shim_orders_text(shim);
    if (!fs_replace(path_join(a, shim->dir, SHIM_ORDERS), orders.bytes, orders.n, d) ||
        !fs_replace(path_join(a, shim->dir, SHIM_IDENT_HEADER), mark_h, mark_h_size, d) ||
        !fs_make_dirs(shim_order(shim, ORDER_BIN), d) ||
        !fs_make_dirs(path_join(a, shim->dir, SHIM_LINKERS), d))
        return false;
    EACH (one, m->w->all) {
        unlink(one->path);
        if (link(m->w->all.at[0].path, one->path) != 0 &&
            !(fs_replace(one->path, shim_bin, shim_bin_size, d) &&
              (chmod(one->path, 0755) == 0 || diag_errno(d, "cannot write %s", one->path))))
            return false;
    }
    return true;
}

static bool has_fortran_interfaces(struct arena *a, strs dirs)
{
    EACH (dir, dirs) {
        strs names = {0};
        fs_list(a, *dir, &names, &(struct diag){.arena = a});
        EACH (name, names)
            if (str_ends(*name, ".mod") || str_ends(*name, ".inc") ||
                source_language(*name, LANG_C) == LANG_FORTRAN)
                return true;
    }
    return false;
}

/* Whether $CC can stay the compiler's own path, which looks better where a program prints it. It
 * has to be a gcc that will run our `as`, and to need no more than the environment and our `ld`
 * bring. */
static bool needs_no_wrapper(struct maker *m)
{
    struct arena *a = m->arena;
    const char *cc = shim_order(&m->w->shim, ORDER_COMPILER + LANG_C);
    strs headers = m->orders[ORDER_INCLUDE_DIRS];
    bool has_dependencies = headers.n || m->orders[ORDER_LIBRARY_DIRS].n;
    if (!cc || m->plan->compile_cache || m->node->flags.n || m->node->toolchain.fortran ||
        m->orders[ORDER_TARGET_FLAGS + LANG_C].n || m->orders[ORDER_MODULE_DIRS].n ||
        (has_dependencies &&
         (!plan_system(m->plan)->publishes_cc || has_fortran_interfaces(a, headers))))
        return false;
    struct compiler_call plain = call_ask(a, cc, (strs){0}, m->plan->env);
    if (!plain.assembler || !fs_same_file(plain.driver, cc))
        return false;
    m->orders[ORDER_ASSEMBLER] = STRS(a, plain.assembler);
    m->orders[ORDER_DEFAULT_CPU] = STRS(a, flags_cpu(plain.options));
    return true;
}

/* In a binary, a compiler's real path has to fit where its wrapper's was. */
static const char *bin_dir(const struct maker *m)
{
    const char *bin = path_join(m->arena, m->w->shim.dir, "bin");
    for (unsigned language = 0; language < LANG_COUNT; language++)
        EACH (real, m->orders[ORDER_COMPILER + language])
            while (strlen(bin) < strlen(*real))
                bin = str_fmt(m->arena, "%s/bin", bin);
    return bin;
}

bool wrappers_make(struct arena *a, const struct plan *plan, struct wrappers *out, struct diag *d)
{
    *out = (struct wrappers){.shim = {.arena = a, .dir = path_join(a, plan->stage, SHIM_DIR)}};
    struct maker m = {
        a, plan, plan->node, out, out->shim.orders, env_path(a, tools_compiler_env(a, plan))};
    order_flags(&m);
    order_dependencies(&m);
    m.orders[ORDER_BIN] = STRS(a, bin_dir(&m));
    add_wrappers(&m, !needs_no_wrapper(&m));
    add_binutils(&m);
    if (!write_shims(&m, d))
        return false;
    PUSH(a, out->folders, {m.orders[ORDER_BIN].at[0], path_dir(a, out->all.at[0].real)});
    if (plan->tools.n)
        PUSH(a, out->folders, {tools_dir(a, plan), path_dir(a, plan->tools.at[0].program)});
    EACH (tool, plan->tools)
        PUSH(a, out->all, {path_join(a, tools_dir(a, plan), tool->name), tool->program});
    return true;
}

const char *wrappers_in_text(struct arena *a, const struct wrappers *w, const char *text)
{
    struct buf out = {.arena = a};
    /* What is compiled for the build itself has to run here, whatever the target is. */
    if (!text || !w->named.n ||
        pattern_find(a, "^[A-Z_]*(_FOR_BUILD|HOSTCC|HOSTCXX|BUILD_CC|BUILD_CXX) *=", text))
        return text;
    for (const char *at = text; *at;) {
        const struct wrapper_path *found = NULL;
        EACH (one, w->named)
            if ((at == text || strchr("= \t\"'", at[-1])) && str_starts(at, one->real) &&
                strchr(" \t\n\"'", at[strlen(one->real)]))
                found = one;
        buf_add_n(&out, found ? found->path : at, found ? strlen(found->path) : 1);
        at += found ? strlen(found->real) : 1;
    }
    return buf_text(&out);
}

/* Shell text is left as it is written. */
static const char *in_word(struct arena *a, const struct wrappers *w, const char *word)
{
    size_t head = strcspn(word, "= \t\n");
    return !word[head] || word[head] == '=' ? wrappers_in_text(a, w, word) : word;
}

strs wrappers_in_command(struct arena *a, const struct wrappers *w, strs argv)
{
    strs words = {0};
    EACH (word, argv)
        PUSH(a, words, in_word(a, w, *word));
    return words;
}

static void prepend(struct arena *a, strs *env, const char *name, strs dirs)
{
    strs all = {0};
    strs_extend(a, &all, dirs);
    strs_extend(a, &all, STRS(a, env_get(*env, name)));
    if (dirs.n)
        env_set(a, env, name, strs_join(a, all, ":"));
}

strs wrappers_in_env(struct arena *a, const struct wrappers *w, strs env)
{
    const struct shim *shim = &w->shim;
    strs headers = shim->orders[ORDER_INCLUDE_DIRS];
    env = wrappers_in_command(a, w, env);
    prepend(a, &env, "PATH", shim->orders[ORDER_BIN]);
    prepend(a, &env, "COMPILER_PATH", STRS(a, shim->dir, path_join(a, shim->dir, SHIM_LINKERS)));
    prepend(a, &env, "C_INCLUDE_PATH", headers);
    prepend(a, &env, "CPLUS_INCLUDE_PATH", headers);
    /* pkg-config would drop those folders from its answers, and a build hands these on to its
     * users. */
    if (headers.n)
        env_set(a, &env, "PKG_CONFIG_ALLOW_SYSTEM_CFLAGS", "1");
    env_set(a, &env, "CC_PRINT_OPTIONS", "1");
    env_set(a, &env, "CC_PRINT_OPTIONS_FILE", path_join(a, shim->dir, CLANG_LOG));
    return env;
}

static const char *read_log(struct arena *a, const struct wrappers *w, const char *name)
{
    struct buf text = {.arena = a};
    fs_read(path_join(a, w->shim.dir, name), SIZE_MAX / 2, &text, &(struct diag){.arena = a});
    return buf_lines(&text);
}

compiler_calls wrappers_noted_calls(struct arena *a, const struct wrappers *w)
{
    compiler_calls calls = calls_from_idents(a, read_log(a, w, SHIM_IDENTS));
    compiler_calls clangs = calls_from_clang(a, read_log(a, w, CLANG_LOG));
    EACH (call, clangs)
        PUSH(a, calls, *call);
    return calls;
}

struct map wrappers_seen_sources(struct arena *a, const struct wrappers *w)
{
    strs names = str_split(a, read_log(a, w, SHIM_SOURCES), "\n");
    compiler_calls clangs = calls_from_clang(a, read_log(a, w, CLANG_LOG));
    struct map seen = {0};
    EACH (name, names)
        map_add(a, &seen, *name);
    EACH (call, clangs)
        map_add(a, &seen, call->source);
    return seen;
}

strs wrappers_linked_programs(struct arena *a, const struct wrappers *w)
{
    return str_split(a, read_log(a, w, SHIM_PROGRAMS), "\n");
}
