#include "recipe/lint.h"

#include "recipe/template.h"
#include "util/fs.h"
#include "util/tree.h"

struct lint {
    struct arena *arena;
    struct repos *repos;
    const struct recipe *recipe;
    strs needs; /* the names of its possible dependencies */
    strs declared;
    lint_problems *out;
    struct diag diag;
};

/* Files the error in l->diag at `loc`, once. */
static void report(struct lint *l, struct loc loc)
{
    l->diag.kind = DIAG_INPUT;
    l->diag.loc = loc;
    const struct diag *last = l->out->n ? &l->out->at[l->out->n - 1] : NULL;
    if (!last || !str_eq(diag_line(last), diag_line(&l->diag)))
        PUSH(l->arena, *l->out, l->diag);
    diag_clear(&l->diag);
}

static bool has_version(const struct recipe *recipe, version_set versions)
{
    EACH (release, recipe->releases)
        if (versions_contain(versions, release->version))
            return true;
    return !versions.n;
}

static bool check_fact(const struct lint *l, const char *name, struct diag *d)
{
    return repos_define_host_fact(l->repos, name) ||
           diag_input(d, "no repo.yaml defines the host fact `%s`", name);
}

/* A public record may speak of versions that only a site's own recipe adds. */
static bool is_advisory(const struct lint *l, struct loc loc)
{
    EACH (advisory, l->recipe->advisories)
        if (advisory->loc.file == loc.file && advisory->loc.line == loc.line &&
            advisory->loc.column == loc.column)
            return true;
    return false;
}

static void lint_term(void *context, const struct term *term, struct loc loc)
{
    struct lint *l = context;
    const struct recipe *about = l->recipe;
    EACH (setting, term->settings)
        if (str_starts(setting->key, HOST_KEY) &&
            !check_fact(l, setting->key + strlen(HOST_KEY), &l->diag))
            report(l, loc);
    if (!recipe_is_subject(l->recipe, term)) {
        if (!term->name || repos_providers(l->arena, l->repos, term->name).n ||
            (strs_has(l->declared, term->name) && !repos_holder(l->repos, term->name)))
            return;
        if (!repos_need(l->repos, term->name, &about, &l->diag)) {
            if (!l->diag.loc.file) /* otherwise it is the other recipe's own error */
                report(l, loc);
            return;
        }
    }
    if (!recipe_check_settings(about, term, &l->diag))
        report(l, loc);
    /* A copy on the host may have a version that the recipe does not list. */
    if (!about->detect.given && !is_advisory(l, loc) && about->releases.n &&
        !has_version(about, term->versions)) {
        diag_input(&l->diag, "`@%s` never holds: %s has no such version",
                   versions_text(l->arena, term->versions), about->name);
        report(l, loc);
    }
}

static bool may_exist_at(const struct recipe *recipe, const struct variant *variant,
                         struct version version)
{
    EACH (def, variant->defs)
        if (recipe_cond_allows(recipe, def->when, version))
            return true;
    return false;
}

/* Whether some listed version fits all that the way says of the package, variants included. */
static bool has_fitting_version(const struct recipe *recipe, const struct way *way)
{
    EACH (release, recipe->releases) {
        bool fits = true;
        EACH (term, way->all.terms) {
            if (!recipe_is_subject(recipe, term))
                continue;
            fits &= versions_contain(term->versions, release->version) ||
                    !has_version(recipe, term->versions);
            EACH (setting, term->settings) {
                const struct variant *variant = recipe_variant(recipe, setting->key);
                fits &= !variant || may_exist_at(recipe, variant, release->version);
            }
        }
        if (fits)
            return true;
    }
    return !recipe->releases.n;
}

/* What keeps a way from ever holding, although each of its terms makes sense; or NULL. */
static const char *obstacle(const struct lint *l, const struct way *way)
{
    EACH (term, way->all.terms) {
        bool own = recipe_is_subject(l->recipe, term);
        if (!own && term->name && !strs_has(l->needs, term->name))
            return str_fmt(l->arena, "%s is not a direct dependency", term->name);
        EACH (other, way->all.terms)
            EACH (setting, term->settings) {
                const struct setting *same = term_setting(other, setting->key);
                if (own && recipe_is_subject(l->recipe, other) && same && same->truth &&
                    setting->truth && same->truth != setting->truth)
                    return str_fmt(l->arena, "it wants %s both on and off", setting->key);
            }
    }
    return has_fitting_version(l->recipe, way) ? NULL : "no version has all that it names";
}

static void lint_way(void *context, const struct way *way, struct loc loc)
{
    struct lint *l = context;
    const char *problem = obstacle(l, way);
    if (!problem)
        return;
    diag_input(&l->diag, "`%s` never holds: %s", spec_text(l->arena, &way->all), problem);
    report(l, loc);
}

static const char *lookup_dependency(void *context, struct template_name name, struct diag *d)
{
    const struct lint *l = context;
    if (str_eq(name.scope, "host") && !strs_has(STRS(l->arena, "os", "arch", "target"), name.field))
        return check_fact(l, name.field, d) ? "" : NULL;
    if (!str_eq(name.scope, "deps") || strs_has(l->needs, name.subject))
        return "";
    diag_input(d, "%s does not depend on `%s`", l->recipe->name, name.subject);
    diag_suggest(d, name.subject, l->needs, "its dependencies");
    return NULL;
}

static void lint_text(struct lint *l, const char *text, struct loc loc)
{
    if (text && !template_expand(l->arena, text, lookup_dependency, l, &text, &l->diag))
        report(l, loc);
}

static void lint_file(struct lint *l, const char *name, struct loc loc)
{
    if (fs_exists(recipe_file_path(l->arena, l->recipe, name, loc)))
        return;
    diag_input(&l->diag, "there is no file `%s` beside the recipe", name);
    report(l, loc);
}

static void lint_patches(struct lint *l, patches list)
{
    strs known = {0};
    EACH (advisory, l->recipe->advisories)
        strs_add_once(l->arena, &known, advisory->id);
    EACH (patch, list) {
        lint_file(l, patch->file, patch->loc);
        EACH (id, patch->fixes)
            if (!strs_has(known, *id)) {
                diag_input(&l->diag,
                           "`fixes` names %s, which is not among the recipe's `advisories`", *id);
                diag_suggest(&l->diag, *id, known, known.n ? "its advisories" : NULL);
                report(l, patch->loc);
            }
    }
}

static void lint_replaced(struct lint *l, const struct alias *alias)
{
    EACH (name, alias->replaces) {
        const struct variant *variant = recipe_variant(l->recipe, *name);
        if (variant && variant->defs.at[0].kind == VARIANT_BOOL)
            continue;
        diag_input(&l->diag, "`replaces` names `%s`, which is no on/off variant of %s", *name,
                   l->recipe->name);
        report(l, alias->loc);
    }
}

static void lint_aliases(struct lint *l)
{
    EACH (alias, l->recipe->aliases) {
        lint_replaced(l, alias);
        const struct variant *variant = recipe_variant(l->recipe, alias->setting.key);
        /* A site may give a variant of its own to what the base has no equal of. */
        if ((variant && variant->defs.at[0].loc.file != alias->loc.file) ||
            !recipe_takes_setting(l->arena, l->recipe, &alias->setting))
            continue;
        diag_input(&l->diag, "this alias is never used: %s has `%s` itself", l->recipe->name,
                   setting_text(l->arena, &alias->setting));
        report(l, alias->loc);
    }
}

static void lint_steps(struct lint *l, steps list)
{
    EACH (step, list) {
        if (step->kind == STEP_SCRIPT)
            lint_file(l, step->text, step->loc);
        else if (step->kind != STEP_RUN)
            lint_text(l, step->text, step->loc);
        EACH (word, step->argv)
            lint_text(l, *word, step->loc);
        lint_text(l, step->to, step->loc);
        lint_text(l, step->match, step->loc);
        lint_text(l, step->replace, step->loc);
    }
}

static void lint_args(struct lint *l, args list)
{
    EACH (arg, list) {
        lint_text(l, arg->text, arg->loc);
        lint_text(l, arg->value, arg->loc);
    }
}

static void lint_env(struct lint *l, env_changes list)
{
    EACH (change, list)
        lint_text(l, change->value, change->loc);
}

static void lint_checks(struct lint *l, checks list)
{
    EACH (check, list) {
        if (check->kind != CHECK_RUN)
            lint_text(l, check->text, check->loc);
        EACH (word, check->argv)
            lint_text(l, *word, check->loc);
        lint_text(l, check->expect, check->loc);
        lint_text(l, check->reject, check->loc);
    }
}

static void lint_sources(struct lint *l)
{
    EACH (release, l->recipe->releases)
        EACH (archive, release->archives) {
            if (!archive->sha256 && !archive->git) {
                diag_input(&l->diag, "version %s has a URL but no sha256", release->version.text);
                report(l, archive->loc);
            }
            lint_patches(l, archive->patches);
            lint_steps(l, archive->prepare);
        }
    lint_patches(l, l->recipe->patches);
}

static void lint_build(struct lint *l)
{
    const struct build *build = &l->recipe->build;
    lint_args(l, build->args);
    lint_args(l, build->make_args);
    lint_env(l, build->env);
    for (size_t phase = 0; phase < PHASE_COUNT; phase++) {
        lint_steps(l, build->before[phase]);
        lint_steps(l, build->instead[phase]);
        lint_steps(l, build->after[phase]);
    }
    lint_checks(l, l->recipe->checks);
    lint_checks(l, l->recipe->tests);
    lint_env(l, l->recipe->run_env);
    lint_env(l, l->recipe->dependent_env);
}

static int compare_places(const void *x, const void *y)
{
    struct loc p = ((const struct diag *)x)->loc, q = ((const struct diag *)y)->loc;
    if (!str_eq(p.file, q.file))
        return strcmp(str_or(p.file, ""), str_or(q.file, ""));
    return p.line != q.line ? (int)p.line - (int)q.line : (int)p.column - (int)q.column;
}

void lint_recipe(struct arena *a, struct repos *repos, const char *name, strs declared,
                 lint_problems *out)
{
    struct lint l = {
        .declared = declared, .arena = a, .repos = repos, .out = out, .diag = {.arena = a}};
    if (!repos_need(repos, name, &l.recipe, &l.diag)) {
        report(&l, l.diag.loc);
        return;
    }
    facts needs = repos_facts(a, repos, FACT_NEEDS, name);
    EACH (fact, needs) {
        PUSH(a, l.needs, fact->value);
        strs_extend(a, &l.needs, repos_providers(a, repos, fact->value));
        const struct recipe *dep = repos_find_or_null(repos, fact->value);
        if (dep)
            EACH (rule, dep->provides)
                PUSH(a, l.needs, provided_term(rule)->name);
    }
    size_t first = out->n;
    recipe_each_term(l.recipe, lint_term, &l);
    lint_aliases(&l);
    lint_sources(&l);
    lint_build(&l);
    recipe_each_way(l.recipe, lint_way, &l);
    if (out->n > first)
        sort_items(out->at + first, out->n - first, sizeof *out->at, compare_places);
}

/* A folder whose recipe has the wrong file name is otherwise just not there. */
static void lint_folders(struct lint *l, const struct repo *repo)
{
    strs names;
    fs_list(l->arena, repo->dir, &names, &l->diag);
    EACH (name, names) {
        const char *dir = path_join(l->arena, repo->dir, *name);
        strs near = **name == '.' ? (strs){0} : tree_glob(l->arena, dir, "[rR]ecipe.y*ml*");
        if (!near.n || (spec_is_name(*name) && fs_exists(path_join(l->arena, dir, RECIPE_FILE))))
            continue;
        diag_input(&l->diag, "this is not read: a recipe is NAME/" RECIPE_FILE
                             ", with only letters, digits, `_` and `-` in NAME");
        report(l, (struct loc){near.at[0], 1, 1});
    }
}

/* A site that has listed its repository too late would believe that its patch is in force. */
static void lint_hidden_overlays(struct lint *l, const struct repo *repo)
{
    struct arena *a = l->arena;
    strs names = repo_names(a, repo);
    EACH (name, names) {
        const char *dir = path_join(a, repo->dir, *name);
        const struct recipe *first =
            repos_holder(l->repos, *name) == repo ? NULL : repos_find_or_null(l->repos, *name);
        const struct yaml *doc;
        if (!first || strs_has(first->dirs, dir) ||
            !yaml_load(a, path_join(a, dir, RECIPE_FILE), &doc, &(struct diag){.arena = a}) ||
            !read_key(doc, "extends"))
            continue;
        diag_input(&l->diag, "this is not read, since %s comes first", first->path);
        diag_hint(&l->diag, "under `repos`, list this repository before the one that it extends");
        report(l, read_key(doc, "extends")->loc);
    }
}

void lint_repos(struct arena *a, struct repos *repos, lint_problems *out)
{
    struct lint l = {.arena = a, .repos = repos, .out = out, .diag = {.arena = a}};
    EACH (repo, repos->list) {
        lint_folders(&l, repo);
        lint_hidden_overlays(&l, repo);
        EACH (order, repo->providers) {
            strs known = repos_providers(a, repos, order->virtual);
            EACH (name, order->names)
                if (!strs_has(known, *name)) {
                    diag_input(&l.diag, "`%s` does not provide %s", *name, order->virtual);
                    diag_suggest(&l.diag, *name, known, "its providers");
                    report(&l, order->loc);
                }
        }
    }
}
