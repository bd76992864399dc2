/* Reads what a recipe says about the host: `detect`, `hardware` and `fabric`. */
#include "recipe/load.h"

static struct probe load_probe(struct reader *r, const struct yaml *map, const char *keys)
{
    struct probe probe = {0};
    const struct yaml *value;
    if (!map)
        return probe;
    probe.loc = map->loc;
    read_keys(r, map, keys);
    enum { RUN, FILE_TEXT, FILE_NAME } kind = read_one_of(r, map, "run file name", &value);
    if (kind == RUN)
        probe.argv = read_texts(r, value);
    else if (kind == FILE_TEXT)
        probe.file = read_text(r, value);
    else
        probe.name = read_text(r, value);
    if (kind == RUN && !probe.argv.n)
        read_fail(r, map, "`run` needs a command");
    probe.match = str_or(load_pattern(r, read_key(map, "match")), "^");
    return probe;
}

static void load_by_language(struct reader *r, const struct yaml *map, strs *out)
{
    strs languages = str_split(r->arena, LANGUAGE_NAMES, " ");
    read_keys(r, map, LANGUAGE_NAMES);
    for (size_t i = 0; i < languages.n; i++)
        out[i] = read_texts(r, read_key(map, languages.at[i]));
}

static strs load_flags(struct reader *r, const struct yaml *list)
{
    strs flags = read_texts(r, list);
    EACH (flag, flags) {
        const char *first = strstr(*flag, "${");
        if (first && (!str_starts(first, CPU_NAME) || strstr(first + 1, "${")))
            read_fail(r, list, "a target's flag may hold `" CPU_NAME "` once, and no other name");
    }
    return flags;
}

static struct target_rule load_target_rule(struct reader *r, const struct yaml *map)
{
    read_keys(r, map, "target flags fortran");
    struct target_rule rule = {.targets = read_texts(r, read_key(map, "target"))};
    const struct yaml *fortran = read_key(map, "fortran");
    rule.flags[LANG_C] = rule.flags[LANG_CXX] = load_flags(r, read_needed(r, map, "flags"));
    rule.flags[LANG_FORTRAN] = fortran ? load_flags(r, fortran) : rule.flags[LANG_C];
    return rule;
}

static void load_compiler(struct reader *r, struct detect *detect, const struct yaml *map)
{
    load_by_language(r, read_key(map, "compilers"), detect->compilers);
    load_by_language(r, read_key(map, "runtime"), detect->runtime);
    detect->variables = read_texts(r, read_key(map, "variables"));
    detect->native = load_probe(r, read_key(map, "native"), "run match");
    detect->target_test = read_texts(r, read_key(map, "target_test"));
    yaml_nodes targets = read_list(r, read_key(map, "targets"));
    EACH (rule, targets)
        PUSH(r->arena, detect->targets, load_target_rule(r, *rule));
}

void load_detect(struct reader *r, struct recipe *recipe, const struct yaml *map)
{
    struct detect *detect = &recipe->detect;
    if (!map)
        return;
    read_keys(
        r, map,
        "programs companions libraries prefixes files version unless variants compilers runtime variables native targets "
        "target_test run_time_files real_program");
    detect->given = true;
    detect->programs = read_texts(r, read_key(map, "programs"));
    detect->companions = read_texts(r, read_key(map, "companions"));
    detect->libraries = read_texts(r, read_key(map, "libraries"));
    detect->prefixes = read_texts(r, read_key(map, "prefixes"));
    detect->files = read_texts(r, read_key(map, "files"));
    detect->run_time_files = load_templates(r, recipe, read_key(map, "run_time_files"));
    if (!detect->programs.n && !(detect->prefixes.n && detect->files.n))
        read_fail(r, map, "`detect` needs `programs`, or `prefixes` and `files`");
    detect->version = load_probe(r, read_needed(r, map, "version"), "run file name match");
    detect->real_program = load_probe(r, read_key(map, "real_program"), "run match");

    yaml_nodes others = read_list(r, read_key(map, "unless"));
    EACH (node, others)
        PUSH(r->arena, detect->unless, load_probe(r, *node, "run file name match"));
    yaml_nodes variants = read_list(r, read_key(map, "variants"));
    EACH (node, variants) {
        struct probe probe = load_probe(r, *node, "spec run file name match");
        probe.spec = load_spec(r, read_needed(r, *node, "spec"));
        PUSH(r->arena, detect->variants, probe);
    }
    load_compiler(r, detect, map);
}

void load_hardware(struct reader *r, struct recipe *recipe, const struct yaml *list)
{
    yaml_nodes nodes = read_list(r, list);
    EACH (node, nodes) {
        read_keys(r, *node, "device sysfs spec");
        PUSH(r->arena, recipe->hardware,
             {read_text(r, read_needed(r, *node, "device")),
              read_text(r, read_needed(r, *node, "sysfs")),
              load_spec(r, read_needed(r, *node, "spec")), (*node)->loc});
    }
}

void load_fabric(struct reader *r, struct recipe *recipe, const struct yaml *map)
{
    read_keys(r, map, "needs settings");
    items settings = load_items(r, read_key(map, "settings"), "variable key files ways");
    recipe->fabric.needs = load_cond(r, (cond){0}, read_key(map, "needs"), NULL);
    recipe->fabric.loc = map ? map->loc : NO_LOC;
    EACH (item, settings) {
        const char *variable = read_text(r, read_needed(r, item->node, "variable"));
        PUSH(r->arena, recipe->fabric.settings,
             {variable, str_or(read_text(r, read_key(item->node, "key")), variable),
              load_templates(r, recipe, read_key(item->node, "files")),
              read_texts(r, read_needed(r, item->node, "ways")), item->when, item->node->loc});
    }
}
