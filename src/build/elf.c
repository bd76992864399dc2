#include "build/elf.h"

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

bool elf_read(struct arena *a, const char *path, struct elf_info *out)
{
    struct stat st;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return false;
    void *bytes = fstat(fd, &st) == 0 && S_ISREG(st.st_mode)
                      ? mmap(NULL, (size_t)st.st_size, PROT_READ, MAP_PRIVATE, fd, 0)
                      : MAP_FAILED;
    close(fd);
    if (bytes == MAP_FAILED)
        return false;
    bool ok = elf_parse(a, bytes, (size_t)st.st_size, out);
    munmap(bytes, (size_t)st.st_size);
    return ok;
}

/* What no section covers may be data that was appended, and counts as loaded. */
static bool is_loaded_in_file(struct image image, size_t offset)
{
    Elf64_Shdr s;
    for (uint64_t i = 0; read_header(&image) && i < image.header.e_shnum &&
                         read_at(&image, image.header.e_shoff + i * sizeof s, &s, sizeof s);
         i++)
        if (s.sh_type != SHT_NOBITS && offset >= s.sh_offset && offset - s.sh_offset < s.sh_size)
            return s.sh_flags & SHF_ALLOC;
    return true;
}

bool elf_is_loaded(const void *bytes, size_t size, size_t offset)
{
    struct image file = {.bytes = bytes, .size = size};
    struct ar_hdr member;
    if (size < SARMAG || memcmp(bytes, ARMAG, SARMAG) != 0)
        return is_loaded_in_file(file, offset);
    for (size_t at = SARMAG; at <= offset && read_at(&file, at, &member, sizeof member);) {
        member.ar_fmag[0] = '\0'; /* which ends the size */
        size_t length = strtoul(member.ar_size, NULL, 10);
        at += sizeof member;
        if (length > size - at)
            break;
        if (offset >= at && offset - at < length)
            return is_loaded_in_file((struct image){.bytes = file.bytes + at, .size = length},
                                     offset - at);
        at += length + length % 2;
    }
    return true;
}
