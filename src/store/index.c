#include "store/index.h"

#include "store/index_db.h"
#include "store/manifest.h"
#include "store/paths.h"
#include "store/record.h"
#include "store/root.h"
#include "util/fs.h"
#include "util/json.h"
#include "util/stored.h"

#include <inttypes.h>
#include <unistd.h>

static const struct stored_format BACKLOG_FORMAT = {1, true};

static const char *stamp_of(struct arena *a, const char *path)
{
    struct stat st;
    return stat(path, &st) == 0 ? str_fmt(a, "%" PRIx64, fs_stamp(&st)) : "";
}

struct backlog backlog_empty(struct arena *a, const char *root)
{
    const char *opt = root_path(a, root, ROOT_OPT);
    fs_look_again(path_join(a, opt, "."));
    return (struct backlog){.index_stamp = stamp_of(a, root_path(a, root, ROOT_INDEX)),
                            .opt_stamp = stamp_of(a, opt)};
}

/* Its stamps are NULL if the file is lost or damaged. */
static struct backlog backlog_read(struct arena *a, const char *root)
{
    json_t *value;
    struct backlog backlog = {0};
    if (stored_read(root_path(a, root, ROOT_BACKLOG), BACKLOG_FORMAT, &value,
                    &(struct diag){.arena = a}) == STORED_OK)
        backlog = (struct backlog){json_get(a, value, "index"), json_get(a, value, "opt"),
                                   json_strs(a, json_object_get(value, "prefixes"))};
    json_decref(value);
    return backlog;
}

void backlog_write(struct arena *a, const char *root, const struct backlog *backlog)
{
    const char *text =
        stored_text(a, BACKLOG_FORMAT,
                    json_pack("{s:s, s:s, s:o}", "index", backlog->index_stamp, "opt",
                              backlog->opt_stamp, "prefixes", json_texts(backlog->names)));
    const char *path = root_path(a, root, ROOT_BACKLOG);
    if (!fs_replace(path, text, strlen(text), &(struct diag){.arena = a}))
        unlink(path);
}

/* A name in the backlog. A backup of a prefix may end in the same hash. */
struct waiting {
    const char *name;
    bool read;
    struct waiting *next;
};

static void blame_file(struct store_index *index, const char *reason)
{
    struct index_reading *r = &index->read;
    diag_fail(&r->file_problem, "%s is damaged: %s", root_path(&r->arena, index->root, ROOT_INDEX),
              reason);
    diag_hint(&r->file_problem, "`hpcpkg reindex` makes it anew");
}

static void warn(struct store_index *index, const struct diag *problem)
{
    struct diag *d = index->warnings;
    strs parts = STRS(problem->arena, problem->message);
    strs_extend(problem->arena, &parts, problem->hints);
    const char *text = strs_join(problem->arena, parts, "; ");
    if (d && !strs_has(d->warnings, text))
        diag_warn(d, "%s", text);
}

void index_expect(struct store_index *index, const char *name)
{
    struct index_reading *r = &index->read;
    const char *hash = prefix_hash(name);
    if (!hash || strchr(name, '/'))
        return;
    struct waiting *first = map_get(&r->unread, hash), *added = NEW(&r->arena, struct waiting);
    for (const struct waiting *each = first; each; each = each->next)
        if (str_eq(each->name, name))
            return;
    *added = (struct waiting){.name = name, .next = first};
    map_put(&r->arena, &r->unread, hash, added);
    PUSH(&r->arena, r->backlog.names, name);
}

/* Lists the prefixes that index.db lacks, or with `everything` all. An earlier release's rows have
 * no seal and too few facts, so they count as missing. */
static bool list_backlog(struct store_index *index, bool everything, struct diag *d)
{
    struct index_reading *r = &index->read;
    struct arena scratch = {0};
    struct map sealed = {0};
    db_rows rows = {0};
    strs names = {0};
    const char *opt = root_path(&scratch, index->root, ROOT_OPT);
    bool ok = !r->db || everything || db_select(&scratch, r->db, DB_SEALED, NULL, &rows, d);
    if (ok && !fs_is_absent(opt))
        fs_list(&scratch, opt, &names, &r->listing_problem);
    EACH (row, rows)
        map_add(&scratch, &sealed, row->hash);
    EACH (name, names)
        if (prefix_hash(*name) && !map_get(&sealed, prefix_hash(*name)))
            index_expect(index, str_dup(&r->arena, *name));
    r->backlog_is_new = true;
    arena_free(&scratch);
    return ok;
}

/* Opens index.db and its backlog. Release 0.1 changed the file in place, so a journal beside it
 * means that it cannot be trusted. */
static bool open_file(struct store_index *index, struct diag *d)
{
    struct index_reading *r = &index->read;
    const char *path = root_path(&r->arena, index->root, ROOT_INDEX);
    if (index->ignored || !*r->backlog.index_stamp ||
        fs_exists(str_fmt(&r->arena, "%s-journal", path)))
        return true;
    struct backlog noted =
        index->thorough ? (struct backlog){0} : backlog_read(&r->arena, index->root);
    bool as_written = str_eq(noted.index_stamp, r->backlog.index_stamp);
    if (!db_open(path, &r->db, d) || !(as_written || sql_check(r->db, d)))
        return false;
    if (!as_written || !str_eq(noted.opt_stamp, r->backlog.opt_stamp))
        return list_backlog(index, false, d);
    EACH (name, noted.names)
        index_expect(index, *name);
    return true;
}

static void do_without_file(struct store_index *index)
{
    sql_close(index->read.db);
    index->read.db = NULL;
    list_backlog(index, true, &index->read.listing_problem);
    index_read_backlog(index); /* only so are the externals known */
}

void index_read(struct store_index *index)
{
    struct index_reading *r = &index->read;
    if (r->is_open)
        return;
    struct diag d = {.arena = &r->arena};
    r->is_open = true;
    r->file_problem = r->listing_problem = d;
    r->backlog = backlog_empty(&r->arena, index->root);
    bool ok = open_file(index, &d);
    if (!ok && root_is_store(&r->arena, index->root))
        blame_file(index, d.message);
    if (!ok || !r->db)
        do_without_file(index);
}

void index_close(struct store_index *index)
{
    sql_close(index->read.db);
    arena_free(&index->read.arena);
    index->read = (struct index_reading){0};
}

const char *index_stored(struct store_index *index, const char *hash)
{
    struct index_reading *r = &index->read;
    db_rows rows = {0};
    if (r->db)
        db_select(&r->arena, r->db, DB_BY_HASH, hash, &rows, &(struct diag){.arena = &r->arena});
    return rows.n ? rows.at[0].json : NULL;
}

static void add_row(struct index_reading *r, const struct node *node, double size)
{
    struct arena *a = &r->arena;
    if (map_get(&r->by_hash, node->hash))
        return;
    struct index_row *added = NEW(a, struct index_row);
    *added = (struct index_row){.row = row_from_node(a, node, size), .external = node->external};
    map_put(a, &r->by_hash, added->row.hash, added);
    PUSH(a, r->rows, added);
    EACH (edge, node->built_with)
        PUSH(a, added->tools, str_dup(a, edge->node->hash));
    EACH (edge, node->deps) {
        PUSH(a, added->needs, str_dup(a, edge->node->hash));
        if (edge->node->external)
            add_row(r, edge->node, -1);
    }
}

static void read_prefix(struct store_index *index, const char *name)
{
    struct index_reading *r = &index->read;
    struct arena scratch = {0};
    struct diag why = {.arena = &r->arena};
    struct record record;
    const char *prefix = path_join(&r->arena, index->opt, name);
    enum prefix_state state = record_look(&scratch, index->records, prefix, &record, &why);
    if (state == PREFIX_INSTALLED) {
        /* An older release's record has no size, and a new file is worth reading it up for. */
        add_row(r, record.node,
                record.size < 0 && index->ignored ? manifest_size(prefix) : record.size);
    } else if (state == PREFIX_DAMAGED || state == PREFIX_NO_RECORD) {
        bool listed = index_stored(index, prefix_hash(name));
        if (listed || state == PREFIX_DAMAGED)
            PUSH(&r->arena, r->bad_records, {prefix, why, listed});
    }
    arena_free(&scratch);
}

const struct index_row *index_recorded(struct store_index *index, const char *hash)
{
    for (struct waiting *each = map_get(&index->read.unread, hash); each; each = each->next) {
        if (!each->read)
            read_prefix(index, each->name);
        each->read = true;
    }
    return map_get(&index->read.by_hash, hash);
}

void index_read_backlog(struct store_index *index)
{
    EACH (name, index->read.backlog.names)
        index_recorded(index, prefix_hash(*name));
}

static bool select_stored(struct arena *a, struct store_index *index, enum db_query query,
                          const char *key, db_rows *out, struct diag *d)
{
    *out = (db_rows){0};
    index_read(index);
    if (index->read.db && !db_select(a, index->read.db, query, key, out, d))
        return false;
    EACH (row, *out)
        if (!row_is_sound(*row))
            return diag_fail(d, "a row does not match its checksum");
    return true;
}

/* For a query with no key it may let more pass than index.db would. */
static bool answers(const struct index_row *recorded, enum db_query query, const char *key)
{
    if (!key)
        return query == DB_ALL || !recorded->external;
    return query == DB_BY_NAME ? str_eq(recorded->row.columns[DB_NAME], key)
                               : str_starts(recorded->row.hash, key);
}

static void select_recorded(struct arena *a, struct store_index *index, enum db_query query,
                            const char *key, db_rows *out)
{
    struct index_reading *r = &index->read;
    const struct index_row *only = query == DB_BY_HASH ? index_recorded(index, key) : NULL;
    if (only)
        PUSH(a, *out, row_copy(a, only->row));
    if (query == DB_BY_HASH)
        return;
    EACH (name, r->backlog.names)
        if (!key || str_starts(query == DB_BY_NAME ? *name : prefix_hash(*name), key))
            index_recorded(index, prefix_hash(*name));
    EACH (each, r->rows)
        if (answers(*each, query, key))
            PUSH(a, *out, row_copy(a, (*each)->row));
}

db_rows index_select(struct arena *a, struct store_index *index, enum db_query query,
                     const char *key)
{
    struct index_reading *r = &index->read;
    struct diag d = {.arena = a};
    db_rows stored, rows = {0};
    bool was_open = r->is_open;
    size_t bad_before = r->bad_records.n;
    if (!select_stored(a, index, query, key, &stored, &d)) {
        /* On NFS, a file that another node has replaced cannot be read any more. */
        if (str_eq(backlog_empty(a, index->root).index_stamp, r->backlog.index_stamp))
            blame_file(index, d.message);
        do_without_file(index);
        stored.n = 0;
        was_open = false;
    }
    select_recorded(a, index, query, key, &rows);
    EACH (row, stored)
        if (!map_get(&r->by_hash, row->hash))
            PUSH(a, rows, *row);
    if (!was_open && r->file_problem.message)
        warn(index, &r->file_problem);
    if (!was_open && r->listing_problem.message)
        warn(index, &r->listing_problem);
    for (size_t i = bad_before; i < r->bad_records.n; i++)
        warn(index, &r->bad_records.at[i].why);
    return rows;
}

bool index_users(struct arena *a, struct store_index *index, const char *hash, strs *out)
{
    struct index_reading *r = &index->read;
    db_rows rows = {0};
    index_read(index);
    bool ok = r->db && db_select(a, r->db, DB_USERS, hash, &rows, &(struct diag){.arena = a});
    EACH (row, rows)
        PUSH(a, *out, row->hash);
    for (size_t i = 0; str_eq(hash, DB_ANYTHING) && i < r->backlog.names.n; i++)
        PUSH(a, *out, str_dup(a, prefix_hash(r->backlog.names.at[i])));
    return ok;
}

void index_reject(struct store_index *index, const char *hash)
{
    blame_file(index, str_fmt(&index->read.arena, "the row for /%.*s does not match its hash",
                              SHORT_HASH, hash));
    warn(index, &index->read.file_problem);
}

static bool file_agrees(struct store_index *index, struct diag *d)
{
    db_rows rows;
    if (!select_stored(d->arena, index, DB_ALL, NULL, &rows, d))
        return false;
    EACH (row, rows) {
        const struct index_row *recorded = map_get(&index->read.by_hash, row->hash);
        if (recorded && !recorded->external && json_seal_of(row->json) == SEAL_WHOLE &&
            !rows_agree(row->json, recorded->row.json))
            return diag_fail(d, "it disagrees with the record of %s/%.*s",
                             recorded->row.columns[DB_NAME], SHORT_HASH, row->hash);
    }
    return true;
}

bool index_examine(struct store_index *index, struct diag *d)
{
    struct index_reading *r = &index->read;
    struct arena scratch = {0};
    struct diag problem = {.arena = &scratch};
    index_close(index);
    index->thorough = true;
    index_read(index);
    list_backlog(index, true, &problem);
    index_read_backlog(index);
    if (!file_agrees(index, &problem)) {
        blame_file(index, problem.message);
        do_without_file(index);
    }
    arena_free(&scratch);
    return !r->listing_problem.message || diag_fail(d, "%s", r->listing_problem.message);
}
