/* Keeps index.db in step with the records. Writers replace the file whole, so a reader needs no
 * lock and no right to write, and no kill can leave it half changed. */
#ifndef HPCPKG_STORE_INDEX_H
#define HPCPKG_STORE_INDEX_H

#include "graph/node.h"
#include "store/db.h"

struct store_index {
    const char *root;
    struct db *db; /* NULL until it is read */
    bool damaged;  /* the file is not to be trusted, and the next write makes it anew */
};

/* Reads the file, and takes from the records whatever it lacks. Never writes. */
db_rows index_select(struct arena *a, struct store_index *index, enum db_query query,
                     const char *key);
/* Brings the file up to date: with every record that it lacks, with `put`, and without `gone`. */
bool index_write(struct store_index *index, const struct node *put_or_null, nodes gone,
                 struct diag *d);
/* The next read sees other processes' changes. */
void index_close(struct store_index *index);

#endif
