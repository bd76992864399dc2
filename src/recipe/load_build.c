/* Reads the sections that say how to build a package, and how to tell that it worked. */
#include "recipe/load.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>

enum { MOST_MINUTES = 10000 };

/* A file in the recipe's own folder, where it counts in the hash and is kept with the install. */
static const char *load_file_name(struct reader *r, const struct yaml *node)
{
    const char *name = str_or(read_text(r, node), "");
    if (*name == '/' || strs_has(str_split(r->arena, name, "/"), ".."))
        read_fail(r, node, "`%s` must be in the recipe's folder", name);
    return name;
}

patches load_patches(struct reader *r, const struct yaml *list)
{
    patches result = {0};
    items found = load_items(r, list, "file strip fixes");
    EACH (item, found) {
        const struct yaml *strip = read_key(item->node, "strip");
        read_choice(r, strip, "0 1 2 3 4 5 6 7 8 9");
        PUSH(r->arena, result,
             {load_file_name(r, load_shorthand(r, item, "file")), str_or(read_text(r, strip), "1"),
              read_texts(r, read_key(item->node, "fixes")), item->when, item->node->loc});
    }
    return result;
}

/* Shell text is taken as it is; a list is an argv, with substitutions. */
static void load_command(struct reader *r, const struct recipe *recipe, const struct yaml *node,
                         const char **text, strs *argv)
{
    if (node && node->kind == YAML_LIST)
        *argv = load_templates(r, recipe, node);
    else
        *text = read_text(r, node);
    if (!argv->n && !*text)
        read_fail(r, node, "`run` needs a command");
}

static struct step load_step(struct reader *r, const struct recipe *recipe, const struct item *item)
{
    static const char *const keys[] = {[STEP_RUN] = "run",
                                       [STEP_SCRIPT] = "script",
                                       [STEP_EDIT] = "edit match replace optional",
                                       [STEP_REMOVE] = "remove",
                                       [STEP_COPY] = "copy to optional",
                                       [STEP_MOVE] = "move to optional",
                                       [STEP_MKDIR] = "mkdir"};
    const struct yaml *map = item->node, *value = map;
    struct step step = {.when = item->when, .loc = map->loc};
    if (map->kind == YAML_MAP) {
        step.kind = read_one_of(r, map, STEP_NAMES, &value);
        read_keys(r, map, str_fmt(r->arena, "%s when unless", keys[step.kind]));
    }
    if (step.kind == STEP_RUN)
        load_command(r, recipe, value, &step.text, &step.argv);
    else if (step.kind == STEP_SCRIPT)
        step.text = load_file_name(r, value);
    else
        step.text = load_template(r, recipe, value);
    if (step.kind != STEP_RUN && !*str_or(step.text, ""))
        read_fail(r, value, "this step needs a path");
    if (step.kind == STEP_EDIT) {
        load_pattern(r, read_needed(r, map, "match"));
        step.match = load_template(r, recipe, read_key(map, "match"));
        step.replace = load_template(r, recipe, read_needed(r, map, "replace"));
    }
    if (step.kind == STEP_COPY || step.kind == STEP_MOVE)
        step.to = load_template(r, recipe, read_needed(r, map, "to"));
    step.optional = read_bool(r, read_key(map, "optional"), false);
    return step;
}

steps load_steps(struct reader *r, const struct recipe *recipe, const struct yaml *list)
{
    steps result = {0};
    items found = load_items(r, list, STEP_NAMES " to match replace optional");
    EACH (item, found)
        PUSH(r->arena, result, load_step(r, recipe, item));
    return result;
}

static bool is_variable_name(const char *name)
{
    for (const char *c = name; *c; c++)
        if (!isalnum((unsigned char)*c) && *c != '_')
            return false;
    return *name && !isdigit((unsigned char)*name);
}

env_changes load_env(struct reader *r, const struct recipe *recipe, const struct yaml *list)
{
    env_changes result = {0};
    items found = load_items(r, list, ENV_ACTION_NAMES " value separator");
    EACH (item, found) {
        const struct yaml *map = item->node, *name;
        struct env_change change = {.when = item->when, .loc = map->loc};
        change.action = read_one_of(r, map, ENV_ACTION_NAMES, &name);
        change.name = str_or(read_text(r, name), "");
        if (!is_variable_name(change.name))
            read_fail(r, name, "`%s` is not the name of an environment variable", change.name);
        change.value = "";
        if (change.action != ENV_UNSET)
            change.value = load_template(r, recipe, read_needed(r, map, "value"));
        change.separator = str_or(read_text(r, read_key(map, "separator")), ":");
        if (strlen(change.separator) != 1)
            read_fail(r, read_key(map, "separator"), "a separator is one character");
        PUSH(r->arena, result, change);
    }
    return result;
}

static unsigned load_seconds(struct reader *r, const struct yaml *node)
{
    enum { USUAL = 600, MOST = 86400 };
    const char *text = read_text(r, node);
    char *end = NULL;
    long seconds = text ? strtol(text, &end, 10) : USUAL;
    if (text && (*end || seconds < 1 || seconds > MOST))
        read_fail(r, node, "`timeout` is a number of seconds, from 1 to %d", MOST);
    return (unsigned)seconds;
}

/* The keys that a test has beyond those of a check. */
static void load_test(struct reader *r, const struct yaml *map, struct check *test)
{
    const struct yaml *packets = read_key(map, "packets");
    test->name = read_text(r, read_needed(r, map, "name"));
    yaml_nodes helpers = read_list(r, read_key(map, "with"));
    EACH (helper, helpers)
        PUSH(r->arena, test->helpers, load_named_spec(r, *helper));
    test->inherit = read_texts(r, read_key(map, "inherit"));
    yaml_nodes measures = read_map(r, read_key(map, "measure"));
    EACH (measure, measures) {
        load_pattern(r, *measure);
        PUSH(r->arena, test->measures, {read_text(r, (*measure)->key), read_text(r, *measure)});
    }
    test->two_nodes = read_choice(r, read_key(map, "nodes"), "1 2") == 1;
    test->packets = packets ? read_number(r, packets, 0, INT_MAX) : test->two_nodes;
    if (packets && !test->two_nodes)
        read_fail(r, packets, "`packets` goes with `nodes: 2`");
}

checks load_checks(struct reader *r, const struct recipe *recipe, const struct yaml *list,
                   bool tests)
{
    checks result = {0};
    items found = load_items(r, list,
                             tests ? "name run expect reject with timeout skip inherit measure "
                                     "nodes packets"
                                   : "file no_file run expect reject timeout skip");
    EACH (item, found) {
        const struct yaml *map = item->node, *value;
        const struct yaml *expect = read_key(map, "expect"), *reject = read_key(map, "reject");
        struct check check = {.when = item->when, .loc = map->loc};
        check.kind = read_one_of(r, map, "file no_file run", &value);
        if (check.kind == CHECK_RUN)
            load_command(r, recipe, value, &check.text, &check.argv);
        else
            check.text = load_template(r, recipe, value);
        if (check.kind == CHECK_NO_FILE)
            read_keys(r, map, "no_file when unless");
        load_pattern(r, expect);
        load_pattern(r, reject);
        check.expect = load_template(r, recipe, expect);
        check.reject = load_template(r, recipe, reject);
        load_pattern(r, read_key(map, "skip"));
        check.skip = read_text(r, read_key(map, "skip"));
        check.timeout = load_seconds(r, read_key(map, "timeout"));
        if (tests)
            load_test(r, map, &check);
        PUSH(r->arena, result, check);
    }
    return result;
}

static struct arg load_arg(struct reader *r, const struct recipe *recipe, const struct item *item)
{
    const struct yaml *map = item->node, *text = map;
    struct arg arg = {.when = item->when, .loc = map->loc};
    if (map->kind == YAML_MAP)
        arg.kind = read_one_of(r, map, "arg with enable define", &text);
    if (map->kind == YAML_MAP && arg.kind == ARG_PLAIN)
        read_keys(r, map, "arg join when unless");
    arg.text = str_or(load_template(r, recipe, text), "");
    arg.value = load_template(r, recipe, read_key(map, "value"));
    arg.join = read_text(r, read_key(map, "join"));
    arg.on = load_cond(r, (cond){0}, read_key(map, "if"), NULL);
    bool needs_variant =
        arg.kind != ARG_PLAIN && !arg.on.n && !(arg.kind == ARG_DEFINE && arg.value);
    if (needs_variant && !recipe_variant(recipe, arg.text) &&
        read_fail(r, text, "%s has no variant `%s` to decide this flag", recipe->name, arg.text)) {
        diag_suggest(r->diag, arg.text, recipe_variant_names(r->arena, recipe), NULL);
        diag_hint(r->diag, "say what decides it, as in if: \"+name\"");
    }
    return arg;
}

static args load_args(struct reader *r, const struct recipe *recipe, const struct yaml *list)
{
    args result = {0};
    items found = load_items(r, list, "arg with enable define value if join");
    EACH (item, found)
        PUSH(r->arena, result, load_arg(r, recipe, item));
    return result;
}

static void load_phases(struct reader *r, struct recipe *recipe, const struct yaml *map)
{
    struct build *build = &recipe->build;
    for (size_t phase = 0; phase < PHASE_COUNT; phase++) {
        const char *name = PHASE_NAMES[phase];
        const char *own = phase == PHASE_BUILD ? "steps" : str_fmt(r->arena, "%s_steps", name);
        build->before[phase] =
            load_steps(r, recipe, read_key(map, str_fmt(r->arena, "before_%s", name)));
        build->instead[phase] = load_steps(r, recipe, read_key(map, own));
        build->after[phase] =
            load_steps(r, recipe, read_key(map, str_fmt(r->arena, "after_%s", name)));
    }
}

static void load_network(struct reader *r, struct build *build, const struct yaml *node)
{
    if (!node)
        return;
    build->network_loc = node->loc;
    if (node->kind == YAML_TEXT) {
        bool failed_before = r->failed;
        build->network = read_bool(r, node, false);
        if (r->failed && !failed_before)
            diag_hint(r->diag, "a condition is written network: {when: \"+name\"}");
        return;
    }
    read_keys(r, node, "when unless");
    build->network_when = load_cond(r, (cond){0}, read_key(node, "when"), read_key(node, "unless"));
    build->network = true;
    if (!build->network_when.n)
        read_fail(r, node, "`network` is true, false, or a map with `when` or `unless`");
}

static unsigned load_shortcuts(struct reader *r, const struct yaml *map)
{
    strs names = str_split(r->arena, SHORTCUT_NAMES, " ");
    unsigned taken = 0;
    read_keys(r, map, SHORTCUT_NAMES);
    for (unsigned i = 0; i < names.n; i++)
        if (read_bool(r, read_key(map, names.at[i]), USUAL_SHORTCUTS & (1U << i)))
            taken |= 1U << i;
    return taken;
}

/* What every package of an interpreter's would otherwise have to say. */
static void load_implied(struct reader *r, struct recipe *recipe, const struct yaml *map)
{
    struct arena *a = r->arena;
    const struct build_system *system = &BUILD_SYSTEMS[recipe->build.system];
    const struct yaml *imports = read_key(map, "imports");
    if (imports && !system->import_check)
        read_fail(r, imports, "`imports` goes with `system: python`");
    if (r->failed || !system->search_variable)
        return;
    struct loc loc = read_key(map, "system")->loc;
    PUSH(a, recipe->run_env,
         {.action = ENV_PREPEND,
          .name = system->search_variable,
          .value = system->search_folder,
          .separator = ":",
          .loc = loc});
    strs modules = load_templates(r, recipe, imports);
    if (!system->import_check || (imports && !modules.n))
        return;
    struct check check = {.kind = CHECK_RUN,
                          .argv = strs_from(a, system->import_check),
                          .timeout = load_seconds(r, NULL),
                          .loc = imports ? imports->loc : loc};
    strs_extend(a, &check.argv, modules);
    PUSH(a, recipe->checks, check);
}

void load_build(struct reader *r, struct recipe *recipe, const struct yaml *map)
{
    struct build *build = &recipe->build;
    if (!map)
        return;
    read_keys(
        r, map,
        "system args make_args env dir bootstrap parallel out_of_tree network shortcuts minutes "
        "bind imports steps bootstrap_steps configure_steps test_steps install_steps "
        "before_bootstrap before_configure before_build before_test before_install "
        "after_bootstrap after_configure after_build after_test after_install");
    const struct yaml *name = read_needed(r, map, "system");
    if (name && str_eq(name->text, UNKNOWN_SYSTEM) &&
        read_fail(r, name, "this draft does not yet say how %s is built", recipe->name))
        diag_hint(r->diag,
                  "write one of %s in its place; `script` runs the `steps` that you give it, which "
                  "have to build the source and copy the result to $PREFIX",
                  strs_phrase(r->arena, str_split(r->arena, build_system_names(r->arena), " "),
                              "or", UINT_MAX));
    build->system = 1 + read_choice(r, name, build_system_names(r->arena));
    const struct build_system *system = &BUILD_SYSTEMS[build->system];
    if (build_system_is_bare(system))
        read_needed(r, map, "steps");
    build->dir = load_template(r, recipe, read_key(map, "dir"));
    build->dir_loc = build->dir ? read_key(map, "dir")->loc : map->loc;
    build->bootstrap = read_bool(r, read_key(map, "bootstrap"), false);
    build->serial = !read_bool(r, read_key(map, "parallel"), true);
    build->out_of_tree = read_bool(r, read_key(map, "out_of_tree"), system->out_of_tree);
    build->unbound = !read_bool(r, read_key(map, "bind"), true);
    build->args = load_args(r, recipe, read_key(map, "args"));
    build->make_args = load_args(r, recipe, read_key(map, "make_args"));
    build->env = load_env(r, recipe, read_key(map, "env"));
    build->shortcuts = load_shortcuts(r, read_key(map, "shortcuts"));
    build->minutes = read_number(r, read_key(map, "minutes"), 1, MOST_MINUTES);
    load_network(r, build, read_key(map, "network"));
    load_phases(r, recipe, map);
    load_implied(r, recipe, map);
}
