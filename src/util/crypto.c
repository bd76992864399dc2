#include "util/crypto.h"

#include "util/fs.h"

#include <fcntl.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/pem.h>
#include <unistd.h>

enum { DIGEST_SIZE = 32 };

static const char *encode(struct arena *a, const unsigned char *digest, const char *alphabet,
                          unsigned bits, size_t length)
{
    char *text = arena_alloc(a, length + 1);
    for (size_t i = 0; i < length; i++) {
        unsigned value = 0;
        for (size_t bit = i * bits; bit < (i + 1) * bits; bit++)
            value = value << 1 | ((digest[bit / 8] >> (7 - bit % 8)) & 1U);
        text[i] = alphabet[value];
    }
    return text;
}

static const char *to_hex(struct arena *a, const unsigned char *digest)
{
    return encode(a, digest, "0123456789abcdef", 4, SHA256_HEX_LENGTH);
}

static void digest_bytes(const void *bytes, size_t length, unsigned char *digest)
{
    if (!EVP_Digest(bytes, length, digest, NULL, EVP_sha256(), NULL))
        out_of_memory();
}

const char *sha256_hex(struct arena *a, const void *bytes, size_t length)
{
    unsigned char digest[DIGEST_SIZE];
    digest_bytes(bytes, length, digest);
    return to_hex(a, digest);
}

const char *sha256_base32(struct arena *a, const void *bytes, size_t length)
{
    unsigned char digest[DIGEST_SIZE];
    digest_bytes(bytes, length, digest);
    return encode(a, digest, "abcdefghijklmnopqrstuvwxyz234567", 5, 32);
}

struct sha256 *sha256_begin(void)
{
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    if (!context || !EVP_DigestInit_ex(context, EVP_sha256(), NULL))
        out_of_memory();
    return (struct sha256 *)context;
}

void sha256_add(struct sha256 *sum, const void *bytes, size_t length)
{
    EVP_DigestUpdate((EVP_MD_CTX *)sum, bytes, length);
}

const char *sha256_end(struct arena *a, struct sha256 *sum)
{
    unsigned char digest[DIGEST_SIZE];
    EVP_DigestFinal_ex((EVP_MD_CTX *)sum, digest, NULL);
    EVP_MD_CTX_free((EVP_MD_CTX *)sum);
    return to_hex(a, digest);
}

bool sha256_file(struct arena *a, const char *path, const char **hex, struct diag *d)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return diag_errno(d, "cannot read %s", path);
    struct sha256 *sum = sha256_begin();
    char chunk[65536];
    ssize_t got;
    while ((got = read(fd, chunk, sizeof chunk)) > 0)
        sha256_add(sum, chunk, (size_t)got);
    bool ok = got == 0 || diag_errno(d, "cannot read %s", path);
    *hex = sha256_end(a, sum);
    close(fd);
    return ok;
}

const char *sha256_hmac_chain(struct arena *a, const char *key, strs texts)
{
    const unsigned char *last = (const unsigned char *)key;
    int length = (int)strlen(key);
    EACH (text, texts) {
        last = HMAC(EVP_sha256(), last, length, (const unsigned char *)*text, strlen(*text),
                    arena_alloc(a, DIGEST_SIZE), NULL);
        if (!last)
            out_of_memory();
        length = DIGEST_SIZE;
    }
    return to_hex(a, last);
}

enum { SIGNATURE_SIZE = 64 };

static bool write_key(const char *path, EVP_PKEY *key, bool secret, struct diag *d)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, secret ? 0600 : 0644);
    FILE *file = fd < 0 ? NULL : fdopen(fd, "w");
    bool ok = file && (secret ? PEM_write_PrivateKey(file, key, NULL, NULL, 0, NULL, NULL)
                              : PEM_write_PUBKEY(file, key));
    if (file && fclose(file) != 0)
        ok = false;
    return ok || diag_errno(d, "cannot write %s", path);
}

bool ed25519_generate(const char *path, struct diag *d)
{
    const char *public_path = str_fmt(d->arena, "%s.pub", path);
    if (fs_exists(path) || fs_exists(public_path))
        return diag_input(d, "%s exists, and a key is never overwritten",
                          fs_exists(path) ? path : public_path);
    EVP_PKEY *key = NULL;
    EVP_PKEY_CTX *context = EVP_PKEY_CTX_new_id(EVP_PKEY_ED25519, NULL);
    bool made = context && EVP_PKEY_keygen_init(context) > 0 && EVP_PKEY_keygen(context, &key) > 0;
    if (!made)
        diag_fail(d, "this libcrypto cannot make an Ed25519 key");
    bool ok = made && write_key(path, key, true, d) && write_key(public_path, key, false, d);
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
    bool ok = key && context && EVP_DigestSignInit(context, NULL, NULL, NULL, key) > 0 &&
              EVP_DigestSign(context, bytes, &size, (const unsigned char *)text, strlen(text)) > 0;
    if (key && !ok)
        diag_fail(d, "cannot sign with %s", secret_path);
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
