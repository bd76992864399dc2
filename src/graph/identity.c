/* Each fact is written as a label and a counted string. A fact that is absent writes nothing, so a
 * new kind of fact leaves the hashes of nodes without it as they were. */
#include "graph/identity.h"

#include "graph/apply.h"
#include "util/fs.h"
#include "util/sha256.h"

static void put(struct buf *b, const char *label, const char *value)
{
    if (!value)
        return;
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
    static const char *const actions[] = {"set", "prepend", "append", "unset"};
    EACH (change, changes) {
        put(b, label, change->name);
        put(b, actions[change->action], change->value);
        put(b, "separator", change->separator);
    }
}

static void put_file(struct buf *b, struct applier *ap, const char *name, struct loc loc)
{
    const char *digest = NULL;
    if (!ap->failed && !sha256_file(ap->arena, path_join(ap->arena, ap->node->recipe->dir, name),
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

static struct applier symbolic_applier(struct arena *a, const struct node *node, struct diag *d)
{
    struct applier ap = applier_for(a, node, d);
    ap.symbolic = true;
    return ap;
}

bool identity_recipe_digest(struct arena *a, const struct node *node, const char **out,
                            struct diag *d)
{
    const struct build *build = &node->recipe->build;
    struct applier applier = symbolic_applier(a, node, d), *ap = &applier;
    struct buf text = {.arena = a}, *b = &text;
    patches list = apply_patches(ap);
    EACH (patch, list) {
        put(b, "patch", patch->strip);
        put_file(b, ap, patch->file, patch->loc);
    }
    if (node->archive)
        put_steps(b, ap, "steps", "prepare", node->archive->prepare);
    put(b, "system", BUILD_SYSTEM_NAMES[build->system]);
    put(b, "dir", apply_text(ap, build->dir, node->recipe->loc));
    put(b, "out_of_tree", build->out_of_tree ? "true" : NULL);
    put_all(b, "arg", apply_args(ap, build->args));
    put_all(b, "site_arg", node->site_args);
    put_all(b, "make_arg", apply_args(ap, build->make_args));
    put_env(b, "env", apply_env(ap, build->env));
    bool bootstraps = build->bootstrap || (node->archive && node->archive->bootstrap);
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

static void put_description(struct buf *b, const struct node *node)
{
    put(b, "name", node->name);
    put(b, "version", node->version.text);
    put_choices(b, "variant", node->variants);
    put(b, "os", node->os);
    put(b, "target", node->target);
}

bool identity_assign(struct arena *a, struct node *node, struct diag *d)
{
    if (!identity_recipe_digest(a, node, &node->recipe_digest, d))
        return false;
    struct applier ap = symbolic_applier(a, node, d);
    struct buf text = {.arena = a}, *b = &text;
    put_description(b, node);
    put(b, "sha256", node->source.sha256);
    put(b, "commit", node->source.commit);
    put_choices(b, "flag", node->flags);
    if (node->compiler) {
        put(b, "compiler", node->compiler->name);
        put(b, "compiler_version", node->compiler->version.text);
        put_env(b, "compiler_env", node->compiler->env);
    }
    put(b, "recipe", node->recipe_digest);
    put_env(b, "export", apply_exports(&ap));
    EACH (edge, node->deps) {
        if (edge->types == DEP_TEST)
            continue;
        put(b, "dep", edge->node->hash);
        put_all(b, "type", dep_type_names(a, edge->types & ~(unsigned)DEP_TEST));
    }
    node->hash = sha256_base32(a, text.bytes, text.n);
    return !ap.failed;
}

void identity_assign_external(struct arena *a, struct node *node)
{
    struct buf text = {.arena = a};
    put_description(&text, node);
    put(&text, "external", node->prefix);
    put_env(&text, "env", node->env);
    node->hash = sha256_base32(a, text.bytes, text.n);
}
