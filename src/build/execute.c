#include "build/execute.h"

#include "build/config_guess.h"
#include "build/configure_reads.h"
#include "build/cpu_features.h"
#include "build/environment.h"
#include "build/file_steps.h"
#include "build/log.h"
#include "build/shortcuts.h"
#include "graph/target.h"
#include "util/fs.h"
#include "util/pattern.h"
#include "util/proc.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

enum { MOST_SCANNED = 32 << 20, WIDEST_COMMAND = 200 };
#define PATCHED "patched" /* in the place of a phase, after `--until patch` */
#define WRITE_SIGNS "Permission denied|Read-only file system"
#define SANDBOX_SIGNS WRITE_SIGNS "|is unreachable|not resolve|name resolution"
#define GUESS_SIGNS                                                                                \
    "(cannot|unable to) guess (build|host|system) type|Invalid configuration .* not recognized"

void run_enter(struct run *r, const char *phase)
{
    if (str_eq(r->phase, phase))
        return;
    if (r->clock_before > 0)
        dprintf(r->log_fd, "==> %s took %.1f s, and %.1f s of CPU\n", r->phase,
                proc_clock() - r->clock_before, proc_children_cpu() - r->cpu_before);
    r->clock_before = proc_clock();
    r->cpu_before = proc_children_cpu();
    r->e->phase(r->e->context, phase);
    r->phase = phase;
}

/* What has been written to the log since `offset`, or the end of that. */
static const char *output_since(struct run *r, off_t offset)
{
    off_t end = lseek(r->log_fd, 0, SEEK_END);
    offset = end - offset > MOST_SCANNED ? end - MOST_SCANNED : offset;
    struct buf text = {.arena = r->arena, .cap = (size_t)(end - offset) + 1};
    text.bytes = arena_alloc(r->arena, text.cap);
    ssize_t got = pread(r->log_fd, text.bytes, text.cap - 1, offset);
    text.n = got > 0 ? (size_t)got : 0;
    return buf_lines(&text);
}

/* Zip archives often lose the modes of their files. */
static bool ready_configure(struct run *r, const char *script)
{
    struct stat st;
    if (lstat(script, &st) != 0) {
        diag_fail(r->diag, "the source has no `configure`");
        return diag_hint(r->diag, "if it has to be generated, give the archive `bootstrap: true`");
    }
    if (S_ISREG(st.st_mode))
        chmod(script, st.st_mode | S_IXUSR);
    return true;
}

static strs env_of(struct run *r, const struct action *action)
{
    struct arena *a = r->arena;
    bool serial = r->plan->node->today.recipe->build.serial;
    bool tests = str_eq(action->phase, PHASE_NAMES[PHASE_TEST]);
    strs env = wrappers_in_env(a, &r->wrappers, tests ? r->plan->test_env : r->plan->env);
    shortcuts_in_env(a, r->plan, action->phase, &env);
    if (!serial)
        env_set(a, &env, "MAKEFLAGS", r->e->make_flags);
    env_set(a, &env, "HPCPKG_JOBS", str_fmt(a, "%u", serial ? 1 : r->e->jobs));
    return env;
}

static bool hint_at_cpu(struct run *r)
{
    return diag_hint(
        r->diag,
        "this CPU cannot run code for target=%s: build on a node that can, as with `install --slurm`, "
        "or have the recipe compile what the build runs with $CC_FOR_BUILD",
        r->plan->node->target);
}

/* The log that shows that a test program died for want of the target's CPU, or NULL. A recipe's
 * steps may run any system. */
static const struct probe_log *configure_needed_cpu(struct run *r, const struct action *action)
{
    struct arena *a = r->arena;
    for (size_t i = 0; !target_is_baseline(r->plan->node->target) && i < BUILD_SYSTEM_COUNT; i++) {
        const struct probe_log *probes = &BUILD_SYSTEMS[i].probes;
        struct buf log = {.arena = a};
        if (probes->file &&
            fs_read(path_join(a, action->dir, probes->file), MOST_SCANNED, &log,
                    &(struct diag){.arena = a}) &&
            strstr(buf_lines(&log), probes->sign) && cpu_was_too_old(a, r->plan, 128 + SIGILL, ""))
            return probes;
    }
    return NULL;
}

/* configure takes the death of a test program for a "no", and goes on. */
static bool check_answers(struct run *r, const struct action *action)
{
    const struct probe_log *log = configure_needed_cpu(r, action);
    if (!log)
        return true;
    diag_fail(r->diag, "a test program of configure's could not run here, so its answer is wrong");
    diag_note(r->diag, "%s says which; the answer can be given under `args`, as %s", log->file,
              log->answer);
    return hint_at_cpu(r);
}

static bool explain_failure(struct run *r, const struct action *action, int status,
                            const char *output)
{
    struct arena *a = r->arena;
    const char *command = str_replace_chars(a, action_text(a, action), "\n", " ");
    diag_note(r->diag, "$ %.*s%s", WIDEST_COMMAND, command,
              strlen(command) > WIDEST_COMMAND ? " ..." : "");
    strs lines = log_first_errors(a, output);
    EACH (line, lines)
        diag_note(r->diag, "| %s", *line);
    /* An earlier step may have been refused, and have gone on. */
    if (str_eq(action->phase, PHASE_NAMES[PHASE_INSTALL]) && pattern_find(a, WRITE_SIGNS, output))
        diag_hint(r->diag, "it seems that %s", PREFIX_HINT);
    else if (r->e->sandboxed && pattern_find(a, SANDBOX_SIGNS, output_since(r, 0)))
        diag_hint(
            r->diag,
            "a build may write only to its stage and its prefix, and has no network; --no-sandbox lifts that");
    if (pattern_find(a, GUESS_SIGNS, output))
        diag_hint(
            r->diag,
            "the source's config.guess or config.sub is older than this machine; they are replaced "
            "if the host has automake, or Debian's autotools-dev");
    if (cpu_was_too_old(a, r->plan, status, output) || configure_needed_cpu(r, action))
        hint_at_cpu(r);
    return false;
}

static bool run_command(struct run *r, const struct action *action)
{
    struct arena *a = r->arena;
    const char *program = action->step.argv.at[0];
    if (str_ends(program, "/configure") && !ready_configure(r, path_join(a, action->dir, program)))
        return false;
    off_t start = lseek(r->log_fd, 0, SEEK_END);
    strs env = env_of(r, action);
    struct proc p = {.argv = wrappers_in_command(a, &r->wrappers, action->step.argv),
                     .env = &env,
                     .dir = action->dir};
    bool ok = log_run(a, r->plan, &p, r->log_fd, r->diag);
    if (str_eq(action->phase, PHASE_NAMES[PHASE_CONFIGURE]) &&
        shortcuts_needed_bash(a, r->plan, output_since(r, start))) {
        struct plan *plain = NEW(a, struct plan);
        *plain = *r->plan;
        plain->shortcuts &= ~(unsigned)SHORTCUT_POSIX_SHELL;
        r->plan = plain;
        diag_clear(r->diag);
        dprintf(r->log_fd, "==> that needs bash, so it runs again without `posix_shell`\n");
        return run_command(r, action);
    }
    if (!ok)
        return explain_failure(r, action, p.status, output_since(r, start));
    return check_answers(r, action);
}

static bool run_file_step(struct run *r, struct action action)
{
    action.step.replace = wrappers_in_text(r->arena, &r->wrappers, action.step.replace);
    return file_step_run(r->arena, r->plan, &action, r->diag);
}

static const char *phase_file(struct arena *a, const struct plan *plan)
{
    return path_join(a, plan->stage, "phase");
}

bool execute_resume_point(struct arena *a, const struct plan *plan, size_t *action)
{
    const char *reached = fs_read_or_null(a, phase_file(a, plan));
    /* A failure takes the prefix with it, so whatever writes there has to run again. */
    enum phase latest = build_system_is_bare(plan_system(plan)) || plan->node->working_tree
                            ? PHASE_BUILD
                            : PHASE_INSTALL;
    if (!reached || str_eq(reached, "patch"))
        return false;
    for (size_t i = 0; i < plan->actions.n; i++) {
        const char *phase = plan->actions.at[i].phase;
        if (str_eq(reached, PATCHED)
                ? !str_eq(phase, "patch")
                : str_eq(phase, reached) || str_eq(phase, PHASE_NAMES[latest])) {
            *action = i;
            return true;
        }
    }
    return false;
}

/* A working tree's copy is built many times, and edited only before the first. */
static bool is_edited_already(const struct run *r, const struct action *action)
{
    const char *build = PHASE_NAMES[PHASE_BUILD];
    return r->e->resumes && r->plan->node->working_tree && action->step.kind == STEP_EDIT &&
           str_eq(action->phase, build) &&
           str_eq(r->plan->actions.at[r->e->first_action].phase, build);
}

static bool run_actions(struct run *r, size_t first, size_t end)
{
    for (size_t i = first; i < end; i++) {
        const struct action *action = &r->plan->actions.at[i];
        if (is_edited_already(r, action))
            continue;
        if (!str_eq(r->phase, action->phase) &&
            (!fs_replace(phase_file(r->arena, r->plan), action->phase, strlen(action->phase),
                         r->diag) ||
             !config_guess_renew(r->arena, r->plan, action->phase, r->log_fd, r->diag)))
            return false;
        run_enter(r, action->phase);
        dprintf(r->log_fd, "==> %s, in %s: %s\n", action->phase, action->dir,
                action_text(r->arena, action));
        if (action->step.kind == STEP_RUN ? !run_command(r, action) : !run_file_step(r, *action))
            return false;
    }
    return true;
}

/* Runs the actions before the build phase under a watch, and moves `next` past them. Only a whole
 * configuration leaves a note of what it has read; a failure ends the worker and its watch. */
static bool configure_tree(struct run *r, size_t *next)
{
    size_t end = 0;
    while (end < r->plan->actions.n && action_precedes_build(&r->plan->actions.at[end]))
        end++;
    if (!end || end == r->plan->actions.n)
        return true;
    struct configure_watch watch = configure_watch_begin(r->arena, r->plan);
    *next = end;
    return run_actions(r, 0, end) && configure_watch_end(r->arena, r->plan, watch, r->diag);
}

static bool make_folders(struct run *r)
{
    const struct plan *plan = r->plan;
    if (!fs_is_dir(plan->source_dir))
        return diag_fail(r->diag, "the source has no folder %s", plan->source_dir);
    return fs_make_dirs(plan->build_dir, r->diag) && environment_prepare(r->arena, plan, r->diag);
}

static bool run_all_actions(struct run *r)
{
    size_t next = r->e->first_action;
    return wrappers_make(r->arena, r->plan, &r->wrappers, r->diag) &&
           (r->e->resumes || !r->plan->node->working_tree || configure_tree(r, &next)) &&
           run_actions(r, next, r->plan->actions.n);
}

bool run_plan(struct run *r)
{
    const struct plan *plan = r->plan;
    size_t count = plan->actions.n;
    if (!make_folders(r) || (count && !run_all_actions(r)))
        return false;
    bool only_patches = plan->stops_early && !plan->node->working_tree &&
                        (!count || str_eq(plan->actions.at[count - 1].phase, "patch"));
    return !only_patches ||
           fs_replace(phase_file(r->arena, plan), PATCHED, strlen(PATCHED), r->diag);
}

bool run_open(struct arena *a, const struct execution *e, struct run *r, struct diag *d)
{
    const struct plan *plan = e->plan;
    *r = (struct run){.arena = a, .e = e, .plan = plan, .phase = "unpack", .diag = d};
    r->log_fd = open(plan->log, O_RDWR | O_APPEND | O_CLOEXEC);
    if (r->log_fd < 0)
        return diag_errno(d, "cannot write %s", plan->log);
    dprintf(r->log_fd, "==> %s %s\n%s\n",
            plan->node->install.state == NODE_CACHED    ? "restoring"
            : node_origin(plan->node) == FROM_RELINKING ? "relinking"
                                                        : "building",
            node_text(a, plan->node), strs_join(a, log_environment(a, plan), "\n"));
    return true;
}

bool run_close(struct run *r, bool ok)
{
    struct arena *a = r->arena;
    struct diag *d = r->diag;
    const struct plan *plan = r->plan;
    if (!ok) {
        dprintf(r->log_fd, "==> %s failed: %s\n%s\n", r->phase, d->message,
                strs_join(a, d->notes, "\n"));
        d->message = str_fmt(a, "%s failed: %s", r->phase, d->message);
        diag_note(d, "log: %s", plan->log);
    }
    if (!ok && plan->actions.n) {
        diag_note(d, "build folder: %s", plan->build_dir);
        diag_hint(
            d,
            "`hpcpkg build-env SPEC -- sh` enters the build, and `install --resume` takes it up again");
    }
    close(r->log_fd);
    return ok;
}
