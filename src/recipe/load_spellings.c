/* Reads what other package managers call a package and its variants. */
#include "recipe/load.h"

static struct spec load_meaning(struct reader *r, const struct yaml *node)
{
    struct spec means = load_spec(r, node);
    EACH (term, means.terms)
        if (!term->caret && (term->name || term->hash || term_names_compiler(term)))
            read_fail(r, node,
                      "an alias means variants, versions or `^` dependencies, with no name");
    return means;
}

static void load_aliases(struct reader *r, struct recipe *recipe, const struct yaml *list)
{
    yaml_nodes nodes = read_list(r, list);
    EACH (map, nodes) {
        const struct yaml *value;
        read_keys(r, *map, "spec means replaces message export");
        struct alias alias = {.has_equal = read_one_of(r, *map, "means message", &value) == 0,
                              .loc = (*map)->loc};
        if (alias.has_equal)
            alias.means = load_meaning(r, value);
        else
            alias.message = read_prose(r, value);
        alias.replaces = read_texts(r, read_key(*map, "replaces"));
        if (alias.replaces.n && !alias.has_equal)
            read_fail(r, *map, "`replaces` goes with `means`, and not with `message`");
        bool is_exported = read_bool(r, read_key(*map, "export"), true) && alias.has_equal;
        yaml_nodes spellings = read_list(r, read_needed(r, *map, "spec"));
        EACH (node, spellings) {
            struct spec spec = load_spec(r, *node);
            const struct term *term = spec.terms.at;
            if (spec.terms.n != 1 || term->name || term_split(r->arena, term).terms.n != 2 ||
                term->settings.n != 1 || term->settings.at->values.n > 1) {
                read_fail(r, *node, "an alias is one `+name`, `~name` or `key=value`");
                return;
            }
            alias.setting = term->settings.at[0];
            alias.is_exported = is_exported && !str_eq(alias.setting.text, "*");
            if (load_check_count(r, *node, recipe->aliases.n + 1, "aliases"))
                PUSH(r->arena, recipe->aliases, alias);
        }
    }
}

static const char *load_name(struct reader *r, const struct yaml *node)
{
    const char *name = read_text(r, node);
    if (name && !spec_is_name(name))
        read_fail(r, node, "a package's name is made of letters, digits, `_` and `-`");
    return name;
}

static void load_spack(struct reader *r, struct recipe *recipe, const struct yaml *map)
{
    yaml_nodes lacks = read_list(r, read_key(map, "lacks")),
               provides = read_list(r, read_key(map, "provides"));
    read_keys(r, map, "name lacks provides known");
    recipe->spack.name = load_name(r, read_key(map, "name"));
    recipe->spack.is_unknown = !read_bool(r, read_key(map, "known"), true);
    EACH (node, lacks) {
        const char *name = str_or(read_text(r, *node), "");
        if (!recipe_variant(recipe, name) && read_fail(r, *node, "there is no variant `%s`", name))
            diag_suggest(r->diag, name, recipe_variant_names(r->arena, recipe), "variants");
        PUSH(r->arena, recipe->spack.lacks, name);
    }
    EACH (node, provides)
        PUSH(r->arena, recipe->spack.provides, str_or(load_name(r, *node), ""));
}

void load_spellings(struct reader *r, struct recipe *recipe, const struct yaml *doc)
{
    const struct yaml *easybuild = read_key(doc, "easybuild");
    load_aliases(r, recipe, read_key(doc, "aliases"));
    load_spack(r, recipe, read_key(doc, "spack"));
    read_keys(r, easybuild, "name");
    recipe->easybuild_name = load_name(r, read_key(easybuild, "name"));
    recipe->other_names = read_texts(r, read_key(doc, "other_names"));
    strs_extend(r->arena, &recipe->other_names, recipe->spack.provides);
    if (recipe->spack.name)
        PUSH(r->arena, recipe->other_names, recipe->spack.name);
}
