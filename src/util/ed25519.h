/* Ed25519 signatures, through libcrypto. Keys are PEM files. */
#ifndef HPCPKG_UTIL_ED25519_H
#define HPCPKG_UTIL_ED25519_H

#include "util/diag.h"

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
