/* Questions about a loaded recipe. */
#include "recipe/recipe.h"

#include "util/fs.h"

const char *recipe_path(struct arena *a, const char *repo, const char *name)
{
    return str_fmt(a, "%s/%s/" RECIPE_FILE, repo, name);
}

const struct variant *recipe_variant(const struct recipe *recipe, const char *name)
{
    EACH (variant, recipe->variants)
        if (str_eq(variant->name, name))
            return variant;
    return NULL;
}

strs recipe_variant_names(struct arena *a, const struct recipe *recipe)
{
    strs names = {0};
    EACH (variant, recipe->variants)
        PUSH(a, names, variant->name);
    return names;
}

const struct release *recipe_release(const struct recipe *recipe, const char *version)
{
    EACH (release, recipe->releases)
        if (str_eq(release->version.text, version))
            return release;
    return NULL;
}

strs recipe_versions(struct arena *a, const struct recipe *recipe)
{
    strs versions = {0};
    for (size_t i = recipe->releases.n; i-- > 0;)
        PUSH(a, versions, recipe->releases.at[i].version.text);
    return versions;
}

bool recipe_is_subject(const struct recipe *recipe, const struct term *term)
{
    return term->name ? str_eq(term->name, recipe->name) : !term->caret;
}

bool recipe_cond_allows(const struct recipe *recipe, cond when, struct version version)
{
    EACH (way, when) {
        bool fits = true;
        EACH (term, way->all.terms)
            fits &= !recipe_is_subject(recipe, term) || versions_contain(term->versions, version);
        if (fits)
            return true;
    }
    return !when.n;
}

const char *recipe_system_advice(struct arena *a, const struct recipe *recipe)
{
    strs ways = {0};
    if (recipe->debian_packages)
        PUSH(a, ways, str_fmt(a, "`apt-get install %s` (Debian)", recipe->debian_packages));
    if (recipe->rhel_packages)
        PUSH(a, ways, str_fmt(a, "`dnf install %s` (RHEL)", recipe->rhel_packages));
    return ways.n ? strs_join(a, ways, " or ") : NULL;
}

bool recipe_is_builtin_key(const char *key)
{
    return str_eq(key, "target") || str_eq(key, "os") || str_eq(key, "platform") ||
           str_starts(key, HOST_KEY) || spec_is_flag_key(key);
}

static const char *way_text(struct arena *a, const struct way *way, const char *subject)
{
    strs parts = {0};
    bool named = !subject;
    EACH (each, way->all.terms) {
        struct term term = *each;
        if (!named && !term.name && !term.caret)
            term.name = subject;
        else if (!named)
            PUSH(a, parts, subject);
        named = true;
        PUSH(a, parts, term_text(a, &term));
    }
    if (!named)
        PUSH(a, parts, subject);
    EACH (spec, way->none)
        PUSH(a, parts, str_fmt(a, "(unless %s)", spec_text(a, spec)));
    return strs_join(a, parts, " ");
}

const char *cond_text(struct arena *a, cond when, const char *subject)
{
    strs ways = {0};
    EACH (way, when)
        PUSH(a, ways, way_text(a, way, subject));
    return when.n ? strs_join(a, ways, " or ") : str_or(subject, "");
}

struct walk {
    term_visitor *term;
    way_visitor *way;
    void *context;
};

static void walk_spec(struct walk w, const struct spec *spec, struct loc loc)
{
    EACH (term, spec->terms)
        if (w.term)
            w.term(w.context, term, loc);
}

static void walk_cond(struct walk w, cond when, struct loc loc)
{
    EACH (way, when) {
        if (w.way)
            w.way(w.context, way, loc);
        walk_spec(w, &way->all, loc);
        EACH (spec, way->none)
            walk_spec(w, spec, loc);
    }
}

#define WALK_CONDS(w, list)                                                                        \
    EACH (item, list)                                                                              \
    walk_cond((w), item->when, item->loc)

static void walk_depends(struct walk w, dependencies depends)
{
    WALK_CONDS(w, depends);
    EACH (dep, depends)
        if (!dep->implied)
            walk_spec(w, &dep->spec, dep->loc);
}

static void walk_rules(struct walk w, rules list)
{
    WALK_CONDS(w, list);
    EACH (rule, list)
        EACH (spec, rule->specs)
            walk_spec(w, spec, rule->loc);
}

static void walk_args(struct walk w, args list)
{
    WALK_CONDS(w, list);
    EACH (arg, list)
        walk_cond(w, arg->on, arg->loc);
}

static void walk_build(struct walk w, const struct build *build)
{
    walk_args(w, build->args);
    walk_args(w, build->make_args);
    WALK_CONDS(w, build->env);
    walk_cond(w, build->network_when, build->network_loc);
    for (size_t phase = 0; phase < PHASE_COUNT; phase++) {
        WALK_CONDS(w, build->before[phase]);
        WALK_CONDS(w, build->instead[phase]);
        WALK_CONDS(w, build->after[phase]);
    }
}

static void walk_recipe(struct walk w, const struct recipe *recipe)
{
    WALK_CONDS(w, recipe->languages);
    EACH (release, recipe->releases)
        EACH (archive, release->archives) {
            walk_depends(w, archive->depends);
            WALK_CONDS(w, archive->resources);
            WALK_CONDS(w, archive->patches);
            WALK_CONDS(w, archive->prepare);
        }
    EACH (variant, recipe->variants)
        WALK_CONDS(w, variant->defs);
    EACH (alias, recipe->aliases)
        walk_spec(w, &alias->means, alias->loc);
    walk_depends(w, recipe->depends);
    walk_rules(w, recipe->provides);
    walk_rules(w, recipe->conflicts);
    walk_rules(w, recipe->requirements);
    WALK_CONDS(w, recipe->resources);
    WALK_CONDS(w, recipe->patches);
    WALK_CONDS(w, recipe->advisories);
    walk_build(w, &recipe->build);
    WALK_CONDS(w, recipe->checks);
    WALK_CONDS(w, recipe->tests);
    EACH (test, recipe->tests)
        EACH (spec, test->helpers)
            walk_spec(w, spec, test->loc);
    WALK_CONDS(w, recipe->run_env);
    WALK_CONDS(w, recipe->dependent_env);
    EACH (hardware, recipe->hardware)
        walk_spec(w, &hardware->spec, hardware->loc);
    walk_cond(w, recipe->fabric.needs, recipe->fabric.loc);
    WALK_CONDS(w, recipe->fabric.settings);
    EACH (probe, recipe->detect.variants)
        walk_spec(w, &probe->spec, probe->loc);
}

void recipe_each_term(const struct recipe *recipe, term_visitor *visit, void *context)
{
    walk_recipe((struct walk){.term = visit, .context = context}, recipe);
}

void recipe_each_way(const struct recipe *recipe, way_visitor *visit, void *context)
{
    walk_recipe((struct walk){.way = visit, .context = context}, recipe);
}

static void add_files(struct arena *a, const struct recipe *recipe, patches patch_list,
                      steps step_list, strs *paths)
{
    EACH (patch, patch_list)
        strs_add_once(a, paths, recipe_file_path(a, recipe, patch->file, patch->loc));
    EACH (step, step_list)
        if (step->kind == STEP_SCRIPT)
            strs_add_once(a, paths, recipe_file_path(a, recipe, step->text, step->loc));
}

strs recipe_files(struct arena *a, const struct recipe *recipe, const struct archive *archive)
{
    strs paths = {0};
    EACH (dir, recipe->dirs) {
        PUSH(a, paths, path_join(a, *dir, RECIPE_FILE));
        if (fs_exists(path_join(a, *dir, SPELLINGS_FILE)))
            PUSH(a, paths, path_join(a, *dir, SPELLINGS_FILE));
    }
    add_files(a, recipe, recipe->patches, (steps){0}, &paths);
    if (archive)
        add_files(a, recipe, archive->patches, archive->prepare, &paths);
    for (size_t phase = 0; phase < PHASE_COUNT; phase++) {
        add_files(a, recipe, (patches){0}, recipe->build.before[phase], &paths);
        add_files(a, recipe, (patches){0}, recipe->build.instead[phase], &paths);
        add_files(a, recipe, (patches){0}, recipe->build.after[phase], &paths);
    }
    return paths;
}

const char *recipe_file_path(struct arena *a, const struct recipe *recipe, const char *name,
                             struct loc loc)
{
    return path_join(a, loc.file ? path_dir(a, loc.file) : recipe->dir, name);
}
