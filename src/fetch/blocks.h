/* Reads a file that may be compressed, a block at a time. */
#ifndef HPCPKG_FETCH_BLOCKS_H
#define HPCPKG_FETCH_BLOCKS_H

#include "util/diag.h"

typedef bool block_taker(void *context, const char *bytes, size_t length);
/* Of a zip archive, it reads each member in turn. It stops if `take` fails. */
bool blocks_read(const char *path, block_taker *take, void *context, struct diag *d);

#endif
