/* Each fact is written as a label and a counted string. A fact that is absent writes nothing, so a
 * new kind of fact leaves the hashes of nodes without it as they were. */
#include "graph/identity.h"

#include "graph/apply.h"
#include "graph/env.h"
#include "graph/match.h"
#include "graph/prefix.h"
#include "graph/private.h"
#include "graph/resources.h"
#include "util/crypto.h"

/* Stands for a withheld value. No configuration can give this text. */
#define WITHHELD "${}"

static void put(struct buf *b, const char *label, const char *value)
{
    if (!value)
        return;
    /* This runs for each fact of each node that is read, and so does without printf. */
    char digits[24], *first = digits + sizeof digits;
    for (size_t n = strlen(value); n || first == digits + sizeof digits; n /= 10)
        *--first = (char)('0' + n % 10);
    buf_add(b, label);
    buf_char(b, ' ');
    buf_add_n(b, first, (size_t)(digits + sizeof digits - first));
    buf_char(b, ':');
    buf_add(b, value);
    buf_char(b, '\n');
}

static void put_all(struct buf *b, const char *label, strs values)
{
    EACH (value, values)
        put(b, label, *value);
}

static void put_choices(struct buf *b, const char *label, choices list)
{
    EACH (choice, list) {
        put(b, label, choice->name);
        put_all(b, "value", choice->values);
    }
}

static void put_env(struct buf *b, const char *label, env_changes changes)
{
    EACH (change, changes) {
        put(b, label, change->name);
        put(b, env_action_name(change->action), str_or(change->value, WITHHELD));
        put(b, "separator", change->separator);
    }
}

static void put_file(struct buf *b, struct applier *ap, const char *name, struct loc loc)
{
    const char *digest = NULL;
    if (!ap->failed &&
        !sha256_file(ap->arena, recipe_file_path(ap->arena, ap->node->today.recipe, name, loc),
                     &digest, ap->diag)) {
        ap->diag->kind = DIAG_INPUT;
        ap->diag->loc = loc;
        ap->failed = true;
    }
    put(b, "file", digest);
}

static void put_steps(struct buf *b, struct applier *ap, const char *label, const char *phase,
                      steps written)
{
    static const char *const kinds[] = {"run", "script", "edit", "remove", "copy", "move", "mkdir"};
    steps list = apply_steps(ap, written);
    EACH (step, list) {
        put(b, label, phase);
        if (step->kind == STEP_SCRIPT)
            put_file(b, ap, step->text, step->loc);
        else
            put(b, kinds[step->kind], step->text);
        put_all(b, "argv", step->argv);
        put(b, "to", step->to);
        put(b, "match", step->match);
        put(b, "replace", step->replace);
    }
}

static void put_layout(struct buf *b, const struct source *source)
{
    put(b, "kept_as", source->file);
    put(b, "into", source->into);
    put(b, "submodules", source->submodules ? "true" : NULL);
}

static void put_source(struct buf *b, const struct source *source)
{
    put(b, "sha256", source->sha256);
    put(b, "commit", source->commit);
    put_layout(b, source);
}

/* The node's sources as its recipe has them today, so that a change to them shows in the digest. */
static void put_written_sources(struct buf *b, const struct node *node)
{
    source_list resources = node_resources(b->arena, node);
    if (node->today.archive) {
        struct source own = source_of_archive(b->arena, node->today.archive);
        put_layout(b, &own);
    }
    EACH (resource, resources) {
        put_source(b, resource);
        put(b, "ref", resource->commit ? NULL : resource->ref);
    }
}

static struct applier symbolic_applier(struct arena *a, const struct node *node, struct diag *d)
{
    struct applier ap = applier_for(a, node, d);
    ap.symbolic = true;
    return ap;
}

bool identity_recipe_digest(struct arena *a, const struct node *node, const char **out,
                            struct diag *d)
{
    const struct build *build = &node->today.recipe->build;
    struct applier applier = symbolic_applier(a, node, d), *ap = &applier;
    struct buf text = {.arena = a}, *b = &text;
    put_written_sources(b, node);
    patches list = apply_patches(ap);
    EACH (patch, list) {
        put(b, "patch", patch->strip);
        put_file(b, ap, patch->file, patch->loc);
    }
    if (node->today.archive)
        put_steps(b, ap, "steps", "prepare", node->today.archive->prepare);
    put(b, "system", BUILD_SYSTEMS[build->system].name);
    put(b, "dir", apply_text(ap, build->dir, build->dir_loc));
    put(b, "out_of_tree", build->out_of_tree ? "true" : NULL);
    put(b, "unbound", build->unbound ? "true" : NULL);
    put_all(b, "arg", apply_args(ap, build->args));
    put_all(b, "site_arg", node->today.site_args);
    put_all(b, "make_arg", apply_args(ap, build->make_args));
    put_env(b, "env", apply_env(ap, build->env));
    bool bootstraps = build->bootstrap || (node->today.archive && node->today.archive->bootstrap);
    put(b, "bootstrap", bootstraps ? "true" : NULL);
    for (size_t phase = 0; phase < PHASE_COUNT; phase++) {
        if (phase == PHASE_TEST || (phase == PHASE_BOOTSTRAP && !bootstraps))
            continue;
        put_steps(b, ap, "before", PHASE_NAMES[phase], build->before[phase]);
        put_steps(b, ap, "steps", PHASE_NAMES[phase], build->instead[phase]);
        put_steps(b, ap, "after", PHASE_NAMES[phase], build->after[phase]);
    }
    *out = sha256_base32(a, text.bytes, text.n);
    return !ap->failed;
}

static void put_compiler(struct buf *b, const struct node *compiler, const char *const labels[3])
{
    if (!compiler)
        return;
    put(b, labels[0], compiler->name);
    put(b, labels[1], compiler->version.text);
    put_env(b, labels[2], compiler->env);
}

static void put_build(struct buf *b, const struct node *node)
{
    static const char *const compiler[] = {"compiler", "compiler_version", "compiler_env"};
    static const char *const fortran[] = {"fortran", "fortran_version", "fortran_env"};
    edges all = {0};
    EACH (source, node->sources)
        put_source(b, source);
    put(b, "relinked_from", node->relinked_from);
    put(b, "working_tree", node->working_tree);
    put_choices(b, "flag", node->flags);
    put_compiler(b, node->toolchain.compiler, compiler);
    put_compiler(b, node->toolchain.fortran, fortran);
    put(b, "recipe", node->recipe_digest);
    put_env(b, "export", node->exports);
    PUSH_ALL(b->arena, all, node->deps);
    PUSH_ALL(b->arena, all, node->built_with);
    edges_sort(all);
    EACH (edge, all) {
        edge->types &= ~(unsigned)DEP_TEST;
        if (edge->types == DEP_BUILD && strs_has(node->unhashed, edge->node->name))
            continue;
        put(b, "dep", edge->types ? edge->node->hash : NULL);
        put_all(b, "type", edge_type_names(b->arena, edge));
    }
}

const char *identity_hash(struct arena *a, const struct node *node)
{
    struct arena scratch = {0};
    struct buf text = {.arena = &scratch}, *b = &text;
    put(b, "name", node->name);
    put(b, "version", node->version.text);
    put_choices(b, "variant", node->variants);
    put(b, "os", node->os);
    put(b, "target", node->target);
    if (node->external) {
        put(b, "external", node->external);
        put_env(b, "env", node->env);
    } else {
        put_build(b, node);
    }
    const char *hash = sha256_base32(a, text.bytes, text.n);
    arena_free(&scratch);
    return hash;
}

static bool is_written(const struct node *node, const char *name)
{
    const struct archive *archive = node->today.archive;
    const dependencies lists[] = {node->today.recipe->depends,
                                  archive ? archive->depends : (dependencies){0}};
    for (size_t i = 0; i < COUNT(lists); i++)
        EACH (dep, lists[i])
            if (!dep->implied && dep->types != DEP_TEST &&
                str_eq(dependency_term(dep)->name, name) && node_holds(node, dep->when))
                return true;
    return false;
}

/* The system's own copy of a build system's tool is part of the OS, as its make is, unless the
 * recipe names the tool. Any other copy is hashed. */
static strs tools_of_the_os(struct arena *a, const struct node *node)
{
    strs names = {0};
    EACH (dep, node->today.recipe->depends) {
        const char *name = dependency_term(dep)->name;
        const struct edge *edge = dep->implied ? node_edge(node, name) : NULL;
        if (edge && dep->types == DEP_BUILD && !is_written(node, name) &&
            prefix_is_system(str_or(edge->node->install.prefix, "")))
            PUSH(a, names, name);
    }
    return names;
}

static const struct node *with_env(struct arena *a, const struct node *compiler, env_changes env)
{
    struct node *copy = node_copy(a, compiler);
    copy->env = env;
    return copy;
}

const char *identity_public(struct arena *a, const struct node *node)
{
    struct node shown = *node;
    struct toolchain *t = &shown.toolchain;
    shown.env = private_withhold(a, node->env);
    if (t->compiler)
        t->compiler = with_env(a, t->compiler, private_withhold(a, t->compiler->env));
    if (t->fortran)
        t->fortran = with_env(a, t->fortran, private_withhold(a, t->fortran->env));
    return identity_hash(a, &shown);
}

void identity_recall(struct arena *a, struct node *node, struct toolchain today)
{
    struct node whole = *node;
    struct toolchain *t = &whole.toolchain;
    if (!node_has_withheld(node))
        return;
    if (t->compiler && today.compiler && t->compiler->env.n)
        t->compiler = with_env(a, t->compiler, today.compiler->today.env);
    if (t->fortran && today.fortran && t->fortran->env.n)
        t->fortran = with_env(a, t->fortran, today.fortran->today.env);
    if (str_eq(identity_hash(a, &whole), node->hash))
        node->toolchain = *t;
}

bool identity_assign(struct arena *a, struct node *node, struct diag *d)
{
    node->unhashed = tools_of_the_os(a, node);
    if (!identity_recipe_digest(a, node, &node->recipe_digest, d))
        return false;
    struct applier ap = symbolic_applier(a, node, d);
    node->exports = apply_exports(&ap);
    node->incomplete = false;
    node->hash = identity_hash(a, node);
    return !ap.failed;
}
