/* An archive has its name before the index lists it, and the name holds its checksum, so a reader
 * never meets half of a push. */
#include "cache/push.h"

#include "cache/key_index.h"
#include "cache/redact.h"
#include "fetch/limits.h"
#include "fetch/pack.h"
#include "graph/json.h"
#include "host/place.h"
#include "store/manifest.h"
#include "store/paths.h"
#include "store/record.h"
#include "util/crypto.h"
#include "util/fs.h"
#include "util/proc.h"

/* An install whose archive is in the cache, and not yet in the index. */
struct packed {
    const struct node *node;
    const char *file;
    double bytes;
    bool mends;          /* it takes the place of an entry that was not sound */
    const char *entries; /* JSON, by hash: its own, and those of the externals that it needs */
};

struct pusher {
    const struct push_request *request;
    struct arena *arena;
    struct storage *storage;
    struct key_index index;
    VEC(struct packed) waiting;
    double next_listing;
    struct map told; /* hashes */
    bool has_written;
    bool undercut; /* a prune has taken away something that this push had counted on */
};

/* Whether the index describes the node truly, and its archive is as listed. */
static bool is_listed(struct pusher *p, const char *hash, bool *out, struct diag *d)
{
    const json_t *entry = json_object_get(p->index.entries, hash);
    const char *file = cache_entry_archive(entry, "file"),
               *sha256 = cache_entry_archive(entry, "sha256");
    struct storage_file there = {0};
    bool is_sound =
        file && sha256 && key_index_holds(&p->index, hash) && cache_entry_describes(entry, hash);
    bool ok = !is_sound || storage_look(p->storage, file, sha256, &there, d);
    *out = there.exists;
    return ok;
}

/* What was added since the build, such as Python's caches, is left out. So is the record, with
 * which a prefix would count as installed as soon as it was unpacked. */
static bool choose_files(struct arena *a, const struct node *node, tree_entries *out,
                         struct diag *d)
{
    const char *prefix = node->install.prefix;
    file_faults faults = {0};
    struct map left_out = {0};
    tree_entries all;
    if (!tree_list(a, prefix, &all, d) || !manifest_compare(a, prefix, &faults, d))
        return false;
    EACH (fault, faults) {
        if (fault->kind != FILE_STRAY) {
            diag_fail(d, "%s is no longer as it was built: %s", node_id(a, node),
                      file_fault_text(a, *fault));
            return diag_hint(d, "`hpcpkg verify` lists all that has changed");
        }
        map_add(a, &left_out, path_join(a, prefix, fault->path));
    }
    map_add(a, &left_out, meta_path(a, prefix, META_RECORD));
    EACH (entry, all)
        if (!map_get(&left_out, path_join(a, prefix, entry->path)))
            PUSH(a, *out, *entry);
    return place_kept_recipe(a, node) ||
           diag_fail(d, "%s could not be restored, as the copy of its recipe in %s cannot be read",
                     node_id(a, node), meta_path(a, prefix, META_RECIPES));
}

static void add_entry(struct arena *a, json_t *entries, const struct node *node, json_t *archive)
{
    json_t *entry = node_to_json(a, node);
    json_object_del(entry, "requested");
    json_object_del(entry, "installed_at");
    json_object_del(entry, "recipe_changed");
    json_object_del(entry, "owed_checks");
    json_object_del(entry, "upstream");
    if (archive)
        json_object_set_new(entry, "archive", archive);
    json_object_set_new(entries, node->hash, entry);
    EACH (edge, node->deps)
        if (edge->node->external && !json_object_get(entries, edge->node->hash))
            add_entry(a, entries, edge->node, NULL);
}

/* `recorded` has the path that is compiled in, even if the root is now known by another. */
static const char *describe(struct arena *a, const struct node *recorded, const char *file,
                            const char *sha256)
{
    json_t *entries = json_object(),
           *archive = json_pack("{s:s, s:s}", "file", file, "sha256", sha256);
    /* A build that asked for its real path has that compiled in. */
    const char *opt = path_dir(a, recorded->install.prefix), *real = path_real(a, opt);
    json_put(archive, "real_opt", str_eq(opt, real) ? NULL : real);
    strs borrowed = record_borrowed(a, recorded), opts = {0};
    EACH (prefix, borrowed) {
        const char *dir = path_dir(a, *prefix);
        strs_add_once(a, &opts, dir);
        strs_add_once(a, &opts, path_real_or_same(a, dir));
    }
    if (opts.n)
        json_object_set_new(archive, "borrowed_opts", json_texts(opts));
    add_entry(a, entries, recorded, archive);
    return json_compact(a, entries);
}

static bool pack(struct pusher *p, struct arena *a, const struct node *node,
                 const struct upload *upload, struct diag *d)
{
    const char *prefix = node->install.prefix, *temp = upload->path, *sha256;
    tree_entries files = {0};
    struct record record;
    struct stat st;
    if (!record_read(a, prefix, &record, d) || !choose_files(a, node, &files, d))
        return false;
    struct map texts = {0};
    if (!redact_texts(a, p->request->host, node, record.node, files, &texts, d) ||
        !pack_archive(a, prefix, files, &texts, temp, d) || !sha256_file(a, temp, &sha256, d))
        return false;
    const char *file = key_index_name_archive(p->arena, &p->index, path_base(prefix), sha256);
    if (stat(temp, &st) != 0)
        return diag_errno(d, "cannot read %s", temp);
    if (!storage_put(p->storage, file, upload, sha256, d))
        return false;
    if (st.st_size > SOURCE_MOST_BYTES)
        diag_warn(d,
                  "%s is over %d GiB, so it can be restored from a folder, but not from a server",
                  file, SOURCE_MOST_GIBIBYTES);
    PUSH(p->arena, p->waiting,
         {node, file, (double)st.st_size, json_object_get(p->index.entries, node->hash) != NULL,
          str_dup(p->arena, describe(a, record.node, file, sha256))});
    return true;
}

static void tell(struct pusher *p, const struct node *node, double bytes)
{
    if (map_add(p->arena, &p->told, node->hash))
        p->request->listed(p->request->context, node, bytes);
}

static bool has_dependencies(const struct pusher *p, const struct node *node)
{
    EACH (edge, node->deps)
        if (!edge->node->external && !key_index_holds(&p->index, edge->node->hash))
            return false;
    return true;
}

static bool add_to_index(struct pusher *p, struct packed *packed, struct diag *d)
{
    bool is_late = false; /* another push may have been quicker */
    struct storage_file there;
    if (!packed->mends && !is_listed(p, packed->node->hash, &is_late, d))
        return false;
    if (is_late) {
        packed->bytes = 0;
        return true;
    }
    if (!storage_look(p->storage, packed->file, NULL, &there, d))
        return false;
    if (!there.exists || !has_dependencies(p, packed->node)) {
        packed->node = NULL;
        p->undercut = true;
        return true;
    }
    json_t *entries = json_loads(packed->entries, 0, NULL);
    if (json_object_update(p->index.entries, entries) != 0)
        out_of_memory();
    json_decref(entries);
    return true;
}

/* The index is read and written whole, so it waits for enough new archives to be worth that. */
static bool list_waiting(struct pusher *p, struct diag *d)
{
    enum { LEAST_SECONDS = 1, WORK_PER_LISTING = 30 };
    if (!p->waiting.n)
        return true;
    bool ok = storage_lock(p->storage, d);
    double started = proc_clock();
    ok = ok && key_index_read_own(&p->index, d);
    EACH (packed, p->waiting)
        ok = ok && add_to_index(p, packed, d);
    ok = ok && key_index_write(&p->index, d);
    storage_unlock(p->storage);
    p->has_written = true;
    p->next_listing = proc_clock() + LEAST_SECONDS + WORK_PER_LISTING * (proc_clock() - started);
    EACH (packed, p->waiting)
        if (ok && packed->node)
            tell(p, packed->node, packed->bytes);
    p->waiting.n = 0;
    return ok;
}

static bool push_one(struct pusher *p, const struct node *node, struct diag *d)
{
    bool is_there;
    if (!is_listed(p, node->hash, &is_there, d))
        return false;
    if (is_there) {
        tell(p, node, 0);
        return true;
    }
    struct arena a = {0};
    struct upload upload;
    bool ok = storage_start_upload(&a, p->storage, node->hash, &upload, d) &&
              pack(p, &a, node, &upload, d);
    storage_discard(&upload);
    arena_free(&a);
    return ok && (proc_clock() < p->next_listing || list_waiting(p, d));
}

static bool check_pushable(struct arena *a, const struct push_request *request, nodes all,
                           struct diag *d)
{
    EACH (node, all) {
        const char *tree = node_working_tree(a, *node);
        if (tree) {
            diag_fail(
                d,
                "%s was built from the working tree %s, so neither it nor what needs it can be pushed",
                node_id(a, *node), tree);
            return diag_hint(
                d, "commit the change, and give it to the recipe as a version or a patch");
        }
        if (place_shows_false_label(request->host, *node)) {
            diag_fail(d, "the record of %s does not match its hash", node_id(a, *node));
            return diag_hint(d, "uninstall it, and install it again");
        }
    }
    return true;
}

/* Where nothing was locked, a prune may have begun before it could see what this push wrote. */
static bool confirm(struct pusher *p, nodes all, struct diag *d)
{
    if (!p->has_written || !p->storage->kind->has_editions)
        return true;
    key_index_end_push(&p->index);
    if (!key_index_read_own(&p->index, d))
        return false;
    EACH (node, all)
        p->undercut =
            p->undercut || !((*node)->external || key_index_holds(&p->index, (*node)->hash));
    return true;
}

static bool push_all(struct pusher *p, nodes all, struct diag *d)
{
    bool ok = key_index_read_own(&p->index, d);
    p->next_listing = proc_clock() + 1;
    p->undercut = p->has_written = false;
    EACH (node, all)
        ok = ok && ((*node)->external || push_one(p, *node, d));
    return list_waiting(p, ok ? d : &(struct diag){.arena = p->arena}) && ok && confirm(p, all, d);
}

bool push_installs(struct arena *a, const struct push_request *request, struct diag *d)
{
    enum { TRIES = 5 };
    struct pusher p = {
        .request = request, .arena = a, .storage = request->storage, .undercut = true};
    nodes all = graph_from_roots(a, request->installs).all;
    bool ok = check_pushable(a, request, all, d) &&
              key_index_open(p.storage, request->secret_path, &p.index, d) &&
              storage_prepare(p.storage, d);
    for (int i = 0; ok && p.undercut && i < TRIES; i++)
        ok = push_all(&p, all, d);
    key_index_close(&p.index);
    storage_rest(p.storage);
    return ok && (!p.undercut || diag_fail(d, "a prune of %s keeps removing what this push needs",
                                           p.storage->shown));
}
