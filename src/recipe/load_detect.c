/* Reads what a recipe says about the host: `detect` and `hardware`. */
#include "recipe/load.h"

static struct probe load_probe(struct reader *r, const struct yaml *map, const char *keys)
{
    struct probe probe = {0};
    const struct yaml *value;
    if (!map)
        return probe;
    read_keys(r, map, keys);
    unsigned kind = read_one_of(r, map, "run file name", &value);
    if (kind == 0)
        probe.argv = read_texts(r, value);
    else
        *(kind == 1 ? &probe.file : &probe.name) = read_text(r, value);
    if (kind == 0 && !probe.argv.n)
        read_fail(r, map, "`run` needs a command");
    probe.match = str_or(load_pattern(r, read_key(map, "match")), "^");
    return probe;
}

void load_detect(struct reader *r, struct detect *detect, const struct yaml *map)
{
    if (!map)
        return;
    read_keys(r, map, "programs prefixes files version variants compilers native");
    detect->given = true;
    detect->programs = read_texts(r, read_key(map, "programs"));
    detect->prefixes = read_texts(r, read_key(map, "prefixes"));
    detect->files = read_texts(r, read_key(map, "files"));
    if (!detect->programs.n && !(detect->prefixes.n && detect->files.n))
        read_fail(r, map, "`detect` needs `programs`, or `prefixes` and `files`");
    detect->version = load_probe(r, read_needed(r, map, "version"), "run file name match");
    detect->native = load_probe(r, read_key(map, "native"), "run match");

    yaml_nodes variants = read_list(r, read_key(map, "variants"));
    EACH (node, variants) {
        struct probe probe = load_probe(r, *node, "spec run file name match");
        probe.spec = load_spec(r, read_needed(r, *node, "spec"));
        PUSH(r->arena, detect->variants, probe);
    }

    const struct yaml *compilers = read_key(map, "compilers");
    strs languages = str_split(r->arena, LANGUAGE_NAMES, " ");
    read_keys(r, compilers, LANGUAGE_NAMES);
    for (size_t i = 0; i < languages.n; i++)
        detect->compilers[i] = read_texts(r, read_key(compilers, languages.at[i]));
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
