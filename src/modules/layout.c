#include "modules/layout.h"

#include "graph/match.h"
#include "graph/target.h"
#include "modules/host_env.h"
#include "modules/settings.h"
#include "store/paths.h"
#include "store/profiles.h"
#include "store/record.h"
#include "util/fs.h"

#define COMPILER_FAMILY "compiler"

const char *tree_dir(struct arena *a, const char *root, const char *stack)
{
    return stack ? path_join(a, root_path(a, root, ROOT_STACK_MODULES), stack)
                 : root_path(a, root, ROOT_MODULES);
}

const char *layout_tree(struct arena *a, const struct layout *layout)
{
    return tree_dir(a, layout->root, layout->stack ? layout->stack->owner.name : NULL);
}

const char *levels_dir(struct arena *a, const char *tree, const char *system)
{
    return str_fmt(a, "%s/levels/%s", tree, system);
}

/* The other levels lie outside the core's folder, or their modules would show in it. */
const char *level_dir(struct arena *a, const char *tree, const char *system, const char *level)
{
    return *level ? path_join(a, levels_dir(a, tree, system), level) : path_join(a, tree, system);
}

const char *module_name_hash(const char *name)
{
    const char *dash = strrchr(name, '-');
    bool found =
        dash && strlen(dash + 1) == SHORT_HASH && strspn(dash + 1, HASH_DIGITS) == SHORT_HASH;
    return found ? dash + 1 : NULL;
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

bool layout_pins_old(struct layout *layout, const struct node *old, const struct node *successor)
{
    return layout_entry(layout, old)->pinned && !layout_entry(layout, successor)->pinned;
}

bool layout_takes_host_copy(struct layout *layout, const struct node *node)
{
    const struct module_settings *settings = layout->settings;
    if (!node->external || !node->provides.terms.n)
        return false;
    strs families = module_settings_families(layout->arena, settings);
    EACH (family, families)
        if (provides(node, *family))
            return true;
    return provides(node, module_settings_level(settings));
}

static const struct node *with_recipe(struct remake *r, const struct node *node,
                                      const struct node *was)
{
    const struct layout *layout = r->context;
    struct repos *own = map_get(&layout->repos_by_hash, was->hash),
                 *repos = own ? own : layout->repos;
    if (!repos)
        return node;
    struct node *copy = node_copy(r->arena, node);
    copy->today.recipe = repos_find_or_null(repos, node->name);
    return copy;
}

const struct usage *layout_usage(struct layout *layout, struct module_entry *entry)
{
    if (entry->usage)
        return entry->usage;
    struct arena *a = layout->arena;
    layout->with_recipes = (struct remake){
        .arena = a, .edit = with_recipe, .context = layout, .made = layout->with_recipes.made};
    const struct node *node = remake_node(&layout->with_recipes, entry->node);
    struct diag d = {.arena = a};
    struct record *record = NEW(a, struct record);
    if (node->install.state == NODE_EXTERNAL) {
        record->usage.summary = str_fmt(a, "The host's %s", node->name);
        record->usage.env = usage_of_host_copy(a, node, host_env_of(layout, entry));
        record->usage.no_openhpc_variables =
            !node->external || !entry->has_module ||
            (node->today.recipe && node->today.recipe->no_openhpc_variables);
        record->usage.is_compiler = entry->is_host_compiler;
    } else if (!node->today.recipe || !usage_from_recipe(a, node, &record->usage, &d)) {
        /* The record stands in for a recipe that is gone, or that no longer fits the install. */
        record->usage = (struct usage){0};
        diag_clear(&d);
        if (!record_read(a, node->install.prefix, record, &d))
            entry->problem = d.message;
    }
    return entry->usage = &record->usage;
}

const char *layout_problem(struct layout *layout, struct module_entry *entry)
{
    layout_usage(layout, entry);
    return entry->problem;
}

strs layout_families(struct layout *layout, struct module_entry *entry)
{
    struct arena *a = layout->arena;
    strs families = {0}, virtuals = {0};
    if (entry->node->provides.terms.n)
        virtuals = module_settings_families(a, layout->settings);
    if (layout_usage(layout, entry)->is_compiler)
        PUSH(a, families, COMPILER_FAMILY);
    EACH (virtual, virtuals)
        if (provides(entry->node, *virtual))
            strs_add_once(a, &families, str_replace_chars(a, *virtual, "-.", "_"));
    return families;
}

bool entry_fits(struct arena *a, const struct module_entry *entry, const struct spec *spec)
{
    const struct node *node = entry->node;
    if (!entry->is_host_compiler)
        return node_satisfies(a, node, spec);
    return spec->terms.n == 1 && str_eq(spec->terms.at[0].name, node->name) &&
           versions_contain(spec->terms.at[0].versions, node->version);
}

const char *compiler_level(struct arena *a, const struct node *compiler)
{
    return str_fmt(a, "%s-%s", compiler->name, compiler->version.text);
}

/* A compiler of the host has no hash and no prefix, so it gets a node with both. */
static struct module_entry *host_compiler_entry(struct layout *layout, const struct node *compiler)
{
    struct arena *a = layout->arena;
    const char *level = compiler_level(a, compiler), *program = NULL;
    struct module_entry *entry = map_get(&layout->entries, level);
    if (entry)
        return entry;
    for (size_t i = LANG_COUNT; i-- > 0;)
        program = str_or(compiler->install.programs[i], program);
    const char *prefix = path_dir(a, path_dir(a, str_or(program, "/")));
    const struct node *node =
        node_copy(a, &(struct node){.name = compiler->name,
                                    .version = compiler->version,
                                    .toolchain = {.compiler = compiler},
                                    .env = compiler->env,
                                    .hash = level,
                                    .install = {.state = NODE_EXTERNAL, .prefix = prefix}});
    entry = NEW(a, struct module_entry);
    *entry = (struct module_entry){.node = node,
                                   .name = str_fmt(a, "%s/%s", node->name, node->version.text),
                                   .suffixed_version = node->version.text,
                                   .level = CORE_LEVEL,
                                   .level_below = level,
                                   .has_module = true,
                                   .is_host_compiler = true};
    EACH (rule, layout->settings->defaults)
        entry->pinned |= entry_fits(a, entry, &rule->spec);
    map_put(a, &layout->entries, level, entry);
    return entry;
}

/* NULL if it is an install that heads no level, being excluded. */
static struct module_entry *compiler_entry(struct layout *layout, const struct node *compiler)
{
    struct module_entry *entry =
        compiler->hash ? layout_entry(layout, compiler) : host_compiler_entry(layout, compiler);
    return entry->level_below ? entry : NULL;
}

static void put_in_hierarchy(struct layout *layout, struct module_entry *entry)
{
    struct arena *a = layout->arena;
    const struct node *node = entry->node;
    EACH (edge, node->deps)
        if (!entry->provider && (edge->types & DEP_IN_USE))
            entry->provider = layout_entry(layout, edge->node)->provider;
    /* A compiler stays in the core whatever built it, so that it is never in its own level. */
    if (entry->has_module && layout_usage(layout, entry)->is_compiler)
        entry->level_below = compiler_level(a, node);
    else if (fits_any(a, node, layout->settings->core))
        entry->parent = NULL;
    else if (entry->provider)
        entry->parent = entry->provider;
    else if (node->toolchain.compiler)
        entry->parent = compiler_entry(layout, node->toolchain.compiler);
    if (entry->parent && entry->parent->is_host_compiler && !entry->parent->user)
        entry->parent->user = node;
    if (entry->parent)
        entry->level = entry->parent->level_below;
    if (!entry->level_below && entry->has_module &&
        provides(node, module_settings_level(layout->settings))) {
        entry->level_below = str_replace_chars(a, entry->name, "/", "-");
        entry->provider = entry;
    }
    entry->hidden &= !entry->level_below;
}

const struct module_settings *layout_upstream_settings(struct layout *layout, const char *root)
{
    struct module_settings *settings = map_get(&layout->upstream_settings, root);
    if (!settings) {
        settings = NEW(layout->arena, struct module_settings);
        modules_read_settings(layout->arena, root, settings);
        map_put(layout->arena, &layout->upstream_settings, root, settings);
    }
    return settings;
}

/* An upstream's install has the name that it has there, so that either module meets a need. */
static const char *suffixed_version(struct layout *layout, const struct node *node)
{
    struct arena *a = layout->arena;
    const char *upstream = node->install.upstream;
    module_rules suffixes =
        (upstream ? layout_upstream_settings(layout, upstream) : layout->settings)->suffixes;
    strs parts = STRS(a, node->version.text);
    EACH (rule, suffixes)
        if (*rule->text && node_satisfies(a, node, &rule->spec))
            strs_add_once(a, &parts, rule->text);
    return strs_join(a, parts, "-");
}

static void find_lifecycle(const struct layout *layout, struct module_entry *entry)
{
    const struct node *node = entry->node;
    const struct profile *stack = layout->stack;
    entry->asked = node->install.requested;
    if (!layout->store || node->external)
        return;
    entry->since = lifecycle_since(layout->store, node, &entry->serial);
    if (stack) {
        entry->lifecycle = lifecycles_get(layout->of_stack, node->hash);
        entry->asked = roots_have(stack->roots, node->hash) ||
                       (entry->lifecycle != LIFECYCLE_IN_FORCE && profile_had(stack, node->hash));
    } else {
        entry->lifecycle = lifecycle_for_short_names(layout->store, node);
        entry->asked = profiles_ask_for_short_name(store_profiles(layout->store), node->hash);
    }
}

static void find_targets(struct layout *layout, struct module_entry *entry)
{
    struct arena *a = layout->arena;
    const struct node *node = entry->node;
    if (node->external || !node->target || !*node->target)
        return;
    if (!target_is_baseline(node->target)) {
        PUSH(a, entry->targets, target_name(a, node->target));
        entry->own_rank = entry->top_rank = cpu_rank(a, entry->targets.at[0]);
    }
    EACH (edge, node->deps) {
        if (!(edge->types & DEP_RUNTIME))
            continue;
        const struct module_entry *below = layout_entry(layout, edge->node);
        EACH (target, below->targets)
            strs_add_once(a, &entry->targets, *target);
        if (below->top_rank > entry->top_rank)
            entry->top_rank = below->top_rank;
    }
}

static void add_host_copy(struct arena *a, struct module_entry *entry, struct module_entry *copy)
{
    EACH (known, entry->host_copies)
        if (*known == copy)
            return;
    PUSH(a, entry->host_copies, copy);
}

static void find_host_copies(struct layout *layout, struct module_entry *entry)
{
    EACH (edge, entry->node->deps) {
        if (!(edge->types & DEP_IN_USE))
            continue;
        struct module_entry *below = layout_entry(layout, edge->node);
        if (edge->node->external && !below->user)
            below->user = entry->node;
        if (edge->node->external && below->has_module)
            add_host_copy(layout->arena, entry, below);
        EACH (copy, below->host_copies)
            add_host_copy(layout->arena, entry, *copy);
    }
}

struct module_entry *layout_entry(struct layout *layout, const struct node *node)
{
    struct arena *a = layout->arena;
    const struct module_settings *settings = layout->settings;
    struct module_entry *entry = map_get(&layout->entries, node->hash);
    if (entry)
        return entry;
    bool excluded = fits_any(a, node, settings->exclude);
    entry = NEW(a, struct module_entry);
    *entry =
        (struct module_entry){.node = node,
                              .suffixed_version = suffixed_version(layout, node),
                              .level = CORE_LEVEL,
                              .has_module = !excluded && (node->install.state != NODE_EXTERNAL ||
                                                          layout_takes_host_copy(layout, node)),
                              .pinned = fits_any(a, node, settings->defaults)};
    entry->name =
        str_fmt(a, "%s/%s-%.*s", node->name, entry->suffixed_version, SHORT_HASH, node->hash);
    find_lifecycle(layout, entry);
    entry->hidden = !entry->asked && !entry->pinned && !settings->show_dependencies;
    map_put(a, &layout->entries, node->hash, entry);
    find_targets(layout, entry);
    find_host_copies(layout, entry);
    if (settings->hierarchical)
        put_in_hierarchy(layout, entry);
    /* An upstream's install that heads a level keeps its short name here, since the upstream's
     * module would not open our level. */
    entry->borrowed = node->install.upstream && !layout->stack && !entry->asked && !entry->pinned &&
                      !entry->level_below;
    return entry;
}

strs layout_opened(struct arena *a, struct layout *layout, const struct module_entry *entry,
                   const char *system)
{
    strs folders = {0};
    if (!entry->level_below)
        return folders;
    PUSH(a, folders, level_dir(a, layout_tree(a, layout), system, entry->level_below));
    EACH (upstream, layout->upstreams)
        if (layout_upstream_settings(layout, *upstream)->hierarchical)
            PUSH(a, folders,
                 level_dir(a, tree_dir(a, *upstream, NULL), system, entry->level_below));
    return folders;
}

const char *entry_name(struct arena *a, const struct module_entry *entry, bool as_listed)
{
    return as_listed ? str_fmt(a, "%s/%s", entry->node->name, entry->suffixed_version)
                     : entry->name;
}

/* Every build of one release of a compiler heads the same level, and any of them will do. */
const char *entry_prerequisite(const struct module_entry *entry)
{
    const struct module_entry *parent = entry->parent;
    bool built_compiler = parent->provider != parent && !parent->is_host_compiler;
    return built_compiler ? parent->node->name : parent->name;
}

strs entry_modules_above(struct arena *a, const struct module_entry *entry)
{
    if (!entry->parent)
        return (strs){0};
    strs names = entry_modules_above(a, entry->parent);
    PUSH(a, names, entry->parent->name);
    return names;
}

bool entry_sees(const struct module_entry *entry, const struct module_entry *other)
{
    while (entry && !str_eq(entry->level, other->level))
        entry = entry->parent;
    return entry && other->has_module;
}

bool entry_is_below(const struct module_entry *entry, const struct module_entry *other)
{
    while (entry && !str_eq(entry->level, other->level_below))
        entry = entry->parent;
    return entry;
}
