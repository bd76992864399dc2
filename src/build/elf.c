#include "build/elf.h"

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
    const char *bytes;
    size_t size;
    Elf64_Ehdr header;
};

/* Every read goes through here: any offset in the file may be a lie. */
static bool read_at(const struct image *image, uint64_t offset, void *out, size_t size)
{
    if (offset > image->size || size > image->size - offset)
        return false;
    memcpy(out, image->bytes + offset, size);
    return true;
}

static bool segment(const struct image *image, unsigned i, Elf64_Phdr *out)
{
    return i < image->header.e_phnum &&
           read_at(image, image->header.e_phoff + (uint64_t)i * sizeof *out, out, sizeof *out);
}

static uint64_t file_offset(const struct image *image, uint64_t address)
{
    Elf64_Phdr s;
    for (unsigned i = 0; segment(image, i, &s); i++)
        if (s.p_type == PT_LOAD && address >= s.p_vaddr && address - s.p_vaddr < s.p_filesz)
            return s.p_offset + (address - s.p_vaddr);
    return image->size;
}

static bool dynamic_entry(const struct image *image, const Elf64_Phdr *dynamic, uint64_t i,
                          Elf64_Dyn *out)
{
    return i < dynamic->p_filesz / sizeof *out &&
           read_at(image, dynamic->p_offset + i * sizeof *out, out, sizeof *out) &&
           out->d_tag != DT_NULL;
}

static void read_dynamic(struct arena *a, const struct image *image, const Elf64_Phdr *dynamic,
                         struct elf_info *out)
{
    enum { LONGEST = 1 << 16, MOST_ENTRIES = 4096, MOST_TEXT = 1 << 20 };
    uint64_t address = UINT64_MAX;
    size_t copied = 0; /* entries can all point at one long string */
    Elf64_Dyn entry;
    for (uint64_t i = 0; i < MOST_ENTRIES && dynamic_entry(image, dynamic, i, &entry); i++)
        if (entry.d_tag == DT_STRTAB)
            address = entry.d_un.d_ptr;
    uint64_t strings = file_offset(image, address);
    for (uint64_t i = 0; i < MOST_ENTRIES && dynamic_entry(image, dynamic, i, &entry); i++) {
        if ((entry.d_tag != DT_NEEDED && entry.d_tag != DT_RPATH && entry.d_tag != DT_RUNPATH) ||
            strings >= image->size || entry.d_un.d_val >= image->size - strings)
            continue;
        const char *start = image->bytes + strings + entry.d_un.d_val;
        size_t room = (size_t)(image->bytes + image->size - start);
        size_t length = strnlen(start, room < LONGEST ? room : LONGEST);
        if ((copied += length) > MOST_TEXT)
            return;
        const char *text = str_ndup(a, start, length);
        if (entry.d_tag == DT_NEEDED)
            PUSH(a, out->needed, text);
        else
            *(entry.d_tag == DT_RPATH ? &out->rpath : &out->runpath) = text;
    }
}

static bool read_header(struct image *image)
{
    const unsigned char *ident = image->header.e_ident;
    return read_at(image, 0, &image->header, sizeof image->header) &&
           memcmp(ident, ELFMAG, SELFMAG) == 0 && ident[EI_CLASS] == ELFCLASS64 &&
           ident[EI_DATA] == NATIVE_ORDER;
}

bool elf_parse(struct arena *a, const void *bytes, size_t size, struct elf_info *out)
{
    struct image image = {.bytes = bytes, .size = size};
    const Elf64_Ehdr *h = &image.header;
    if (!read_header(&image) || (h->e_type != ET_EXEC && h->e_type != ET_DYN))
        return false;
    *out = (struct elf_info){.machine = h->e_machine};
    Elf64_Phdr s;
    for (unsigned i = 0; segment(&image, i, &s); i++)
        if (s.p_type == PT_DYNAMIC) {
            read_dynamic(a, &image, &s, out);
            break;
        }
    return true;
}

static bool map_file(const char *path, struct image *out)
{
    struct stat st;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return false;
    void *bytes = fstat(fd, &st) == 0 && S_ISREG(st.st_mode)
                      ? mmap(NULL, (size_t)st.st_size, PROT_READ, MAP_PRIVATE, fd, 0)
                      : MAP_FAILED;
    close(fd);
    if (bytes != MAP_FAILED)
        *out = (struct image){.bytes = bytes, .size = (size_t)st.st_size};
    return bytes != MAP_FAILED;
}

bool elf_read(struct arena *a, const char *path, struct elf_info *out)
{
    struct image file;
    if (!map_file(path, &file))
        return false;
    bool ok = elf_parse(a, file.bytes, file.size, out);
    munmap((void *)file.bytes, file.size);
    return ok;
}

/* Steps through the members of a static archive. Any other file is its own one member. */
static bool next_member(const struct image *file, size_t *at, struct image *out)
{
    struct ar_hdr header;
    if (file->size < SARMAG || memcmp(file->bytes, ARMAG, SARMAG) != 0) {
        *out = *file;
        return (*at)++ == 0;
    }
    size_t start = (*at ? *at : SARMAG) + sizeof header;
    if (!read_at(file, start - sizeof header, &header, sizeof header))
        return false;
    header.ar_fmag[0] = '\0'; /* which ends the size */
    size_t length = strtoul(header.ar_size, NULL, 10);
    *out = (struct image){.bytes = file->bytes + start, .size = length};
    *at = start + length + length % 2;
    return length <= file->size - start;
}

/* A file with very many sections gives their number in the first one. */
static bool section(const struct image *image, uint64_t i, Elf64_Shdr *out)
{
    const Elf64_Ehdr *h = &image->header;
    return h->e_shoff && read_at(image, h->e_shoff, out, sizeof *out) &&
           i < (h->e_shnum ? h->e_shnum : out->sh_size) &&
           read_at(image, h->e_shoff + i * sizeof *out, out, sizeof *out);
}

/* What no section covers may be data that was appended, and counts as loaded. */
bool elf_is_loaded(const void *bytes, size_t size, size_t offset)
{
    struct image file = {.bytes = bytes, .size = size}, member;
    Elf64_Shdr s;
    for (size_t at = 0; next_member(&file, &at, &member);) {
        size_t within = offset - (size_t)(member.bytes - file.bytes);
        if (within >= member.size || !read_header(&member))
            continue;
        for (uint64_t i = 1; section(&member, i, &s); i++)
            if (s.sh_type != SHT_NOBITS && within >= s.sh_offset &&
                within - s.sh_offset < s.sh_size)
                return s.sh_flags & SHF_ALLOC;
    }
    return true;
}

static bool find_comment(const struct image *image, Elf64_Shdr *out)
{
    static const char wanted[] = ".comment";
    char name[sizeof wanted];
    Elf64_Shdr names;
    unsigned index = image->header.e_shstrndx;
    if (!section(image, 0, &names) ||
        !section(image, index == SHN_XINDEX ? names.sh_link : index, &names))
        return false;
    for (uint64_t i = 1; section(image, i, out); i++)
        if (out->sh_type == SHT_PROGBITS &&
            read_at(image, names.sh_offset + out->sh_name, name, sizeof name) &&
            memcmp(name, wanted, sizeof name) == 0)
            return out->sh_offset <= image->size && out->sh_size <= image->size - out->sh_offset;
    return false;
}

strs elf_parse_comments(struct arena *a, const void *bytes, size_t size)
{
    struct image file = {.bytes = bytes, .size = size}, member;
    struct map seen = {0};
    strs comments = {0};
    Elf64_Shdr s;
    for (size_t at = 0; next_member(&file, &at, &member);) {
        if (!read_header(&member) || !find_comment(&member, &s))
            continue;
        for (size_t i = 0, length; i < s.sh_size; i += length + 1) {
            const char *text = member.bytes + s.sh_offset + i;
            length = strnlen(text, s.sh_size - i);
            if (!length || map_get_bytes(&seen, text, length))
                continue;
            map_put_bytes(a, &seen, text, length, text);
            PUSH(a, comments, str_ndup(a, text, length));
        }
    }
    return comments;
}

strs elf_comments(struct arena *a, const char *path)
{
    struct image file;
    if (!map_file(path, &file))
        return (strs){0};
    strs comments = elf_parse_comments(a, file.bytes, file.size);
    munmap((void *)file.bytes, file.size);
    return comments;
}
