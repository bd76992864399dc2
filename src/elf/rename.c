/* The room that an RPATH had holds these strings afterwards, and then zeros: the folders; or, if
 * there are new names, HEADING, those names, and the folders. The heading finds the room again in a
 * file that no longer has an RPATH. */
#include "elf/rename.h"

#include <elf.h>

static const char HEADING[] = "\0hpcpkg:needed";

struct renaming {
    char *bytes;
    struct elf_info elf;
    uint64_t start, end; /* of the room, in the table of strings */
    uint64_t *places;    /* there, of each needed name; 0 for one that stays where it is */
};

static void put(const struct renaming *r, struct elf_span table, uint64_t offset, const void *from,
                size_t size)
{
    memcpy(r->bytes + (table.bytes - r->bytes) + offset, from, size);
}

static bool is_search_path(const Elf64_Dyn *entry)
{
    return entry->d_tag == DT_RPATH || entry->d_tag == DT_RUNPATH;
}

static bool get_entry(const struct renaming *r, uint64_t at, Elf64_Dyn *out)
{
    return elf_get(r->elf.tables.dynamic, at, out, sizeof *out) && out->d_tag != DT_NULL;
}

/* 0 unless the file has one search path, and that is not the end of another string. */
static uint64_t search_path_start(const struct renaming *r)
{
    uint64_t start = 0;
    Elf64_Dyn entry;
    for (uint64_t at = 0; get_entry(r, at, &entry); at += sizeof entry)
        if (is_search_path(&entry)) {
            if (start && start != entry.d_un.d_val)
                return 0;
            start = entry.d_un.d_val;
        }
    return start && elf_string(&r->elf, start) && !*elf_string(&r->elf, start - 1) ? start : 0;
}

/* The linker stores a string that ends another only once, so the last part of an RPATH, such as
 * `lib`, may be a symbol's name too, and stays. Zeros after the strings are from an earlier change,
 * which has spared that part already. */
static bool find_room(struct renaming *r)
{
    struct elf_span all = r->elf.tables.strings;
    const char *heading = all.size ? memmem(all.bytes, all.size, HEADING, sizeof HEADING) : NULL;
    r->start = r->end = heading ? (uint64_t)(heading + 1 - all.bytes) : search_path_start(r);
    if (!r->start)
        return false;
    do
        r->end += strlen(all.bytes + r->end) + 1;
    while (heading && r->end < all.size && all.bytes[r->end]);
    if (r->end == all.size || all.bytes[r->end])
        while (r->end > r->start && all.bytes[r->end - 1] != '/' && all.bytes[r->end - 1] != ':')
            r->end--;
    while (r->end < all.size && !all.bytes[r->end])
        r->end++;
    return true;
}

static bool is_named_in_room(const struct renaming *r, const char *name)
{
    Elf64_Dyn entry;
    for (uint64_t at = 0; get_entry(r, at, &entry); at += sizeof entry)
        if (entry.d_tag == DT_NEEDED && entry.d_un.d_val >= r->start && entry.d_un.d_val < r->end &&
            str_eq(elf_string(&r->elf, entry.d_un.d_val), name))
            return true;
    return false;
}

static uint64_t new_place(const struct renaming *r, uint64_t old)
{
    for (size_t i = 0; i < r->elf.needed.n; i++)
        if (r->places[i] && str_eq(elf_string(&r->elf, old), r->elf.needed.at[i]))
            return r->places[i];
    return old;
}

/* `dirs` is the place of the search path, or 0 to take its entry out. A file that has lost the
 * entry gets it back, in the slot that it has left at the end. */
static void change_entries(const struct renaming *r, uint64_t dirs)
{
    Elf64_Dyn entry;
    uint64_t from = 0, to = 0;
    for (; get_entry(r, from, &entry); from += sizeof entry) {
        if (is_search_path(&entry) && !dirs)
            continue;
        entry.d_un.d_val = is_search_path(&entry)     ? dirs
                           : entry.d_tag == DT_NEEDED ? new_place(r, entry.d_un.d_val)
                                                      : entry.d_un.d_val;
        put(r, r->elf.tables.dynamic, to, &entry, sizeof entry);
        to += sizeof entry;
    }
    for (; to < from; to += sizeof entry)
        put(r, r->elf.tables.dynamic, to, &(Elf64_Dyn){0}, sizeof entry);
    if (dirs && !r->elf.rpath && !r->elf.runpath)
        put(r, r->elf.tables.dynamic, to, &(Elf64_Dyn){DT_RPATH, {dirs}}, sizeof entry);
}

static bool can_have_search_path(const struct renaming *r)
{
    Elf64_Dyn entry;
    uint64_t at = 0;
    while (get_entry(r, at, &entry))
        at += sizeof entry;
    return r->elf.rpath || r->elf.runpath ||
           (elf_get(r->elf.tables.dynamic, at + sizeof entry, &entry, sizeof entry) &&
            entry.d_tag == DT_NULL);
}

/* The loader aborts unless the table of versions names each library just as it is needed. */
static void change_versions(const struct renaming *r)
{
    struct elf_span table = r->elf.tables.needed_versions;
    Elf64_Verneed entry = {.vn_next = 1};
    for (uint64_t at = 0; entry.vn_next && elf_get(table, at, &entry, sizeof entry);
         at += entry.vn_next) {
        entry.vn_file = (Elf64_Word)new_place(r, entry.vn_file);
        put(r, table, at, &entry, sizeof entry);
    }
}

static uint64_t add_string(const struct renaming *r, struct buf *text, const char *string)
{
    uint64_t place = r->start + text->n;
    buf_add_n(text, string, strlen(string) + 1);
    return place;
}

bool elf_rename(struct arena *a, char *bytes, size_t size, strs needed, strs dirs)
{
    struct renaming r = {.bytes = bytes, .places = NEW_N(a, uint64_t, needed.n + 1)};
    struct buf text = {.arena = a};
    if (!elf_parse(a, bytes, size, &r.elf) || r.elf.needed.n != needed.n || !find_room(&r) ||
        (dirs.n && !can_have_search_path(&r)))
        return false;
    for (size_t i = 0; i < needed.n; i++)
        if (!str_eq(needed.at[i], r.elf.needed.at[i]) || is_named_in_room(&r, needed.at[i])) {
            if (!text.n)
                add_string(&r, &text, HEADING + 1);
            r.places[i] = add_string(&r, &text, needed.at[i]);
        }
    uint64_t dirs_place = dirs.n ? add_string(&r, &text, strs_join(a, dirs, ":")) : 0;
    if (text.n >= r.end - r.start)
        return false;
    change_versions(&r);
    change_entries(&r, dirs_place);
    while (text.n < r.end - r.start)
        buf_char(&text, 0);
    put(&r, r.elf.tables.strings, r.start, text.bytes, text.n);
    return true;
}
