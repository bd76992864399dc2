/* Cuts a file of NVD's JSON into its records, so that no more than one is in memory. */
#ifndef HPCPKG_ADVISORY_FEED_H
#define HPCPKG_ADVISORY_FEED_H

#include "util/json.h"

/* Gets each `cve` object, which has an `id`. */
typedef bool record_taker(void *context, const json_t *record, struct diag *d);
/* The file is one record, a list of them, or an object that has a list: a feed, or an answer of the
 * API. An error has its place, with `name` for the file. */
bool feed_read(const char *path, const char *name, record_taker *take, void *context,
               struct diag *d);

#endif
