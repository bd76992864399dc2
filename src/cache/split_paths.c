/* An instruction holds eight bytes, and a block more. So a path that is all in pieces has eight
 * letters of its hash in one of them, which no file has by chance. A path may also look whole, if
 * its blocks lie side by side or only its last few bytes are in an instruction. Then code names
 * its bytes as operands, whereas of a plain string it takes only the address. */
#include "cache/split_paths.h"

#include "elf/code.h"
#include "store/paths.h"
#include "util/fs.h"

#include <elf.h>

enum { PIECE = 8 };

/* How an object has some text. */
enum { SEEN = 1, BROKEN = 2, OPERAND = 4 };

struct piece {
    const char *name, *hash;
    size_t offset; /* in the hash */
};

struct scan {
    struct arena *arena;
    const struct split_search *search;
    struct elf_object object;
    VEC(struct elf_section) parts; /* what a program sees of it, but for the loader's strings */
    strs operands;
    bool has_operands;
};

static size_t sieve_bit(const char *piece)
{
    uint64_t letters;
    memcpy(&letters, piece, PIECE);
    return (size_t)(letters * UINT64_C(0x9e3779b97f4a7c15) >> 40) %
           ((size_t)SPLIT_SIEVE_WORDS * 64);
}

struct split_search split_search_for(struct arena *a, strs names, const char *own, strs folders)
{
    struct split_search search = {.own = own};
    EACH (folder, folders)
        if (**folder == '/')
            PUSH(a, search.folders, str_fmt(a, "%s/", *folder));
    EACH (name, names) {
        const char *hash = prefix_hash(*name);
        for (size_t i = 0; hash && i + PIECE <= HASH_LENGTH; i++) {
            struct piece *piece = NEW(a, struct piece);
            *piece = (struct piece){*name, hash, i};
            map_put_bytes(a, &search.pieces, hash + i, PIECE, piece);
            search.sieve[sieve_bit(hash + i) / 64] |= UINT64_C(1) << sieve_bit(hash + i) % 64;
        }
    }
    return search;
}

/* Whether `text` lies in the span so that its byte at `offset` is the span's at `at`. */
static bool lies_at(struct elf_span span, size_t at, const char *text, size_t offset)
{
    return at >= offset && strlen(text) <= span.size - (at - offset) &&
           memcmp(span.bytes + at - offset, text, strlen(text)) == 0;
}

/* Whether an operand starts among the `count` constant bytes that end before `end`. */
static bool has_operand(struct scan *s, const struct elf_section *part, size_t end, size_t count)
{
    const char *last = part->bytes.bytes + end, *first = last - (count < end ? count : end);
    if (part->flags & SHF_WRITE)
        return false;
    if (!s->has_operands)
        s->operands = code_operands(s->arena, &s->object);
    s->has_operands = true;
    EACH (operand, s->operands)
        if (*operand >= first && *operand < last)
            return true;
    return false;
}

static bool ends_a_folder(const struct scan *s, struct elf_span span, size_t at)
{
    EACH (folder, s->search->folders)
        if (lies_at(span, at, *folder, strlen(*folder) - 2))
            return true;
    return false;
}

/* How the object has the pieces of the own prefix's path that take in its folder's last letter. */
static unsigned look_for_folder(struct scan *s, const char *folder)
{
    const char *path = str_fmt(s->arena, "%s%s", folder, s->search->own);
    size_t letter = strlen(folder) - 2;
    unsigned found = 0;
    if (letter + 1 < PIECE)
        return SEEN | BROKEN;
    for (size_t back = 0; back < PIECE; back++)
        EACH (part, s->parts) {
            const char *start = part->bytes.bytes, *end = start + part->bytes.size;
            for (const char *at = start;
                 (at = memmem(at, (size_t)(end - at), path + letter - back, PIECE)); at++) {
                size_t place = (size_t)(at - start) + back;
                found |= SEEN | (!ends_a_folder(s, part->bytes, place)         ? BROKEN
                                 : has_operand(s, part, place + 1, CODE_BLOCK) ? OPERAND
                                                                               : 0);
            }
        }
    return found;
}

/* Whether the pieces of the own hash can be of the prefix's path, and not only of the stage's. */
static bool concerns_prefix(struct scan *s, unsigned hash)
{
    unsigned folder = 0;
    EACH (each, s->search->folders)
        folder |= look_for_folder(s, *each);
    return (folder & (BROKEN | OPERAND)) || (folder && (hash & BROKEN));
}

/* Where only folders change, a path whose first block holds all of its folder can be rewritten:
 * whatever shares that block is in the same folder. */
static bool has_folder_in_a_block(struct scan *s, const struct elf_section *part, size_t end,
                                  const char *name)
{
    if (!s->search->keeps_hashes || !lies_at(part->bytes, end, name, strlen(name)))
        return false;
    size_t start = end - strlen(name), slash = start;
    while (slash && part->bytes.bytes[slash - 1] == '/')
        slash--;
    EACH (folder, s->search->folders) {
        size_t length = strlen(*folder) - 1;
        if (lies_at(part->bytes, slash, *folder, length) &&
            start - (slash - length) <= CODE_BLOCK && has_operand(s, part, slash - length + 1, 1))
            return true;
    }
    return false;
}

/* The next piece of a hash from *at on, or NULL. It moves *at there. */
static const struct piece *next_piece(const struct split_search *search, struct elf_span span,
                                      size_t *at)
{
    for (size_t i = *at, letters = 0; i + PIECE <= span.size;) {
        /* The first `letters` bytes are known to be such as a hash has. */
        size_t n = PIECE;
        for (char c; n > letters &&
                     (((c = span.bytes[i + n - 1]) >= 'a' && c <= 'z') || (c >= '2' && c <= '7'));)
            n--;
        if (n > letters) {
            i += n;
            letters = PIECE - n;
            continue;
        }
        size_t bit = sieve_bit(span.bytes + i);
        const struct piece *piece = search->sieve[bit / 64] >> bit % 64 & 1
                                        ? map_get_bytes(&search->pieces, span.bytes + i, PIECE)
                                        : NULL;
        if (piece) {
            *at = i;
            return piece;
        }
        i++;
        letters = PIECE - 1;
    }
    return NULL;
}

/* The same in a mapped file, of which it keeps only a window in memory. */
static const struct piece *next_piece_in(const struct split_search *search, struct elf_span span,
                                         size_t *at)
{
    for (;;) {
        size_t edge = *at - *at % FS_WINDOW + FS_WINDOW;
        if (edge + PIECE > span.size)
            return next_piece(search, span, at);
        const struct piece *piece =
            next_piece(search, (struct elf_span){span.bytes, edge + PIECE - 1}, at);
        if (piece)
            return piece;
        fs_let_go(span.bytes + edge - FS_WINDOW, FS_WINDOW);
        *at = edge;
    }
}

bool split_is_possible(const struct split_search *search, struct elf_span bytes)
{
    return next_piece(search, bytes, &(size_t){0});
}

/* A relinked install has had several hashes. */
static bool is_own(const struct split_search *search, const struct piece *piece)
{
    return strlen(piece->name) == strlen(search->own) &&
           strncmp(piece->name, search->own, (size_t)(piece->hash - piece->name)) == 0;
}

static const char *find_in_object(struct scan *s)
{
    unsigned own = 0;
    const struct piece *piece;
    EACH (part, s->parts)
        for (size_t at = 0; (piece = next_piece_in(s->search, part->bytes, &at)); at++) {
            unsigned found = BROKEN;
            if (lies_at(part->bytes, at, piece->hash, piece->offset)) {
                at += HASH_LENGTH - piece->offset - 1;
                found = has_operand(s, part, at + 1, HASH_LENGTH) &&
                                !has_folder_in_a_block(s, part, at + 1, piece->name)
                            ? OPERAND
                            : 0;
            }
            if (found && !is_own(s->search, piece))
                return piece->name;
            own |= found;
        }
    return own && concerns_prefix(s, own) ? s->search->own : NULL;
}

const char *split_find(const struct split_search *search, struct elf_span file)
{
    struct arena scratch = {0};
    struct elf_object object;
    const char *name = NULL;
    for (size_t at = 0; search->pieces.n && !name && elf_next_object(&scratch, file, &at, &object);
         arena_free(&scratch)) {
        struct scan s = {.arena = &scratch, .search = search, .object = object};
        EACH (each, object.sections)
            if ((each->flags & SHF_ALLOC) && each->type != SHT_STRTAB && each->bytes.size)
                PUSH(&scratch, s.parts, *each);
        if (!object.sections.n && object.all.size)
            PUSH(&scratch, s.parts, {.bytes = object.all});
        name = find_in_object(&s);
    }
    return name;
}
