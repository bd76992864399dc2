#include "store/record.h"

#include "graph/json.h"
#include "graph/prefix.h"
#include "recipe/copy.h"
#include "store/manifest.h"
#include "util/fs.h"
#include "util/map.h"

#include <time.h>

enum { RECORD_FORMAT = 1 };

const char *record_path(struct arena *a, const char *prefix)
{
    return path_join(a, prefix, PREFIX_META "/record.json");
}

const char *record_log_path(struct arena *a, const char *prefix)
{
    return path_join(a, prefix, PREFIX_META "/build.log");
}

static bool write_record(struct arena *a, const char *prefix, json_t *value, struct diag *d)
{
    const char *text = json_pretty(a, value);
    return fs_replace_durably(record_path(a, prefix), text, strlen(text), d);
}

static bool keep_history(struct arena *a, const struct node *node, const char *log, struct diag *d)
{
    if (node->here->state == NODE_CACHED)
        return fs_copy(log, path_join(a, node->here->prefix, PREFIX_META "/restore.log"), 0666, d);
    return recipe_copy(a, node->here->recipe, node->here->archive,
                       path_join(a, node->here->prefix, PREFIX_META "/recipe"), d) &&
           fs_copy(log, record_log_path(a, node->here->prefix), 0666, d);
}

bool record_commit(struct arena *a, const struct node *node, const char *log, bool requested,
                   struct diag *d)
{
    struct usage usage;
    struct timespec now;
    if (!usage_from_recipe(a, node, &usage, d) ||
        !manifest_write(node->here->prefix, node->here->state == NODE_CACHED, d) ||
        !keep_history(a, node, log, d))
        return false;
    nodes roots = {0};
    PUSH(a, roots, node_as_built(a, node, NODE_INSTALLED, &(struct map){0}));
    clock_gettime(CLOCK_REALTIME, &now);
    roots.at[0]->here->requested = requested;
    roots.at[0]->here->installed_at = (double)now.tv_sec + (double)now.tv_nsec / 1e9;
    struct graph graph = graph_from_roots(a, roots);
    json_t *value = json_pack("{s:i}", "format", RECORD_FORMAT), *body = graph_to_json(a, &graph);
    json_object_update(value, body);
    json_decref(body);
    json_object_set_new(value, "usage", usage_to_json(&usage));
    return write_record(a, node->here->prefix, value, d);
}

static const struct node *find_read(void *context, const char *hash)
{
    return map_get(context, hash);
}

static bool load(struct arena *a, const char *prefix, json_t **out, struct diag *d)
{
    const char *path = record_path(a, prefix);
    if (!json_read(path, out, d))
        return false;
    if (json_integer_value(json_object_get(*out, "format")) == RECORD_FORMAT)
        return true;
    json_decref(*out);
    return diag_fail(d, "%s is in a format that this hpcpkg does not know", path);
}

bool record_read(struct arena *a, const char *prefix, struct record *out, struct diag *d)
{
    json_t *value;
    struct map by_hash = {0};
    if (!load(a, prefix, &value, d))
        return false;
    const json_t *list = json_object_get(value, "nodes");
    *out = (struct record){.usage = usage_from_json(a, json_object_get(value, "usage"))};
    for (size_t i = json_array_size(list); i-- > 0;) {
        if (node_from_json(a, json_array_get(list, i), find_read, &by_hash, &out->node) !=
            NODE_READ) {
            out->node = NULL;
            break;
        }
        map_put(a, &by_hash, out->node->hash, out->node);
    }
    json_decref(value);
    return out->node || diag_fail(d, "%s is damaged", record_path(a, prefix));
}

bool record_set_requested(struct arena *a, const char *prefix, struct diag *d)
{
    json_t *value;
    if (!load(a, prefix, &value, d))
        return false;
    json_object_set_new(json_array_get(json_object_get(value, "nodes"), 0), "requested",
                        json_true());
    return write_record(a, prefix, value, d);
}
