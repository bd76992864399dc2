#include "config/store.h"

static struct permissions read_permissions(struct reader *r, const struct yaml *map)
{
    if (!map)
        return (struct permissions){0};
    const struct yaml *group = read_key(map, "group"), *read = read_key(map, "read");
    struct permissions p = {.given = true, .loc = group ? group->loc : NO_LOC};
    read_keys(r, map, "group read write");
    p.group = read_text(r, group);
    p.read = read ? read_choice(r, read, "user group world") : AUDIENCE_WORLD;
    p.write = read_choice(r, read_key(map, "write"), "user group");
    if (p.write > p.read)
        read_fail(r, map, "a group that may write has to be able to read too");
    return p;
}

static struct lock_settings read_locks(struct reader *r, const struct yaml *map)
{
    enum { DAY = 86400 };
    read_keys(r, map, "method lease");
    bool claims = read_choice(r, read_key(map, "method"), "auto claims");
    return (struct lock_settings){claims, read_number(r, read_key(map, "lease"), 1, DAY)};
}

/* A path that only builds use. A variable in it that is unset stops builds alone, and not queries.
 */
static const char *read_path_for_builds(struct reader *r, const struct yaml *node,
                                        struct store_settings *out)
{
    struct diag *why = NEW(r->arena, struct diag);
    struct reader quiet = {.arena = why->arena = r->arena, .diag = why, .expanded = r->expanded};
    const char *path = read_text(r, node) ? read_absolute_path(&quiet, node) : NULL;
    out->path_problem = quiet.failed ? why : out->path_problem;
    return path;
}

static struct sandbox_settings read_sandbox(struct reader *r, const struct yaml *node,
                                            struct store_settings *out)
{
    if (node && node->kind == YAML_TEXT)
        return (struct sandbox_settings){.off = !read_bool(r, node, true)};
    read_keys(r, node, "network writable");
    struct sandbox_settings sandbox = {.network = read_bool(r, read_key(node, "network"), false)};
    yaml_nodes writable = read_list(r, read_key(node, "writable"));
    EACH (item, writable)
        PUSH(r->arena, sandbox.writable, str_or(read_path_for_builds(r, *item, out), ""));
    return sandbox;
}

static void read_compile_cache(struct reader *r, const struct yaml *node,
                               struct store_settings *out)
{
    struct reader quiet = {.arena = r->arena, .diag = &(struct diag){.arena = r->arena}};
    out->compile_cache = read_bool(&quiet, node, false) || quiet.failed;
    out->compile_cache_dir = quiet.failed ? read_path_for_builds(r, node, out) : NULL;
}

struct store_settings store_settings_read(struct reader *r, const struct yaml *tree)
{
    struct store_settings settings = {0};
    settings.permissions = read_permissions(r, read_key(tree, "permissions"));
    settings.locks = read_locks(r, read_key(tree, "locks"));
    settings.sandbox = read_sandbox(r, read_key(tree, "sandbox"), &settings);
    settings.upstreams = read_absolute_paths(r, read_key(tree, "upstreams"));
    settings.padding = read_number(r, read_key(tree, "padding"), 0, 1024);
    settings.stage = read_path_for_builds(r, read_key(tree, "stage"), &settings);
    settings.no_shortcuts = !read_bool(r, read_key(tree, "shortcuts"), true);
    read_compile_cache(r, read_key(tree, "compile_cache"), &settings);
    return settings;
}
