#include "util/ed25519.h"

#include "util/fs.h"

#include <fcntl.h>
#include <openssl/evp.h>
#include <openssl/pem.h>
#include <unistd.h>

enum { SIGNATURE_SIZE = 64 };

static bool write_key(const char *path, EVP_PKEY *key, bool secret, struct diag *d)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, secret ? 0600 : 0644);
    FILE *file = fd < 0 ? NULL : fdopen(fd, "w");
    bool ok = file && (secret ? PEM_write_PrivateKey(file, key, NULL, NULL, 0, NULL, NULL)
                              : PEM_write_PUBKEY(file, key));
    return ((!file || fclose(file) == 0) && ok) || diag_errno(d, "cannot write %s", path);
}

bool ed25519_generate(const char *path, struct diag *d)
{
    const char *public_path = str_fmt(d->arena, "%s.pub", path);
    if (fs_exists(path) || fs_exists(public_path))
        return diag_input(d, "%s exists, and a key is never overwritten",
                          fs_exists(path) ? path : public_path);
    EVP_PKEY *key = NULL;
    EVP_PKEY_CTX *context = EVP_PKEY_CTX_new_id(EVP_PKEY_ED25519, NULL);
    bool ok =
        ((context && EVP_PKEY_keygen_init(context) > 0 && EVP_PKEY_keygen(context, &key) > 0) ||
         diag_fail(d, "this libcrypto cannot make an Ed25519 key")) &&
        write_key(path, key, true, d) && write_key(public_path, key, false, d);
    EVP_PKEY_free(key);
    EVP_PKEY_CTX_free(context);
    return ok;
}

/* The empty passphrase keeps libcrypto from asking for one. */
static EVP_PKEY *read_key_file(const char *path, bool secret, struct diag *d)
{
    FILE *file = fopen(path, "re");
    if (!file) {
        diag_errno(d, "cannot read the key %s", path);
        d->kind = DIAG_INPUT;
        return NULL;
    }
    EVP_PKEY *key =
        secret ? PEM_read_PrivateKey(file, NULL, NULL, "") : PEM_read_PUBKEY(file, NULL, NULL, "");
    fclose(file);
    if (key && EVP_PKEY_id(key) == EVP_PKEY_ED25519)
        return key;
    EVP_PKEY_free(key);
    diag_input(d, "%s is not an Ed25519 %s key", path, secret ? "private" : "public");
    diag_hint(d, "`hpcpkg cache keygen KEY` writes the private key KEY and the public key KEY.pub");
    return NULL;
}

bool ed25519_read(const char *path, bool secret, struct public_key *out, struct diag *d)
{
    size_t size = sizeof out->bytes;
    EVP_PKEY *key = read_key_file(path, secret, d);
    bool ok = key && (EVP_PKEY_get_raw_public_key(key, out->bytes, &size) > 0 ||
                      diag_input(d, "%s holds no public key", path));
    EVP_PKEY_free(key);
    return ok;
}

bool ed25519_sign(const char *secret_path, const char *text, const char **signature, struct diag *d)
{
    unsigned char bytes[SIGNATURE_SIZE];
    size_t size = sizeof bytes;
    struct buf hex = {.arena = d->arena};
    EVP_PKEY *key = read_key_file(secret_path, true, d);
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    bool ok =
        key &&
        ((context && EVP_DigestSignInit(context, NULL, NULL, NULL, key) > 0 &&
          EVP_DigestSign(context, bytes, &size, (const unsigned char *)text, strlen(text)) > 0) ||
         diag_fail(d, "cannot sign with %s", secret_path));
    for (size_t i = 0; ok && i < size; i++)
        buf_fmt(&hex, "%02x", bytes[i]);
    *signature = buf_text(&hex);
    EVP_MD_CTX_free(context);
    EVP_PKEY_free(key);
    return ok;
}

bool ed25519_verify(const struct public_key *key, const char *text, const char *signature)
{
    long size = 0;
    unsigned char *bytes = OPENSSL_hexstr2buf(signature, &size);
    EVP_PKEY *handle =
        EVP_PKEY_new_raw_public_key(EVP_PKEY_ED25519, NULL, key->bytes, sizeof key->bytes);
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    bool ok =
        bytes && handle && context && EVP_DigestVerifyInit(context, NULL, NULL, NULL, handle) > 0 &&
        EVP_DigestVerify(context, bytes, (size_t)size, (const unsigned char *)text, strlen(text)) ==
            1;
    EVP_MD_CTX_free(context);
    EVP_PKEY_free(handle);
    OPENSSL_free(bytes);
    return ok;
}
