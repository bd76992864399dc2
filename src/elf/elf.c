#include "elf/elf.h"

#include "util/map.h"

#include <ar.h>
#include <elf.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define NATIVE_ORDER (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? ELFDATA2LSB : ELFDATA2MSB)

struct image {
    struct elf_span all;
    Elf64_Ehdr header;
};

struct elf_span elf_map(const char *path)
{
    struct stat st;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return (struct elf_span){0};
    void *bytes = fstat(fd, &st) == 0 && S_ISREG(st.st_mode)
                      ? mmap(NULL, (size_t)st.st_size, PROT_READ, MAP_PRIVATE, fd, 0)
                      : MAP_FAILED;
    close(fd);
    return bytes == MAP_FAILED ? (struct elf_span){0}
                               : (struct elf_span){bytes, (size_t)st.st_size};
}

void elf_unmap(struct elf_span file)
{
    if (file.size)
        munmap((void *)file.bytes, file.size);
}

bool elf_get(struct elf_span span, uint64_t offset, void *out, size_t size)
{
    if (offset >= span.size || size > span.size - offset)
        return false;
    memcpy(out, span.bytes + offset, size);
    return true;
}

/* As much of that stretch as there is. */
static struct elf_span part(struct elf_span span, uint64_t offset, uint64_t size)
{
    if (offset >= span.size)
        return (struct elf_span){0};
    return (struct elf_span){span.bytes + offset,
                             size < span.size - offset ? size : span.size - offset};
}

const char *elf_string(const struct elf_info *info, uint64_t offset)
{
    return part(info->tables.strings, offset, 1).bytes;
}

/* Any string that starts in the result ends there. */
static struct elf_span whole_strings(struct elf_span span)
{
    while (span.size && span.bytes[span.size - 1])
        span.size--;
    return span;
}

static bool read_header(struct image *image)
{
    const unsigned char *ident = image->header.e_ident;
    return elf_get(image->all, 0, &image->header, sizeof image->header) &&
           memcmp(ident, ELFMAG, SELFMAG) == 0 && ident[EI_CLASS] == ELFCLASS64 &&
           ident[EI_DATA] == NATIVE_ORDER;
}

static bool segment(const struct image *image, unsigned i, Elf64_Phdr *out)
{
    return i < image->header.e_phnum &&
           elf_get(image->all, image->header.e_phoff + (uint64_t)i * sizeof *out, out, sizeof *out);
}

static struct elf_span find_segment(const struct image *image, unsigned type)
{
    Elf64_Phdr s;
    for (unsigned i = 0; segment(image, i, &s); i++)
        if (s.p_type == type)
            return part(image->all, s.p_offset, s.p_filesz);
    return (struct elf_span){0};
}

static bool dynamic_entry(struct elf_span dynamic, size_t i, Elf64_Dyn *out)
{
    enum { MOST_ENTRIES = 4096 };
    return i < MOST_ENTRIES && elf_get(dynamic, i * sizeof *out, out, sizeof *out) &&
           out->d_tag != DT_NULL;
}

static uint64_t dynamic_value(struct elf_span dynamic, int64_t tag, uint64_t otherwise)
{
    Elf64_Dyn entry;
    for (size_t i = 0; dynamic_entry(dynamic, i, &entry); i++)
        if (entry.d_tag == tag)
            return entry.d_un.d_val;
    return otherwise;
}

/* With DT_NULL for its size, a table runs to the end of the file. */
static struct elf_span table(const struct image *image, int64_t tag, int64_t size_tag)
{
    struct elf_span dynamic = find_segment(image, PT_DYNAMIC);
    uint64_t address = dynamic_value(dynamic, tag, UINT64_MAX);
    Elf64_Phdr s;
    for (unsigned i = 0; segment(image, i, &s); i++)
        if (s.p_type == PT_LOAD && address >= s.p_vaddr && address - s.p_vaddr < s.p_filesz)
            return part(image->all, s.p_offset + (address - s.p_vaddr),
                        dynamic_value(dynamic, size_tag, UINT64_MAX));
    return (struct elf_span){0};
}

static void read_names(struct arena *a, struct elf_span dynamic, struct elf_span strings,
                       struct elf_info *out)
{
    enum { MOST_TEXT = 1 << 20 };
    size_t copied = 0; /* entries can all point at one long string */
    Elf64_Dyn entry;
    for (size_t i = 0; dynamic_entry(dynamic, i, &entry); i++) {
        struct elf_span text = part(strings, entry.d_un.d_val, MOST_TEXT);
        const char **single = entry.d_tag == DT_RPATH     ? &out->rpath
                              : entry.d_tag == DT_RUNPATH ? &out->runpath
                              : entry.d_tag == DT_SONAME  ? &out->soname
                                                          : NULL;
        if (!text.size || (!single && entry.d_tag != DT_NEEDED))
            continue;
        size_t length = strnlen(text.bytes, text.size);
        if ((copied += length + 1) > MOST_TEXT)
            return;
        if (single)
            *single = str_ndup(a, text.bytes, length);
        else
            PUSH(a, out->needed, str_ndup(a, text.bytes, length));
    }
}

bool elf_parse(struct arena *a, const void *bytes, size_t size, struct elf_info *out)
{
    struct image image = {.all = {bytes, size}};
    const Elf64_Ehdr *h = &image.header;
    if (!read_header(&image) || (h->e_type != ET_EXEC && h->e_type != ET_DYN))
        return false;
    struct elf_span strings = table(&image, DT_STRTAB, DT_STRSZ);
    *out = (struct elf_info){.machine = h->e_machine,
                             .tables = {.dynamic = find_segment(&image, PT_DYNAMIC),
                                        .strings = whole_strings(strings),
                                        .symbols = table(&image, DT_SYMTAB, DT_NULL),
                                        .hash = table(&image, DT_HASH, DT_NULL),
                                        .gnu_hash = table(&image, DT_GNU_HASH, DT_NULL),
                                        .relocations = table(&image, DT_RELA, DT_RELASZ),
                                        .plt_relocations = table(&image, DT_JMPREL, DT_PLTRELSZ),
                                        .symbol_versions = table(&image, DT_VERSYM, DT_NULL),
                                        .defined_versions = table(&image, DT_VERDEF, DT_NULL),
                                        .needed_versions = table(&image, DT_VERNEED, DT_NULL)}};
    struct elf_span dynamic = out->tables.dynamic,
                    interpreter = whole_strings(find_segment(&image, PT_INTERP));
    uint64_t flags = dynamic_value(dynamic, DT_FLAGS_1, 0);
    read_names(a, dynamic, strings, out);
    /* A file of debugging information keeps the headers of these segments, without the contents. */
    if (interpreter.size && out->tables.strings.size)
        out->interpreter = str_dup(a, interpreter.bytes);
    /* Some libraries can be run, to print their version. */
    out->is_program =
        h->e_type == ET_EXEC || (flags & DF_1_PIE) || (out->interpreter && !out->soname);
    out->has_constructors = dynamic_value(dynamic, DT_INIT_ARRAYSZ, 0) > sizeof(Elf64_Addr) ||
                            dynamic_value(dynamic, DT_FINI_ARRAYSZ, 0) > sizeof(Elf64_Addr);
    out->has_filtees =
        dynamic_value(dynamic, DT_FILTER, 0) || dynamic_value(dynamic, DT_AUXILIARY, 0) ||
        dynamic_value(dynamic, DT_AUDIT, 0) || dynamic_value(dynamic, DT_DEPAUDIT, 0);
    out->shuns_system_dirs = flags & DF_1_NODEFLIB;
    return true;
}

bool elf_read(struct arena *a, const char *path, struct elf_info *out)
{
    struct elf_span file = elf_map(path);
    bool ok = elf_parse(a, file.bytes, file.size, out);
    out->tables = (struct elf_tables){0};
    elf_unmap(file);
    return ok;
}

/* Steps through the members of a static archive. Any other file is its own one member. */
static bool next_member(struct elf_span file, size_t *at, struct image *out)
{
    struct ar_hdr header;
    if (file.size < SARMAG || memcmp(file.bytes, ARMAG, SARMAG) != 0) {
        out->all = file;
        return (*at)++ == 0;
    }
    size_t start = (*at ? *at : SARMAG) + sizeof header;
    if (!elf_get(file, start - sizeof header, &header, sizeof header))
        return false;
    header.ar_fmag[0] = '\0'; /* which ends the size */
    size_t length = strtoul(header.ar_size, NULL, 10);
    out->all = part(file, start, length);
    *at = start + length + length % 2;
    return length <= file.size - start;
}

/* A file with very many sections gives their number in the first one. */
static bool section(const struct image *image, uint64_t i, Elf64_Shdr *out)
{
    const Elf64_Ehdr *h = &image->header;
    return h->e_shoff && elf_get(image->all, h->e_shoff, out, sizeof *out) &&
           i < (h->e_shnum ? h->e_shnum : out->sh_size) &&
           elf_get(image->all, h->e_shoff + i * sizeof *out, out, sizeof *out);
}

bool elf_next_object(struct arena *a, struct elf_span file, size_t *at, struct elf_object *out)
{
    struct image member;
    Elf64_Shdr s;
    if (!next_member(file, at, &member))
        return false;
    *out = (struct elf_object){.all = member.all};
    if (!read_header(&member))
        return true;
    out->machine = member.header.e_machine;
    out->is_linked = member.header.e_type != ET_REL;
    for (uint64_t i = 0; section(&member, i, &s); i++)
        PUSH(a, out->sections,
             {part(member.all, s.sh_offset, s.sh_type == SHT_NOBITS ? 0 : s.sh_size), s.sh_type,
              s.sh_link, s.sh_info, s.sh_flags, s.sh_addr, s.sh_size});
    return true;
}

/* What no section covers may be data that was appended, and counts as loaded. */
bool elf_is_loaded(const void *bytes, size_t size, size_t offset)
{
    struct elf_span file = {bytes, size};
    struct image member;
    Elf64_Shdr s;
    for (size_t at = 0; next_member(file, &at, &member);) {
        if (!read_header(&member))
            continue;
        size_t within = offset - (size_t)(member.all.bytes - file.bytes);
        for (uint64_t i = 1; within < member.all.size && section(&member, i, &s); i++)
            if (s.sh_type != SHT_NOBITS && within >= s.sh_offset &&
                within - s.sh_offset < s.sh_size)
                return s.sh_flags & SHF_ALLOC;
    }
    return true;
}

static struct elf_span find_comment(const struct image *image)
{
    static const char wanted[] = ".comment";
    char name[sizeof wanted];
    Elf64_Shdr names, s;
    unsigned index = image->header.e_shstrndx;
    if (!section(image, 0, &names) ||
        !section(image, index == SHN_XINDEX ? names.sh_link : index, &names))
        return (struct elf_span){0};
    for (uint64_t i = 1; section(image, i, &s); i++)
        if (s.sh_type == SHT_PROGBITS &&
            elf_get(image->all, names.sh_offset + s.sh_name, name, sizeof name) &&
            memcmp(name, wanted, sizeof name) == 0)
            return part(image->all, s.sh_offset, s.sh_size);
    return (struct elf_span){0};
}

strs elf_parse_comments(struct arena *a, const void *bytes, size_t size)
{
    struct elf_span file = {bytes, size};
    struct image member;
    struct map seen = {0};
    strs comments = {0};
    for (size_t at = 0; next_member(file, &at, &member);) {
        struct elf_span all = read_header(&member) ? find_comment(&member) : (struct elf_span){0};
        for (size_t i = 0, length; i < all.size; i += length + 1) {
            const char *text = all.bytes + i;
            length = strnlen(text, all.size - i);
            if (!length || map_get_bytes(&seen, text, length))
                continue;
            map_put_bytes(a, &seen, text, length, text);
            PUSH(a, comments, str_ndup(a, text, length));
        }
    }
    return comments;
}

static void add_sources(struct arena *a, const struct image *image, const Elf64_Shdr *table,
                        struct map *seen, strs *out)
{
    Elf64_Shdr names;
    Elf64_Sym symbol;
    if (!section(image, table->sh_link, &names))
        return;
    struct elf_span symbols = part(image->all, table->sh_offset, table->sh_size),
                    strings = whole_strings(part(image->all, names.sh_offset, names.sh_size));
    for (uint64_t at = 0; elf_get(symbols, at, &symbol, sizeof symbol); at += sizeof symbol)
        if (ELF64_ST_TYPE(symbol.st_info) == STT_FILE && symbol.st_name < strings.size &&
            map_add(a, seen, strings.bytes + symbol.st_name))
            PUSH(a, *out, str_dup(a, strings.bytes + symbol.st_name));
}

strs elf_parse_sources(struct arena *a, const void *bytes, size_t size)
{
    struct elf_span file = {bytes, size};
    struct image member;
    struct map seen = {0};
    Elf64_Shdr s;
    strs sources = {0};
    for (size_t at = 0; next_member(file, &at, &member);)
        for (uint64_t i = 1; read_header(&member) && section(&member, i, &s); i++)
            if (s.sh_type == SHT_SYMTAB)
                add_sources(a, &member, &s, &seen, &sources);
    return sources;
}
