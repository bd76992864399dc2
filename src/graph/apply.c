#include "graph/apply.h"

#include "graph/match.h"
#include "graph/prefix.h"
#include "graph/target.h"
#include "graph/toolchain.h"
#include "recipe/template.h"
#include "util/fs.h"

struct applier applier_for(struct arena *a, const struct node *node, struct diag *d)
{
    return (struct applier){.arena = a, .diag = d, .node = node, .toolchain = node->toolchain};
}

struct lookup {
    const struct applier *ap;
    const char *join;
    bool escape;
};

static const char *missing(struct diag *d, const struct node *node, const char *what,
                           const char *name)
{
    diag_input(d, "%s has no %s `%s` here", node_label(d->arena, node), what, name);
    diag_hint(d, "give this item a `when` under which it has");
    return NULL;
}

static const char *dependency_value(const struct applier *ap, struct template_name name,
                                    struct diag *d)
{
    struct arena *a = ap->arena;
    const struct edge *edge = node_edge(ap->node, name.subject);
    if (!edge)
        return missing(d, ap->node, "dependency", name.subject);
    const struct node *dep = edge->node;
    if (str_eq(name.field, "name"))
        return dep->name;
    if (str_starts(name.field, "version"))
        return template_version(a, dep->version.text, str_after(name.field, "version."));
    if (ap->symbolic)
        return str_fmt(a, "${deps.%s.%s}", dep->name, name.field);
    if (str_eq(name.field, "prefix"))
        return dep->install.prefix;
    if (str_eq(name.field, "bin") && dep->install.program)
        return path_dir(a, dep->install.program);
    strs dirs = prefix_dirs(a, dep->install.prefix, name.field);
    return dirs.n ? dirs.at[0] : path_join(a, dep->install.prefix, name.field);
}

static const char *compiler_value(const struct applier *ap, const char *field, struct diag *d)
{
    const struct node *compiler = ap->toolchain.compiler;
    if (!compiler)
        return missing(d, ap->node, "compiler for", field);
    if (str_eq(field, "name"))
        return compiler->name;
    if (str_eq(field, "version"))
        return compiler->version.text;
    if (ap->symbolic)
        return str_fmt(ap->arena, "${compiler.%s}", field);
    enum language language = str_eq(field, "cc")    ? LANG_C
                             : str_eq(field, "cxx") ? LANG_CXX
                                                    : LANG_FORTRAN;
    return str_or(toolchain_program(ap->arena, ap->toolchain, language), "");
}

static const char *host_value(const struct node *node, const char *field, struct diag *d)
{
    const struct choice *fact = choice_find(node->host, field);
    if (str_eq(field, "os"))
        return node->os;
    if (str_eq(field, "arch"))
        return target_host_arch();
    if (str_eq(field, "target"))
        return node->target;
    /* An install may be older than the fact. */
    if (fact || node->install.state != NODE_TO_BUILD || choice_find(node->today.facts, field))
        return fact ? fact->values.at[0] : "none";
    diag_input(d, "no repo.yaml defines the host fact `%s`", field);
    return NULL;
}

static const char *plain_value(const struct lookup *l, struct template_name name, struct diag *d)
{
    const struct applier *ap = l->ap;
    const struct node *node = ap->node;
    if (str_eq(name.scope, "name"))
        return node->name;
    if (str_eq(name.scope, "version"))
        return template_version(ap->arena, node->version.text, name.field);
    if (str_eq(name.scope, "prefix"))
        return ap->symbolic ? "${prefix}" : node->install.prefix;
    if (str_eq(name.scope, "source"))
        return ap->symbolic     ? "${source}"
               : ap->source_dir ? ap->source_dir
                                : missing(d, node, "folder", "source");
    if (str_eq(name.scope, "deps"))
        return dependency_value(ap, name, d);
    if (str_eq(name.scope, "compiler"))
        return compiler_value(ap, name.field, d);
    if (str_eq(name.scope, "host"))
        return host_value(node, name.field, d);
    const struct choice *choice = choice_find(node->variants, name.subject);
    return choice ? choice_text(ap->arena, choice, l->join)
                  : missing(d, node, "variant", name.subject);
}

static const char *lookup_value(void *context, struct template_name name, struct diag *d)
{
    const struct lookup *l = context;
    const char *value = plain_value(l, name, d);
    if (!value || !l->escape)
        return value;
    struct buf escaped = {.arena = l->ap->arena};
    for (const char *c = value; *c; c++)
        buf_fmt(&escaped, "%s%c", strchr("\\.[]()*+?{}|^$", *c) ? "\\" : "", *c);
    return buf_text(&escaped);
}

static const char *expand(struct applier *ap, const char *text, struct lookup l, struct loc loc)
{
    if (text && !ap->failed &&
        !template_expand(ap->arena, text, lookup_value, &l, &text, ap->diag)) {
        ap->diag->loc = loc;
        ap->failed = true;
    }
    return text;
}

const char *apply_text(struct applier *ap, const char *text, struct loc loc)
{
    return expand(ap, text, (struct lookup){ap, ",", false}, loc);
}

/* As apply_text, with the values escaped so that they match only themselves. */
static const char *apply_pattern(struct applier *ap, const char *text, struct loc loc)
{
    return expand(ap, text, (struct lookup){ap, ",", true}, loc);
}

static strs apply_texts(struct applier *ap, strs texts, struct loc loc)
{
    strs result = {0};
    EACH (text, texts)
        PUSH(ap->arena, result, apply_text(ap, *text, loc));
    return result;
}

/* NULL if the flag hangs on a variant that the node does not have. */
static const char *apply_arg(struct applier *ap, const struct arg *arg)
{
    struct arena *a = ap->arena;
    struct lookup l = {ap, str_or(arg->join, arg->kind == ARG_DEFINE ? ";" : ","), false};
    const char *name = expand(ap, arg->text, l, arg->loc), *value = NULL;
    if (arg->kind == ARG_PLAIN)
        return name;
    bool on = node_holds(ap->node, arg->on);
    if (!arg->on.n && !(arg->kind == ARG_DEFINE && arg->value)) {
        const struct choice *choice = choice_find(ap->node->variants, arg->text);
        if (!choice)
            return NULL;
        if (choice->kind == VARIANT_BOOL) {
            on = strs_has(choice->values, "true");
        } else {
            value = choice_text(a, choice, l.join);
            on = arg->kind == ARG_DEFINE || (*value && !str_eq(value, "none"));
        }
    }
    if (on && arg->value)
        value = expand(ap, arg->value, l, arg->loc);
    if (BUILD_SYSTEMS[ap->node->today.recipe->build.system].typed_options) {
        static const char *const words[][2] = {{"disabled", "enabled"}, {"false", "true"}};
        return str_fmt(a, "-D%s=%s", name,
                       on && value ? value : words[arg->kind == ARG_DEFINE][on]);
    }
    if (arg->kind == ARG_DEFINE)
        return str_fmt(a, "-D%s=%s", name, on ? str_or(value, "ON") : "OFF");
    if (!on)
        return str_fmt(a, "--%s-%s", arg->kind == ARG_WITH ? "without" : "disable", name);
    return str_fmt(a, "--%s-%s%s%s", arg->kind == ARG_WITH ? "with" : "enable", name,
                   value ? "=" : "", str_or(value, ""));
}

strs apply_args(struct applier *ap, args list)
{
    strs result = {0};
    EACH (arg, list) {
        const char *text = node_holds(ap->node, arg->when) ? apply_arg(ap, arg) : NULL;
        if (text)
            PUSH(ap->arena, result, text);
    }
    return result;
}

steps apply_steps(struct applier *ap, steps list)
{
    steps result = {0};
    EACH (written, list) {
        if (!node_holds(ap->node, written->when))
            continue;
        struct step step = *written;
        if (step.kind != STEP_RUN && step.kind != STEP_SCRIPT)
            step.text = apply_text(ap, step.text, step.loc);
        step.argv = apply_texts(ap, step.argv, step.loc);
        step.to = apply_text(ap, step.to, step.loc);
        step.match = apply_pattern(ap, step.match, step.loc);
        step.replace = apply_text(ap, step.replace, step.loc);
        PUSH(ap->arena, result, step);
    }
    return result;
}

env_changes apply_env(struct applier *ap, env_changes list)
{
    env_changes result = {0};
    EACH (written, list) {
        if (!node_holds(ap->node, written->when))
            continue;
        struct env_change change = *written;
        change.value = apply_text(ap, change.value, change.loc);
        PUSH(ap->arena, result, change);
    }
    return result;
}

checks apply_checks(struct applier *ap, checks list)
{
    checks result = {0};
    EACH (written, list) {
        if (!node_holds(ap->node, written->when))
            continue;
        struct check check = *written;
        if (check.kind != CHECK_RUN)
            check.text = apply_text(ap, check.text, check.loc);
        check.argv = apply_texts(ap, check.argv, check.loc);
        check.expect = apply_pattern(ap, check.expect, check.loc);
        check.reject = apply_pattern(ap, check.reject, check.loc);
        PUSH(ap->arena, result, check);
    }
    return result;
}

patches apply_patches(struct applier *ap)
{
    const struct node *node = ap->node;
    const patches lists[] = {node->today.archive ? node->today.archive->patches : (patches){0},
                             node->today.recipe->patches};
    patches result = {0};
    for (size_t i = 0; i < COUNT(lists); i++)
        EACH (patch, lists[i])
            if (node_holds(node, patch->when))
                PUSH(ap->arena, result, *patch);
    return result;
}

/* Of what a compiler in the store needs, a build gets only the programs that it runs. */
static nodes reached_by_build(struct arena *a, const struct node *node, unsigned types)
{
    nodes all = node_closure(a, node, types & ~(unsigned)DEP_COMPILER, DEP_LINK | DEP_RUN);
    EACH (edge, node->deps) {
        nodes more = edge->types == DEP_COMPILER ? node_closure(a, edge->node, DEP_RUN, DEP_RUN)
                                                 : (nodes){0};
        PUSH_ALL(a, all, more);
    }
    return all;
}

nodes node_tools(struct arena *a, const struct node *node)
{
    return reached_by_build(a, node, DEP_ANY);
}

static void add_exports(struct applier *ap, const struct node *dep, env_changes list,
                        struct toolchain toolchain, env_changes *out)
{
    struct applier from = *ap;
    from.node = dep;
    from.toolchain = toolchain;
    /* An MPI's wrappers, say, are told of the build's compiler only if it has one. */
    env_changes fitting = {0};
    EACH (change, list)
        if (toolchain.compiler || !strstr(str_or(change->value, ""), "${compiler."))
            PUSH(ap->arena, fitting, *change);
    env_changes changes = apply_env(&from, fitting);
    PUSH_ALL(ap->arena, *out, changes);
    ap->failed = from.failed;
}

env_changes apply_exports(struct applier *ap)
{
    env_changes result = {0};
    /* What only the package's tests need must not change its hash. */
    unsigned first = DEP_BUILD | DEP_LINK | DEP_RUN | (ap->symbolic ? 0 : DEP_TEST);
    nodes deps = reached_by_build(ap->arena, ap->node, first);
    EACH (edge, ap->node->deps)
        if (edge->types == DEP_COMPILER && edge->node->today.recipe)
            add_exports(ap, edge->node, edge->node->today.recipe->dependent_env, ap->toolchain,
                        &result);
    for (size_t i = deps.n; i-- > 0;) {
        const struct node *dep = deps.at[i];
        if (!ap->symbolic)
            add_exports(ap, dep, dep->today.env, ap->toolchain, &result);
        if (!dep->today.recipe)
            continue;
        /* A host's copy is already set up as its owner wants it. */
        if (dep->install.state != NODE_EXTERNAL)
            add_exports(ap, dep, dep->today.recipe->run_env, dep->toolchain, &result);
        add_exports(ap, dep, dep->today.recipe->dependent_env, ap->toolchain, &result);
    }
    return result;
}
