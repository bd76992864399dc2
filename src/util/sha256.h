/* SHA-256, through libcrypto. */
#ifndef HPCPKG_UTIL_SHA256_H
#define HPCPKG_UTIL_SHA256_H

#include "util/diag.h"

enum { SHA256_HEX_LENGTH = 64 };

const char *sha256_hex(struct arena *a, const void *bytes, size_t length);
/* The first 160 bits, as 32 lower-case base32 characters. */
const char *sha256_base32(struct arena *a, const void *bytes, size_t length);
bool sha256_file(struct arena *a, const char *path, const char **hex, struct diag *d);
/* The HMAC of the last text, whose key is the HMAC of the one before, and so on back to `key`. */
const char *sha256_hmac_chain(struct arena *a, const char *key, strs texts);

#endif
