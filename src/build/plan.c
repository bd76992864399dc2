#include "build/plan.h"

#include "build/cpu_features.h"
#include "build/environment.h"
#include "build/flags.h"
#include "build/python.h"
#include "build/shortcuts.h"
#include "build/tools.h"
#include "build/working_copy.h"
#include "store/paths.h"
#include "util/crypto.h"
#include "util/fs.h"

struct planner {
    struct arena *arena;
    struct applier ap;
    struct plan *plan;
    const struct build *build;
    const struct build_system *system;
    strs args, make_args;
};

static void add_command(struct planner *p, const char *phase, const char *dir, strs argv)
{
    PUSH(p->arena, p->plan->actions, {phase, {.kind = STEP_RUN, .argv = argv}, dir, dir});
    if (!strchr(argv.at[0], '/'))
        strs_add_once(p->arena, &p->plan->programs, argv.at[0]);
}

/* Paths start from the source, or after the install from the prefix; a copy always reads from the
 * source. */
static void add_steps(struct planner *p, const char *phase, steps written, bool in_prefix)
{
    struct arena *a = p->arena;
    const struct node *node = p->plan->node;
    const char *source = p->plan->source_dir, *base = in_prefix ? node->install.prefix : source;
    steps list = apply_steps(&p->ap, written);
    EACH (step, list) {
        bool shell = step->kind == STEP_SCRIPT || (step->kind == STEP_RUN && step->text);
        if (shell && step->kind == STEP_SCRIPT)
            step->argv = STRS(a, "/bin/sh", "-e",
                              recipe_file_path(a, node->today.recipe, step->text, step->loc));
        else if (shell)
            step->argv = STRS(a, "/bin/sh", "-e", "-c", step->text);
        if (shell && build_system_is_bare(p->system) && p->args.n) {
            if (step->kind == STEP_RUN)
                PUSH(a, step->argv, "sh");
            strs_extend(a, &step->argv, p->args);
        }
        step->kind = shell ? STEP_RUN : step->kind;
        step->optional |= node->working_tree && !in_prefix; /* the tree may be mended already */
        bool from_source = step->kind == STEP_RUN || step->kind == STEP_COPY;
        PUSH(a, p->plan->actions, {phase, *step, from_source ? source : base, base});
    }
}

static const char *value_of(struct planner *p, const char *name, enum language language)
{
    static const char *const languages[LANG_COUNT] = {"C", "CXX", "Fortran"};
    struct arena *a = p->arena;
    const struct plan *plan = p->plan;
    if (str_eq(name, "prefix"))
        return plan->node->install.prefix;
    if (str_eq(name, "source"))
        return plan->source_dir;
    if (str_eq(name, "stage"))
        return plan->stage;
    if (str_eq(name, "interpreter"))
        return tools_interpreter(a, plan->node, p->system);
    if (str_eq(name, "configure"))
        return path_join(a, p->build->out_of_tree ? plan->source_dir : ".", "configure");
    if (str_eq(name, "prefixes"))
        return strs_join(a, environment_prefixes(a, plan), ";");
    if (str_eq(name, "rpaths"))
        return strs_join(a, environment_rpaths(a, plan), ";");
    if (str_eq(name, "libraries"))
        return strs_join(a, flags_of_kind(p->arena, plan->node, "ldlibs"), " ");
    return languages[language];
}

static const char *fill_in(struct planner *p, const char *word, enum language language)
{
    struct buf b = {.arena = p->arena};
    for (const char *open; (open = strchr(word, '{')); word = strchr(open, '}') + 1) {
        buf_add_n(&b, word, (size_t)(open - word));
        buf_add(&b, value_of(p, str_ndup(p->arena, open + 1, strcspn(open + 1, "}")), language));
    }
    buf_add(&b, word);
    return buf_text(&b);
}

static void add_words(struct planner *p, strs *argv, const char *const *words,
                      enum language language)
{
    for (const char *const *word = words; word && *word; word++)
        PUSH(p->arena, *argv, fill_in(p, *word, language));
}

static strs needed_args(struct planner *p)
{
    const struct node *node = p->plan->node;
    strs argv = {0};
    for (unsigned language = 0; language < LANG_COUNT; language++) {
        if (flags_optimise(p->arena, node, language))
            add_words(p, &argv, p->system->if_optimised, language);
        if (flags_of_kind(p->arena, node, "ldlibs").n)
            add_words(p, &argv, p->system->if_libraries, language);
    }
    if (str_starts(node->install.prefix, "/opt/"))
        add_words(p, &argv, p->system->if_under_opt, LANG_C);
    return argv;
}

static void add_default(struct planner *p, enum phase phase)
{
    strs argv = {0};
    for (const char *const *word = p->system->commands[phase]; word && *word; word++)
        strs_extend(p->arena, &argv,
                    str_eq(*word, "{args}")          ? p->args
                    : str_eq(*word, "{make_args}")   ? p->make_args
                    : str_eq(*word, "{needed_args}") ? needed_args(p)
                                                     : STRS(p->arena, fill_in(p, *word, LANG_C)));
    if (argv.n)
        add_command(p, PHASE_NAMES[phase],
                    phase == PHASE_BOOTSTRAP ? p->plan->source_dir : p->plan->build_dir, argv);
}

static void add_shortcuts(struct planner *p, steps list, const char *dir)
{
    EACH (step, list)
        PUSH(p->arena, p->plan->actions, {PHASE_NAMES[PHASE_CONFIGURE], *step, dir, dir});
}

static void add_phase(struct planner *p, enum phase phase)
{
    const char *name = PHASE_NAMES[phase];
    add_steps(p, name, p->build->before[phase], false);
    if (phase == PHASE_CONFIGURE)
        add_shortcuts(p, shortcuts_before_configure(p->arena, p->plan), p->plan->source_dir);
    size_t before = p->plan->actions.n;
    add_steps(p, name, p->build->instead[phase], false);
    if (p->plan->actions.n == before)
        add_default(p, phase);
    add_steps(p, name, p->build->after[phase], phase == PHASE_INSTALL);
    if (phase == PHASE_CONFIGURE)
        add_shortcuts(p, shortcuts_after_configure(p->arena, p->plan), p->plan->build_dir);
}

static void add_preparation(struct planner *p)
{
    const struct node *node = p->plan->node;
    patches list = node->working_tree ? (patches){0} : apply_patches(&p->ap);
    if (node->today.archive)
        add_steps(p, "patch", node->today.archive->prepare, false);
    EACH (patch, list)
        add_command(p, "patch", p->plan->unpack_dir,
                    STRS(p->arena, "patch", "--batch", "--forward",
                         str_fmt(p->arena, "-p%s", patch->strip), "-i",
                         recipe_file_path(p->arena, node->today.recipe, patch->file, patch->loc)));
}

static bool tree_needs_bootstrap(struct planner *p)
{
    const char *tree = p->plan->node->working_tree;
    return tree && str_eq(p->system->name, "autotools") &&
           working_tree_needs_bootstrap(
               p->arena,
               str_fmt(p->arena, "%s%s", tree, p->plan->source_dir + strlen(p->plan->unpack_dir)));
}

const char *plan_log_path(struct arena *a, const struct node *node, const char *root)
{
    return root_log_path(a, root, node->install.prefix, ".log");
}

const struct build_system *plan_system(const struct plan *plan)
{
    return &BUILD_SYSTEMS[plan->node->today.recipe->build.system];
}

const char *plan_stage_ending(struct arena *a, const char *root)
{
    return str_fmt(a, ".%.*s", SHORT_HASH, sha256_base32(a, root, strlen(root)));
}

const char *plan_stage_path(struct arena *a, const struct node *node,
                            const struct plan_options *options)
{
    const char *stages = options->settings->stage,
               *usual = root_stage_path(a, options->root, node->install.prefix);
    return stages ? str_fmt(a, "%s/%s%s", stages, path_base(usual),
                            plan_stage_ending(a, options->root))
                  : usual;
}

static struct plan empty_plan(struct arena *a, struct host *host, const struct node *node,
                              const struct plan_options *options)
{
    struct plan plan = {.host = host,
                        .node = node,
                        .stage = plan_stage_path(a, node, options),
                        .log = plan_log_path(a, node, options->root)};
    plan.unpack_dir = plan.source_dir = plan.build_dir = path_join(a, plan.stage, "src");
    return plan;
}

static bool finish_plan(struct applier *ap, struct plan *plan)
{
    plan->checks = apply_checks(ap, plan->node->today.recipe->checks);
    environment_make(ap, plan);
    python_set_env(ap, plan);
    return !ap->failed;
}

static bool check_settings(const struct plan_options *options, struct diag *d)
{
    const struct diag *why = options->settings ? options->settings->path_problem : NULL;
    if (why) {
        diag_at(d, why->loc, "%s", why->message);
        strs_extend(d->arena, &d->hints, why->hints);
    }
    return !why;
}

bool plan_make_proof(struct host *host, const struct node *node, const struct plan_options *options,
                     struct plan *out, struct diag *d)
{
    struct applier ap = applier_for(host->arena, node, d);
    *out = empty_plan(host->arena, host, node, options);
    ap.source_dir = out->source_dir;
    return check_settings(options, d) && finish_plan(&ap, out);
}

bool plan_make(struct arena *a, struct host *host, const struct node *node,
               const struct plan_options *options, struct plan *out, struct diag *d)
{
    const struct build *build = &node->today.recipe->build;
    struct planner p = {a,  applier_for(a, node, d), out, build, &BUILD_SYSTEMS[build->system], {0},
                        {0}};
    if (!check_settings(options, d))
        return false;
    if (!build->system)
        return diag_at(d, node->today.recipe->loc,
                       "%s has no `build` section, so it cannot be built", node->name);
    *out = empty_plan(a, host, node, options);
    if (build->dir)
        out->source_dir =
            path_join(a, out->unpack_dir, apply_text(&p.ap, build->dir, node->today.recipe->loc));
    out->build_dir = build->out_of_tree ? path_join(a, out->stage, "build") : out->source_dir;
    p.ap.source_dir = out->source_dir;
    p.args = apply_args(&p.ap, build->args);
    strs_extend(a, &p.args, node->today.site_args);
    for (size_t i = 0; node->working_tree && i < p.args.n; i++)
        if (str_eq(p.args.at[i], "--disable-dependency-tracking"))
            p.args.at[i] = "--enable-dependency-tracking";
    p.make_args = apply_args(&p.ap, build->make_args);

    shortcuts_choose(a, options, out);
    add_preparation(&p);
    bool bootstraps = build->bootstrap || (node->today.archive && node->today.archive->bootstrap) ||
                      tree_needs_bootstrap(&p);
    bool tests = options->tests || str_eq(options->until, PHASE_NAMES[PHASE_TEST]);
    out->stops_early = options->until;
    for (unsigned phase = 0; phase < PHASE_COUNT && !str_eq(options->until, "patch"); phase++) {
        if ((phase != PHASE_BOOTSTRAP || bootstraps) && (phase != PHASE_TEST || tests))
            add_phase(&p, phase);
        if (str_eq(options->until, PHASE_NAMES[phase]))
            break;
    }
    return finish_plan(&p.ap, out) && cpu_check_flags(a, out, d);
}

static const char *shortened(struct arena *a, const char *text)
{
    enum { MOST_LINES = 5 };
    size_t lines = str_split(a, text, "\n").n;
    return lines > MOST_LINES ? str_fmt(a, "(%zu lines)", lines) : text;
}

bool action_precedes_build(const struct action *action)
{
    for (unsigned phase = PHASE_BUILD; phase < PHASE_COUNT; phase++)
        if (str_eq(action->phase, PHASE_NAMES[phase]))
            return false;
    return true;
}

const char *action_text(struct arena *a, const struct action *action)
{
    const struct step *step = &action->step;
    if (step->kind == STEP_RUN)
        return strs_shell_line(a, step->argv);
    strs words = STRS(a, str_split(a, STEP_NAMES, " ").at[step->kind], step->text);
    if (step->kind == STEP_EDIT)
        strs_extend(a, &words, STRS(a, step->match, shortened(a, step->replace)));
    if (step->to)
        PUSH(a, words, path_join(a, action->to_dir, step->to));
    return strs_shell_line(a, words);
}

const char *check_text(struct arena *a, const struct check *check)
{
    struct buf b = {.arena = a};
    if (check->kind == CHECK_RUN)
        buf_fmt(&b, "`%s` %s",
                check->text ? str_trim(a, check->text) : strs_shell_line(a, check->argv),
                check->expect || check->reject ? "prints" : "succeeds");
    else
        buf_fmt(&b, "%s %s", check->text,
                check->kind == CHECK_NO_FILE     ? "does not exist"
                : check->expect || check->reject ? "holds"
                                                 : "exists");
    if (check->expect)
        buf_fmt(&b, " `%s`", check->expect);
    if (check->reject)
        buf_fmt(&b, "%s no `%s`", check->expect ? " and" : "", check->reject);
    return buf_text(&b);
}
