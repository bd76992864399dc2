#include "audit/checks.h"

#include "build/cpu_features.h"
#include "build/log.h"
#include "build/python.h"
#include "graph/private.h"
#include "util/fs.h"
#include "util/pattern.h"
#include "util/proc.h"
#include "util/tree.h"

#include <stdio.h>

enum { LINES_SHOWN = 3, LARGEST_FILE = 512 << 20 };

static bool check_output(struct arena *a, const struct check *check, const char *text,
                         struct diag *d)
{
    const char *const patterns[] = {check->expect, check->reject};
    for (size_t i = 0; i < COUNT(patterns); i++)
        if (patterns[i] && pattern_problem(a, patterns[i]))
            return diag_fail(d, "`%s`: %s", patterns[i], pattern_problem(a, patterns[i]));
    if (check->expect && !pattern_find(a, check->expect, text))
        return diag_fail(d, "nothing matches `%s`", check->expect);
    const char *rejected = check->reject ? pattern_find(a, check->reject, text) : NULL;
    return !rejected || diag_fail(d, "it has `%s`", rejected);
}

static bool check_files(struct arena *a, const struct plan *plan, const struct check *check,
                        struct diag *d)
{
    strs paths = tree_glob(a, plan->node->install.prefix, check->text);
    if (check->kind == CHECK_NO_FILE)
        return !paths.n || diag_fail(d, "there is %s", paths.at[0]);
    struct buf text = {.arena = a};
    bool any = false;
    EACH (path, paths) {
        if (!fs_exists(*path)) /* a dangling link proves nothing */
            continue;
        any = true;
        if ((check->expect || check->reject) && !fs_read(*path, LARGEST_FILE, &text, d))
            return false;
        buf_char(&text, '\n');
    }
    return any ? check_output(a, check, buf_lines(&text), d)
               : diag_fail(d, "there is no such file");
}

static const char *working_dir(struct arena *a, const struct plan *plan)
{
    return path_join(a, plan->stage, "tmp");
}

bool checks_copy_files(struct arena *a, const struct recipe *recipe, const struct plan *plan,
                       struct diag *d)
{
    const char *dir = working_dir(a, plan);
    if (!fs_make_dirs(dir, d) || !python_write_script(a, recipe, dir, d))
        return false;
    EACH (path, recipe->test_files)
        if (!tree_copy(*path, path_join(a, dir, path_base(*path)), d))
            return false;
    for (size_t i = recipe->dirs.n; i-- > 0;) {
        const char *files = path_join(a, recipe->dirs.at[i], "tests");
        if (fs_is_dir(files) && !tree_copy(files, dir, d))
            return false;
    }
    return true;
}

enum check_outcome check_run(struct arena *a, const struct plan *plan, const struct check *check,
                             const char **output, struct diag *d)
{
    *output = "";
    if (check->kind != CHECK_RUN)
        return check_files(a, plan, check, d) ? CHECK_HOLDS : CHECK_FAILS;
    struct proc p = {.argv =
                         check->text ? STRS(a, "/bin/sh", "-e", "-c", check->text) : check->argv,
                     .env = &plan->check_env,
                     .dir = working_dir(a, plan),
                     .timeout = check->timeout};
    bool ok = proc_run(a, &p, d) && check_output(a, check, p.output, d);
    *output = private_hide(a, plan->private_values, p.output);
    const char *excuse = check->skip ? pattern_find(a, check->skip, str_or(p.output, "")) : NULL;
    if (!excuse && !ok && cpu_was_too_old(a, plan, p.status, p.output))
        excuse = str_fmt(a, "this CPU cannot run code for target=%s", plan->node->target);
    if (excuse)
        diag_fail(d, "%s", excuse);
    d->message = private_hide(a, plan->private_values, d->message);
    return excuse ? CHECK_OWED : ok ? CHECK_HOLDS : CHECK_FAILS;
}

const char *check_failure_text(struct arena *a, const struct check *check, const char *problem)
{
    return str_fmt(a, "%s (%s:%u)", problem, check->loc.file, check->loc.line);
}

/* The file has a digit for each check, and after them the reason why the first that is owed is so.
 */
static const char *outcomes_path(struct arena *a, const struct plan *plan)
{
    return path_join(a, plan->stage, "checks");
}

strs checks_owed(struct arena *a, const struct plan *plan, const char **why)
{
    const char *digits = str_or(fs_read_or_null(a, outcomes_path(a, plan)), "");
    strs owed = {0};
    for (size_t i = 0; i < plan->checks.n && digits[i]; i++)
        if (digits[i] == '0' + CHECK_OWED)
            PUSH(a, owed, check_text(a, &plan->checks.at[i]));
    *why = digits + strnlen(digits, plan->checks.n);
    return owed;
}

bool checks_run(struct arena *a, const struct plan *plan, int log_fd, struct diag *d)
{
    strs notes = {0};
    struct buf digits = {.arena = a};
    size_t failures = 0;
    const char *why_owed = NULL;
    if (plan->checks.n && !checks_copy_files(a, plan->node->today.recipe, plan, d))
        return false;
    EACH (check, plan->checks) {
        struct diag one = {.arena = a};
        const char *text = check_text(a, check), *output;
        enum check_outcome outcome = check_run(a, plan, check, &output, &one);
        dprintf(log_fd, "==> check%s: %s\n%s", outcome == CHECK_OWED ? ", owed" : "", text, output);
        buf_char(&digits, (char)('0' + outcome));
        if (outcome == CHECK_OWED && !why_owed)
            why_owed = one.message;
        if (outcome != CHECK_FAILS)
            continue;
        failures++;
        PUSH(a, notes,
             str_fmt(a, "%s needs that %s", cond_text(a, check->when, plan->node->name), text));
        PUSH(a, notes, str_fmt(a, "  but %s", check_failure_text(a, check, one.message)));
        strs lines = log_first_errors(a, output);
        for (size_t i = 0; i < lines.n && i < LINES_SHOWN; i++)
            PUSH(a, notes, str_fmt(a, "  | %s", lines.at[i]));
    }
    buf_add(&digits, str_or(why_owed, ""));
    if (!failures)
        return !digits.n || fs_replace(outcomes_path(a, plan), digits.bytes, digits.n, d);
    diag_fail(d, "the build ended well, but %zu of its %zu checks failed", failures,
              plan->checks.n);
    strs_extend(a, &d->notes, notes);
    return false;
}
