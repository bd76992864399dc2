/* Installs as Spack's externals. Spack gives its own default to a variant that is left unsaid, so
 * each spec also has every alias of the recipe's that is true of the install. */
#include "export/handoff.h"

#include "graph/match.h"
#include "graph/target.h"
#include "graph/toolchain.h"
#include "util/json.h"

static const char *name_of(const struct handed_out *each)
{
    return str_or(each->recipe->spack.name, each->node->name);
}

/* Of a copy of the host's, only the variants are known: it is not built as the recipe would. */
static bool is_true_of(struct arena *a, const struct alias *alias, const struct node *node)
{
    bool is_known = !node->external;
    EACH (term, alias->means.terms) {
        struct spec below = {.terms = {.at = term, .n = 1}};
        if (term->caret ? !node_satisfies(a, node, &below)
                        : !versions_contain(term->versions, node->version))
            return false;
        for (size_t i = 0; !term->caret && i < term->settings.n; i++) {
            const struct setting *setting = &term->settings.at[i];
            bool is_absent = !choice_find(node->variants, setting->key);
            if (!(is_absent && setting->truth == TRUTH_OFF) && !node_matches_setting(node, setting))
                return false;
            is_known |= !is_absent;
        }
    }
    return is_known;
}

/* Of `+x` and `~x` the first counts. Values add up, and any other takes the place of `none`. */
static void add_alias(struct arena *a, struct term *term, struct setting setting)
{
    struct setting *known = (struct setting *)term_setting(term, setting.key);
    strs values = {0};
    if (!known)
        PUSH(a, term->settings, setting);
    if (!known || known->truth || setting.truth || str_eq(setting.text, "none"))
        return;
    if (!str_eq(known->text, "none"))
        strs_extend(a, &values, known->values);
    strs_add_once(a, &values, setting.text);
    known->values = values;
    known->text = strs_join(a, values, ",");
}

/* The last of a CPU's names is Spack's, but for Amazon's, which Spack has given up. */
static const char *target_of(struct arena *a, const struct node *node)
{
    strs names = target_spellings(a, target_name(a, node->target));
    return names.at[str_starts(names.at[names.n - 1], "graviton") ? 0 : names.n - 1];
}

static const char *spec_of(struct arena *a, const struct handed_out *each)
{
    const struct node *node = each->node;
    struct term own = {0}, others = {0};
    strs words = STRS(a, str_fmt(a, "%s@%s", name_of(each), node->version.text));
    EACH (choice, node->variants)
        if (!strs_has(each->recipe->spack.lacks, choice->name))
            PUSH(a, own.settings, choice_setting(a, choice));
    EACH (alias, each->recipe->aliases)
        if (alias->is_exported && !term_setting(&own, alias->setting.key) &&
            is_true_of(a, alias, node))
            add_alias(a, &others, alias->setting);
    PUSH_ALL(a, own.settings, others.settings);
    EACH (flags, node->flags)
        PUSH(a, own.settings, choice_setting(a, flags));
    EACH (setting, own.settings)
        PUSH(a, words, setting_text(a, setting));
    if (!node->external)
        PUSH(a, words, str_fmt(a, "target=%s", target_of(a, node)));
    return strs_join(a, words, " ");
}

static const char *id_of(struct arena *a, const struct node *node)
{
    return json_quoted(a, str_fmt(a, "%s-%s", node->name, node->hash));
}

/* Spack passes over an external that it has no package for, but not over an edge to one. */
static void write_edges(struct buf *b, const struct node *node, const struct map *by_hash)
{
    struct arena *a = b->arena;
    const char *heading = "      dependencies:\n";
    EACH (edge, node->deps) {
        const struct handed_out *dep = map_get(by_hash, edge->node->hash);
        if (!(edge->types & (DEP_LINK | DEP_RUN)) || dep->recipe->spack.is_unknown)
            continue;
        struct edge plain = {.types = edge->types & (DEP_BUILD | DEP_LINK | DEP_RUN)};
        strs virtuals = {0};
        strs_extend(a, &virtuals, edge->virtuals);
        strs_extend(a, &virtuals, dep->recipe->spack.provides);
        buf_fmt(b, "%s      - {id: %s, deptypes: [%s]", heading, id_of(a, dep->node),
                strs_join(a, edge_type_names(a, &plain), ", "));
        if (virtuals.n)
            buf_fmt(b, ", virtuals: %s", json_quoted(a, strs_join(a, virtuals, ",")));
        buf_add(b, "}\n");
        heading = "";
    }
}

static void write_compilers(struct buf *b, const struct node *node)
{
    strs languages = str_split(b->arena, LANGUAGE_NAMES, " ");
    const char *heading = "      extra_attributes:\n        compilers:\n";
    for (unsigned i = 0; i < LANG_COUNT; i++) {
        const char *program = toolchain_program(b->arena, (struct toolchain){.compiler = node}, i);
        if (!program)
            continue;
        buf_fmt(b, "%s          %s: %s\n", heading, languages.at[i],
                json_quoted(b->arena, program));
        heading = "";
    }
}

static void write_package(struct buf *b, handoff all, const char *name, const struct map *by_hash)
{
    struct arena *a = b->arena;
    buf_fmt(b, "  %s:\n    buildable: false\n    externals:\n", json_quoted(a, name));
    EACH (each, all) {
        if (!str_eq(name_of(each), name))
            continue;
        buf_fmt(b, "    - spec: %s\n      prefix: %s\n      id: %s\n",
                json_quoted(a, spec_of(a, each)), json_quoted(a, each->path), id_of(a, each->node));
        write_edges(b, each->node, by_hash);
        write_compilers(b, each->node);
    }
}

const char *handoff_to_spack(struct arena *a, handoff all)
{
    struct buf b = {.arena = a};
    struct map by_hash = {0};
    strs names = {0}, virtuals = {0};
    EACH (each, all) {
        map_put(a, &by_hash, each->node->hash, each);
        strs_add_once(a, &names, name_of(each));
        EACH (term, each->node->provides.terms)
            if (!each->recipe->spack.is_unknown)
                strs_add_once(a, &virtuals, term->name);
    }
    strs_sort(names);
    buf_add(&b, "# Written by `hpcpkg export --spack`.\npackages:\n");
    EACH (name, names)
        write_package(&b, all, *name, &by_hash);
    /* Spack could otherwise build another provider in the place of ours. */
    EACH (name, virtuals)
        if (!strs_has(names, *name))
            buf_fmt(&b, "  %s:\n    buildable: false\n", json_quoted(a, *name));
    return buf_text(&b);
}
