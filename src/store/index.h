/* What the records say, without reading them all: index.db, and the records of its backlog. The
 * file is only ever replaced whole, so a reader needs no lock and no right to write, and no kill
 * can leave it half changed. index.c reads, and index_write.c writes. */
#ifndef HPCPKG_STORE_INDEX_H
#define HPCPKG_STORE_INDEX_H

#include "graph/node.h"
#include "store/index_db.h"
#include "store/record.h"
#include "util/diag.h"

/* The backlog lists the prefixes that index.db lacks. It spares a query from listing all prefixes,
 * and an install from copying the index. It counts only while index.db and opt have the stamps that
 * it was written for, so that any other change to them, such as a restore from a backup, is
 * noticed. It may be lost. */

struct backlog {
    const char *index_stamp, *opt_stamp;
    strs names; /* of folders in opt, which need not hold a record */
};

/* With no names, and the stamps that hold now. */
struct backlog backlog_empty(struct arena *a, const char *root);
/* If it cannot be written, as on a full disk, there is none. */
void backlog_write(struct arena *a, const char *root, const struct backlog *backlog);

/* A row that is made from a record, and overrides the one in index.db. */
struct index_row {
    struct db_row row;
    bool external;
    strs needs, tools;
};

/* A prefix that may be an install, and whose record cannot be believed. */
struct bad_record {
    const char *prefix;
    struct diag why;
    bool listed; /* index.db has a row for it */
};
typedef VEC(struct bad_record) bad_records;

/* Start one with the first four members. */
struct store_index {
    const char *root, *opt;
    struct diag *warnings;
    struct record_memory *records;
    bool thorough; /* the next read checks the file, and lists the prefixes whatever the backlog
                      says */
    bool ignored;  /* the file is not read, and the next write makes it anew */

    /* What has been read since index_close. */
    struct index_reading {
        struct arena arena;
        bool is_open, backlog_is_new;
        struct sql *db;
        struct diag file_problem, listing_problem; /* each has a message if there is one */
        struct backlog backlog;
        struct map unread; /* the backlog's, by hash */
        struct map by_hash;
        VEC(struct index_row *) rows;
        bad_records bad_records;
    } read;
};

/* The rows are allocated in `a`. Whatever is damaged is passed over, with a warning. */
db_rows index_select(struct arena *a, struct store_index *index, enum db_query query,
                     const char *key);
/* Adds the hashes of all that need `hash` or were built with it. No record is read for that, and
 * the backlog counts among the users of DB_ANYTHING. False if index.db cannot tell. */
bool index_users(struct arena *a, struct store_index *index, const char *hash, strs *out);
/* Warns of a row that turned out to be no description of that hash. */
void index_reject(struct store_index *index, const char *hash);
/* Reads every record, so that no answer rests on index.db until index_close, and compares that file
 * with them. `read.bad_records` and `read.file_problem` then tell all that is wrong. */
bool index_examine(struct store_index *index, struct diag *d);
/* The next read sees other processes' changes. */
void index_close(struct store_index *index);

/* Makes an empty prefix that is labelled unfinished, and puts it in the backlog. */
bool index_begin(struct store_index *index, const char *prefix, struct diag *d);

struct index_change {
    strs recorded; /* prefixes whose record is new or has changed */
    strs gone;     /* hashes */
    bool more_to_come;
};
bool index_write(struct store_index *index, struct index_change change, struct diag *d);

/* The rest is for index_write.c. */
void index_read(struct store_index *index);
/* Adds a folder of opt to the backlog, unless it is there. */
void index_expect(struct store_index *index, const char *name);
/* The row from the record with that hash, if it is in the backlog and can be believed. */
const struct index_row *index_recorded(struct store_index *index, const char *hash);
void index_read_backlog(struct store_index *index);
/* The file's own row, or NULL. */
const char *index_stored(struct store_index *index, const char *hash);

#endif
