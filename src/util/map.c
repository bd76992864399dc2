#include "util/map.h"

#include <string.h>

struct map_entry {
    const void *key, *value;
    uint32_t length, hash;
};

uint64_t hash_bytes(const void *bytes, size_t length)
{
    uint64_t hash = 0xcbf29ce484222325U; /* FNV-1a */
    for (const unsigned char *c = bytes; length--; c++)
        hash = (hash ^ *c) * 0x100000001b3U;
    return hash ^ (hash >> 32);
}

static struct map_entry *find_slot(const struct map *m, const void *key, size_t length,
                                   uint32_t hash)
{
    for (size_t i = hash;; i++) {
        struct map_entry *e = &m->entries[i & (m->cap - 1)];
        if (!e->key || (e->hash == hash && e->length == length && memcmp(e->key, key, length) == 0))
            return e;
    }
}

void *map_get_bytes(const struct map *m, const void *key, size_t length)
{
    if (!m->n)
        return NULL;
    return (void *)find_slot(m, key, length, (uint32_t)hash_bytes(key, length))->value;
}

static void grow(struct arena *a, struct map *m)
{
    struct map old = *m;
    m->cap = old.cap ? old.cap * 4 : 16;
    m->entries = NEW_N(a, struct map_entry, m->cap);
    for (size_t i = 0; i < old.cap; i++) {
        const struct map_entry *e = &old.entries[i];
        if (e->key)
            *find_slot(m, e->key, e->length, e->hash) = *e;
    }
}

void map_put_bytes(struct arena *a, struct map *m, const void *key, size_t length,
                   const void *value)
{
    if (m->n * 4 >= m->cap * 3)
        grow(a, m);
    uint32_t hash = (uint32_t)hash_bytes(key, length);
    struct map_entry *e = find_slot(m, key, length, hash);
    m->n += !e->key;
    *e = (struct map_entry){key, value, (uint32_t)length, hash};
}

void *map_get(const struct map *m, const char *key)
{
    return map_get_bytes(m, key, strlen(key));
}

void map_put(struct arena *a, struct map *m, const char *key, const void *value)
{
    map_put_bytes(a, m, key, strlen(key), value);
}

bool map_add(struct arena *a, struct map *m, const char *key)
{
    size_t before = m->n;
    map_put(a, m, key, key);
    return m->n != before;
}
