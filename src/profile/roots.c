#include "profile/roots.h"

#include "util/crypto.h"
#include "util/fs.h"

#include <stdio.h>
#include <stdlib.h>

enum { WIDTH = 32, LINE = WIDTH + 1, MOST_CHANGES = 128, LARGEST_FILE = 1 << 30 };

/* Its file has a hash on each line, in order, and is named by its digest. */
struct root_list {
    const char *digest, *text;
    size_t count;
    bool is_stored;
};

static int compare_lines(const void *hash, const void *line)
{
    return strncmp(hash, line, WIDTH);
}

static bool is_listed(const struct root_list *list, const char *hash)
{
    return list && bsearch(hash, list->text, list->count, LINE, compare_lines);
}

bool roots_have(struct roots roots, const char *hash)
{
    return hashes_have(roots.added, hash) ||
           (is_listed(roots.list, hash) && !hashes_have(roots.dropped, hash));
}

size_t roots_count(struct roots roots)
{
    return (roots.list ? roots.list->count : 0) + roots.added.n - roots.dropped.n;
}

strs roots_all(struct arena *a, struct roots roots)
{
    if (!roots.list)
        return roots.added;
    size_t count = roots.list->count;
    strs listed = {NEW_N(a, const char *, count), count, count};
    for (size_t i = 0; i < count; i++)
        listed.at[i] = str_ndup(a, roots.list->text + i * LINE, WIDTH);
    return hashes_with(a, hashes_without(a, listed, roots.dropped), roots.added);
}

static struct roots listed_anew(struct arena *a, struct roots roots)
{
    struct arena scratch = {0};
    strs all = roots_all(&scratch, roots);
    struct roots anew = {0};
    char *text = NEW_N(a, char, (all.n * LINE) + 1);
    for (size_t i = 0; i < all.n; i++) {
        snprintf(text + i * LINE, LINE + 1, "%-*.*s\n", WIDTH, WIDTH, all.at[i]);
        if (all.n <= MOST_CHANGES)
            PUSH(a, anew.added, str_dup(a, all.at[i]));
    }
    if (all.n > MOST_CHANGES) {
        struct root_list *list = NEW(a, struct root_list);
        *list = (struct root_list){sha256_base32(a, text, all.n * LINE), text, all.n, false};
        anew.list = list;
    }
    arena_free(&scratch);
    return anew;
}

struct roots roots_changed(struct arena *a, struct roots roots, strs added, strs removed)
{
    strs unlisted = {0}, listed = {0};
    EACH (hash, added)
        if (!is_listed(roots.list, *hash))
            PUSH(a, unlisted, *hash);
    EACH (hash, removed)
        if (is_listed(roots.list, *hash))
            PUSH(a, listed, *hash);
    roots.added = hashes_with(a, hashes_without(a, roots.added, removed), unlisted);
    roots.dropped = hashes_without(a, hashes_with(a, roots.dropped, listed), added);
    return roots.added.n + roots.dropped.n > MOST_CHANGES ? listed_anew(a, roots) : roots;
}

const char *roots_file(struct roots roots)
{
    return roots.list ? roots.list->digest : NULL;
}

json_t *roots_to_json(struct roots roots)
{
    json_t *value = json_pack("{s:o, s:o}", "added", json_texts(roots.added), "dropped",
                              json_texts(roots.dropped));
    json_put(value, "list", roots_file(roots));
    return value;
}

static const struct root_list *read_list(struct root_lists *lists, const char *digest,
                                         struct diag *d)
{
    struct arena *a = lists->arena;
    struct root_list *list = map_get(&lists->by_digest, digest);
    if (list)
        return list;
    const char *path = path_join(a, lists->folder, digest);
    struct buf text = {.arena = a};
    fs_look_again(path);
    if (!fs_read(path, LARGEST_FILE, &text, d))
        return NULL;
    if (!str_eq(sha256_base32(a, buf_text(&text), text.n), digest)) {
        diag_fail(d, "%s is damaged: it does not match its checksum", path);
        return NULL;
    }
    *(list = NEW(a, struct root_list)) =
        (struct root_list){str_dup(a, digest), buf_text(&text), text.n / LINE, true};
    map_put(a, &lists->by_digest, list->digest, list);
    return list;
}

bool roots_from_json(struct arena *a, struct root_lists *lists, const json_t *value,
                     struct roots *out, struct diag *d)
{
    const char *digest = json_get(a, value, "list");
    *out = (struct roots){.added = json_strs(a, json_object_get(value, "added"))};
    if (!digest || !lists)
        return true;
    out->dropped = json_strs(a, json_object_get(value, "dropped"));
    return (out->list = read_list(lists, digest, d));
}

bool roots_write(const struct root_lists *lists, struct roots roots, struct diag *d)
{
    const struct root_list *list = roots.list;
    if (!list || list->is_stored)
        return true;
    return fs_replace_durably(path_join(d->arena, lists->folder, list->digest), list->text,
                              list->count * LINE, d) &&
           fs_flush(lists->folder, d);
}
