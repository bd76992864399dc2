#include "store/paths.h"

#include "graph/prefix.h"
#include "util/fs.h"

const char *root_path(struct arena *a, const char *root, enum root_part part)
{
    static const char *const names[] = {
        [ROOT_STORE_FILE] = "store.json",
        [ROOT_CONFIG] = "config.yaml",
        [ROOT_OPT] = "opt",
        [ROOT_INDEX] = "index.db",
        [ROOT_BACKLOG] = "index.backlog",
        [ROOT_GENERATIONS] = "generations",
        [ROOT_PROFILES] = "profiles.json",
        [ROOT_EXTERNALS] = "externals",
        [ROOT_UPSTREAMS] = "upstreams.json",
        [ROOT_ADVISORIES] = "advisories.db",
        [ROOT_LASTING] = "lasting",
        [ROOT_MODULES] = "modules",
        [ROOT_MODULE_SETTINGS] = "modules/settings.json",
        [ROOT_MODULE_ENV] = "modules/env",
        [ROOT_PROFILES_COPY] = "generations/profiles.json",
        [ROOT_ROOT_LISTS] = "generations/roots",
        [ROOT_STACK_MODULES] = "modules/stacks",
        [ROOT_SWITCH] = "modules/switch",
        [ROOT_DOWNLOADS] = "downloads",
        [ROOT_STAGE] = "stage",
        [ROOT_LOGS] = "logs",
        [ROOT_LOCKS] = "locks",
        [ROOT_CLAIMS] = "locks/claims.json",
        [ROOT_TIMINGS] = "timings.json",
        [ROOT_COMPILE_CACHE] = "compile-cache",
        [ROOT_CACHE] = "cache",
    };
    return path_join(a, root, names[part]);
}

const char *root_stage_path(struct arena *a, const char *root, const char *prefix)
{
    return path_join(a, root_path(a, root, ROOT_STAGE), path_base(prefix));
}

const char *root_log_path(struct arena *a, const char *root, const char *prefix, const char *ending)
{
    return str_fmt(a, "%s/%s%s", root_path(a, root, ROOT_LOGS), path_base(prefix), ending);
}

const char *meta_path(struct arena *a, const char *prefix, enum meta_part part)
{
    static const char *const names[] = {
        [META_FOLDER] = PREFIX_META,
        [META_RECORD] = PREFIX_META "/record.json",
        [META_UNFINISHED] = PREFIX_META "/unfinished",
        [META_MANIFEST] = PREFIX_META "/manifest.json",
        [META_RECIPES] = PREFIX_RECIPES,
        [META_TREE_INPUTS] = PREFIX_META "/tree-inputs",
        [META_BUILD_LOG] = PREFIX_META "/build.log",
        [META_RESTORE_LOG] = PREFIX_META "/restore.log",
    };
    return path_join(a, prefix, names[part]);
}

const char *prefix_name(struct arena *a, const char *name, const char *version, const char *hash)
{
    return str_fmt(a, "%s-%s-%s", name, version, hash);
}

/* What follows the hash after a dash, or NULL if none is there. */
static const char *after_hash(const char *dash)
{
    bool found = strspn(dash + 1, HASH_DIGITS) == HASH_LENGTH;
    return found ? dash + 1 + HASH_LENGTH : NULL;
}

const char *prefix_hash(const char *path)
{
    const char *dash = strrchr(path, '-');
    return dash && str_eq(after_hash(dash), "") ? dash + 1 : NULL;
}

bool named_for_prefix(const char *name)
{
    for (const char *dash = strchr(name, '-'); dash && (dash = strchr(dash + 1, '-'));) {
        const char *rest = after_hash(dash);
        if (rest && (!*rest || *rest == '.'))
            return true;
    }
    return false;
}
