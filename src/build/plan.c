#include "build/plan.h"

#include "build/environment.h"
#include "build/flags.h"
#include "store/paths.h"
#include "util/fs.h"

struct planner {
    struct arena *arena;
    struct applier ap;
    struct plan *plan;
    const struct build *build;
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
    const char *source = p->plan->source_dir, *base = in_prefix ? node->here->prefix : source;
    steps list = apply_steps(&p->ap, written);
    EACH (step, list) {
        bool shell = step->kind == STEP_SCRIPT || (step->kind == STEP_RUN && step->text);
        if (shell && step->kind == STEP_SCRIPT)
            step->argv =
                STRS(a, "/bin/sh", "-e", path_join(a, node->here->recipe->dir, step->text));
        else if (shell)
            step->argv = STRS(a, "/bin/sh", "-e", "-c", step->text);
        if (shell && p->build->system == BUILD_SCRIPT && p->args.n) {
            if (step->kind == STEP_RUN)
                PUSH(a, step->argv, "sh");
            strs_extend(a, &step->argv, p->args);
        }
        step->kind = shell ? STEP_RUN : step->kind;
        bool from_source = step->kind == STEP_RUN || step->kind == STEP_COPY;
        PUSH(a, p->plan->actions, {phase, *step, from_source ? source : base, base});
    }
}

static strs cmake_command(struct planner *p)
{
    struct arena *a = p->arena;
    const struct node *node = p->plan->node;
    strs rpaths = environment_rpaths(a, node);
    const char *rpath = strs_join(a, rpaths, ";");
    return STRS(
        a, "cmake", "-G", "Unix Makefiles", p->plan->source_dir,
        str_fmt(a, "-DCMAKE_INSTALL_PREFIX=%s", node->here->prefix), "-DCMAKE_INSTALL_LIBDIR=lib",
        "-DCMAKE_BUILD_TYPE=Release",
        str_fmt(a, "-DCMAKE_PREFIX_PATH=%s", strs_join(a, environment_prefixes(a, node), ";")),
        str_fmt(a, "-DCMAKE_BUILD_RPATH=%s", rpath), str_fmt(a, "-DCMAKE_INSTALL_RPATH=%s", rpath));
}

/* CMake puts a build type's own -O after the user's, and reads no libraries from the environment.
 */
static void add_cmake_flags(struct planner *p, strs *argv)
{
    static const char *const languages[LANG_COUNT] = {"C", "CXX", "Fortran"};
    struct arena *a = p->arena;
    const struct choice *libraries = choice_find(p->plan->node->flags, "ldlibs");
    for (size_t i = 0; i < COUNT(languages); i++) {
        const char *name = languages[i];
        if (flags_optimise(p->plan->node, i))
            strs_extend(a, argv,
                        STRS(a, str_fmt(a, "-DCMAKE_%s_FLAGS_RELEASE=-DNDEBUG", name),
                             str_fmt(a, "-DCMAKE_%s_FLAGS_RELWITHDEBINFO=-g -DNDEBUG", name)));
        if (libraries)
            PUSH(a, *argv,
                 str_fmt(a, "-DCMAKE_%s_STANDARD_LIBRARIES=%s", name,
                         choice_text(a, libraries, " ")));
    }
}

static void add_configure(struct planner *p)
{
    struct arena *a = p->arena;
    const struct plan *plan = p->plan;
    strs argv;
    if (p->build->system == BUILD_CMAKE)
        argv = cmake_command(p);
    else if (p->build->system == BUILD_AUTOTOOLS)
        argv = STRS(a, path_join(a, p->build->out_of_tree ? plan->source_dir : ".", "configure"),
                    str_fmt(a, "--prefix=%s", plan->node->here->prefix));
    else
        return;
    if (p->build->system == BUILD_CMAKE)
        add_cmake_flags(p, &argv);
    strs_extend(a, &argv, p->args);
    add_command(p, PHASE_NAMES[PHASE_CONFIGURE], plan->build_dir, argv);
}

static void add_make(struct planner *p, enum phase phase, const char *target)
{
    struct arena *a = p->arena;
    const char *prefix = p->plan->node->here->prefix;
    strs argv = STRS(a, "make", target);
    if (p->build->system == BUILD_SCRIPT)
        return;
    if (p->build->system == BUILD_MAKE) {
        strs_extend(a, &argv,
                    STRS(a, str_fmt(a, "PREFIX=%s", prefix), str_fmt(a, "prefix=%s", prefix)));
        strs_extend(a, &argv, p->args);
    }
    strs_extend(a, &argv, p->make_args);
    add_command(p, PHASE_NAMES[phase], p->plan->build_dir, argv);
}

static void add_default(struct planner *p, enum phase phase)
{
    if (phase == PHASE_BOOTSTRAP)
        add_command(p, PHASE_NAMES[phase], p->plan->source_dir,
                    STRS(p->arena, "autoreconf", "-fi"));
    else if (phase == PHASE_CONFIGURE)
        add_configure(p);
    else if (phase == PHASE_TEST)
        add_make(p, phase, p->build->system == BUILD_CMAKE ? "test" : "check");
    else
        add_make(p, phase, phase == PHASE_INSTALL ? "install" : NULL);
}

static void add_phase(struct planner *p, enum phase phase)
{
    const char *name = PHASE_NAMES[phase];
    add_steps(p, name, p->build->before[phase], false);
    size_t before = p->plan->actions.n;
    add_steps(p, name, p->build->instead[phase], false);
    if (p->plan->actions.n == before)
        add_default(p, phase);
    add_steps(p, name, p->build->after[phase], phase == PHASE_INSTALL);
}

static void add_preparation(struct planner *p)
{
    const struct node *node = p->plan->node;
    patches list = apply_patches(&p->ap);
    if (node->here->archive)
        add_steps(p, "patch", node->here->archive->prepare, false);
    EACH (patch, list)
        add_command(p, "patch", p->plan->unpack_dir,
                    STRS(p->arena, "patch", "--batch", "--forward",
                         str_fmt(p->arena, "-p%s", patch->strip), "-i",
                         path_join(p->arena, node->here->recipe->dir, patch->file)));
}

const char *plan_log_path(struct arena *a, const struct node *node, const char *root)
{
    return root_log_path(a, root, node->here->prefix, ".log");
}

static struct plan empty_plan(struct arena *a, const struct node *node, const char *root)
{
    struct plan plan = {.node = node,
                        .stage = root_stage_path(a, root, node->here->prefix),
                        .log = plan_log_path(a, node, root)};
    plan.unpack_dir = plan.source_dir = plan.build_dir = path_join(a, plan.stage, "src");
    return plan;
}

static bool finish_plan(struct applier *ap, struct plan *plan)
{
    plan->checks = apply_checks(ap, plan->node->here->recipe->checks);
    environment_make(ap, plan);
    return !ap->failed;
}

bool plan_make_proof(struct arena *a, const struct node *node, const char *root, struct plan *out,
                     struct diag *d)
{
    struct applier ap = applier_for(a, node, d);
    *out = empty_plan(a, node, root);
    ap.source_dir = out->source_dir;
    return finish_plan(&ap, out);
}

bool plan_make(struct arena *a, const struct node *node, const char *root, bool tests,
               struct plan *out, struct diag *d)
{
    const struct build *build = &node->here->recipe->build;
    struct planner p = {a, applier_for(a, node, d), out, build, {0}, {0}};
    if (build->system == BUILD_NONE)
        return diag_at(d, node->here->recipe->loc,
                       "%s has no `build` section, so it cannot be built", node->name);
    *out = empty_plan(a, node, root);
    if (build->dir)
        out->source_dir =
            path_join(a, out->unpack_dir, apply_text(&p.ap, build->dir, node->here->recipe->loc));
    out->build_dir = build->out_of_tree ? path_join(a, out->stage, "build") : out->source_dir;
    p.ap.source_dir = out->source_dir;
    p.args = apply_args(&p.ap, build->args);
    strs_extend(a, &p.args, node->here->site_args);
    p.make_args = apply_args(&p.ap, build->make_args);

    add_preparation(&p);
    bool bootstraps = build->bootstrap || (node->here->archive && node->here->archive->bootstrap);
    for (unsigned phase = 0; phase < PHASE_COUNT; phase++)
        if ((phase != PHASE_BOOTSTRAP || bootstraps) && (phase != PHASE_TEST || tests))
            add_phase(&p, phase);
    return finish_plan(&p.ap, out);
}

const char *action_text(struct arena *a, const struct action *action)
{
    const struct step *step = &action->step;
    if (step->kind == STEP_RUN)
        return strs_shell_line(a, step->argv);
    strs words = STRS(a, str_split(a, STEP_NAMES, " ").at[step->kind], step->text);
    if (step->kind == STEP_EDIT)
        strs_extend(a, &words, STRS(a, step->match, step->replace));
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
