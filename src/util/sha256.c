#include "util/sha256.h"

#include <fcntl.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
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

bool sha256_file(struct arena *a, const char *path, const char **hex, struct diag *d)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return diag_errno(d, "cannot read %s", path);
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    if (!context || !EVP_DigestInit_ex(context, EVP_sha256(), NULL))
        out_of_memory();
    unsigned char chunk[65536], digest[DIGEST_SIZE];
    ssize_t got;
    while ((got = read(fd, chunk, sizeof chunk)) > 0)
        EVP_DigestUpdate(context, chunk, (size_t)got);
    bool ok = got == 0 || diag_errno(d, "cannot read %s", path);
    EVP_DigestFinal_ex(context, digest, NULL);
    EVP_MD_CTX_free(context);
    close(fd);
    *hex = to_hex(a, digest);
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
