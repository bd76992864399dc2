#include "store/index.h"
#include "store/index_db.h"
#include "store/lock.h"
#include "store/paths.h"
#include "store/record.h"
#include "util/fs.h"

#include <stdio.h>
#include <unistd.h>

/* Each install in the backlog pays for copying so much of the file. A small index is thus up to
 * date after each command, and at any size an install's share of the copying is the same. */
enum { BYTES_PER_INSTALL = 256 << 10, LEAST_BATCH = 32 };

static bool write_copy(struct store_index *index, const char *temp, strs gone, struct diag *d)
{
    struct sql *copy = NULL;
    /* Left to SQLite, the file would never be writable by a group. */
    bool ok = fs_replace(temp, "", 0, d) && db_create(temp, index->read.db, &copy, d);
    EACH (each, index->read.rows)
        ok = ok && db_put(copy, (*each)->row, (*each)->external, (*each)->needs, (*each)->tools, d);
    ok = ok && db_delete(copy, gone, d) && sql_commit(copy, d);
    sql_close(copy);
    return ok;
}

static bool replace_file(struct store_index *index, strs gone, struct diag *d)
{
    struct index_reading *r = &index->read;
    struct arena *a = &r->arena;
    const char *path = root_path(a, index->root, ROOT_INDEX),
               *temp = path_join(a, index->root, ".index.db.new");
    bool ok = write_copy(index, temp, gone, d);
    if (!ok)
        diag_fail(d, "cannot write %s: %s", path, d->message);
    else if (rename(temp, path) != 0)
        ok = diag_errno(d, "cannot write %s", path);
    unlink(ok ? str_fmt(a, "%s-journal", path) : temp);
    strs left = {0};
    EACH (name, r->backlog.names)
        if (!map_get(&r->by_hash, prefix_hash(*name)))
            PUSH(a, left, *name);
    r->backlog.names = left;
    r->backlog.index_stamp = backlog_empty(a, index->root).index_stamp;
    r->backlog_is_new = true;
    return ok;
}

/* Whether the file has to change at once. A query believes a row that is there, and an external
 * has no prefix by which the backlog could name it. */
static bool cannot_wait(struct store_index *index, const struct index_row *recorded)
{
    const char *stored = index_stored(index, recorded->row.hash);
    bool urgent = stored && !rows_agree(stored, recorded->row.json);
    EACH (hash, recorded->needs) {
        const struct index_row *need = map_get(&index->read.by_hash, *hash);
        urgent = urgent || (need && need->external && !index_stored(index, *hash));
    }
    return urgent;
}

static bool backlog_is_due(struct store_index *index, bool more_to_come)
{
    struct index_reading *r = &index->read;
    struct stat st;
    size_t waiting = r->backlog.names.n;
    return stat(root_path(&r->arena, index->root, ROOT_INDEX), &st) != 0 ||
           (waiting * BYTES_PER_INSTALL >= (size_t)st.st_size &&
            (!more_to_come || waiting >= LEAST_BATCH));
}

static bool apply(struct store_index *index, struct index_change change, struct diag *d)
{
    struct index_reading *r = &index->read;
    index_close(index);
    index_read(index);
    if (r->listing_problem.message)
        return diag_fail(d, "%s", r->listing_problem.message);
    bool urgent = !r->db || change.gone.n;
    size_t waiting = r->backlog.names.n;
    EACH (prefix, change.recorded) {
        index_expect(index, path_base(*prefix));
        const struct index_row *recorded = index_recorded(index, prefix_hash(*prefix));
        if (!recorded && !record_read(d->arena, *prefix, &(struct record){0}, d))
            return false;
        urgent = urgent || !recorded || cannot_wait(index, recorded);
    }
    r->backlog_is_new |= r->backlog.names.n > waiting;
    if (!urgent && !backlog_is_due(index, change.more_to_come))
        return true;
    index_read_backlog(index);
    return (!urgent && !r->rows.n) || replace_file(index, change.gone, d);
}

static bool update(struct store_index *index, struct index_change change, struct diag *d)
{
    if (apply(index, change, d))
        return true;
    if (!index->read.db)
        return false;
    index->ignored = true; /* the fault may lie in the file that was copied */
    diag_clear(d);
    return apply(index, change, d);
}

/* Notes the backlog, and lets go of the lock. What was read still holds unless the backlog changed.
 */
static bool conclude(struct store_index *index, struct lock *lock, bool ok)
{
    struct index_reading *r = &index->read;
    if (ok && r->backlog_is_new)
        backlog_write(&r->arena, index->root, &r->backlog);
    index->ignored &= !ok;
    index->thorough &= !ok;
    if (!ok || r->backlog_is_new)
        index_close(index);
    lock_release(lock);
    return ok;
}

static struct lock index_lock(const struct store_index *index)
{
    return (struct lock){.root = index->root, .name = "index", .mode = LOCK_EXCLUSIVE};
}

bool index_write(struct store_index *index, struct index_change change, struct diag *d)
{
    struct lock lock = index_lock(index);
    return conclude(index, &lock, lock_take(&lock, d) && update(index, change, d));
}

static bool begin(struct store_index *index, const char *prefix, struct diag *d)
{
    struct index_reading *r = &index->read;
    struct index_change change = {.more_to_come = true};
    if (!update(index, change, d))
        return false;
    /* The row of a prefix that was deleted by hand would vouch for whatever the build puts there.
     */
    if (index_stored(index, prefix_hash(prefix))) {
        change.gone = STRS(d->arena, prefix_hash(prefix));
        if (!update(index, change, d))
            return false;
    }
    /* If opt has changed since it was looked at, the next reader has to list it. */
    bool undisturbed =
        str_eq(r->backlog.opt_stamp, backlog_empty(&r->arena, index->root).opt_stamp);
    if (!record_begin(&r->arena, prefix, d))
        return false;
    if (undisturbed)
        r->backlog.opt_stamp = backlog_empty(&r->arena, index->root).opt_stamp;
    if (!strs_has(r->backlog.names, path_base(prefix)))
        PUSH(&r->arena, r->backlog.names, path_base(prefix));
    r->backlog_is_new = true;
    return true;
}

bool index_begin(struct store_index *index, const char *prefix, struct diag *d)
{
    struct lock lock = index_lock(index);
    return conclude(index, &lock, lock_take(&lock, d) && begin(index, prefix, d));
}
