/* Cuts a spec down to what the recipes can meet, so that the stack resolves. */
#include "import/importer.h"

#include "graph/target.h"
#include "recipe/aliases.h"

const struct recipe *recipe_of(struct importer *im, const char *name)
{
    const struct recipe *recipe = repos_find_or_null(im->host->repos, name);
    return recipe ? recipe : host_compiler_recipe(im->host, name);
}

static strs providers_of(struct importer *im, const char *name)
{
    return repos_providers(im->arena, im->host->repos, name);
}

bool is_known(struct importer *im, const char *name)
{
    const struct imported_package *package = map_get(&im->packages_by_name, name);
    return spec_is_name(name) &&
           (recipe_of(im, name) || providers_of(im, name).n || (package && package->externals.n));
}

bool is_provider(struct importer *im, const char *name, const char *virtual)
{
    return strs_has(providers_of(im, virtual), name);
}

/* Whether some build of `name` has `wanted` below it. */
static bool may_need(struct importer *im, const char *name, const char *wanted, bool directly)
{
    struct arena *a = im->arena;
    struct map seen = {0};
    strs next = STRS(a, name);
    for (size_t i = 0; i < next.n; i++) {
        const struct recipe *recipe = recipe_of(im, next.at[i]);
        strs below = recipe ? (strs){0} : providers_of(im, next.at[i]);
        if (recipe && (!directly || !i))
            EACH (dep, recipe->depends)
                PUSH(a, below, dependency_term(dep)->name);
        EACH (each, below)
            if (map_add(a, &seen, *each))
                PUSH(a, next, *each);
    }
    EACH (each, next)
        if (each != next.at && (str_eq(*each, wanted) || is_provider(im, *each, wanted)))
            return true;
    return false;
}

static bool has_copy(struct importer *im, const char *name, version_set versions)
{
    const struct imported_package *package = map_get(&im->packages_by_name, name);
    const struct recipe *recipe = recipe_of(im, name);
    nodes copies = {0};
    if (package)
        EACH (external, package->externals)
            if (versions_contain(versions, external->term.versions.at->low))
                return true;
    if (recipe)
        host_externals(im->host, recipe, &copies, &(struct diag){.arena = im->arena});
    EACH (copy, copies)
        if (versions_contain(versions, (*copy)->version))
            return true;
    return false;
}

/* A virtual, or `all`, stands for packages that can be. */
static bool can_be_built(struct importer *im, const char *name, version_set versions)
{
    const struct recipe *recipe = recipe_of(im, name);
    if (!recipe)
        return str_eq(name, CONFIG_ALL) || providers_of(im, name).n;
    EACH (release, recipe->releases)
        if (versions_contain(versions, release->version))
            return true;
    return false;
}

static bool is_only_the_hosts(struct importer *im, const char *name)
{
    return !can_be_built(im, name, (version_set){0});
}

/* Why a setting that every package has cannot hold on this host, or NULL. */
static const char *misfit(struct importer *im, const struct setting *setting)
{
    const struct host *host = im->host;
    const char *value = str_or(setting->text, "");
    const char *arch = target_family(str_ndup(im->arena, value, strcspn(value, ":,")));
    if (str_eq(setting->key, "os") && !str_eq(value, host->os))
        return str_fmt(im->arena, "this host's is %s", host->os);
    if (str_eq(setting->key, "platform") && !str_eq(value, "linux"))
        return "this host's is linux";
    if (str_eq(setting->key, "target") && arch && !str_eq(arch, host->arch))
        return str_fmt(im->arena, "this host is %s", host->arch);
    return NULL;
}

/* Why no recipe that the name may stand for takes the setting, or NULL. */
static const char *refusal(struct importer *im, const char *name, const struct term *term,
                           const struct setting *setting)
{
    struct arena *a = im->arena;
    struct diag d = {.arena = a};
    struct term alone = {.name = name};
    strs names = recipe_of(im, name) ? STRS(a, name) : providers_of(im, name);
    PUSH(a, alone.settings, *setting);
    if (misfit(im, setting) || str_eq(name, CONFIG_ALL) ||
        (setting->text && recipe_is_builtin_key(setting->key)))
        return misfit(im, setting);
    EACH (each, names) {
        const struct recipe *recipe = recipe_of(im, *each);
        diag_clear(&d);
        if (recipe && recipe_check_settings(recipe, &alone, &d))
            return NULL;
        if (recipe && d.message) /* the rest of the term may be what is wrong with an alias */
            aliases_explain(recipe, term, setting, &d);
    }
    return !d.message  ? str_fmt(a, "%s has no recipe, and so no variants", name)
           : d.hints.n ? str_fmt(a, "%s; %s", d.message, d.hints.at[d.hints.n - 1])
                       : d.message;
}

static struct setting with_values(struct arena *a, struct setting setting, strs values)
{
    setting.values = values;
    setting.text = strs_join(a, values, ",");
    return setting;
}

static bool keeps(struct importer *im, const struct yaml *at, const char *name,
                  const struct term *term, const struct setting *setting)
{
    struct arena *a = im->arena;
    const char *why = refusal(im, name, term, setting);
    if (why)
        leave_out(im, at, str_fmt(a, "%s %s", name, setting_text(a, setting)), "%s", why);
    return !why;
}

struct spec fit_settings(struct importer *im, const struct yaml *at, const char *name,
                         const struct term *term)
{
    struct arena *a = im->arena;
    struct spec written = {0};
    PUSH(a, written.terms, *term);
    struct spec ours =
        aliases_apply(a, im->host->repos, &written, str_eq(name, CONFIG_ALL) ? NULL : name);
    const struct term all = ours.terms.at[0];
    struct term *own = ours.terms.at;
    memset(&own->settings, 0, sizeof own->settings);
    EACH (each, all.settings) {
        struct setting setting = *each;
        strs values = {0};
        if (setting.values.n > 1 && !spec_is_flag_key(setting.key)) {
            EACH (value, setting.values) {
                struct setting part = with_values(a, setting, STRS(a, *value));
                if (keeps(im, at, name, &all, &part))
                    PUSH(a, values, *value);
            }
            if (!values.n)
                continue;
            setting = with_values(a, setting, values);
        }
        if (term_setting(own, setting.key))
            leave_out(im, at, setting_text(a, &setting), "the spec also says otherwise");
        else if (keeps(im, at, name, &all, &setting))
            PUSH(a, own->settings, setting);
    }
    return ours;
}

static bool keeps_compiler(struct importer *im, const struct yaml *at, const struct term *part,
                           const char *name, bool is_built)
{
    const char *compiler = str_or(part->compiler, part->fortran),
               *text = term_text(im->arena, part);
    if (!compiler)
        return false;
    if (!host_compiler_recipe(im->host, compiler))
        leave_out(im, at, text, "no compiler%s is called `%s`",
                  is_known(im, compiler) ? " of ours" : " or package", compiler);
    else if (!is_built)
        leave_out(im, at, text, "%s will be an external, which has no compiler", name);
    return is_built && host_compiler_recipe(im->host, compiler);
}

static void fit_compilers(struct importer *im, const struct yaml *at, const char *name,
                          struct term *term)
{
    const struct imported_package *package = map_get(&im->packages_by_name, name);
    bool is_built =
        can_be_built(im, name, term->versions) && !(package && package->buildable == TRUTH_OFF);
    struct term c = {.compiler = term->compiler, .compiler_versions = term->compiler_versions};
    struct term fortran = {.fortran = term->fortran, .fortran_versions = term->fortran_versions};
    if (!keeps_compiler(im, at, &c, name, is_built)) {
        term->compiler = NULL;
        term->compiler_versions = (version_set){0};
    }
    if (!keeps_compiler(im, at, &fortran, name, is_built)) {
        term->fortran = NULL;
        term->fortran_versions = (version_set){0};
    }
}

static struct spec fit_term(struct importer *im, const struct yaml *at, const char *name,
                            struct term term)
{
    struct arena *a = im->arena;
    strs virtuals = {0};
    if (term.hash)
        leave_out(im, at, str_fmt(a, "/%s", term.hash), "Spack's installs do not carry over");
    term.hash = NULL;
    if (!can_be_built(im, name, term.versions) && !is_only_the_hosts(im, name) &&
        !has_copy(im, name, term.versions)) {
        leave_out(im, at, str_fmt(a, "%s@%s", name, versions_text(a, term.versions)),
                  "%s has no such version here, so any will do; `hpcpkg checksum --add` adds one",
                  name);
        term.versions = (version_set){0};
    }
    fit_compilers(im, at, name, &term);
    EACH (virtual, term.virtuals) {
        if (is_provider(im, name, *virtual))
            PUSH(a, virtuals, *virtual);
        else
            leave_out(im, at, str_fmt(a, "virtuals=%s", *virtual), "%s does not provide it", name);
    }
    term.virtuals = virtuals;
    return fit_settings(im, at, name, &term);
}

/* Why a term with that name cannot stand in a spec about `root`, or NULL. */
static const char *misplaced(struct importer *im, const struct term *term, const char *root,
                             const char *subject)
{
    struct arena *a = im->arena;
    const char *name = term->name;
    bool is_virtual = subject && !recipe_of(im, subject) && providers_of(im, subject).n;
    if (!name)
        return term->caret || !subject ? "it names no package" : NULL;
    if (!is_known(im, name))
        return str_fmt(a, "there is no recipe for %s", name);
    /* Another provider can take the place of one that is missing. */
    bool dispensable =
        !str_eq(name, subject) && recipe_of(im, name) && recipe_of(im, name)->provides.n;
    if (((!subject && !term->caret) || dispensable) && is_only_the_hosts(im, name) &&
        !has_copy(im, name, term->versions))
        return str_fmt(a, "%s cannot be built, and the host has no such copy", name);
    if (str_eq(subject, CONFIG_ALL) || (!term->caret && (!subject || str_eq(name, subject))))
        return NULL;
    if (is_virtual)
        return is_provider(im, name, subject) ? NULL
                                              : str_fmt(a, "it does not provide %s", subject);
    if (!term->caret)
        return str_fmt(a, "it stands under %s, which is another package", subject);
    return may_need(im, root, name, subject)
               ? NULL
               : str_fmt(a, "%s does not depend on it%s here", root, subject ? " directly" : "");
}

struct spec fit_spec(struct importer *im, const struct yaml *at, const struct spec *spec,
                     const char *subject)
{
    struct arena *a = im->arena;
    struct spec fitted = {0}, tidy = {0};
    struct diag d = {.arena = a};
    const char *root = subject ? subject : spec->terms.n ? spec->terms.at[0].name : NULL;
    EACH (term, spec->terms) {
        const char *why = !subject && spec->terms.at[0].caret ? "it names no package"
                                                              : misplaced(im, term, root, subject);
        if (why && !subject && term == spec->terms.at) {
            leave_out(im, at, spec_text(a, spec), "%s", why);
            return fitted;
        }
        if (why) {
            leave_out(im, at, term_text(a, term), "%s", why);
            continue;
        }
        struct spec parts = fit_term(im, at, str_or(term->name, subject), *term);
        EACH (part, parts.terms)
            if (part->caret || !term_is_bare(part) || (part->name && !str_eq(part->name, subject)))
                PUSH(a, fitted.terms, *part);
    }
    /* An alias may have added a `^` that the spec has already. */
    if (spec_parse(a, spec_text(a, &fitted), &tidy, &d))
        return tidy;
    leave_out(im, at, spec_text(a, spec), "%s", d.message);
    return (struct spec){0};
}
