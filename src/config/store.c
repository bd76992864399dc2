#include "config/store.h"

#include "util/fs.h"

#include <stdlib.h>

unsigned config_number(struct reader *r, const struct yaml *node, unsigned least, unsigned most,
                       unsigned fallback)
{
    const char *text = read_text(r, node);
    char *end = NULL;
    unsigned long number = text ? strtoul(text, &end, 10) : fallback;
    if (text && (end == text || *end || number < least || number > most))
        read_fail(r, node, "this is a whole number from %u to %u, not `%s`", least, most, text);
    return (unsigned)number;
}

static void merge_permissions(struct reader *r, struct permissions *p, const struct yaml *map)
{
    const struct yaml *node;
    if (!map)
        return;
    if (!p->given)
        *p = (struct permissions){.given = true, .read = AUDIENCE_WORLD};
    read_keys(r, map, "group read write");
    if ((node = read_key(map, "group"))) {
        p->group = read_text(r, node);
        p->loc = node->loc;
    }
    if ((node = read_key(map, "read")))
        p->read = read_choice(r, node, "user group world");
    if ((node = read_key(map, "write")))
        p->write = read_choice(r, node, "user group");
    if (p->write > p->read)
        read_fail(r, map, "a group that may write has to be able to read too");
}

static void merge_locks(struct reader *r, struct lock_settings *locks, const struct yaml *map)
{
    enum { DAY = 86400 };
    read_keys(r, map, "method lease");
    if (read_key(map, "method"))
        locks->claims = read_choice(r, read_key(map, "method"), "auto claims");
    locks->lease = config_number(r, read_key(map, "lease"), 1, DAY, locks->lease);
}

static void merge_sandbox(struct reader *r, struct sandbox_settings *sandbox,
                          const struct yaml *node, const char *dir)
{
    if (node && node->kind == YAML_TEXT) {
        sandbox->off = !read_bool(r, node, true);
        return;
    }
    read_keys(r, node, "network writable");
    sandbox->off &= !node;
    sandbox->network = read_bool(r, read_key(node, "network"), sandbox->network);
    if (!read_key(node, "writable"))
        return;
    sandbox->writable = read_texts(r, read_key(node, "writable"));
    EACH (path, sandbox->writable)
        *path = path_absolute(r->arena, dir, str_or(*path, ""));
}

void store_settings_merge(struct reader *r, struct store_settings *settings,
                          const struct yaml *document, const char *dir)
{
    merge_permissions(r, &settings->permissions, read_key(document, "permissions"));
    merge_locks(r, &settings->locks, read_key(document, "locks"));
    merge_sandbox(r, &settings->sandbox, read_key(document, "sandbox"), dir);
    settings->padding = config_number(r, read_key(document, "padding"), 0, 1024, settings->padding);
}
