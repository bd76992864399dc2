#include "cli/output.h"
#include "cli/session.h"
#include "recipe/lint.h"

static json_t *finding_to_json(const struct diag *finding)
{
    json_t *object = json_object();
    json_put(object, "file", finding->loc.file);
    json_object_set_new(object, "line", json_integer(finding->loc.line));
    json_object_set_new(object, "column", json_integer(finding->loc.column));
    json_put(object, "message", finding->message);
    json_object_set_new(object, "hints", json_texts(finding->hints));
    return object;
}

static bool run(struct session *s)
{
    struct arena *a = s->arena;
    lint_problems found = {0};
    bool changed;
    if (!repos_refresh(&s->repos, &changed, s->diag))
        return false;
    strs names = s->call.words.n ? s->call.words : repos_names(a, &s->repos);
    strs declared = {0};
    EACH (package, s->config.packages)
        if (package->externals.n)
            PUSH(a, declared, package->name);
    EACH (name, names)
        lint_recipe(a, &s->repos, *name, declared, &found);
    if (!s->call.words.n)
        lint_repos(a, &s->repos, &found);
    if (given(s, OPT_JSON)) {
        json_t *list = json_array();
        EACH (finding, found)
            json_array_append_new(list, finding_to_json(finding));
        print_json(a, json_pack("{s:i, s:o}", "recipes", (int)names.n, "problems", list));
    } else {
        EACH (finding, found)
            print_diag(finding, NULL);
    }
    print_status(a, "Checked", "%zu recipe%s: %zu problem%s", names.n, plural(names.n), found.n,
                 plural(found.n));
    s->diag->kind = DIAG_INPUT;
    return !found.n;
}

const struct command CMD_LINT = {
    .name = "lint",
    .arguments = "[NAME...]",
    .summary = "Check recipes for mistakes",
    .details =
        "It finds unknown keys, packages, variants, values and substitutions, versions that "
        "never match, missing checksums, missing files, and fixes that name no advisory. With no name it checks every recipe.",
    .examples = "lint\nlint ucx",
    .options = OPT(JSON),
    .needs = NEEDS_RECIPES,
    .run = run,
};
