#include "store/externals.h"

#include "graph/json.h"
#include "store/paths.h"
#include "util/crypto.h"
#include "util/fs.h"
#include "util/stored.h"

#include <errno.h>
#include <unistd.h>

static const struct stored_format FORMAT = {1, false};

static const char *file_for(const struct store *store, const struct node *copy)
{
    struct arena *a = store->arena;
    return str_fmt(a, "%s/%s-%s.json", root_path(a, store->root, ROOT_EXTERNALS), copy->name,
                   sha256_base32(a, copy->external, strlen(copy->external)));
}

static const struct node *no_dependency(void *context, const char *hash)
{
    (void)context;
    (void)hash;
    return NULL;
}

/* NULL if the file is missing or damaged. */
static const struct node *read_copy(const struct store *store, const char *file)
{
    struct arena *a = store->arena;
    struct node *copy = NULL;
    json_t *value;
    bool whole =
        stored_read(file, FORMAT, &value, &(struct diag){.arena = a}) == STORED_OK &&
        node_from_json(a, json_object_get(value, "node"), no_dependency, NULL, &copy) == NODE_READ;
    json_decref(value);
    return whole && copy->external && str_eq(file, file_for(store, copy)) ? copy : NULL;
}

nodes externals_asked_for(const struct store *store)
{
    struct arena *a = store->arena;
    const char *dir = root_path(a, store->root, ROOT_EXTERNALS);
    strs names = {0};
    nodes copies = {0};
    fs_list(a, dir, &names, &(struct diag){.arena = a});
    EACH (name, names) {
        if (**name == '.' || !str_ends(*name, ".json"))
            continue;
        const struct node *copy = read_copy(store, path_join(a, dir, *name));
        if (copy)
            PUSH(a, copies, copy);
        else if (store->index.warnings)
            diag_warn(store->index.warnings,
                      "%s/%s is damaged; delete it, and `hpcpkg install` the host's copy again",
                      dir, *name);
    }
    store_sort(copies);
    return copies;
}

bool externals_has(const struct store *store, const struct node *copy)
{
    const struct node *kept = read_copy(store, file_for(store, copy));
    return kept && str_eq(kept->hash, copy->hash);
}

bool externals_add(const struct store *store, const struct node *copy, struct diag *d)
{
    return stored_write(file_for(store, copy), FORMAT,
                        json_pack("{s:o}", "node", description_to_json(store->arena, copy)), d);
}

bool externals_remove(const struct store *store, const struct node *copy, struct diag *d)
{
    const char *file = file_for(store, copy);
    return unlink(file) == 0 || errno == ENOENT || diag_errno(d, "cannot remove %s", file);
}
