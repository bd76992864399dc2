#include "relink/compare.h"

#include "relink/headers.h"
#include "util/fs.h"
#include "util/pattern.h"

#include <elf.h>

enum { WIDEST_QUOTE = 70, BUILD_ID_SIZE = 20 };
/* A number with dots that is no macro's value, and libtool's three. */
#define VERSIONS "([^=0-9.])[0-9]+(\\.[0-9]+)+|^(Version:|current=|age=|revision=).*"

static void replace_all(struct buf *text, const char *old, const char *new)
{
    struct buf out = {.arena = text->arena};
    const char *from = buf_text(text), *end = from + text->n;
    for (const char *at; (at = memmem(from, (size_t)(end - from), old, strlen(old)));
         from = at + strlen(old)) {
        buf_add_n(&out, from, (size_t)(at - from));
        buf_add(&out, new);
    }
    buf_add_n(&out, from, (size_t)(end - from));
    *text = out;
}

/* It is a checksum of all the rest, the prefix included. */
static void erase_build_id(struct buf *file)
{
    const struct {
        Elf64_Nhdr head;
        char owner[sizeof ELF_NOTE_GNU];
    } note = {{sizeof ELF_NOTE_GNU, BUILD_ID_SIZE, NT_GNU_BUILD_ID}, ELF_NOTE_GNU};
    char *bytes = buf_text(file), *at = memmem(bytes, file->n, &note, sizeof note);
    if (at && (size_t)(at - bytes) + sizeof note + BUILD_ID_SIZE <= file->n)
        memset(at + sizeof note, 0, BUILD_ID_SIZE);
}

static const char *without_versions(struct buf *file)
{
    const char *text = buf_lines(file);
    return str_or(pattern_replace(file->arena, VERSIONS, "\\1", text), text);
}

const char *compare_file(struct arena *a, successions changes, const struct succession *dep,
                         const char *path, bool any_version)
{
    struct arena scratch = {0}, *s = &scratch;
    struct buf old = {.arena = s}, new = {.arena = s};
    struct diag ignored = {.arena = s};
    const char *why = "has changed";
    bool there =
        fs_read(path_join(s, dep->replaced->install.prefix, path), SIZE_MAX / 2, &old, &ignored) &&
        fs_read(path_join(s, dep->successor->install.prefix, path), SIZE_MAX / 2, &new, &ignored);
    EACH (each, changes) {
        const char *from = each->replaced->install.prefix, *to = each->successor->install.prefix;
        replace_all(&old, from, to);
        replace_all(&old, path_base(from), path_base(to));
    }
    erase_build_id(&old);
    erase_build_id(&new);
    if (!there) {
        why = "is gone";
    } else if (old.n == new.n && memcmp(old.bytes, new.bytes, old.n) == 0) {
        why = NULL;
    } else if (header_is_named(path)) {
        const char *at = header_difference(s, buf_lines(&old), buf_lines(&new));
        why = at ? str_fmt(a, "has changed, at `%.*s`", WIDEST_QUOTE,
                           str_replace_chars(s, at, "\n", " "))
                 : NULL;
    } else if (any_version && pattern_find(s, "\\.(pc|cmake|la)$", path)) {
        why = str_eq(without_versions(&old), without_versions(&new)) ? NULL : why;
    }
    arena_free(s);
    return why;
}
