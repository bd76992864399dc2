#include "graph/toolchain.h"

#include "util/fs.h"

const struct node *toolchain_compiler(struct toolchain t, enum language language)
{
    return language == LANG_FORTRAN && t.fortran ? t.fortran : t.compiler;
}

const char *toolchain_program(struct arena *a, struct toolchain t, enum language language)
{
    const struct node *compiler = toolchain_compiler(t, language);
    const char *program = compiler ? compiler->install.programs[language] : NULL;
    return program ? path_join(a, str_or(compiler->install.prefix, ""), program) : NULL;
}

nodes toolchain_members(struct arena *a, struct toolchain t)
{
    nodes members = {0};
    if (t.compiler)
        PUSH(a, members, t.compiler);
    if (t.fortran)
        PUSH(a, members, t.fortran);
    return members;
}

static bool same_release(const struct node *x, const struct node *y)
{
    return str_eq(x->name, y->name) && str_eq(x->version.text, y->version.text);
}

static const struct node *compiler_among(const struct node *compiler, edges deps)
{
    EACH (edge, deps)
        if (compiler && edge->types == DEP_COMPILER && same_release(edge->node, compiler))
            return edge->node;
    return compiler;
}

struct toolchain toolchain_among(struct toolchain t, edges deps)
{
    return (struct toolchain){compiler_among(t.compiler, deps), compiler_among(t.fortran, deps)};
}

static const struct node *with_programs(struct arena *a, const struct node *compiler,
                                        const struct node *from)
{
    if (!compiler || !from || compiler->hash || compiler->install.prefix)
        return compiler;
    struct node *copy = node_copy(a, compiler);
    memcpy(copy->install.programs, from->install.programs, sizeof from->install.programs);
    return copy;
}

struct toolchain toolchain_with_programs(struct arena *a, struct toolchain t, struct toolchain from)
{
    return (struct toolchain){with_programs(a, t.compiler, from.compiler),
                              with_programs(a, t.fortran, from.fortran)};
}

bool compiler_same(const struct node *x, const struct node *y)
{
    return x && y ? same_release(x, y) && str_eq(x->hash, y->hash) : x == y;
}

bool toolchain_same(struct toolchain x, struct toolchain y)
{
    return compiler_same(x.compiler, y.compiler) && compiler_same(x.fortran, y.fortran);
}

static const char *compiler_label(struct arena *a, const struct node *compiler)
{
    return compiler->hash ? node_id(a, compiler) : node_label(a, compiler);
}

const char *toolchain_label(struct arena *a, struct toolchain t)
{
    const char *label = t.compiler ? compiler_label(a, t.compiler) : NULL;
    return t.fortran ? str_fmt(a, "%s with the Fortran of %s", label, compiler_label(a, t.fortran))
                     : label;
}
