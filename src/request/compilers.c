#include "request/compilers.h"

#include "graph/match.h"
#include "graph/toolchain.h"
#include "spec/spec.h"

enum named_by { BY_REQUEST, BY_REQUIREMENT, BY_PREFERENCE };

struct chooser {
    struct arena *arena;
    const struct world *world;
    struct compiler_choice *out;
    nodes compilers;
    struct spec fortrans; /* each `%fortran=`, as a term of its own */
    struct map tried;
};

/* NULL unless it is a compiler's recipe, and has something to build. */
static const struct recipe *buildable_recipe(const struct chooser *c, const char *name)
{
    const struct recipe *recipe = repos_find_or_null(c->world->repos, name);
    return recipe && recipe_is_compiler(recipe) && recipe->releases.n ? recipe : NULL;
}

static bool resolve_spec(struct chooser *c, struct spec request, const struct node **out,
                         struct diag *d)
{
    struct world world = *c->world;
    struct graph graph;
    world.keep.pool = world.kept_compilers;
    world.keep.anew = (strs){0};
    world.keep.successors = (struct map){0};
    world.tests = false;
    world.bootstraps = true;
    if (!resolve(c->arena, &world, &request, &graph, d))
        return false;
    *out = graph.roots.at[0];
    if ((*out)->external)
        return diag_input(d, "`%s` fits the copy in %s, which is none of this host's compilers",
                          spec_text(c->arena, &request), (*out)->external);
    EACH (known, c->compilers)
        if (compiler_same(*known, *out))
            return true;
    PUSH(c->arena, c->compilers, *out);
    return true;
}

static bool resolve_compiler(struct chooser *c, const struct term *term, const struct node **out,
                             struct diag *d)
{
    struct spec request = {0};
    PUSH(c->arena, request.terms, *term);
    request.terms.at[0].caret = false;
    return resolve_spec(c, request, out, d);
}

static bool is_known(const struct chooser *c, const char *name, version_set versions)
{
    EACH (compiler, c->compilers)
        if (compiler_matches(*compiler, name, versions))
            return true;
    return false;
}

static bool is_root(const struct chooser *c, const char *name)
{
    EACH (term, c->out->request.terms)
        if (!term->caret && str_eq(term->name, name))
            return true;
    return false;
}

/* Whether the request can do without is the resolver's to say: an install may fit it as it is. */
static void look_for(struct chooser *c, const char *name, version_set versions, enum named_by by)
{
    struct term term = {.name = name, .versions = versions};
    struct diag d = {.arena = c->arena};
    const struct node *found;
    if (!name || is_known(c, name, versions) || (by != BY_REQUEST && c->world->bootstraps))
        return;
    if (by != BY_REQUEST && is_root(c, name)) {
        c->out->bootstraps = true;
        return;
    }
    const char *text = term_text(c->arena, &term);
    size_t before = c->compilers.n;
    if (!map_add(c->arena, &c->tried, text))
        return;
    if (!resolve_compiler(c, &term, &found, &d)) {
        if (by != BY_PREFERENCE && buildable_recipe(c, name))
            PUSH(c->arena, c->out->misses,
                 str_fmt(c->arena, "nor can %s be built: %s", text,
                         d.notes.n ? d.notes.at[0] : d.message));
    } else if (by == BY_PREFERENCE && found->install.state == NODE_TO_BUILD) {
        c->compilers.n = before; /* a preference is no reason for an hour's build */
    }
}

static void look_in_spec(struct chooser *c, const struct spec *spec, enum named_by by)
{
    EACH (term, spec->terms) {
        if (!term->compiler_hash)
            look_for(c, term->compiler, term->compiler_versions, by);
        look_for(c, term->fortran, term->fortran_versions, by);
        if (term->fortran)
            PUSH(c->arena, c->fortrans.terms,
                 {.name = term->fortran, .versions = term->fortran_versions});
    }
}

/* In `ucx %gcc ^gcc/abcdefg`, the `^` says more of the compiler than a `%` can. */
static bool describes_compiler(const struct chooser *c, const struct term *root,
                               const struct term *term)
{
    bool only_versions = !term->settings.n && !term->hash && !term_names_compiler(term);
    const struct recipe *recipe =
        term->caret && root->compiler && str_eq(term->name, root->compiler)
            ? repos_find_or_null(c->world->repos, term->name)
            : NULL;
    return recipe && recipe_is_compiler(recipe) &&
           !(only_versions && is_known(c, term->name, term->versions));
}

static bool take_descriptions(struct chooser *c, const struct spec *request, struct diag *d)
{
    struct spec *rest = &c->out->request;
    size_t root = 0;
    EACH (term, request->terms) {
        const struct node *compiler;
        if (!rest->terms.n || !describes_compiler(c, &rest->terms.at[root], term)) {
            root = term->caret ? root : rest->terms.n;
            PUSH(c->arena, rest->terms, *term);
        } else if (resolve_compiler(c, term, &compiler, d)) {
            rest->terms.at[root].compiler_hash = compiler->hash;
        } else {
            return false;
        }
    }
    return true;
}

/* A compiler that is asked for beside other packages is resolved before them, and serves them. */
static bool take_compiler_roots(struct chooser *c, const struct spec *request, struct spec *rest,
                                struct diag *d)
{
    spec_list roots = request->terms.n && !request->terms.at[0].caret
                          ? spec_roots(c->arena, request)
                          : (spec_list){0};
    strs names = host_compiler_names(c->world->host);
    *rest = roots.n > 1 ? (struct spec){0} : *request;
    for (size_t i = 0; roots.n > 1 && i < roots.n; i++) {
        const struct term *top = roots.at[i].terms.at;
        const struct node *compiler;
        if (!strs_has(names, top->name) || !buildable_recipe(c, top->name) ||
            is_known(c, top->name, top->versions) || (!rest->terms.n && i + 1 == roots.n)) {
            PUSH_ALL(c->arena, rest->terms, roots.at[i].terms);
        } else if (resolve_spec(c, roots.at[i], &compiler, d)) {
            PUSH(c->arena, c->out->roots, compiler);
        } else {
            return false;
        }
    }
    return true;
}

static bool is_wanted_for_fortran(const struct chooser *c, const struct node *compiler)
{
    EACH (term, c->fortrans.terms)
        if (compiler_matches(compiler, term->name, term->versions))
            return compiler->install.programs[LANG_FORTRAN];
    return false;
}

bool compilers_choose(struct arena *a, const struct world *world, const struct spec *request,
                      const struct spec *of_recipes, struct compiler_choice *out, struct diag *d)
{
    struct chooser c = {.arena = a, .world = world, .out = out};
    struct spec rest;
    nodes of_host;
    *out = (struct compiler_choice){.bootstraps = world->bootstraps};
    if (!host_compilers(world->host, &of_host, d))
        return false;
    PUSH_ALL(a, c.compilers, of_host);
    if (!take_compiler_roots(&c, request, &rest, d) || !take_descriptions(&c, &rest, d))
        return false;
    look_in_spec(&c, &out->request, BY_REQUEST);
    look_in_spec(&c, of_recipes, BY_REQUIREMENT);
    EACH (package, world->config->packages)
        EACH (entry, package->require)
            look_in_spec(&c, &entry->spec, BY_REQUIREMENT);
    EACH (package, world->config->packages)
        EACH (entry, package->prefer)
            look_in_spec(&c, &entry->spec, BY_PREFERENCE);
    EACH (compiler, c.compilers) {
        PUSH(a, out->toolchains, {*compiler, NULL});
        EACH (other, c.compilers)
            if (other != compiler && is_wanted_for_fortran(&c, *other))
                PUSH(a, out->toolchains, {*compiler, *other});
    }
    return true;
}
