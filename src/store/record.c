#include "store/record.h"

#include "graph/json.h"
#include "graph/prefix.h"
#include "recipe/copy.h"
#include "store/manifest.h"
#include "store/paths.h"
#include "util/fs.h"
#include "util/proc.h"
#include "util/stored.h"
#include "util/tree.h"

#include <errno.h>
#include <stdio.h>

static const struct stored_format FORMAT = {1, false};
enum { LARGEST_RECORD = 1 << 30 };

static json_t *own_node(const json_t *record)
{
    return json_array_get(json_object_get(record, "nodes"), 0);
}

/* The checksum leaves out `requested`, which a record in a store of the first format has, and which
 * was changed in place. */
static const char *checksum_of(struct arena *a, json_t *record)
{
    json_t *rest = json_copy(record), *list = json_copy(json_object_get(record, "nodes")),
           *own = json_copy(own_node(record));
    json_object_del(rest, "checksum");
    json_object_del(own, "requested");
    json_array_set_new(list, 0, own);
    json_object_set_new(rest, "nodes", list);
    return json_checksum(a, rest);
}

/* Frees `record`. */
static const char *record_text(struct arena *a, json_t *record)
{
    json_put(record, "checksum", checksum_of(a, record));
    return json_pretty(a, record);
}

static bool load(struct arena *a, const char *path, json_t **out, struct diag *d)
{
    if (stored_read(path, FORMAT, out, d) != STORED_OK)
        return false;
    const char *checksum = json_get(a, *out, "checksum");
    if (checksum && !str_eq(checksum, checksum_of(a, *out)))
        diag_fail(d, "%s is damaged: it does not match its checksum", path);
    else if (!checksum && !json_is_boolean(json_object_get(own_node(*out), "requested")))
        diag_fail(d, "%s is damaged: it does not say whether the install was asked for", path);
    else
        return true;
    json_decref(*out);
    return false;
}

static void cut_out(char *at, size_t length)
{
    memmove(at, at + length, strlen(at + length) + 1);
}

/* Whether the compact text of a record matches its checksum, as far as that can be told without
 * parsing it. Where it says no, checksum_of has the last word. */
static bool is_as_written(struct arena *a, const char *compact)
{
    static const char KEY[] = ",\"checksum\":\"";
    const char *mark = strrchr(compact, ',');
    if (!str_starts(compact, str_fmt(a, "{\"format\":%d,", FORMAT.version)) ||
        !str_starts(mark, KEY))
        return false;
    char *rest = str_dup(a, compact);
    cut_out(rest + (mark - compact), strlen(mark) - 1);
    char *asked = strstr(rest, "\"requested\":");
    if (asked && asked < strstr(rest, "\"installed_at\":"))
        cut_out(asked, strcspn(asked, ",") + 1);
    return str_eq(mark, str_fmt(a, "%s%s\"}", KEY, json_checksum_of_text(a, rest)));
}

static bool load_compact(struct arena *a, const char *path, const char **out, struct diag *d)
{
    struct buf text = {.arena = a};
    json_t *value;
    if (fs_read(path, LARGEST_RECORD, &text, &(struct diag){.arena = a}) &&
        strlen(buf_text(&text)) == text.n &&
        is_as_written(a, *out = json_squeeze(a, buf_text(&text))))
        return true;
    if (!load(a, path, &value, d))
        return false;
    *out = json_compact(a, value);
    return true;
}

static const struct node *find_read(void *context, const char *hash)
{
    return map_get(context, hash);
}

static enum node_reading parse_node(struct arena *a, const char *text, struct map *by_hash,
                                    const struct node **out)
{
    json_t *value = json_loads(text, 0, NULL);
    struct node *node;
    enum node_reading reading = node_from_json(a, value, find_read, by_hash, &node);
    json_decref(value);
    *out = node;
    return reading;
}

/* One text gives several nodes where records differ in what is below it. */
struct remembered {
    uint64_t text_hash;
    const struct node *node;
    const struct remembered *next;
};

static bool stands_on(const struct node *node, const struct map *by_hash)
{
    EACH (edge, node->deps)
        if (map_get(by_hash, edge->node->hash) != edge->node)
            return false;
    return true;
}

static enum node_reading recall_node(struct record_memory *memory, const char *text,
                                     struct map *by_hash, const struct node **out)
{
    uint64_t key = hash_bytes(text, strlen(text));
    const struct remembered *first = map_get_bytes(&memory->by_text, &key, sizeof key);
    for (const struct remembered *each = first; each; each = each->next)
        if (stands_on(*out = each->node, by_hash))
            return NODE_READ;
    enum node_reading reading = parse_node(memory->arena, text, by_hash, out);
    if (reading == NODE_READ) {
        struct remembered *added = NEW(memory->arena, struct remembered);
        *added = (struct remembered){key, *out, first};
        map_put_bytes(memory->arena, &memory->by_text, &added->text_hash, sizeof key, added);
    }
    return reading;
}

/* Returns what is wrong, or NULL. */
static const char *read_nodes(struct arena *a, struct record_memory *memory, strs texts,
                              const struct node **out)
{
    struct map by_hash = {0};
    for (size_t i = texts.n; i-- > 0;) {
        enum node_reading reading = i && memory ? recall_node(memory, texts.at[i], &by_hash, out)
                                                : parse_node(a, texts.at[i], &by_hash, out);
        if (reading != NODE_READ)
            return reading == NODE_ALTERED ? "a description does not match its hash"
                                           : "a description is incomplete";
        map_put(a, &by_hash, (*out)->hash, *out);
    }
    /* The first releases' records have no checksum, and their hashes cannot always be checked. */
    bool whole = *out && (*out)->install.state == NODE_INSTALLED &&
                 graph_from_root(a, *out).all.n == by_hash.n;
    return whole ? NULL : "its parts do not fit together";
}

static bool parse_record(struct arena *a, struct record_memory *memory, const char *path,
                         struct record *out, struct diag *d)
{
    struct arena scratch = {0};
    const char *text;
    strs descriptions;
    if (!load_compact(&scratch, path, &text, d)) {
        arena_free(&scratch);
        return false;
    }
    json_t *value = json_load_except(&scratch, text, "nodes", &descriptions);
    const json_t *size = json_object_get(value, "size");
    *out = (struct record){.usage = usage_from_json(a, json_object_get(value, "usage")),
                           .size = size ? json_number_value(size) : -1};
    const char *problem = read_nodes(a, memory, descriptions, &out->node);
    json_decref(value);
    arena_free(&scratch);
    return !problem || diag_fail(d, "%s is damaged: %s", path, problem);
}

static enum prefix_state read_record(struct arena *a, struct record_memory *memory,
                                     const char *prefix, struct record *out, struct diag *d)
{
    const char *path = meta_path(a, prefix, META_RECORD);
    if (!parse_record(a, memory, path, out, d))
        return PREFIX_DAMAGED;
    const struct node *node = out->node;
    const char *name = prefix_name(a, node->name, node->version.text, node->hash);
    if (str_eq(path_base(prefix), name))
        return PREFIX_INSTALLED;
    diag_fail(d, "%s does not belong there: it is the record of %s", path, node_id(a, node));
    /* A description that could not be checked may as well have a damaged name. */
    const char *home = path_join(a, path_dir(a, prefix), name);
    bool copy = str_eq(prefix_hash(prefix), node->hash) && (!node->incomplete || fs_exists(home));
    return copy ? PREFIX_MISNAMED : PREFIX_DAMAGED;
}

static bool holds_files(struct arena *a, const char *prefix)
{
    strs names;
    return !fs_list(a, prefix, &names, &(struct diag){.arena = a}) || names.n > 1 ||
           (names.n && !str_eq(names.at[0], PREFIX_META));
}

static enum prefix_state look_once(struct arena *a, struct record_memory *memory,
                                   const char *prefix, struct record *out, struct diag *d)
{
    const char *folder = meta_path(a, prefix, META_FOLDER),
               *path = meta_path(a, prefix, META_RECORD);
    struct stat st;
    if (lstat(folder, &st) == 0 && !S_ISDIR(st.st_mode)) {
        diag_fail(d, "%s does not count, since %s is no folder of its own", path, folder);
        return PREFIX_DAMAGED;
    }
    if (fs_exists(meta_path(a, prefix, META_UNFINISHED))) {
        diag_fail(d, "%s is unfinished", prefix);
        return PREFIX_VACANT;
    }
    if (lstat(path, &st) == 0) {
        if (S_ISREG(st.st_mode))
            return read_record(a, memory, prefix, out, d);
        diag_fail(d, "%s does not count, since it is no file of its own", path);
        return PREFIX_DAMAGED;
    }
    bool missing = errno == ENOENT;
    diag_errno(d, "cannot read %s", path);
    /* A manifest is written only once the checks have passed. */
    if (!missing || fs_exists(meta_path(a, prefix, META_MANIFEST)))
        return PREFIX_DAMAGED;
    if (lstat(prefix, &st) != 0)
        return errno == ENOENT ? PREFIX_VACANT : PREFIX_DAMAGED;
    return !S_ISDIR(st.st_mode)     ? PREFIX_DAMAGED
           : holds_files(a, prefix) ? PREFIX_NO_RECORD
                                    : PREFIX_VACANT;
}

enum prefix_state record_look(struct arena *a, struct record_memory *memory, const char *prefix,
                              struct record *out, struct diag *d)
{
    if (look_once(a, memory, prefix, out, &(struct diag){.arena = a}) == PREFIX_INSTALLED)
        return PREFIX_INSTALLED;
    fs_look_again(meta_path(a, prefix, META_RECORD));
    enum prefix_state state = look_once(a, memory, prefix, out, d);
    if (state == PREFIX_DAMAGED || state == PREFIX_NO_RECORD)
        diag_hint(d, "put the file back from a backup, or else remove %s and install it again",
                  prefix);
    return state;
}

bool record_read(struct arena *a, const char *prefix, struct record *out, struct diag *d)
{
    return record_look(a, NULL, prefix, out, d) == PREFIX_INSTALLED;
}

static bool is_borrowed(struct arena *a, const struct node *recorded, const struct node *need)
{
    return !need->external &&
           !str_eq(path_dir(a, need->install.prefix), path_dir(a, recorded->install.prefix));
}

strs record_borrowed(struct arena *a, const struct node *recorded)
{
    nodes all = graph_from_root(a, recorded).all;
    strs prefixes = {0};
    EACH (need, all)
        if (is_borrowed(a, recorded, *need))
            PUSH(a, prefixes, (*need)->install.prefix);
    return prefixes;
}

strs record_lost(struct arena *a, const char *prefix, const struct node *recorded)
{
    nodes all = graph_from_root(a, recorded).all;
    strs lost = {0};
    EACH (need, all) {
        const char *where = (*need)->install.prefix;
        if (!is_borrowed(a, recorded, *need))
            where = path_join(a, path_dir(a, prefix), path_base(where));
        if (!(*need)->external && fs_is_absent(meta_path(a, where, META_RECORD)))
            PUSH(a, lost, where);
    }
    return lost;
}

bool record_is_there(struct arena *a, const char *prefix)
{
    struct record record;
    return record_read(a, prefix, &record, &(struct diag){.arena = a}) &&
           !record_lost(a, prefix, record.node).n;
}

static bool is_own_folder(const char *path)
{
    struct stat st;
    return lstat(path, &st) == 0 && S_ISDIR(st.st_mode);
}

bool record_begin(struct arena *a, const char *prefix, struct diag *d)
{
    const char *folder = meta_path(a, prefix, META_FOLDER),
               *unfinished = meta_path(a, prefix, META_UNFINISHED);
    if (!fs_make_dirs(prefix, d))
        return false;
    if (!is_own_folder(prefix))
        return diag_fail(d, "the build has turned its prefix into a link");
    return (is_own_folder(folder) || tree_remove(folder, d)) && fs_make_dirs(folder, d) &&
           (fs_exists(unfinished) || fs_replace(unfinished, "", 0, d)) &&
           tree_empty(folder, path_base(unfinished), d);
}

static bool keep_history(struct arena *a, const struct node *node, const char *log, struct diag *d)
{
    const char *prefix = node->install.prefix;
    if (node->install.state == NODE_CACHED)
        return fs_copy(log, meta_path(a, prefix, META_RESTORE_LOG), 0666, d);
    return recipe_copy(a, node->today.recipe, node->today.archive,
                       meta_path(a, prefix, META_RECIPES), d) &&
           fs_copy(log, meta_path(a, prefix, META_BUILD_LOG), 0666, d);
}

static json_t *new_record(struct arena *a, const struct node *node, const struct usage *usage)
{
    struct node *built = node_copy(a, node_as_built(a, node, NODE_INSTALLED, &(struct map){0}));
    built->install.installed_at = proc_date();
    struct graph graph = graph_from_root(a, built);
    json_t *value = json_pack("{s:i}", "format", FORMAT.version), *body = graph_to_json(a, &graph);
    json_object_update(value, body);
    json_decref(body);
    for (size_t i = 0; i < graph.all.n; i++) /* the profiles say who asked */
        json_object_del(json_array_get(json_object_get(value, "nodes"), i), "requested");
    json_object_set_new(value, "usage", usage_to_json(usage));
    return value;
}

bool record_commit(struct arena *a, const struct node *node, const char *log, struct diag *d)
{
    const char *prefix = node->install.prefix, *unfinished = meta_path(a, prefix, META_UNFINISHED),
               *path = meta_path(a, prefix, META_RECORD);
    struct usage usage;
    double size;
    if (!usage_from_recipe(a, node, &usage, d) ||
        !manifest_write(prefix, node->install.state == NODE_CACHED, &size, d) ||
        !keep_history(a, node, log, d))
        return false;
    json_t *record = new_record(a, node, &usage);
    json_object_set_new(record, "size", json_integer((json_int_t)size));
    const char *text = record_text(a, record);
    if (!fs_replace(unfinished, text, strlen(text), d) || !tree_flush(prefix, d) ||
        !fs_flush(path_dir(a, prefix), d))
        return false;
    if (rename(unfinished, path) != 0)
        return diag_errno(d, "cannot write %s", path);
    return fs_flush(path_dir(a, path), d);
}

bool record_discard(struct arena *a, const char *prefix, struct diag *d)
{
    const char *folder = meta_path(a, prefix, META_FOLDER),
               *path = meta_path(a, prefix, META_RECORD),
               *unfinished = meta_path(a, prefix, META_UNFINISHED);
    struct diag ignored = {.arena = a};
    if (is_own_folder(prefix) && is_own_folder(folder)) {
        if (!fs_is_absent(path)) {
            if (rename(path, unfinished) != 0)
                return diag_errno(d, "cannot remove %s", path);
            if (!fs_flush(folder, d))
                return false;
        }
        tree_empty(prefix, path_base(folder), &ignored);
        tree_empty(folder, path_base(unfinished), &ignored);
    }
    return tree_discard(prefix, d);
}

bool record_set_owed(struct arena *a, const char *prefix, strs owed, struct diag *d)
{
    const char *path = meta_path(a, prefix, META_RECORD);
    json_t *record;
    if (!record_read(a, prefix, &(struct record){0}, d) || !load(a, path, &record, d))
        return false;
    if (owed.n)
        json_object_set_new(own_node(record), "owed_checks", json_texts(owed));
    else
        json_object_del(own_node(record), "owed_checks");
    return stored_write_text(path, record_text(a, record), d);
}
