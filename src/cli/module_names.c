#include "cli/module_names.h"

#include "cli/how_to_use.h"
#include "modules/procedures.h"
#include "util/fs.h"

#include <ctype.h>
#include <stdlib.h>

#define VERSION_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"

/* The builds that NAME/VERSION may lead to. This root's modules come before an upstream's. */
static module_entries builds_named(struct layout *layout, const char *package, const char *version)
{
    nodes all = store_by_name(layout->store, package);
    module_entries own = {0}, others = {0};
    EACH (node, all) {
        struct module_entry *entry = layout_entry(layout, *node);
        if (!entry->has_module ||
            (!str_eq(version, (*node)->version.text) && !str_eq(version, entry->suffixed_version)))
            continue;
        PUSH(layout->arena, *(entry->borrowed ? &others : &own), entry);
    }
    EACH (entry, others) /* as they are in their own root */
        (*entry)->borrowed = false;
    return own.n ? own : others;
}

/* NULL if it takes a level or a stack to tell which build is meant. */
static const struct module_entry *build_meant(struct arena *a, module_entries builds,
                                              const char *version)
{
    EACH (build, builds)
        if (!str_eq((*build)->level, builds.at[0]->level))
            return NULL;
    module_aliases aliases = module_aliases_for(a, builds);
    EACH (alias, aliases)
        if (str_eq(alias->alias, version))
            return module_alias_on(a, alias, getenv(CPU_VARIABLE));
    return NULL;
}

/* Lmod lists a module by the short name that it was loaded as. */
static const char *hash_loaded_as(struct arena *a, const char *package, const char *version)
{
    const char *full = str_or(getenv(procedures_alias_variable(a, package)), "");
    return str_starts(full, str_fmt(a, "%s/%s-", package, version)) ? module_name_hash(full) : NULL;
}

static bool is_of_host_compiler(struct session *s, const char *package, const char *version)
{
    return isdigit((unsigned char)*version) &&
           fs_exists(str_fmt(s->arena, "%s/%s/%s", module_path(s, &TCL_MODULES), package, version));
}

/* What follows the package's name in the spec, or NULL if no module is called so. */
static const char *spec_for(struct session *s, const char *package, const char *version)
{
    struct arena *a = s->arena;
    const char *hash = hash_loaded_as(a, package, version);
    if (!hash && s->needs >= NEEDS_TO_READ_STORE) {
        struct layout layout = written_layout(s);
        module_entries builds = builds_named(&layout, package, version);
        const struct module_entry *meant = builds.n ? build_meant(a, builds, version) : NULL;
        if (builds.n && !meant)
            return str_fmt(a, "@=%s", builds.at[0]->node->version.text);
        hash = meant ? meant->node->hash : NULL;
    }
    if (hash || (hash = module_name_hash(version)))
        return str_fmt(a, "/%s", hash);
    return is_of_host_compiler(s, package, version) ? str_fmt(a, "@=%s", version) : NULL;
}

static const char *as_spec(struct session *s, const char *word)
{
    struct arena *a = s->arena;
    const char *slash = strchr(word, '/'), *start = word + (*word == '^');
    if (!slash)
        return word;
    size_t length = strspn(slash + 1, VERSION_CHARACTERS);
    const char *package = str_ndup(a, start, (size_t)(slash - start)), *rest = slash + 1 + length;
    /* Environment Modules adds the other names, as in `ucx/1.18.0-4xq2m7c(default)`. */
    if (*rest == '(' && str_ends(rest, ")"))
        rest = "";
    const char *spec =
        spec_is_name(package) ? spec_for(s, package, str_ndup(a, slash + 1, length)) : NULL;
    return spec ? str_fmt(a, "%.*s%s%s", (int)(slash - word), word, spec, rest) : word;
}

strs module_names_as_specs(struct session *s, strs words)
{
    strs specs = {0};
    EACH (word, words)
        PUSH(s->arena, specs, as_spec(s, *word));
    return specs;
}
