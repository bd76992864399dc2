/* SHA-256 and Ed25519 signatures, through libcrypto. */
#ifndef HPCPKG_UTIL_CRYPTO_H
#define HPCPKG_UTIL_CRYPTO_H

#include "util/diag.h"

enum { SHA256_HEX_LENGTH = 64 };

const char *sha256_hex(struct arena *a, const void *bytes, size_t length);
/* The first 160 bits, as 32 lower-case base32 characters. */
const char *sha256_base32(struct arena *a, const void *bytes, size_t length);
bool sha256_file(struct arena *a, const char *path, const char **hex, struct diag *d);
/* For bytes that come in pieces. sha256_end frees it. */
struct sha256 *sha256_begin(void);
void sha256_add(struct sha256 *sum, const void *bytes, size_t length);
const char *sha256_end(struct arena *a, struct sha256 *sum);
/* The HMAC of the last text, whose key is the HMAC of the one before, and so on back to `key`. */
const char *sha256_hmac_chain(struct arena *a, const char *key, strs texts);

/* Keys are PEM files. */

enum { ED25519_KEY_SIZE = 32 };

struct public_key {
    unsigned char bytes[ED25519_KEY_SIZE];
};

/* Writes `path`, for its owner alone, and `path`.pub. It overwrites neither. */
bool ed25519_generate(const char *path, struct diag *d);
/* With `secret`, the file is a private key, and this gives its public half. */
bool ed25519_read(const char *path, bool secret, struct public_key *out, struct diag *d);
/* Signatures are in hexadecimal. */
bool ed25519_sign(const char *secret_path, const char *text, const char **signature,
                  struct diag *d);
bool ed25519_verify(const struct public_key *key, const char *text, const char *signature);

#endif
