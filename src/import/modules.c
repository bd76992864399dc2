/* Finds the folder of an external for which Spack would load modules. */
#include "import/importer.h"

#include "host/detect.h"
#include "util/fs.h"
#include "util/pattern.h"
#include "util/proc.h"

#include <stdlib.h>

/* Module systems speak only shell. The program is $0, and the modules are the arguments. */
#define LOAD "code=$(\"$0\" sh load \"$@\" 2>/dev/null) && eval \"$code\" >/dev/null 2>&1 && env"

/* The environment with the modules loaded. It is empty if they cannot be. */
static strs load(struct importer *im, const struct yaml *modules)
{
    enum { PATIENCE_SECONDS = 60 };
    struct arena *a = im->arena;
    const char *program = str_or(getenv("LMOD_CMD"), getenv("MODULES_CMD"));
    yaml_nodes names = items_of(im, modules);
    if (!program || !names.n)
        return (strs){0};
    struct proc p = {.argv = STRS(a, "/bin/sh", "-c", LOAD, program), .timeout = PATIENCE_SECONDS};
    EACH (name, names) {
        if (!pattern_find(a, "^[A-Za-z0-9_][A-Za-z0-9_./+@-]*$", str_or((*name)->text, "")) ||
            strchr((*name)->text, '\n'))
            return (strs){0};
        PUSH(a, p.argv, (*name)->text);
    }
    return proc_run(a, &p, &(struct diag){.arena = a}) ? str_split(a, p.output, "\n") : (strs){0};
}

/* One may have more parts than the other, as 2021.13.1 has beside 2021.13. */
static bool is_same_release(struct arena *a, const char *x, const char *y)
{
    return str_starts(str_fmt(a, "%s.", x), str_fmt(a, "%s.", y)) ||
           str_starts(str_fmt(a, "%s.", y), str_fmt(a, "%s.", x));
}

static const char *detected(struct importer *im, const struct recipe *recipe, const char *version,
                            strs path, const strs *env)
{
    found_copies all = recipe ? detect_all(&im->host->memo, recipe, path, env) : (found_copies){0};
    EACH (found, all)
        if (is_same_release(im->arena, found->version.text, version))
            return found->prefix;
    return NULL;
}

/* Above the one `bin` that has the version in its path, or else the only one that is new. A module
 * that was loaded already adds nothing, so a `bin` that is not new has to bear the name too. */
static const char *above_programs(struct importer *im, strs path, const struct term *term,
                                  bool one_module)
{
    strs added = {0}, named = {0};
    EACH (dir, path) {
        bool is_new = !strs_has(im->host->path, *dir);
        if (**dir != '/' || !str_eq(path_base(*dir), "bin"))
            continue;
        if (is_new)
            strs_add_once(im->arena, &added, *dir);
        if (strstr(*dir, term->versions.at->low.text) && (is_new || strstr(*dir, term->name)))
            strs_add_once(im->arena, &named, *dir);
    }
    strs best = named.n || !one_module ? named : added;
    return best.n == 1 ? path_dir(im->arena, best.at[0]) : NULL;
}

const char *prefix_of_modules(struct importer *im, const struct yaml *modules,
                              const struct term *term)
{
    struct arena *a = im->arena;
    const struct recipe *recipe = recipe_of(im, term->name);
    const char *version = term->versions.at->low.text;
    if (says_nothing(modules))
        return NULL;
    strs env = load(im, modules), path = env_path(a, env);
    const char *prefix = env.n ? detected(im, recipe, version, path, &env)
                               : detected(im, recipe, version, im->host->path, NULL);
    prefix = prefix ? prefix : above_programs(im, path, term, modules->items.n < 2);
    if (prefix || !recipe)
        return prefix;
    prefix = detect_usual_folder(a, recipe, version);
    if (prefix)
        leave_value(
            im, modules,
            str_fmt(a, "they lead to no such copy here, so it is taken to be under %s", prefix));
    return prefix;
}
