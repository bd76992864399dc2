#include "export/base_check.h"

#include "elf/loader.h"
#include "graph/prefix.h"
#include "util/fs.h"

enum { LARGEST_CACHE = 64 << 20, MOST_NAMED = 12, MOST_SYMBOLS = 3 };

struct checker {
    struct arena *arena;
    struct base_files *base;
    strs library_path, usual_dirs;
    strs cached; /* the paths in its ld.so.cache */
    struct loader loader;
    strs faults;
};

/* Each of the cache's formats ends in a table of strings. */
static bool read_loader_cache(struct checker *c, struct diag *d)
{
    struct base_file *cache = base_files_find(c->base, "/etc/ld.so.cache");
    struct buf bytes = {.arena = c->arena};
    if (!cache || cache->is_folder)
        return true;
    if (!base_files_extract(c->base, (base_file_list){.at = &cache, .n = 1}, d) ||
        !fs_read(cache->copy, LARGEST_CACHE, &bytes, d))
        return false;
    strs texts = str_split(c->arena, buf_lines(&bytes), "\n");
    EACH (text, texts)
        if (**text == '/')
            PUSH(c->arena, c->cached, *text);
    return true;
}

static void add_place(struct checker *c, const char *path, base_file_list *places)
{
    struct base_file *file = *path == '/' ? base_files_find(c->base, path) : NULL;
    if (file && !file->is_folder)
        PUSH(c->arena, *places, file);
}

/* In the loader's order. One may be for another machine, which only its contents tell. */
static base_file_list places_of(struct checker *c, const struct library_need *need)
{
    base_file_list places = {0};
    const strs lists[] = {need->dirs, c->library_path, c->usual_dirs};
    for (size_t i = 0; i < COUNT(lists); i++) {
        if (i == COUNT(lists) - 1)
            EACH (path, c->cached)
                if (str_eq(path_base(*path), need->name))
                    add_place(c, *path, &places);
        EACH (dir, lists[i])
            add_place(c, path_join(c->arena, *dir, need->name), &places);
    }
    return places;
}

static const struct object *library_for(struct checker *c, const struct library_need *need)
{
    base_file_list places = places_of(c, need);
    EACH (place, places) {
        const struct object *object = loader_object(&c->loader, (*place)->copy);
        if (object)
            return object;
    }
    return NULL;
}

/* The C library moves symbols between its files from one release to the next. */
static bool is_supplied(const struct checker *c, const struct import *import)
{
    EACH (object, c->loader.objects)
        if (symbols_supply(&(*object)->symbols, import))
            return true;
    return false;
}

static void check_symbols(struct checker *c, const struct library_need *need,
                          const struct object *library)
{
    struct arena *a = c->arena;
    strs lacking = {0};
    EACH (version, need->versions)
        if (!symbols_have_version(&library->symbols, *version))
            PUSH(a, lacking, str_fmt(a, "the version %s", *version));
    for (size_t i = 0; i < need->imports.n; i++) {
        const struct import *import = &need->imports.at[i];
        if (!is_supplied(c, import))
            strs_add_once(a, &lacking, import->name);
    }
    if (lacking.n)
        PUSH(a, c->faults,
             str_fmt(a, "its %s lacks %s", need->name,
                     strs_phrase(a, lacking, "and", MOST_SYMBOLS)));
}

bool base_check(struct base_files *base, library_needs needs, strs library_path, struct diag *d)
{
    struct arena *a = base->arena;
    struct checker c = {.arena = a, .base = base, .library_path = library_path, .loader.arena = a};
    base_file_list wanted = {0};
    c.usual_dirs = prefix_usual_lib_dirs(a);
    if (!read_loader_cache(&c, d))
        return false;
    EACH (need, needs) {
        base_file_list places = places_of(&c, *need);
        PUSH_ALL(a, wanted, places);
    }
    if (!base_files_extract(base, wanted, d))
        return false;
    EACH (need, needs)
        if (!library_for(&c, *need))
            strs_add_once(a, &c.faults,
                          str_fmt(a, "it has no %s, which %s needs", (*need)->name, (*need)->user));
    EACH (need, needs)
        if (library_for(&c, *need))
            check_symbols(&c, *need, library_for(&c, *need));
    loader_close(&c.loader);
    if (!c.faults.n)
        return true;
    diag_fail(d, "the installs would not run on this base");
    for (size_t i = 0; i < c.faults.n && i < MOST_NAMED; i++)
        diag_note(d, "%s", c.faults.at[i]);
    if (c.faults.n > MOST_NAMED)
        diag_note(d, "and %zu more", c.faults.n - MOST_NAMED);
    return diag_hint(d,
                     "add those libraries to an image of the distribution that the installs were "
                     "built on, or leave out --base");
}
