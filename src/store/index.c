#include "store/index.h"

#include "graph/json.h"
#include "store/lock.h"
#include "store/record.h"
#include "util/fs.h"

#include <stdio.h>
#include <unistd.h>

static bool put_node(struct arena *a, struct db *db, const struct node *node, struct diag *d)
{
    strs needs = {0};
    EACH (edge, node->deps) {
        PUSH(a, needs, edge->node->hash);
        if (edge->node->here->state == NODE_EXTERNAL && !put_node(a, db, edge->node, d))
            return false;
    }
    struct db_row row = {node->hash, json_compact(a, node_to_json(a, node))};
    return db_put(db, row, node->name, node->here->state == NODE_EXTERNAL, needs, d);
}

static bool put_records(struct db *db, strs prefixes, struct diag *d)
{
    bool ok = true;
    for (size_t i = 0; ok && i < prefixes.n; i++) {
        struct arena scratch = {0};
        struct record record;
        if (record_read(&scratch, prefixes.at[i], &record, &(struct diag){.arena = &scratch}))
            ok = put_node(&scratch, db, record.node, d);
        arena_free(&scratch);
    }
    return ok;
}

/* The prefixes with a record that `db` lacks, as after a kill between writing the two. */
static bool find_unindexed(struct arena *a, const char *root, struct db *db, strs *out,
                           struct diag *d)
{
    const char *opt = path_join(a, root, "opt");
    struct map known = {0};
    strs names = {0};
    db_rows rows = {0};
    *out = (strs){0};
    if ((db && !db_select(a, db, DB_HASHES, NULL, &rows, d)) ||
        (fs_is_dir(opt) && !fs_list(a, opt, &names, d)))
        return false;
    EACH (row, rows)
        map_add(a, &known, row->hash);
    EACH (name, names) {
        const char *dash = strrchr(*name, '-');
        if (dash && !map_get(&known, dash + 1) &&
            fs_exists(record_path(a, path_join(a, opt, *name))))
            PUSH(a, *out, path_join(a, opt, *name));
    }
    return true;
}

/* Leaves index->db NULL if the file is of no use. The first release changed it in place, and a
 * journal means that it was killed while doing so. */
static bool open_file(struct arena *a, struct store_index *index, strs *unindexed, struct diag *d)
{
    const char *path = path_join(a, index->root, "index.db");
    struct diag ignored = {.arena = a};
    index_close(index);
    if (!index->damaged && !fs_exists(str_fmt(a, "%s-journal", path)) &&
        db_open(path, &index->db, &ignored) &&
        find_unindexed(a, index->root, index->db, unindexed, &ignored))
        return true;
    index_close(index);
    return find_unindexed(a, index->root, NULL, unindexed, d);
}

static bool load(struct store_index *index)
{
    struct arena scratch = {0};
    struct diag ignored = {.arena = &scratch};
    strs unindexed;
    bool ok = open_file(&scratch, index, &unindexed, &ignored);
    if (ok && (!index->db || unindexed.n)) {
        struct db *file = index->db;
        ok = db_create(NULL, file, &index->db, &ignored) &&
             put_records(index->db, unindexed, &ignored);
        db_close(file);
    }
    arena_free(&scratch);
    return ok;
}

db_rows index_select(struct arena *a, struct store_index *index, enum db_query query,
                     const char *key)
{
    db_rows rows = {0};
    for (int attempt = 0; attempt < 2; attempt++) {
        if ((index->db || load(index)) &&
            db_select(a, index->db, query, key, &rows, &(struct diag){.arena = a}))
            break;
        index_close(index);
        index->damaged = true;
    }
    return rows;
}

static bool replace_file(struct arena *a, struct store_index *index, const struct node *put,
                         nodes gone, struct diag *d)
{
    const char *path = path_join(a, index->root, "index.db"),
               *temp = path_join(a, index->root, ".index.db.new");
    struct db *copy = NULL;
    strs unindexed;
    if (!open_file(a, index, &unindexed, d))
        return false;
    if (index->db && !unindexed.n && !put && !gone.n)
        return true;
    /* Left to SQLite, the file would never be writable by a group. */
    bool ok = fs_replace(temp, "", 0, d) && db_create(temp, index->db, &copy, d) &&
              put_records(copy, unindexed, d) && (!put || put_node(a, copy, put, d));
    EACH (node, gone)
        ok = ok && db_delete(copy, (*node)->hash, d);
    ok = ok && db_commit(copy, d);
    db_close(copy);
    ok = ok && (rename(temp, path) == 0 || diag_errno(d, "cannot write %s", path));
    unlink(ok ? str_fmt(a, "%s-journal", path) : temp);
    return ok;
}

bool index_write(struct store_index *index, const struct node *put, nodes gone, struct diag *d)
{
    struct arena scratch = {0};
    struct lock lock = {.root = index->root, .name = "index", .mode = LOCK_EXCLUSIVE};
    if (!lock_take(&lock, d))
        return false;
    bool ok = replace_file(&scratch, index, put, gone, d);
    if (!ok && !index->damaged) { /* the fault may lie in the file that was copied */
        diag_clear(d);
        index->damaged = true;
        ok = replace_file(&scratch, index, put, gone, d);
    }
    index->damaged &= !ok;
    index_close(index);
    lock_release(&lock);
    arena_free(&scratch);
    return ok;
}

void index_close(struct store_index *index)
{
    db_close(index->db);
    index->db = NULL;
}
