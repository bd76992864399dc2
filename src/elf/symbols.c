#include "elf/symbols.h"

#include "util/fs.h"
#include "util/map.h"

#include <elf.h>

enum { VERSION_HIDDEN = 0x8000, MOST_VERSIONS = 4096 };
/* A reference without a version gets a file's oldest one, even if that is hidden. */
enum { OLDEST_VERSION = 2 };

static void add_version(struct arena *a, struct symbols *s, struct symbol_version version)
{
    version.index &= ~(unsigned)VERSION_HIDDEN;
    if (version.name)
        PUSH(a, s->versions, version);
}

static void read_defined_versions(struct arena *a, struct symbols *s)
{
    struct elf_span table = s->elf->tables.defined_versions;
    Elf64_Verdef entry = {.vd_next = 1};
    Elf64_Verdaux first;
    for (uint64_t at = 0, i = 0;
         i < MOST_VERSIONS && entry.vd_next && elf_get(table, at, &entry, sizeof entry);
         at += entry.vd_next, i++)
        if (elf_get(table, at + entry.vd_aux, &first, sizeof first))
            add_version(a, s,
                        (struct symbol_version){.name = elf_string(s->elf, first.vda_name),
                                                .index = entry.vd_ndx});
}

static void read_needed_versions(struct arena *a, struct symbols *s)
{
    struct elf_span table = s->elf->tables.needed_versions;
    Elf64_Verneed entry = {.vn_next = 1};
    size_t count = 0;
    for (uint64_t at = 0; entry.vn_next && elf_get(table, at, &entry, sizeof entry);
         at += entry.vn_next) {
        const char *library = elf_string(s->elf, entry.vn_file);
        Elf64_Vernaux each = {.vna_next = 1};
        for (uint64_t next = at + entry.vn_aux;
             library && each.vna_next && count++ < MOST_VERSIONS &&
             elf_get(table, next, &each, sizeof each);
             next += each.vna_next)
            add_version(a, s,
                        (struct symbol_version){elf_string(s->elf, each.vna_name), library,
                                                each.vna_other, each.vna_flags & VER_FLG_WEAK});
    }
}

struct symbols symbols_read(struct arena *a, const struct elf_info *elf)
{
    struct symbols s = {.elf = elf};
    read_defined_versions(a, &s);
    read_needed_versions(a, &s);
    return s;
}

/* A library that has lost all its versions draws only a warning. */
bool symbols_have_version(const struct symbols *symbols, const char *name)
{
    EACH (version, symbols->versions)
        if (!version->library && str_eq(version->name, name))
            return true;
    return !symbols->elf->tables.defined_versions.size;
}

static bool read_symbol(const struct symbols *s, uint64_t i, Elf64_Sym *out)
{
    return elf_get(s->elf->tables.symbols, i * sizeof *out, out, sizeof *out) &&
           elf_string(s->elf, out->st_name);
}

/* NULL for a symbol that has none. */
static const struct symbol_version *version_of(const struct symbols *s, uint64_t i, bool *hidden)
{
    Elf64_Versym mark = VER_NDX_GLOBAL;
    elf_get(s->elf->tables.symbol_versions, i * sizeof mark, &mark, sizeof mark);
    *hidden = mark & VERSION_HIDDEN;
    EACH (version, s->versions)
        if (version->index > VER_NDX_GLOBAL && version->index == (mark & (VERSION_HIDDEN - 1U)))
            return version;
    return NULL;
}

static bool is_copy(unsigned machine, uint64_t type)
{
    return (machine == EM_X86_64 && type == R_X86_64_COPY) ||
           (machine == EM_AARCH64 && type == R_AARCH64_COPY) ||
           (machine == EM_PPC64 && type == R_PPC64_COPY);
}

static uint32_t gnu_hash(const char *name)
{
    uint32_t hash = 5381;
    while (*name)
        hash = hash * 33 + (unsigned char)*name++;
    return hash;
}

/* A symbol that no relocation names is never looked for, whatever the table says of it. */
static void add_imports(struct arena *a, const struct symbols *s, struct elf_span relocations,
                        struct map *seen, imports *out)
{
    Elf64_Rela entry;
    Elf64_Sym symbol;
    for (uint64_t at = 0; elf_get(relocations, at, &entry, sizeof entry); at += sizeof entry) {
        uint64_t i = ELF64_R_SYM(entry.r_info), type = ELF64_R_TYPE(entry.r_info);
        bool copied = is_copy(s->elf->machine, type), hidden;
        if (!i || !type || !read_symbol(s, i, &symbol) ||
            ELF64_ST_BIND(symbol.st_info) != STB_GLOBAL ||
            (symbol.st_shndx != SHN_UNDEF && !copied))
            continue;
        const char *key = s->elf->tables.symbols.bytes + i * sizeof symbol,
                   *name = elf_string(s->elf, symbol.st_name);
        if (map_get_bytes(seen, key, sizeof symbol))
            continue;
        map_put_bytes(a, seen, key, sizeof symbol, key);
        PUSH(a, *out, {name, version_of(s, i, &hidden), gnu_hash(name), copied});
    }
}

imports symbols_imports(struct arena *a, const struct symbols *symbols)
{
    struct map seen = {0};
    imports all = {0};
    add_imports(a, symbols, symbols->elf->tables.relocations, &seen, &all);
    add_imports(a, symbols, symbols->elf->tables.plt_relocations, &seen, &all);
    return all;
}

static bool matches(const struct symbols *s, uint64_t i, const struct import *import)
{
    Elf64_Sym symbol;
    bool hidden;
    if (!read_symbol(s, i, &symbol) || symbol.st_shndx == SHN_UNDEF ||
        ELF64_ST_BIND(symbol.st_info) == STB_LOCAL ||
        ELF64_ST_VISIBILITY(symbol.st_other) == STV_HIDDEN ||
        !str_eq(elf_string(s->elf, symbol.st_name), import->name))
        return false;
    const struct symbol_version *own = version_of(s, i, &hidden), *wanted = import->version;
    if (!wanted)
        return !hidden || !own || own->index == OLDEST_VERSION;
    /* The loader aborts if the very library that had the version has no table of versions. */
    if (!s->elf->tables.symbol_versions.size)
        return !wanted->library || !str_eq(s->elf->soname, path_base(wanted->library));
    return own ? str_eq(own->name, wanted->name) : !hidden;
}

static bool word(struct elf_span table, uint64_t i, uint32_t *out)
{
    return elf_get(table, i * sizeof *out, out, sizeof *out);
}

/* A Bloom filter that we can do without follows, then the buckets, then each symbol's hash. */
struct gnu_header {
    uint32_t buckets, first_symbol, filter_size, shift;
};

static uint64_t find_by_gnu_hash(const struct symbols *s, const struct import *import)
{
    struct elf_span table = s->elf->tables.gnu_hash;
    struct gnu_header header;
    uint32_t start, hash = 0;
    if (!elf_get(table, 0, &header, sizeof header) || !header.buckets)
        return 0;
    uint64_t buckets = 4 + 2 * (uint64_t)header.filter_size, hashes = buckets + header.buckets;
    if (!word(table, buckets + import->gnu_hash % header.buckets, &start) || !start ||
        start < header.first_symbol)
        return 0;
    for (uint64_t i = start; !(hash & 1) && word(table, hashes + i - header.first_symbol, &hash);
         i++)
        if ((hash | 1) == (import->gnu_hash | 1) && matches(s, i, import))
            return i;
    return 0;
}

/* The numbers of buckets and of symbols, the buckets, then each symbol's successor. */
static uint64_t find_by_system_v_hash(const struct symbols *s, const struct import *import)
{
    struct elf_span table = s->elf->tables.hash;
    uint32_t buckets, i, hash = 0;
    for (const char *c = import->name; *c; c++) {
        hash = (hash << 4) + (unsigned char)*c;
        hash = (hash ^ ((hash >> 24) & 0xf0)) & 0x0fffffff;
    }
    if (!word(table, 0, &buckets) || !buckets || !word(table, 2 + (uint64_t)(hash % buckets), &i))
        return 0;
    for (size_t steps = table.size / sizeof i; i && steps; steps--) { /* a chain may be a ring */
        if (matches(s, i, import))
            return i;
        if (!word(table, 2 + (uint64_t)buckets + i, &i))
            break;
    }
    return 0;
}

bool symbols_supply(const struct symbols *symbols, const struct import *import)
{
    return symbols->elf->tables.gnu_hash.size ? find_by_gnu_hash(symbols, import)
                                              : find_by_system_v_hash(symbols, import);
}

/* A dynamic table does not say how long it is, but each chain of its hash table ends. */
static uint64_t count_symbols(const struct symbols *s)
{
    struct elf_span table = s->elf->tables.gnu_hash;
    struct gnu_header header;
    uint32_t last = 0, value = 0;
    if (!elf_get(table, 0, &header, sizeof header))
        return word(s->elf->tables.hash, 1, &value) ? value : 0;
    uint64_t buckets = 4 + 2 * (uint64_t)header.filter_size, hashes = buckets + header.buckets;
    for (uint64_t i = buckets; i < hashes && word(table, i, &value); i++)
        last = value > last ? value : last;
    uint64_t count = last;
    while (count >= header.first_symbol &&
           word(table, hashes + count - header.first_symbol, &value) && !(value & 1))
        count++;
    return count + 1;
}

static const char *export_text(struct arena *a, const struct symbols *s, uint64_t i,
                               const Elf64_Sym *symbol)
{
    bool hidden;
    const struct symbol_version *version = version_of(s, i, &hidden);
    unsigned type = ELF64_ST_TYPE(symbol->st_info);
    const char *name = str_fmt(a, "the symbol %s%s%s", elf_string(s->elf, symbol->st_name),
                               !version ? ""
                               : hidden ? "@"
                                        : "@@",
                               version ? version->name : "");
    if (symbol->st_shndx == SHN_ABS)
        return str_fmt(a, "%s = %ju", name, (uintmax_t)symbol->st_value);
    return type == STT_FUNC || type == STT_GNU_IFUNC
               ? name
               : str_fmt(a, "%s of %ju bytes%s", name, (uintmax_t)symbol->st_size,
                         type == STT_TLS ? " for each thread" : "");
}

strs symbols_exports(struct arena *a, const struct symbols *symbols)
{
    strs lines = {0};
    Elf64_Sym symbol;
    for (uint64_t i = 1, count = count_symbols(symbols);
         i < count && read_symbol(symbols, i, &symbol); i++)
        if (symbol.st_shndx != SHN_UNDEF && ELF64_ST_BIND(symbol.st_info) != STB_LOCAL)
            PUSH(a, lines, export_text(a, symbols, i, &symbol));
    return lines;
}

strs symbols_defined(struct arena *a, const struct elf_object *object, unsigned bindings)
{
    strs names = {0};
    Elf64_Sym symbol;
    EACH (table, object->sections) {
        if (table->type != SHT_SYMTAB || table->link >= object->sections.n)
            continue;
        struct elf_span strings = object->sections.at[table->link].bytes;
        for (uint64_t at = 0; elf_get(table->bytes, at, &symbol, sizeof symbol);
             at += sizeof symbol)
            if (symbol.st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbol.st_info) != STT_FILE &&
                (bindings >> ELF64_ST_BIND(symbol.st_info) & 1) && symbol.st_name &&
                symbol.st_name < strings.size &&
                memchr(strings.bytes + symbol.st_name, 0, strings.size - symbol.st_name))
                PUSH(a, names, strings.bytes + symbol.st_name);
    }
    return names;
}
