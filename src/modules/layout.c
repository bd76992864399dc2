#include "modules/layout.h"

#include "graph/apply.h"
#include "graph/match.h"
#include "store/record.h"
#include "util/fs.h"

#define COMPILER_FAMILY "compiler"

const char *levels_dir(struct arena *a, const char *root, const char *system)
{
    return str_fmt(a, "%s/modules/levels/%s", root, system);
}

/* The other levels lie outside the core's folder, or their modules would show in it. */
const char *level_dir(struct arena *a, const char *root, const char *system, const char *level)
{
    return *level ? path_join(a, levels_dir(a, root, system), level)
                  : str_fmt(a, "%s/modules/%s", root, system);
}

static bool fits_any(struct arena *a, const struct node *node, module_rules list)
{
    EACH (rule, list)
        if (node_satisfies(a, node, &rule->spec))
            return true;
    return false;
}

static bool provides(const struct node *node, const char *virtual)
{
    EACH (term, node->provides.terms)
        if (str_eq(term->name, virtual))
            return true;
    return false;
}

/* What the configuration says that a program of the host needs in order to run. */
static env_changes declared_env(const struct layout *layout, const struct node *node)
{
    struct diag ignored = {.arena = layout->arena};
    struct applier ap = applier_for(layout->arena, node, &ignored);
    if (layout->config)
        EACH (external, config_package(layout->config, node->name)->externals)
            if (versions_contain(external->term.versions, node->version) &&
                path_within(node->here->prefix, external->prefix))
                return apply_env(&ap, external->env);
    return (env_changes){0};
}

const struct usage *layout_usage(struct layout *layout, struct place *place)
{
    if (place->usage)
        return place->usage;
    struct arena *a = layout->arena;
    const struct node *node = place->node;
    struct diag d = {.arena = a};
    struct record *record = NEW(a, struct record);
    if (node->here->state == NODE_EXTERNAL) {
        record->usage.summary = str_fmt(a, "The host's %s", node->name);
        record->usage.env = declared_env(layout, node);
        record->usage.is_compiler = place->is_host_compiler;
    } else if (!node->here->recipe || !usage_from_recipe(a, node, &record->usage, &d)) {
        /* The record stands in for a recipe that is gone, or that no longer fits the install. */
        record->usage = (struct usage){0};
        diag_clear(&d);
        if (!record_read(a, node->here->prefix, record, &d))
            place->problem = d.message;
    }
    return place->usage = &record->usage;
}

const char *layout_problem(struct layout *layout, struct place *place)
{
    layout_usage(layout, place);
    return place->problem;
}

strs layout_families(struct layout *layout, struct place *place)
{
    struct arena *a = layout->arena;
    strs families = {0}, virtuals = {0};
    if (place->node->provides.terms.n)
        virtuals = module_settings_families(a, layout->settings);
    if (layout_usage(layout, place)->is_compiler)
        PUSH(a, families, COMPILER_FAMILY);
    EACH (virtual, virtuals)
        if (provides(place->node, *virtual))
            strs_add_once(a, &families, str_replace_chars(a, *virtual, "-.", "_"));
    return families;
}

static const char *compiler_level(struct arena *a, const char *name, struct version version)
{
    return str_fmt(a, "%s-%s", name, version.text);
}

/* A compiler is no node of a graph, so it gets one here. */
static struct place *place_compiler(struct layout *layout, const struct node *compiler)
{
    struct arena *a = layout->arena;
    const char *level = compiler_level(a, compiler->name, compiler->version), *program = NULL;
    struct place *place = map_get(&layout->places, level);
    if (place)
        return place;
    for (size_t i = LANG_COUNT; i-- > 0;)
        program = str_or(compiler->here->programs[i], program);
    const char *prefix = path_dir(a, path_dir(a, str_or(program, "/")));
    const struct node *node =
        node_new(a,
                 (struct node){.name = compiler->name,
                               .version = compiler->version,
                               .toolchain = {compiler},
                               .hash = level},
                 (struct placement){.state = NODE_EXTERNAL, .prefix = prefix});
    place = NEW(a, struct place);
    *place = (struct place){.node = node,
                            .name = str_fmt(a, "%s/%s", node->name, node->version.text),
                            .release = node->version.text,
                            .level = CORE_LEVEL,
                            .opens = level,
                            .has_module = true,
                            .is_host_compiler = true};
    EACH (rule, layout->settings->defaults)
        place->pinned |= rule->spec.terms.n == 1 &&
                         str_eq(rule->spec.terms.at[0].name, node->name) &&
                         versions_contain(rule->spec.terms.at[0].versions, node->version);
    map_put(a, &layout->places, level, place);
    return place;
}

static void put_in_hierarchy(struct layout *layout, struct place *place, bool excluded)
{
    struct arena *a = layout->arena;
    const struct node *node = place->node;
    EACH (edge, node->deps)
        if (!place->provider && (edge->types & DEP_RUNTIME))
            place->provider = layout_place(layout, edge->node)->provider;
    /* A compiler stays in the core whatever built it, so that it never opens its own level. */
    if (place->has_module && layout_usage(layout, place)->is_compiler)
        place->opens = compiler_level(a, node->name, node->version);
    else if (fits_any(a, node, layout->settings->core))
        place->parent = NULL;
    else if (place->provider)
        place->parent = place->provider;
    else if (node->toolchain.compiler)
        place->parent = place_compiler(layout, node->toolchain.compiler);
    if (place->parent)
        place->level = place->parent->opens;
    if (!place->opens && !excluded && provides(node, module_settings_level(layout->settings))) {
        place->opens = str_replace_chars(a, place->name, "/", "-");
        place->provider = place;
        place->has_module = true;
    }
    place->hidden &= !place->opens;
}

struct place *layout_place(struct layout *layout, const struct node *node)
{
    struct arena *a = layout->arena;
    const struct module_settings *settings = layout->settings;
    struct place *place = map_get(&layout->places, node->hash);
    if (place)
        return place;
    bool excluded = fits_any(a, node, settings->exclude);
    strs parts = STRS(a, node->version.text);
    EACH (rule, settings->suffixes)
        if (*rule->suffix && node_satisfies(a, node, &rule->spec))
            strs_add_once(a, &parts, rule->suffix);
    place = NEW(a, struct place);
    *place = (struct place){.node = node,
                            .release = strs_join(a, parts, "-"),
                            .level = CORE_LEVEL,
                            .has_module = !excluded && node->here->state != NODE_EXTERNAL,
                            .pinned = fits_any(a, node, settings->defaults)};
    place->name = str_fmt(a, "%s/%s-%.*s", node->name, place->release, SHORT_HASH, node->hash);
    place->hidden = !node->here->requested && !place->pinned && !settings->show_dependencies;
    map_put(a, &layout->places, node->hash, place);
    if (settings->hierarchical)
        put_in_hierarchy(layout, place, excluded);
    return place;
}

/* A library is found through its RPATH. It needs more only if it reads variables of its own, or
 * comes with a launcher, as an MPI does. */
static bool is_needed(struct layout *layout, const struct edge *edge, struct place *dependency)
{
    return (edge->types & DEP_RUN) || layout->settings->autoload_all ||
           layout_usage(layout, dependency)->env.n || layout_families(layout, dependency).n;
}

places layout_needs(struct layout *layout, struct place *place)
{
    if (place->needs)
        return *place->needs;
    struct arena *a = layout->arena;
    places *needs = NEW(a, places);
    EACH (edge, place->node->deps) {
        if (!(edge->types & DEP_RUNTIME))
            continue;
        struct place *dependency = layout_place(layout, edge->node);
        places found = is_needed(layout, edge, dependency) ? (places){.at = &dependency, .n = 1}
                                                           : layout_needs(layout, dependency);
        EACH (need, found) {
            bool known = false;
            EACH (other, *needs)
                known |= *other == *need;
            if (!known)
                PUSH(a, *needs, *need);
        }
    }
    place->needs = needs;
    return *needs;
}

bool place_sees(const struct place *place, const struct place *other)
{
    while (place && !str_eq(place->level, other->level))
        place = place->parent;
    return place && other->has_module;
}

bool place_is_below(const struct place *place, const struct place *other)
{
    while (place && !str_eq(place->level, other->opens))
        place = place->parent;
    return place;
}
