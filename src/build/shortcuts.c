#include "build/shortcuts.h"

#include "graph/toolchain.h"
#include "shim/shim.h"
#include "store/paths.h"
#include "util/embedded.h"
#include "util/fs.h"
#include "util/pattern.h"
#include "util/proc.h"
#include "util/tree.h"

#include <unistd.h>

#define POSIX_SHELL "/bin/dash"
#define COMPLAINTS_OF_BASHISMS                                                                     \
    ": [0-9]+: (.*(unexpected operator|Bad substitution|Syntax error)|"                            \
    "(\\[\\[|source|[A-Za-z_]+\\+=.*): not found)"

void shortcuts_choose(struct arena *a, const struct plan_options *options, struct plan *plan)
{
    const struct store_settings *settings = options->settings;
    unsigned allowed = settings->no_shortcuts ? SHORTCUT_COMPILE_CACHE : ~0U;
    if (!settings->compile_cache || !plan->node->toolchain.compiler)
        allowed &= ~(unsigned)SHORTCUT_COMPILE_CACHE;
    if (!str_eq(plan_system(plan)->name, "autotools"))
        allowed &= ~(unsigned)(SHORTCUT_POSIX_SHELL | SHORTCUT_FAST_LIBTOOL | SHORTCUT_NO_TRACKING);
    if (plan->node->working_tree)
        allowed &= ~(unsigned)SHORTCUT_NO_TRACKING;
    if (!fs_is_program(POSIX_SHELL))
        allowed &= ~(unsigned)SHORTCUT_POSIX_SHELL;
    plan->shortcuts = plan->node->today.recipe->build.shortcuts & allowed;
    if (!(plan->shortcuts & SHORTCUT_COMPILE_CACHE))
        return;
    plan->compile_cache =
        str_or(settings->compile_cache_dir, root_path(a, options->root, ROOT_COMPILE_CACHE));
    strs_add_once(a, &plan->programs, COMPILE_CACHE_PROGRAM);
}

/* A gcc may be changed behind its driver: in the program that compiles, or by a file of specs. */
static strs files_of_compiler(struct arena *a, const struct plan *plan, enum language language)
{
    const char *driver = toolchain_program(a, plan->node->toolchain, language);
    const char *questions[] = {language == LANG_C ? "-print-prog-name=cc1"
                                                  : "-print-prog-name=cc1plus",
                               "-print-file-name=specs"};
    strs files = STRS(a, driver);
    for (size_t i = 0; driver && i < COUNT(questions); i++) {
        struct proc p = {.argv = STRS(a, driver, questions[i]), .env = &plan->env};
        if (proc_run(a, &p, &(struct diag){.arena = a}) && *p.output == '/')
            PUSH(a, files, str_trim(a, p.output));
    }
    return files;
}

static const char *compiler_identity(struct arena *a, const struct plan *plan)
{
    const struct node *compiler = plan->node->toolchain.compiler;
    struct buf text = {.arena = a};
    buf_fmt(&text, "%s %s", node_label(a, compiler), plan->node->os);
    strs files = files_of_compiler(a, plan, LANG_C);
    strs_extend(a, &files, files_of_compiler(a, plan, LANG_CXX));
    EACH (file, files) {
        struct stat st;
        if (stat(*file, &st) == 0)
            buf_fmt(&text, " %s %jd %jd", *file, (intmax_t)st.st_size, (intmax_t)st.st_mtime);
    }
    EACH (change, compiler->today.env)
        buf_fmt(&text, " %s=%s", change->name, change->value);
    return buf_text(&text);
}

void shortcuts_in_env(struct arena *a, const struct plan *plan, const char *phase, strs *env)
{
    if ((plan->shortcuts & SHORTCUT_POSIX_SHELL) && !env_get(*env, "CONFIG_SHELL"))
        env_set(a, env, "CONFIG_SHELL", POSIX_SHELL);
    /* libtool assumes of any shell but bash that it needs sed to split a path. */
    if (plan->shortcuts & SHORTCUT_POSIX_SHELL)
        env_set(a, env, "_G_HAVE_XSI_OPS", "yes");
    /* As an argument it would stop a configure that autoconf has not made. */
    if (plan->shortcuts & SHORTCUT_NO_TRACKING)
        env_set(a, env, "enable_dependency_tracking", "no");
    if (plan->compile_cache && str_eq(phase, PHASE_NAMES[PHASE_BUILD])) {
        env_set(a, env, CACHE_FOLDER_VARIABLE, plan->compile_cache);
        env_set(a, env, CACHE_COMPILERS_VARIABLE, compiler_identity(a, plan));
    }
}

static struct step edit(const char *files, const char *match, const char *replace)
{
    return (struct step){
        .kind = STEP_EDIT, .text = files, .match = match, .replace = replace, .optional = true};
}

/* The commonest things that only bash reads, put so that every shell takes them as bash does. */
steps shortcuts_before_configure(struct arena *a, const struct plan *plan)
{
    steps list = {0};
    if (plan->shortcuts & SHORTCUT_POSIX_SHELL) {
        PUSH(a, list, edit("**/configure", "((test|-a|-o) [^[:space:]]+) == ", "\\1 = "));
        PUSH(a, list, edit("**/configure", " (&>|1?>&) ?/dev/null", " >/dev/null 2>&1"));
        PUSH(a, list, edit("**/configure", "^( *)([A-Za-z0-9_]+)\\+=\" ", "\\1\\2=\"$\\2 "));
    }
    return list;
}

EMBEDDED(libtool_compile_sh);

/* Under --with-pic, libtool's two commands for a source differ only in where the object goes. */
steps shortcuts_after_configure(struct arena *a, const struct plan *plan)
{
    steps list = {0};
    if (plan->shortcuts & SHORTCUT_FAST_LIBTOOL) {
        PUSH(a, list,
             edit("**/libtool", "^# ### END LIBTOOL CONFIG$",
                  str_fmt(a, "\\0\n%s", libtool_compile_sh)));
        PUSH(a, list,
             edit("**/libtool", "(# Only build a position-dependent object.*\n *)if ",
                  "\\1if test \"$build_libtool_libs$build_old_libs$pic_mode\" = yesyesyes; "
                  "then ln -f \"$lobj\" \"$obj\" || exit; elif "));
    }
    return list;
}

bool shortcuts_needed_bash(struct arena *a, const struct plan *plan, const char *output)
{
    return (plan->shortcuts & SHORTCUT_POSIX_SHELL) &&
           pattern_find(a, COMPLAINTS_OF_BASHISMS, output);
}

static bool is_later(struct timespec x, struct timespec y)
{
    return x.tv_sec != y.tv_sec ? x.tv_sec > y.tv_sec : x.tv_nsec > y.tv_nsec;
}

const char *shortcuts_forget_objects(struct arena *a, const struct plan *plan)
{
    struct stat log, st;
    const char *edited = NULL;
    tree_entries entries = {0};
    if ((plan->shortcuts & SHORTCUT_NO_TRACKING) && stat(plan->log, &log) == 0)
        tree_list(a, plan->stage, &entries, &(struct diag){.arena = a});
    EACH (entry, entries)
        if (!edited && stat(path_join(a, plan->stage, entry->path), &st) == 0 &&
            is_later(st.st_mtim, log.st_mtim) && !path_within(entry->path, SHIM_DIR) &&
            pattern_find(a, "\\.(h[a-z]*|inc|inl|def|tcc)$", entry->path))
            edited = entry->path;
    EACH (entry, entries)
        if (edited && (str_ends(entry->path, ".o") || str_ends(entry->path, ".lo")))
            unlink(path_join(a, plan->stage, entry->path));
    return edited;
}

struct cache_use shortcuts_cache_use(struct arena *a, const struct plan *plan)
{
    struct cache_use use = {0};
    struct buf log = {.arena = a};
    if (plan->compile_cache)
        fs_read(path_join(a, plan->stage, SHIM_DIR "/" SHIM_CACHE_USES), SIZE_MAX / 2, &log,
                &(struct diag){.arena = a});
    strs lines = str_split(a, buf_text(&log), "\n");
    use.compilations = lines.n;
    EACH (line, lines)
        use.hits += str_eq(*line, CACHE_HIT);
    return use;
}
